package seam

import (
	"time"

	"should-compact/internal/tokens"
)

// The rules that only apply to the compactions which we start.
const (
	Occupied Rule = "occupied"
	HostOff  Rule = "host-off"
	Cooldown Rule = "cooldown"
	AtIdle   Rule = "idle"
	Cold     Rule = "cold"
	// LittleToFree holds back one that would leave most of the context, and CalledOff one that has just failed.
	LittleToFree Rule = "little-to-free"
	CalledOff    Rule = "called-off"
)

// Conditions are what decides, besides the moment and its score, whether we may start a compaction.
type Conditions struct {
	Disabled bool
	// HostOff is set when the user has turned the host's own automatic compaction off.
	HostOff  bool
	Subagent bool
	// Occupied is set when the user has typed a draft or is being asked
	// something, or the host is busy or has background work running.
	Occupied bool
	// Since is the progress since the last compaction; nil if there was none.
	Since *Progress
	// Last is the time of the last compaction or request for one, and may be zero.
	Now, Last time.Time
	Cooldown  time.Duration
}

// A StartDecision says whether to start a compaction.
type StartDecision struct {
	Compact bool
	Rule    Rule
	Reason  string
	// Wait is what is left of the cooldown, when nothing else stands in the way.
	Wait time.Duration
}

// Idle decides whether to compact while the user is away, between two turns.
func Idle(m Moment, score int, conditions Conditions) StartDecision {
	if t, barred := conditions.rulesOut(m); barred {
		return t
	}
	switch {
	case conditions.Occupied || m.Evidence.Question || len(m.Evidence.Background) > 0:
		return StartDecision{Rule: Occupied, Reason: "a draft, a question or background work is pending"}
	case score < turnScore:
		return StartDecision{Rule: Bar, Reason: compare(Bar, score, turnScore).Reason}
	}
	start := StartDecision{Compact: true, Rule: AtIdle, Reason: "over budget and idle at a seam"}
	return conditions.afterCooldown(start)
}

// ColdReturn decides whether to compact before a prompt that finds the prompt cache expired. All
// of the context has to be written to it again, so a checkpoint of keep tokens pays even under the budget.
func ColdReturn(m Moment, score, keep int, conditions Conditions) StartDecision {
	const systemPrompt = 20_000
	if worthwhile := (keep + systemPrompt) * 5 / 3; m.Limits.Budget > 0 {
		m.Limits.Budget = min(m.Limits.Budget, worthwhile)
	}
	t := Idle(m, score, conditions)
	if t.Compact {
		t.Rule, t.Reason = Cold, "back at a seam, with the prompt cache expired"
	}
	return t
}

// MidTurn decides whether to start a compaction between two steps. It is the
// moment at which the gate would have let a request through.
func MidTurn(m Moment, score, threshold int, conditions Conditions) StartDecision {
	rule, reason := exemption(m, CompactRequest{})
	if (rule == AtTheWall || rule == AtTheWindow) && m.Limits.Budget > 0 {
		m.Limits.Budget = min(m.Limits.Budget, m.Size)
	}
	if t, barred := conditions.rulesOut(m); barred {
		return t
	}
	if rule != "" {
		// The wall outranks the cooldown: to wait now is to leave the moment to the host.
		return StartDecision{Compact: rule != Unmeasured, Rule: rule, Reason: reason}
	}
	d := compare(Bar, score, bar(m, threshold))
	if d.Block {
		return StartDecision{Rule: Bar, Reason: d.Reason}
	}
	return conditions.afterCooldown(StartDecision{Compact: true, Rule: Bar, Reason: d.Reason})
}

func (l Conditions) rulesOut(m Moment) (StartDecision, bool) {
	switch {
	case l.Disabled:
		return StartDecision{Rule: Disabled, Reason: "should-compact is disabled"}, true
	case l.Subagent:
		return StartDecision{Rule: Subagent, Reason: "a subagent is left alone"}, true
	case m.Size <= 0:
		return StartDecision{Rule: Unmeasured, Reason: "the size is unknown"}, true
	case m.Limits.Budget <= 0:
		return StartDecision{Rule: UnderBudget, Reason: "there is no budget"}, true
	case m.Size < m.Limits.Budget:
		return StartDecision{Rule: UnderBudget, Reason: "under the budget of " + tokens.Short(m.Limits.Budget)}, true
	case l.HostOff:
		return StartDecision{Rule: HostOff, Reason: "automatic compaction is turned off in the host"}, true
	case !l.Since.rested():
		return StartDecision{Rule: Resting, Reason: "too soon after the last compaction"}, true
	}
	return StartDecision{}, false
}

func (l Conditions) afterCooldown(t StartDecision) StartDecision {
	// A time in the future means that the clock was set back; it must not start an endless wait.
	if left := l.Cooldown - l.Now.Sub(l.Last).Abs(); !l.Last.IsZero() && left > 0 {
		return StartDecision{Rule: Cooldown, Reason: "in cooldown for another " + left.Round(time.Second).String(),
			Wait: left}
	}
	return t
}
