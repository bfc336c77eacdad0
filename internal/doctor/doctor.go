// Package doctor finds out whether should-compact is really working, by running
// it and by looking for compactions that went past it. Start at [Examine].
package doctor

import (
	"fmt"
	"os"
	"slices"

	"should-compact/internal/live"
	"should-compact/internal/opencode"
	"should-compact/internal/process"
)

// The outcomes of a check.
const (
	OK    = "ok"
	Note  = "note"
	Fault = "fault"
)

// A Finding is the outcome of one check. A fault comes with its fix.
type Finding struct {
	Check  string `json:"check"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitzero"`
}

// A Report is every finding, in order.
type Report []Finding

// Healthy reports whether nothing is at fault.
func (r Report) Healthy() bool {
	return !slices.ContainsFunc(r, func(f Finding) bool { return f.Status == Fault })
}

type exam struct {
	live.Project
	report Report
}

func (e *exam) ok(check, format string, args ...any) {
	e.report = append(e.report, Finding{Check: check, Status: OK, Detail: fmt.Sprintf(format, args...)})
}

func (e *exam) note(check, format string, args ...any) {
	e.report = append(e.report, Finding{Check: check, Status: Note, Detail: fmt.Sprintf(format, args...)})
}

func (e *exam) fault(check, detail, fix string) {
	e.report = append(e.report, Finding{check, Fault, detail, fix})
}

// Examine checks the installation that applies in the current folder. With no host
// named, that is each host that has us installed, or else Claude Code.
func Examine(p process.Process, host string) Report {
	project, err := live.OpenProject(p, "", live.Options{})
	e := exam{Project: project}
	switch {
	case err != nil:
		e.fault("settings", err.Error(), "correct that; until then every compaction is let through")
	case !project.Settings.Enabled:
		e.fault("settings", "enabled is off, from "+project.Settings.Sources["enabled"].Name, "turn it on there, or run `should-compact uninstall`")
	default:
		e.ok("settings", "valid")
	}
	e.stateFolder()
	_, inClaude := project.Host.Registration()
	inOpenCode, _, _ := opencode.Installed(p, project.Dir)
	if host == "claude" || host == "" && (inClaude || inOpenCode == "") {
		e.claude(err == nil && project.Settings.Enabled)
	}
	if host == "opencode" || host == "" && inOpenCode != "" {
		e.openCode()
	}
	return e.report
}

func (e *exam) stateFolder() {
	dir := e.Store.Dir
	if _, err := os.Stat(dir); os.IsNotExist(err) && dir != "" {
		e.ok("state", "%s will be created when it is needed", dir)
		return
	}
	probe, err := os.CreateTemp(dir, ".probe.*.tmp")
	if err != nil {
		e.fault("state", "cannot write to "+dir+", so every compaction is let through", "make it writable, or set SHOULD_COMPACT_HOME to a folder that is")
		return
	}
	_ = probe.Close()
	_ = os.Remove(probe.Name())
	e.ok("state", "%s is writable", dir)
}
