package opencode

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"should-compact/internal/config"
	"should-compact/internal/disk"
	"should-compact/internal/jsonc"
	"should-compact/internal/plugin"
	"should-compact/internal/process"
)

//go:embed plugin
var embedded embed.FS

const (
	productName = "should-compact"
	// tuiEntry is how version 1's tui.json names the terminal half of the plugin.
	tuiEntry = "./plugins/should-compact/tui-v1.js"
	// observeFile marks an installation that only observes.
	observeFile = productName + "/observe"
)

// UserDir returns the user's OpenCode config folder.
func UserDir(p process.Process) string {
	if dir := p.Getenv("OPENCODE_CONFIG_DIR"); dir != "" {
		return p.Path(dir)
	}
	return filepath.Join(cmp.Or(p.Getenv("XDG_CONFIG_HOME"), filepath.Join(p.Home(), ".config")), "opencode")
}

// ProjectDir returns a project's OpenCode config folder.
func ProjectDir(project string) string { return filepath.Join(project, ".opencode") }

// PluginDir returns where both versions look for plugins, with no entry in any config.
func PluginDir(configDir string) string { return filepath.Join(configDir, "plugins") }

// Plugin returns the files of the plugin for a binary. One that is nil must not exist.
func Plugin(binary string, observe bool) plugin.Files {
	files := plugin.Render(embedded, "plugin", productName+"/", binary)
	files[productName+"/.gitignore"] = []byte("*\n")
	if files[observeFile] = nil; observe {
		files[observeFile] = []byte("While this file exists, should-compact only records what it would have done.\n")
	}
	return files
}

// Installed returns the config folder whose plugin applies to a project, or "",
// with the binary that it runs and whether it only observes.
func Installed(p process.Process, project string) (configDir, binary string, observe bool) {
	for _, dir := range [...]string{ProjectDir(project), UserDir(p)} {
		if binary = plugin.BinaryIn(filepath.Join(PluginDir(dir), productName)); binary != "" {
			_, err := disk.Read(filepath.Join(PluginDir(dir), observeFile), jsonc.MaxSize)
			return dir, binary, err == nil
		}
	}
	return "", "", false
}

// ListInTUI works out the change that lists, or unlists, the plugin in version 1's tui.json.
func ListInTUI(configDir string, listed bool) (disk.Change, error) {
	path := filepath.Join(configDir, "tui.jsonc")
	change, err := disk.Begin(path, jsonc.MaxSize)
	if err == nil && change.Before == nil {
		change, err = disk.Begin(strings.TrimSuffix(path, "c"), jsonc.MaxSize)
	}
	if err != nil {
		return change, err
	}
	d, err := jsonc.Parse(change.Before)
	if err != nil {
		return change, fmt.Errorf("%s was left as it is: %w", change.Path, err)
	}
	at := slices.IndexFunc(d.Keys("plugin"), func(index string) bool { return d.Text("plugin", index) == tuiEntry })
	switch {
	case listed == (at >= 0):
		return change, nil
	case listed && d.Kind("plugin") == 0:
		err = d.Set("["+jsonc.Quote(tuiEntry)+"]", "plugin")
	case listed && d.Kind("plugin") != '[':
		err = errors.New(change.Path + ` was left as it is: "plugin" is not an array`)
	case listed:
		err = d.Set(jsonc.Quote(tuiEntry), "plugin", "new")
	default:
		d.Delete("plugin", d.Keys("plugin")[at])
		if _, blank := d.Blank("plugin"); blank {
			d.Delete("plugin")
		}
	}
	change.After = d.Bytes()
	if _, blank := d.Blank(); blank {
		change.After = nil
	}
	return change, err
}

// Settings are what OpenCode's config files say to us.
type Settings struct {
	// Options are those of the entries that name our plugin, the user's first.
	Options []config.Layer
	// AutoOff is set when the user has turned automatic compaction off.
	AutoOff bool
}

// ReadSettings reads the config files that apply to a project. One that cannot
// be read is passed over, as OpenCode reports that itself.
func ReadSettings(p process.Process, project string) (s Settings) {
	for i, dir := range [...]string{UserDir(p), project, ProjectDir(project)} {
		for _, name := range [...]string{"opencode.json", "opencode.jsonc"} {
			path := filepath.Join(dir, name)
			d, err := jsonc.Read(path)
			if err != nil {
				continue
			}
			if auto := d.Text("compaction", "auto"); auto != "" {
				s.AutoOff = auto == "false"
			}
			// Version 2 lists {"package", "options"} under plugins, and version 1 [name, options] under plugin.
			for _, shape := range [...][3]string{{"plugins", "package", "options"}, {"plugin", "0", "1"}} {
				for _, index := range d.Keys(shape[0]) {
					if options := d.JSON(shape[0], index, shape[2]); options != nil && strings.Contains(d.Text(shape[0], index, shape[1]), productName) {
						s.Options = append(s.Options, config.Layer{Name: path, JSON: options, Personal: i == 0})
					}
				}
			}
		}
	}
	return s
}
