package opencode

import (
	"should-compact/internal/install"
	"should-compact/internal/process"
)

// IsInstalled implements [install.Installer].
func (h Host) IsInstalled(p process.Process) bool { return h.Settings(p, "").InstalledIn != "" }

// Check implements [install.Installer].
func (h Host) Check(request install.Request, report *install.Report) {
	configDir, binary, observe := installed(request.Process, request.Dir)
	scope := install.User
	if configDir != "" && configDir != userDir(request.Process) {
		scope = install.Project
	}
	reinstall := "run `should-compact install --host opencode" + scope.Flag() + "`"
	if configDir == "" {
		report.Fault("opencode", "should-compact is not installed in OpenCode", reinstall)
		return
	}
	if dir := pluginDir(configDir); pluginFiles(binary, observe).Stale(dir) > 0 {
		report.Fault("opencode plugin", "version skew: the plugin in "+dir+" is out of date", reinstall)
	} else {
		report.OK("opencode plugin", "current in %s", dir)
	}
	if binary == install.Product && !report.CheckPath() || !request.Working {
		return
	}
	report.CheckRelay(h.Name(), binary, configDir == userDir(request.Process), reinstall)
	switch {
	case h.Settings(request.Process, request.Dir).AutoCompactOff():
		report.Fault("opencode compaction",
			"compaction.auto is off, so we start none, and a full context ends the turn",
			"remove it from opencode.json")
	case observe:
		report.Note("opencode compaction", "observing only: decisions are recorded, and OpenCode keeps its own timing")
	}
}
