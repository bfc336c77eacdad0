// Package seam decides whether a moment is a good one to compact at, and
// whether a compaction that is about to happen should be vetoed. Every function
// is pure: the clock and any state are arguments.
//
// [Assess] judges the work and gives a score. [Decide] judges the window and
// gives a veto. A wrong veto ends the user's turn while a wrong pass only
// compacts early, so every doubt resolves to a pass.
//
// A seam is a boundary between two pieces of work, such as a commit, where a compaction loses little.
package seam

import (
	"cmp"
	"fmt"
	"strings"

	"should-compact/internal/tokens"
	"should-compact/session"
	"should-compact/signals"
)

// A Verdict names a band of scores.
type Verdict string

// The verdicts.
const (
	Hold    Verdict = "hold"    // 0 to 3: something is in flight
	Wait    Verdict = "wait"    // 4 to 6: nothing is broken and nothing is finished
	Compact Verdict = "compact" // 7 to 10: a boundary is proven
)

// The lowest score of the wait and compact bands, and of a turn boundary.
const (
	waitScore    = 4
	turnScore    = 6
	compactScore = 7
)

// An Assessment is the judgement of one moment of a session.
type Assessment struct {
	Reasoning string            `json:"reasoning" jsonschema:"minLength=1" jsonschema_description:"The evidence for each true signal and for the boundary, and whatever could not be read."`
	Signals   signals.Signals   `json:"signals"`
	Boundary  *signals.Boundary `json:"boundary" jsonschema:"nullable,enum=abandoned,enum=research→planning,enum=planning→implementation,enum=debugging→next,enum=task-complete,enum=implementation→testing" jsonschema_description:"The kind of seam; null under a score of 7."`
	Score     int               `json:"score" jsonschema:"minimum=0,maximum=10"`
	Verdict   Verdict           `json:"verdict" jsonschema:"enum=hold,enum=wait,enum=compact"`
	Block     bool              `json:"block" jsonschema_description:"Whether a compaction asked for now is vetoed."`
	Context   Context           `json:"context"`

	// Summary is the main reason for the score, in a few words.
	Summary string `json:"-"`
}

// Context holds the numbers behind an [Assessment]. An unknown one is nil.
type Context struct {
	Tokens     *int       `json:"tokens" jsonschema:"nullable" jsonschema_description:"The size of the context."`
	Wall       *int       `json:"wall" jsonschema:"nullable" jsonschema_description:"The size by which a compaction must have happened."`
	WallSource WallSource `json:"wall_source" jsonschema:"enum=flag,enum=env,enum=config,enum=host,enum=model,enum=unknown"`
	Budget     *int       `json:"budget" jsonschema:"nullable" jsonschema_description:"The size from which a seam is worth compacting at."`
}

// String returns the assessment as one line for a person.
func (a Assessment) String() string {
	return fmt.Sprintf("%d/10 %s: %s", a.Score, a.Verdict, a.Summary)
}

// A Moment is everything that a score depends on.
type Moment struct {
	Evidence signals.Evidence
	// Size is the context in tokens, or zero when unknown.
	Size int
	// Estimated is the part of Size that no provider has counted.
	Estimated int
	Limits    Limits
	// Gaps describes whatever could not be read.
	Gaps []string
}

// MomentOf returns the moment at the end of a tail, given the evidence that [signals.Read] finds in it.
func MomentOf(evidence signals.Evidence, tail session.Tail, limits Limits) Moment {
	m := Moment{Evidence: evidence, Size: tail.Size(), Limits: limits, Gaps: tail.Gaps}
	if reply := tail.LastReply(); reply != nil && m.Size > 0 {
		m.Estimated = m.Size - reply.Tokens
	}
	return m
}

// Assess scores a moment. It leaves Block false: see [Decide].
func Assess(m Moment) Assessment {
	a := Assessment{
		Signals: m.Evidence.Signals(m.Size, m.Limits.Wall),
		Context: Context{known(m.Size), known(m.Limits.Wall), cmp.Or(m.Limits.Source, Unknown), known(m.Limits.Budget)},
	}
	var reasons []string
	if a.Signals.Hold() {
		reasons = a.scoreHold(m.Evidence)
	} else {
		reasons = a.scoreClear(m.Evidence)
	}
	a.Verdict = verdictOf(a.Score)
	reasons = append(reasons, describeSize(m, a.Signals))
	for _, gap := range m.Gaps {
		reasons = append(reasons, capitalise(gap)+".")
	}
	a.Reasoning = strings.Join(reasons, " ")
	return a
}

func verdictOf(score int) Verdict {
	switch {
	case score < waitScore:
		return Hold
	case score < compactScore:
		return Wait
	}
	return Compact
}

// scoreHold takes points off the lowest score of an ordinary moment for each signal that holds, and most for an
// open call.
func (a *Assessment) scoreHold(e signals.Evidence) []string {
	var reasons []string
	a.Score, a.Summary = waitScore, "the context is too small to be worth compacting"
	for _, sign := range [...]struct {
		finding *signals.Finding
		cost    int
	}{{e.OpenCall, 3}, {e.ActiveError, 1}, {e.UnsavedEdit, 2}} {
		if sign.finding == nil {
			continue
		}
		if reasons == nil {
			a.Summary = sign.finding.What
		}
		a.Score -= sign.cost
		reasons = append(reasons, cite(*sign.finding))
	}
	if a.Signals.BelowFloor {
		a.Score--
	}
	a.Score = max(a.Score, 0)
	return reasons
}

func (a *Assessment) scoreClear(e signals.Evidence) []string {
	var reasons []string
	switch {
	case e.Seam != nil:
		low, high := scoreRange(e.Seam.Boundary)
		a.Score = low
		if e.Seam.Firm {
			a.Score = high
		}
		a.Summary, reasons = e.Seam.What, []string{cite(e.Seam.Finding)}
	case e.Phase == signals.BetweenTurns:
		a.Score, a.Summary = turnScore, "between turns, with no proof that the work is closed"
	case e.Phase == signals.Working:
		a.Score, a.Summary = waitScore+1, "mid-task, between two steps"
	case e.Phase == signals.Starting:
		a.Score, a.Summary = waitScore, "nothing has been done since the last compaction"
	default:
		a.Score, a.Summary = waitScore, "exploring, with nothing finished yet"
	}
	if reasons == nil {
		reasons = []string{capitalise(a.Summary) + "."}
	}
	reasons = append(reasons, "No tool call is open, no edit is in flight, nothing is failing.")
	if running := len(e.Background); running > 0 {
		a.Score = max(a.Score-min(running, 2), waitScore)
		reasons = append(reasons, cite(e.Background[running-1]))
		if a.Score < compactScore {
			a.Summary = e.Background[running-1].What
		}
	}
	if a.Score >= compactScore {
		a.Boundary = new(e.Seam.Boundary)
	}
	return reasons
}

// scoreRange gives the scores that a boundary can earn.
func scoreRange(boundary signals.Boundary) (low, high int) {
	switch boundary {
	case signals.Abandoned:
		return 9, 10
	case signals.ResearchToPlanning, signals.PlanningToImplementation:
		return 8, 9
	case signals.DebuggingToNext:
		return 8, 8
	case signals.TaskComplete:
		return 7, 8
	}
	return 7, 7
}

func cite(f signals.Finding) string {
	text := f.What
	if f.Detail != "" {
		text += " (" + f.Detail + ")"
	}
	switch {
	case f.Line > 0:
		return fmt.Sprintf("Line %d: %s.", f.Line, text)
	case f.Line < 0:
		return fmt.Sprintf("Line %d from the end: %s.", -f.Line, text)
	}
	return capitalise(text) + "."
}

func describeSize(m Moment, s signals.Signals) string {
	if m.Size == 0 {
		return "The size is unknown: no model call has been counted since the session began or was compacted."
	}
	text := tokens.Short(m.Size) + " tokens"
	if s.BelowFloor {
		text += ", under the floor of " + tokens.Short(signals.Floor) + ","
	}
	switch {
	case m.Limits.Wall == 0:
		return text + " against an unknown wall."
	case s.AtTheWall:
		return text + " against a wall of " + tokens.Short(m.Limits.Wall) + ": at the wall."
	}
	return text + " against a wall of " + tokens.Short(m.Limits.Wall) + "."
}

func capitalise(s string) string {
	if s != "" && s[0] >= 'a' && s[0] <= 'z' {
		return string(s[0]-'a'+'A') + s[1:]
	}
	return s
}

func known(n int) *int {
	if n <= 0 {
		return nil
	}
	return &n
}
