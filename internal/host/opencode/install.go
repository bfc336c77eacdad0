package opencode

import (
	"embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/jsonc"
)

//go:embed plugin
var embedded embed.FS

// tuiEntry is how version 1's tui.json names the terminal half of the plugin.
const tuiEntry = "./plugins/should-compact/tui-v1.js"

// An empty tui.json, or an empty list in it, goes with our entry, unless one of these files says that the user had it.
// Each holds the white space that was inside, in quotes.
const (
	hadFileMark = install.Product + "/had-tui-file"
	hadListMark = install.Product + "/had-tui-list"
)

// marksFor returns those that apply to a tui.json as it was before it listed us.
func marksFor(before []byte) install.Files {
	marks := install.Files{}
	d, err := jsonc.Parse(before)
	if err != nil || before == nil {
		return marks
	}
	if inside, blank := d.Blank(); blank {
		marks[hadFileMark] = []byte(strconv.Quote(inside))
	}
	if inside, blank := d.Blank("plugin"); blank {
		marks[hadListMark] = []byte(strconv.Quote(inside))
	}
	return marks
}

// pluginDir returns where both versions look for plugins, with no entry in any config.
func pluginDir(configDir string) string { return filepath.Join(configDir, "plugins") }

// pluginFiles returns the files of the plugin for a binary. One that is nil must not exist.
func pluginFiles(binary string, observe bool) install.Files {
	files := install.Embedded(embedded, "plugin")
	files.SetUp(install.Product+"/", binary, observe)
	host.AddSharedScripts(files, install.Product+"/")
	return files
}

func configDirFor(request install.Request) string {
	if request.Scope == install.User {
		return userDir(request.Process)
	}
	return projectDir(request.Dir)
}

// Install implements [install.Installer].
func (h Host) Install(request install.Request) (plan install.Plan, err error) {
	dir := pluginDir(configDirFor(request))
	binary, err := plan.Binary(request, install.BinaryIn(filepath.Join(dir, install.Product)))
	if err != nil {
		return plan, err
	}
	listing, err := listInTUI(configDirFor(request), true)
	files := pluginFiles(binary, request.Observe)
	maps.Copy(files, marksFor(listing.Before))
	if err := errors.Join(err, plan.WriteAll(dir, files)); err != nil {
		return plan, err
	}
	plan.Steps = append(plan.Steps, install.Step{Change: listing})
	effect := request.Effect(h.Title())
	report := fmt.Sprintf("Installed the plugin in %s, and listed it in %s for OpenCode 1's terminal.\n"+
		"It runs %s.\n\n%s\n\nRestart OpenCode to load it. Undo this with `should-compact uninstall --host "+
		"opencode%s`.\n",
		dir, listing.Path, install.Describe(binary), effect, request.Scope.Flag())
	plan.ReportInstall(dir, binary, report)
	return plan, nil
}

// Uninstall implements [install.Installer].
func (Host) Uninstall(request install.Request) (install.Plan, error) {
	dir := pluginDir(configDirFor(request))
	listing, err := listInTUI(configDirFor(request), false)
	plan := install.Plan{Steps: []install.Step{{Change: listing}}}
	files := pluginFiles("", false)
	files[hadFileMark], files[hadListMark] = nil, nil
	err = errors.Join(err, plan.RemoveAll(dir, files))
	plan.Vacated = filepath.Join(dir, install.Product) // the folder above is the user's too
	plan.Report = "Removed the plugin from " + dir + ". Your config and state are kept.\n"
	if plan.Empty() {
		plan.Report = "Not installed in " + dir + "; nothing was changed.\n"
	}
	return plan, err
}

// listInTUI works out the change that lists, or unlists, the plugin in version 1's tui.json.
func listInTUI(configDir string, listed bool) (disk.Change, error) {
	path := filepath.Join(configDir, "tui.jsonc")
	if _, err := os.Stat(path); disk.Missing(err) {
		path = filepath.Join(configDir, "tui.json")
	}
	return jsonc.Edit(path, func(d *jsonc.Document, change *disk.Change) (err error) {
		// restore puts an empty container back as a mark describes it, and reports whether there is that mark.
		restore := func(mark string, path ...string) bool {
			quoted, _ := disk.Read(filepath.Join(pluginDir(configDir), mark), jsonc.MaxSize) // no file, no mark
			inside, err := strconv.Unquote(string(quoted))
			if err == nil {
				d.SetBlank(inside, path...)
			}
			return err == nil
		}
		at := slices.IndexFunc(d.Keys("plugin"), func(index string) bool { return d.Text("plugin", index) == tuiEntry })
		switch {
		case listed == (at >= 0):
			return nil
		case listed && d.Kind("plugin") == 0:
			err = d.Set("["+jsonc.Quote(tuiEntry)+"]", "plugin")
		case listed && d.Kind("plugin") != '[':
			return errors.New(`"plugin" is not an array`)
		case listed:
			err = d.Set(jsonc.Quote(tuiEntry), "plugin", "new")
		default:
			d.Delete("plugin", d.Keys("plugin")[at])
			if _, blank := d.Blank("plugin"); blank && !restore(hadListMark, "plugin") {
				d.Delete("plugin")
			}
		}
		change.After = nil
		if _, blank := d.Blank(); !blank || restore(hadFileMark) {
			change.After = d.Bytes()
		}
		return err
	})
}
