package seam

import (
	"fmt"

	"should-compact/internal/tokens"
	"should-compact/signals"
)

// How far a session must come between two compactions. A host ends a turn that
// compacts several times in a row.
const (
	restSteps  = 5
	restTokens = 40_000
)

// hostCutOff is how far short of the model's window a host stops sending and ends the turn.
const hostCutOff = 23_000

// unrecorded is the most that a host usually adds to a request before it is in the transcript.
const unrecorded = 2000

// A Rule names the reason for a [Decision].
type Rule string

// The rules, in the order in which they are tried. Those up to AskedEarly never block.
const (
	Disabled    Rule = "disabled"
	Manual      Rule = "manual"
	Overflowed  Rule = "overflow"
	Unmeasured  Rule = "unmeasured"
	AtTheWall   Rule = "wall"
	AtTheWindow Rule = "window"
	AskedTwice  Rule = "asked-twice"
	Unarmed     Rule = "unarmed"
	Delegating  Rule = "delegating"
	Behind      Rule = "behind"
	AskedEarly  Rule = "early-ask"
	Subagent    Rule = "subagent"
	Resting     Rule = "rest"
	Threshold   Rule = "threshold"
	UnderBudget Rule = "budget"
	Bar         Rule = "bar"
)

// A CompactRequest is a host's announcement that it is about to compact.
type CompactRequest struct {
	// Manual is set when the user, or we, asked for this compaction.
	Manual bool
	// Overflowed is set when the provider has refused the context as too long.
	Overflowed bool
	Disabled   bool
	DryRun     bool
	// Threshold is the lowest score that passes, from the setting of that name.
	Threshold int
	// Live is what a registered hook knows besides. Without it, the rules that
	// need state are skipped.
	Live *Live
}

// Live is the state of a running session.
type Live struct {
	// Armed is set when `install --arm` has lowered the host's auto-compact window. The host then asks to compact
	// before every model call, and we veto that until a seam.
	Armed bool
	// AskedTwice is set when there has been no reply and no new prompt since the last veto.
	AskedTwice bool
	// AskPoint is the size from which the host was set to ask, or zero.
	AskPoint int
	// Behind is set when the transcript has not caught up with the request.
	Behind bool
	// Delegating is set when a subagent is running and the request does not say whose it is.
	Delegating bool
	Subagent   bool
	// Since is the progress since the last compaction; nil if there was none.
	Since *Progress
}

// Progress is how far a session has come.
type Progress struct{ Steps, Tokens int }

func (p *Progress) rested() bool {
	return p == nil || p.Steps >= restSteps && p.Tokens >= restTokens
}

// A Decision is the answer to a [CompactRequest].
type Decision struct {
	Block bool
	// WouldBlock is set when only the dry run kept the rule from blocking.
	WouldBlock bool
	Rule       Rule
	// Reason explains the rule in a few words.
	Reason string
}

// Decide answers a request about a moment that scored score.
func Decide(m Moment, score int, request CompactRequest) Decision {
	if rule, reason := exemption(m, request); rule != "" {
		return Decision{Rule: rule, Reason: reason}
	}
	d := gate(m, score, request)
	if d.Block && request.DryRun {
		d.Block = false
		d.WouldBlock = true
		d.Reason = "dry run; would have blocked: " + d.Reason
	}
	return d
}

// exemption returns the reason, if any, why a veto would not be safe.
func exemption(m Moment, request CompactRequest) (Rule, string) {
	limits, live := m.Limits, request.Live
	switch {
	// An armed host goes on asking when we are off, and would end the turn if it compacted at every request.
	case request.Disabled && (live == nil || !live.Armed || live.Since.rested()):
		return Disabled, "should-compact is disabled"
	case request.Manual:
		return Manual, "this compaction was asked for"
	case request.Overflowed:
		return Overflowed, "the provider said that the prompt is too long"
	case m.Size <= 0 || limits.Wall <= 0:
		return Unmeasured, "the size or the wall is unknown"
	case m.Size >= limits.Wall-signals.Margin:
		return AtTheWall, "the context is at the wall"
	// The margin absorbs an error in a small estimate; a large one may be short by half.
	case limits.Window > 0 &&
		(m.Size >= limits.Window-signals.Margin || m.Size+m.Estimated/2 >= limits.Window-hostCutOff):
		return AtTheWindow, "the context is close to the model's window of " + tokens.Short(limits.Window)
	case live == nil:
		return "", ""
	case live.AskedTwice:
		return AskedTwice, "asked again with no reply between, so the host may be recovering from an overflow"
	case live.AskPoint == 0 && !limits.Supplied():
		return Unarmed, "the host is not set to ask early, so this may be its last chance"
	case live.Delegating:
		return Delegating, "a subagent is running and the request may be its own"
	case live.Behind:
		return Behind, "the transcript has not caught up"
	case m.Size+m.Estimated/2+unrecorded < live.AskPoint:
		return AskedEarly, "asked well before " + tokens.Short(live.AskPoint) +
			", so the host may be recovering from an overflow"
	}
	return "", ""
}

// Reaches reports whether a context that we measure at size may have reached
// a point by the host's count. Our estimate has been up to 14% under that.
func Reaches(size, point int) bool { return size >= point*85/100 }

func gate(m Moment, score int, request CompactRequest) Decision {
	budget := m.Limits.Budget
	switch {
	case request.Live != nil && request.Live.Subagent:
		return Decision{Block: true, Rule: Subagent, Reason: "a subagent compacts when it would without us"}
	case request.Live != nil && !request.Live.Since.rested():
		return Decision{Block: true, Rule: Resting, Reason: "too soon after the last compaction"}
	case budget <= 0:
		return compare(Threshold, score, request.Threshold)
	case m.Size < budget:
		return Decision{Block: true, Rule: UnderBudget, Reason: "under the budget of " + tokens.Short(budget)}
	}
	return compare(Bar, score, bar(m, request.Threshold))
}

func compare(rule Rule, score, least int) Decision {
	relation := "reaches"
	if score < least {
		relation = "is under"
	}
	return Decision{Block: score < least, Rule: rule,
		Reason: fmt.Sprintf("a score of %d %s the %s of %d", score, relation, rule, least)}
}

// bar is the lowest score that passes between the budget and the margin of the
// wall. A turn boundary is a cheap place to cut even when it proves nothing, so
// there the bar soon drops to meet it. Inside a turn a weak seam is usually a
// step or two before a better one, so there it stays high until late.
func bar(m Moment, threshold int) int {
	room := max(m.Limits.Wall-signals.Margin-m.Limits.Budget, 1)
	percent := 100 * int64(m.Size-m.Limits.Budget) / int64(room)
	start, until := compactScore+1, int64(90)
	if m.Evidence.Phase == signals.BetweenTurns {
		start, until = compactScore, 5
	}
	switch {
	case percent < until:
		return max(start, threshold)
	case percent < 95:
		return max(turnScore, threshold)
	}
	return threshold
}
