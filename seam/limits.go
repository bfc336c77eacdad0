package seam

import (
	"cmp"
	"strings"

	"should-compact/signals"
)

// Sizes, in tokens.
const (
	standardWindow = 200_000
	largeWindow    = 1_000_000
	// highestWall caps a wall that is taken from the model's window, unless the budget needs more.
	highestWall = 400_000
	// An automatic budget is at most autoBudget, or standardAutoBudget in a standard window, and some headroom
	// short of the wall. A summary costs more than a checkpoint, so an armed host has longer to find a seam.
	autoBudget, standardAutoBudget = 300_000, 150_000
	autoHeadroom, armedHeadroom    = 65_000, 80_000
)

// AutoBudget asks [Setup.Limits] to derive the budget from the wall.
const AutoBudget = -1

// A WallSource says where a wall came from.
type WallSource string

// The sources of a wall, from the one that wins to the one that loses.
const (
	FromFlag   WallSource = "flag"
	FromEnv    WallSource = "env"
	FromConfig WallSource = "config"
	FromHost   WallSource = "host"
	FromModel  WallSource = "model"
	Unknown    WallSource = "unknown"
)

// Limits are the sizes that a context is measured against. Zero is unknown or unset.
type Limits struct {
	// Wall is the size by which a compaction must have happened, and Source is where that was taken from.
	Wall   int
	Source WallSource
	// Window is the size that the model is known not to exceed.
	Window int
	// Budget is the size from which we look for a seam to compact at. It is under the wall.
	Budget int
}

// Supplied reports whether the user gave the wall to us directly.
func (l Limits) Supplied() bool {
	return l.Source == FromFlag || l.Source == FromEnv || l.Source == FromConfig
}

// A Model is what is known of the model that a session runs on.
type Model struct {
	Name string
	// Reported is the window as the host last reported it, or zero.
	Reported int
	// Peak is the largest context that this model has answered at.
	Peak int
	// Changed is set after a resume or a switch, when the model may not be the
	// one that answered last. Peak then counts later answers only.
	Changed bool
}

// Window returns the model's window, or zero, and whether it is a guess that a
// supplied wall outranks.
func (m Model) Window() (size int, guess bool) {
	switch {
	case m.Reported > 0:
		return m.Reported, false
	case m.Changed && m.Peak <= standardWindow:
		return standardWindow, false
	case !strings.Contains(m.Name, "claude-"):
		return 0, true
	case m.Peak > standardWindow:
		return largeWindow, true
	}
	return standardWindow, true
}

// Setup is what the user and the host have said about sizes. Zero is unset.
type Setup struct {
	// Wall is the user's wall, used exactly, and Source where they gave it.
	Wall   int
	Source WallSource
	// HostWindow is the user's own auto-compact window in the host's settings.
	HostWindow int
	// HostWall is the wall that follows from the threshold that the host has reported.
	HostWall int
	// Armed is set when `install --arm` has lowered the host's auto-compact window. The host then asks to compact
	// before every model call, and we veto that until a seam.
	Armed bool
	// BlockingLimit is the size at which the host ends the turn, if the user has moved it.
	BlockingLimit int
	// Budget is a size or [AutoBudget]. BudgetPercent, a share of the wall, replaces it.
	Budget, BudgetPercent int
}

// Limits works out the wall and the budget for a model.
func (s Setup) Limits(model Model) Limits {
	window, guess := model.Window()
	l := Limits{Source: Unknown, Window: window}
	if s.BlockingLimit > 0 {
		window, guess = min(cmp.Or(window, largeWindow), s.BlockingLimit+hostCutOff), false
		l.Window = window
	}
	highest := max(highestWall, s.Budget+armedHeadroom)
	switch {
	case s.Wall > 0:
		l.Wall, l.Source = s.Wall, cmp.Or(s.Source, FromFlag)
		if guess {
			l.Window = 0
		}
	case s.HostWall > 0:
		l.Wall, l.Source = min(s.HostWall, cmp.Or(window, s.HostWall), max(highest, s.HostWindow)), FromHost
	case s.HostWindow > 0:
		l.Wall, l.Source = s.HostWindow, FromHost
	case window > 0:
		l.Wall, l.Source = min(window, highest), FromModel
	}
	l.Budget = s.WantedBudget(l.Wall)
	if s.Budget == AutoBudget && s.BudgetPercent == 0 && l.Window > 0 && l.Window <= standardWindow {
		l.Budget = min(l.Budget, standardAutoBudget) // the wall may have been given for a larger model
	}
	// At the margin a compaction happens anyway, so a budget there would never wait for a seam.
	limit := min(l.Wall, cmp.Or(l.Window, l.Wall))
	if forced := limit - signals.Margin; forced > 0 && l.Budget >= forced {
		l.Budget = max(limit-s.headroom(), forced*3/4)
	}
	return l
}

// WantedBudget returns the budget that was asked for under a wall. [Setup.Limits] lowers one that cannot be reached.
func (s Setup) WantedBudget(wall int) int {
	switch {
	case s.BudgetPercent > 0:
		return wall * s.BudgetPercent / 100
	case s.Budget == AutoBudget:
		return max(min(autoBudget, wall-s.headroom()), 0)
	}
	return s.Budget
}

func (s Setup) headroom() int {
	if s.Armed {
		return armedHeadroom
	}
	return autoHeadroom
}
