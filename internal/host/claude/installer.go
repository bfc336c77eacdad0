package claude

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"should-compact/internal/disk"
	"should-compact/internal/install"
	"should-compact/internal/jsonc"
)

// Install implements [install.Installer].
func (Host) Install(request install.Request) (plan install.Plan, err error) {
	s := readSettings(request.Process, request.Dir)
	want := installation{Observe: request.Observe, Now: request.Process.Now()}
	want.StatusLine = request.Scope != install.Project && !request.Observe && !s.hasOwnStatusLine()
	path := settingsPath(request.Process, request.Scope, request.Dir)
	want.Binary, err = plan.Binary(request, s.binaryInstalledIn(path))
	if err != nil {
		return plan, err
	}
	window, whyNot := s.arming(request)
	if window > 0 && want.Binary == install.Product && !install.IsOnPath() {
		window, whyNot = 0, "with no binary to answer them, every early request would compact"
	}
	want.Window = window
	change, err := register(path, want)
	if err := errors.Join(err, plan.WriteAll(pluginDir(request), pluginFiles(want.Binary))); err != nil {
		return plan, err
	}
	plan.Steps = append(plan.Steps, install.Step{Change: change})
	if whyNot != "" {
		whyNot = "Not armed: " + whyNot + ". Claude Code keeps its own timing.\n"
	}
	if plan.Empty() {
		plan.Report = "Already installed in " + path + "; nothing was changed.\n" + whyNot
		if !want.Observe && want.Window == 0 && whyNot == "" {
			plan.Report += request.BudgetLine(s.model())
		}
		plan.Report += s.warnings(path, want)
		return plan, nil
	}
	plan.Report = s.describeInstall(request, path, want, whyNot)
	return plan, nil
}

// describeInstall says what install has done. notArmed is the sentence for an arming that was refused, or "".
func (s Settings) describeInstall(request install.Request, path string, want installation, notArmed string) string {
	text := fmt.Sprintf("Installed in %s.\nIts hooks run %s.\nThe plugin is in %s.\n",
		path, install.Describe(want.Binary), pluginDir(request))
	text += "The agent may use our read-only tools without asking: recall, get_archived_result and should_compact.\n"
	if want.StatusLine {
		text += "The status line shows the context against the budget.\n\n"
	} else {
		text += "The status line was left as it is; `should-compact statusline` prints ours.\n\n"
	}
	switch {
	case want.Window > 0:
		text += s.explainArming(want.Window)
	case notArmed != "":
		text += notArmed
	default:
		text += "Past the budget, the plugin starts a compaction at the first seam. " +
			"Claude Code's own timing is left alone.\n" + request.BudgetLine(s.model())
	}
	if slices.ContainsFunc(s.layers, func(l layer) bool { return l.path == path && l.adopts(l.Raw(windowKey)) }) {
		text += "The hooks that you had registered by hand are replaced, with the window that armed them.\n"
	}
	return text + s.warnings(path, want) + "\nNew sessions pick this up. Check it with `should-compact doctor`; " +
		"undo it with `should-compact uninstall" + request.Scope.Flag() + "`.\n"
}

// warnings describes what may keep an installation in a file from working as it reads.
func (s Settings) warnings(path string, want installation) (text string) {
	id, _ := s.marketplacePlugin()
	if id != "" {
		text += "\nYou also have " + id + " from the marketplace. Claude Code loads that one, which runs the\n" +
			"binary on the PATH, and nothing happens twice. `claude plugin uninstall " + id + "` removes it.\n"
	}
	if want.Binary == install.Product || id != "" {
		text += install.WarnIfNotOnPath()
	}
	if off := s.hooksOff(); off != "" {
		text += "\nWarning: " + off + " is on, so no hook of ours runs until it is removed.\n"
	}
	if slices.ContainsFunc(s.commented, func(l layer) bool { return l.path == path }) {
		text += "\nWarning: that file has a comment or a trailing comma, " +
			"and Claude Code ignores it until they are removed.\n"
	}
	return text
}

// Uninstall implements [install.Installer].
func (Host) Uninstall(request install.Request) (install.Plan, error) {
	path := settingsPath(request.Process, request.Scope, request.Dir)
	change, err := unregister(path)
	plan := install.Plan{Steps: []install.Step{{Change: change}}}
	// The first release wrote a local installation beside the start folder, where the client does not look.
	if beside := filepath.Join(request.Dir, ".claude", filepath.Base(path)); request.Scope == install.Local &&
		beside != path {
		stray, strayErr := unregister(beside)
		plan.Steps = append(plan.Steps, install.Step{Change: stray})
		err = errors.Join(err, strayErr)
	}
	if err := errors.Join(err, plan.RemoveAll(pluginDir(request), pluginFiles(""))); err != nil {
		return plan, err
	}
	s := readSettings(request.Process, request.Dir)
	plan.Report = "Removed from " + path + ", with its plugin, and put back what it had replaced.\n" +
		"Your config and state in " + request.StateDir + " are kept.\n" + leftWithoutReceipt(change)
	if plan.Empty() {
		plan.Report = "Not installed in " + path + "; nothing was changed.\n"
		if elsewhere, _ := s.installed(); elsewhere != "" {
			plan.Report += "It is installed in " + elsewhere + ": choose that file with --scope.\n"
		}
	}
	if id, _ := s.marketplacePlugin(); id != "" {
		plan.Report += "The plugin from the marketplace is still on: `claude plugin uninstall " + id + "` removes it.\n"
	}
	return plan, nil
}

// leftWithoutReceipt names the settings that install may have made, in a file that has lost its record of them.
func leftWithoutReceipt(change disk.Change) string {
	d, err := jsonc.Parse(change.Before)
	if err != nil || readReceipt(d).Has("v") {
		return ""
	}
	left := slices.DeleteFunc([]string{windowKey, precomputeKey}, func(key string) bool { return d.Kind(key) == 0 })
	if len(left) == 0 {
		return ""
	}
	return "The record of the installation, env." + receiptVariable + ", was gone, so this was left: " +
		strings.Join(left, ", ") +
		".\nUnless you set that yourself, remove it, or Claude Code will keep compacting early.\n"
}
