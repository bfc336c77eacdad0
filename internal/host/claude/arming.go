package claude

import (
	"cmp"
	"fmt"

	"should-compact/internal/install"
	"should-compact/internal/tokens"
	"should-compact/seam"
)

// usualWall is that of the smallest usual model.
const usualWall = 200_000

// armingWindow returns the auto-compact window that makes the client ask from
// the budget on, or else the reason for not arming.
func (s Settings) armingWindow(scope install.Scope, setup seam.Setup) (window int, whyNot string) {
	const lowestWall = 150_000
	_, users := s.Windows("")
	wall := cmp.Or(setup.Wall, users, usualWall)
	switch {
	case scope == install.Project:
		return 0, "a project's shared file would change the timing for people who do not have should-compact"
	case s.hooksOff() != "":
		return 0, s.hooksOff() + " keeps our hooks from running"
	case s.autoCompactOff():
		return 0, "automatic compaction is turned off"
	case wall < lowestWall:
		return 0, "the wall of " + tokens.Short(wall) + " leaves no room to wait for a seam"
	case setup.Budget == 0 && setup.BudgetPercent == 0:
		return 0, "the budget is turned off"
	}
	// The one window serves every model, so it has to suit the smallest.
	setup.Wall, setup.Armed = cmp.Or(setup.Wall, min(wall, usualWall)), true
	if setup.Budget == seam.AutoBudget {
		setup.Wall = min(wall, usualWall)
	}
	budget := setup.Limits(seam.Model{}).Budget
	return min(max(budget+compactionReserve, lowestWindow), cmp.Or(users, highestWindow)), ""
}

// arming returns the window that an installation should set, or else the reason for not arming.
// It returns neither when arming is not called for, as the plugin will start the compactions.
func (s Settings) arming(request install.Request) (window int, whyNot string) {
	_, observing := s.installed()
	switch {
	case request.Observe:
		return 0, "--observe only records what would have been decided"
	case !request.Arm && !older(cmp.Or(clientVersion(), pluginVersion), pluginVersion):
		return 0, ""
	case !request.Settings.Enabled, request.Settings.DryRun && !observing:
		return 0, "with enabled off or dry_run on, every early request would compact"
	}
	return s.armingWindow(request.Scope, request.Settings.AsInstalled().Setup(""))
}

func (s Settings) explainArming(window int) string {
	first := tokens.Short(window - compactionReserve)
	text := fmt.Sprintf("Armed: autoCompactWindow is %d and precomputeCompactionEnabled is off. From %s tokens on,\n"+
		"Claude Code asks before every model call, and should-compact lets it compact at the first seam.\n",
		window, first)
	if _, users := s.Windows(""); users > 0 {
		text += "  - Your own window of " + tokens.Short(users) +
			" is now the wall: compaction happens before it, seam or not.\n"
	}
	return text + "  - A veto can end a turn when a gateway allows less than " + first + ".\n" +
		"  - A session that runs without these hooks will compact at " + first + ".\n" +
		"  - While a compaction is held back, Claude Code's own context meter reads over 100%.\n"
}
