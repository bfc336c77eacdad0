package claude

import (
	"path/filepath"
	"runtime"
	"slices"

	"should-compact/internal/config"
	"should-compact/internal/jsonc"
)

// HasUnheardHook implements [host.Hooks]. The plugin hears the hooks that a POSIX
// shell runs, by way of the client's shell prefix, unless the user has one of their own.
func (s Settings) HasUnheardHook() bool {
	hearsShell := runtime.GOOS != "windows" && s.variable("CLAUDE_CODE_SHELL_PREFIX") == ""
	for _, d := range s.filesWithHooks() {
		ours := ourEntries(d, readReceipt(d), string(PreCompact))
		for _, entry := range entriesFor(d, string(PreCompact)) {
			member := func(name string) []string { return append(slices.Clone(entry), name) }
			isShellLine := d.Text(member("type")...) == "command" && d.Kind(member("args")...) == 0 &&
				d.Text(member("shell")...) != "powershell"
			isOurs := slices.ContainsFunc(ours, func(path []string) bool { return slices.Equal(path, entry) })
			// The client itself drops what a hook in the background prints.
			if !isOurs && d.Text(member("async")...) != "true" && (!isShellLine || !hearsShell) {
				return true
			}
		}
	}
	return false
}

// filesWithHooks returns the settings, and the hook files of the plugins that are on.
func (s Settings) filesWithHooks() (files []*jsonc.Document) {
	var plugins []string
	installed, err := jsonc.Read(s.pluginsFile("installed_plugins.json"))
	for _, l := range s.layers {
		files = append(files, l.Document)
		for _, id := range l.Keys("enabledPlugins") {
			if err == nil && s.text("enabledPlugins", id) == "true" {
				plugins = append(plugins, installed.Text("plugins", id, "0", "installPath"))
			}
		}
	}
	inSkills, _ := filepath.Glob(filepath.Join(config.AgentDir(s.process), "skills", "*")) // the pattern is sound
	for _, dir := range slices.Concat(plugins, inSkills, filepath.SplitList(s.variable("CLAUDE_CODE_PLUGIN_DIRS"))) {
		if d, err := jsonc.Read(filepath.Join(dir, hooksFile)); err == nil && dir != "" {
			files = append(files, d)
		}
	}
	return files
}
