package opencode

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"should-compact/internal/compaction"

	"should-compact/internal/config"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/jsonc"
	"should-compact/internal/process"
)

// Settings implements [host.Host]. A file that cannot be read is passed over, as OpenCode reports that itself.
func (Host) Settings(p process.Process, cwd string) host.Settings {
	autoOff := false
	s := host.Settings{Dir: p.Path(cwd), AutoCompactOff: func() bool {
		return autoOff ||
			slices.Contains([]string{"1", "true"}, strings.ToLower(p.Getenv("OPENCODE_DISABLE_AUTOCOMPACT")))
	}}
	s.Reserve, s.ReplacesFrom = 33_000, 2
	s.Abilities = compaction.Abilities{Replaces: true, Queues: true, SummarisesMidTurn: true, HidesResults: true}
	s.InstalledIn, _, s.Observe = installed(p, s.Dir)
	apply := func(name string, d *jsonc.Document, personal bool) {
		if auto := d.Text("compaction", "auto"); auto != "" {
			autoOff = auto == "false"
		}
		for _, options := range ourOptions(d) {
			s.Options = append(s.Options, config.Layer{Name: name, JSON: options, Personal: personal})
		}
	}
	read := func(personal bool, paths ...string) {
		for _, path := range paths {
			if d, err := jsonc.Read(path); err == nil {
				apply(path, d, personal)
			}
		}
	}
	// From the one that loses to the one that wins.
	read(true, configFiles(userDir(p))...)
	if named := p.Getenv("OPENCODE_CONFIG"); named != "" {
		read(true, p.Path(named))
	}
	for _, dir := range slices.Backward(disk.Ancestors(s.Dir)) {
		read(false, append(configFiles(dir), configFiles(projectDir(dir))...)...)
	}
	if d, err := jsonc.Parse([]byte(p.Getenv("OPENCODE_CONFIG_CONTENT"))); err == nil {
		apply("OPENCODE_CONFIG_CONTENT", d, true)
	}
	read(true, configFiles(systemDir(p))...)
	return s
}

func configFiles(dir string) []string {
	return []string{filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc")}
}

// systemDir returns the folder of an administrator's config.
func systemDir(p process.Process) string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/opencode"
	case "windows":
		return filepath.Join(cmp.Or(p.Getenv("ProgramData"), `C:\ProgramData`), "opencode")
	}
	return "/etc/opencode"
}

// ourOptions returns those of each entry that names our plugin. Version 2 lists
// {"package", "options"} under plugins, and version 1 [name, options] under plugin.
func ourOptions(d *jsonc.Document) (found [][]byte) {
	for _, keys := range [...]struct{ list, name, options string }{{"plugins", "package", "options"},
		{"plugin", "0", "1"}} {
		for _, index := range d.Keys(keys.list) {
			options := d.JSON(keys.list, index, keys.options)
			if options != nil && strings.Contains(d.Text(keys.list, index, keys.name), install.Product) {
				found = append(found, options)
			}
		}
	}
	return found
}

// userDir returns the user's OpenCode config folder.
func userDir(p process.Process) string {
	if dir := p.Getenv("OPENCODE_CONFIG_DIR"); dir != "" {
		return p.Path(dir)
	}
	return filepath.Join(cmp.Or(p.Getenv("XDG_CONFIG_HOME"), filepath.Join(p.Home(), ".config")), "opencode")
}

// projectDir returns a project's OpenCode config folder.
func projectDir(project string) string { return filepath.Join(project, ".opencode") }

// installed returns the config folder whose plugin applies to a project, or "",
// with the binary that it runs and whether it only observes.
func installed(p process.Process, project string) (configDir, binary string, observe bool) {
	var dirs []string
	for _, above := range disk.Ancestors(project) {
		dirs = append(dirs, projectDir(above))
	}
	for _, dir := range append(dirs, userDir(p)) {
		binary = install.BinaryIn(filepath.Join(pluginDir(dir), install.Product))
		if binary != "" {
			return dir, binary, install.Observes(filepath.Join(pluginDir(dir), install.Product))
		}
	}
	return "", "", false
}
