package setup

import (
	"fmt"
	"slices"

	"should-compact/internal/claude"
	"should-compact/internal/live"
	"should-compact/internal/process"
	"should-compact/internal/tokens"
	"should-compact/seam"
)

func installClaude(p process.Process, request Request) (Plan, error) {
	var plan Plan
	project, err := live.OpenProject(p, "", live.Options{})
	if err != nil {
		return plan, err
	}
	want := claude.Installation{Observe: request.Observe, Now: p.Now()}
	want.StatusLine = request.Scope != claude.Project && !request.Observe && !project.Host.HasOwnStatusLine()
	if want.Binary, err = plan.binary(project.Store.Dir); err != nil {
		return plan, err
	}
	var whyNot string
	want.Window, whyNot = arming(project, request)
	change, err := claude.Install(request.Scope.Path(p, project.Dir), want)
	if err != nil {
		return plan, err
	}
	pluginDir := request.Scope.PluginDir(p, project.Dir)
	if err := plan.ownAll(pluginDir, claude.Plugin(want.Binary)); err != nil {
		return plan, err
	}
	plan.Steps = append(plan.Steps, Step{Change: change})
	if plan.empty() {
		plan.Report = "Already installed in " + change.Path + "; nothing was changed.\n"
		return plan, nil
	}
	plan.Report = fmt.Sprintf("Installed in %s.\nIts hooks run %s.\nThe plugin, which compacts at idle, is in %s.\n", change.Path, want.Binary, pluginDir)
	if want.StatusLine {
		plan.Report += "The status line shows the context against the budget.\n\n"
	} else {
		plan.Report += "The status line was left as it is; `should-compact statusline` prints ours.\n\n"
	}
	if want.Window == 0 {
		plan.Report += "Not armed: " + whyNot + ". Claude Code keeps its own timing.\n"
	} else {
		plan.Report += explainArming(project, want.Window)
	}
	if slices.Contains(project.Host.Ignored(), change.Path) {
		plan.Report += "\nWarning: that file has a comment or a trailing comma, and Claude Code ignores it until they are removed.\n"
	}
	plan.Report += "\nNew sessions pick this up. Check it with `should-compact doctor`; undo it with `should-compact uninstall" + scopeFlag(request.Scope) + "`.\n"
	return plan, nil
}

func arming(project live.Project, request Request) (window int, whyNot string) {
	settings := project.Settings
	_, observing := project.Host.Installed()
	switch {
	case request.Observe:
		return 0, "--observe only records what would have been decided"
	case !settings.Enabled, settings.DryRun && !observing:
		return 0, "with enabled off or dry_run on, every early ask would compact"
	}
	setup := settings.Setup(0)
	if _, chosen := settings.Sources["budget"]; !chosen {
		setup.Budget = seam.AutoBudget
	}
	return project.Host.ArmingWindow(request.Scope, setup)
}

func explainArming(project live.Project, window int) string {
	first := tokens.Short(claude.FirstAsk(window))
	text := fmt.Sprintf("Armed: autoCompactWindow is %d and precomputeCompactionEnabled is off. From %s tokens on,\n"+
		"Claude Code asks before every model call, and should-compact lets it compact at the first seam.\n", window, first)
	if _, users := project.Host.Windows(""); users > 0 {
		text += "  - Your own window of " + tokens.Short(users) + " is now the wall: compaction happens before it, seam or not.\n"
	}
	return text + "  - A session that runs without these hooks will compact at " + first + ".\n" +
		"  - While a compaction is held back, Claude Code's own context meter reads over 100%.\n"
}

func uninstallClaude(p process.Process, request Request) (Plan, error) {
	var plan Plan
	project, _ := live.OpenProject(p, "", live.Options{}) // a broken config must not stand in the way of leaving
	change, err := claude.Uninstall(request.Scope.Path(p, project.Dir))
	if err != nil {
		return plan, err
	}
	plan.Steps = append(plan.Steps, Step{Change: change})
	if err := plan.disownAll(request.Scope.PluginDir(p, project.Dir), claude.Plugin("")); err != nil {
		return plan, err
	}
	if plan.empty() {
		plan.Report = "Not installed in " + change.Path + "; nothing was changed.\n"
		if elsewhere, _ := project.Host.Installed(); elsewhere != "" {
			plan.Report += "It is installed in " + elsewhere + ": choose that file with --scope.\n"
		}
		return plan, nil
	}
	plan.Report = fmt.Sprintf("Removed from %s, with its plugin, and put back what it had replaced.\nYour config and state in %s are kept.\n", change.Path, project.Store.Dir)
	return plan, nil
}

func scopeFlag(scope claude.Scope) string {
	if scope == claude.User {
		return ""
	}
	return " --scope " + string(scope)
}
