// Package signals reads the last steps of a session for signs of work in
// flight and for proof that a piece of work is over. It does no I/O and keeps
// no clock. Start at [Read]; package seam turns its [Evidence] into a score.
//
// The rules lean on structure (which tools ran, what they returned, where turns
// end), which is the same in every language. Words only refine them.
package signals

import (
	"slices"

	"should-compact/session"
)

// Margins, in tokens.
const (
	// Floor is the size under which a summary would enlarge the context.
	Floor = 20_000
	// Margin is how far before the wall a compaction must be let through.
	Margin = 40_000
)

// Signals are the five facts that a judgement rests on.
type Signals struct {
	OpenToolChain bool `json:"open_tool_chain" jsonschema_description:"A call of the latest step has no result yet."`
	UnsavedEdit   bool `json:"unsaved_edit" jsonschema_description:"A change is in flight."`
	ActiveError   bool `json:"active_error" jsonschema_description:"A failure is being debugged."`
	BelowFloor    bool `json:"below_floor" jsonschema_description:"The context is under 20,000 tokens."`
	AtTheWall     bool `json:"at_the_wall" jsonschema_description:"The context is within 40,000 tokens of the wall, or past it."`
}

// Hold reports whether any signal forbids calling this moment a seam.
func (s Signals) Hold() bool {
	return s.OpenToolChain || s.UnsavedEdit || s.ActiveError || s.BelowFloor
}

// A Boundary is a kind of seam.
type Boundary string

// The boundaries, the most specific first.
const (
	Abandoned                Boundary = "abandoned"
	ResearchToPlanning       Boundary = "research→planning"
	PlanningToImplementation Boundary = "planning→implementation"
	DebuggingToNext          Boundary = "debugging→next"
	TaskComplete             Boundary = "task-complete"
	ImplementationToTesting  Boundary = "implementation→testing"
)

// A Finding is one fact and the step that shows it.
type Finding struct {
	// What states the fact in a few words.
	What string
	// Detail quotes the file, command or output concerned, and may be empty.
	Detail string
	Line   int
	StepID string
}

// A Seam is a boundary with its proof.
type Seam struct {
	Finding
	Boundary Boundary
	// Firm is set when the proof is the strongest that this boundary can have.
	Firm bool
}

// Phase is where the work stands when nothing is in flight and nothing is over.
type Phase uint8

// The phases.
const (
	Exploring    Phase = iota // what was just read is about to be used
	Starting                  // nothing has been done since a compaction
	Working                   // between two ordinary steps
	BetweenTurns              // the agent has stopped, or a new prompt is in
)

// Evidence is all that the last steps show. A nil field found nothing.
type Evidence struct {
	OpenCall, UnsavedEdit, ActiveError *Finding
	Seam                               *Seam
	Phase                              Phase
	// Background lists work that was started and has not reported back, apart from servers and watchers.
	Background []Finding
	// Question is set when the agent is waiting for an answer.
	Question bool
}

// Signals combines the evidence with the context's size and its wall, either
// of which is zero when unknown.
func (e Evidence) Signals(size, wall int) Signals {
	return Signals{
		OpenToolChain: e.OpenCall != nil,
		UnsavedEdit:   e.UnsavedEdit != nil,
		ActiveError:   e.ActiveError != nil,
		BelowFloor:    size > 0 && size < Floor,
		AtTheWall:     size > 0 && wall > 0 && size >= wall-Margin,
	}
}

// Read returns the evidence in the tail of a session.
func Read(tail session.Tail) Evidence {
	return new(Reader).Read(tail)
}

// A Reader gives the same results as [Read]. For a tail that slides along a
// session it is faster, as it studies each step once. A step must not change
// after the Reader has seen it.
type Reader struct {
	moves []move
}

// Read returns the evidence in the tail of a session.
func (r *Reader) Read(tail session.Tail) Evidence {
	r.study(tail.Steps)
	var w work
	for i := range r.moves {
		w.followed = i
		w.follow(&r.moves[i])
	}
	return w.evidence()
}

// study brings r.moves in line with steps, keeping the moves it already has.
func (r *Reader) study(steps []session.Step) {
	same := func(m *move, step *session.Step) bool { return m.Line == step.Line && m.ID == step.ID }
	for len(r.moves) > 0 && (len(steps) == 0 || !same(&r.moves[0], &steps[0])) {
		r.moves = slices.Delete(r.moves, 0, 1)
	}
	kept := 0
	for kept < min(len(r.moves), len(steps)) && same(&r.moves[kept], &steps[kept]) {
		kept++
	}
	r.moves = r.moves[:kept]
	for _, step := range steps[kept:] {
		r.moves = append(r.moves, newMove(step, r.moves))
	}
}
