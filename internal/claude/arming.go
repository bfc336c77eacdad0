package claude

import (
	"cmp"

	"should-compact/internal/tokens"
	"should-compact/seam"
)

// ArmingWindow returns the auto-compact window that makes the client ask from
// the budget on, or else the reason for not arming.
func (s Settings) ArmingWindow(scope Scope, setup seam.Setup) (window int, whyNot string) {
	const (
		usualWall  = 200_000
		lowestWall = 150_000
	)
	_, users := s.Windows("")
	wall := cmp.Or(setup.Wall, users, usualWall)
	switch {
	case scope == Project:
		return 0, "a project's shared file would change the timing for people who do not have should-compact"
	case s.AutoCompactOff():
		return 0, "automatic compaction is turned off"
	case wall < lowestWall:
		return 0, "the wall of " + tokens.Short(wall) + " leaves no room to wait for a seam"
	case setup.Budget == 0:
		return 0, "the budget is turned off"
	}
	budget := seam.Setup{Wall: min(wall, usualWall), Budget: setup.Budget}.Limits(seam.Model{}).Budget
	return min(max(budget+askLead, lowestWindow), cmp.Or(users, highestWindow)), ""
}

// FirstAsk returns the size at which the client first asks under a window.
func FirstAsk(window int) int { return window - askLead }
