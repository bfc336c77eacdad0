package signals

import (
	"should-compact/internal/shell"
)

// This file follows the end of a turn and the prompt that starts the next.

// research is how many looks make a body of research, and longTurn how many steps a piece of work, whatever they did.
const research, longTurn = 4, 8

// Lengths of text, in bytes.
const (
	// reportBytes is a closing message that accounts for a change.
	reportBytes = 120
	// outcomeBytes is a closing message that only says how an errand went. A longer one is part of a discussion.
	outcomeBytes = 240
	// findingsBytes is a closing message that is itself the result of the work.
	findingsBytes = 1000
	// requestBytes is a prompt that can stand without the conversation before it.
	requestBytes = 40
)

func (w *work) endTurn(m *move) {
	w.phase, w.turn.closing = BetweenTurns, m
	w.giveUp(m)
	// An agent that stops has finished editing, unless its last edit bounced.
	if !w.edit.refused || w.edit.idle > 0 {
		w.edit = pendingEdit{}
	}
	unproven := w.failure.kind&shell.Check != 0
	if !w.failure.outlasts(m, w.turn.denied) {
		w.failure = pendingFailure{}
	}
	if m.wording.asks && !m.wording.finishes && !w.turn.committed {
		w.diagnosed(m)
	}
	if m.wording.waits && !w.turn.committed {
		w.seam = proof{}
		return
	}
	if w.seam.found() && (w.turn.steps > 0 || w.seam.move == m) && (w.seam.firm || w.seam.boundary != TaskComplete) {
		return
	}
	w.seam = proof{}
	if !m.wording.unsolved {
		w.closure(m, unproven)
	}
}

// closure looks for proof that the turn finished what it set out to do.
func (w *work) closure(m *move, unproven bool) {
	t, at := &w.turn, clue{move: m}
	switch {
	case t.committed:
		w.reach(TaskComplete, true, at, "the turn ended with its work committed")
	case t.plan.found() && !t.code:
		w.reach(PlanningToImplementation, false, t.plan, "the turn ended with a plan on disk")
	case unproven && t.changed.found(): // a check failed, and has not passed since
	case t.changed.found() && t.fixed && t.passed != 0:
		w.reach(DebuggingToNext, false, at, "the turn ended with the failure fixed and "+t.outcome())
	case t.changed.found() && t.passed != 0:
		w.reach(TaskComplete, true, at, "the turn ended with "+t.outcome())
	case !t.changed.found() && t.looks >= research && len(m.Text) >= findingsBytes:
		w.reach(ResearchToPlanning, false, at, "the research is done and its findings are written down")
	case m.wording.finishes && (!t.changed.found() || len(m.Text) >= reportBytes):
		w.reach(TaskComplete, false, at, "the turn ended with its result delivered")
	case m.wording.asks: // the work waits for an answer
	case t.code && !t.exercised && m.wording.testsNext:
		w.reach(ImplementationToTesting, false, at, "the code is written and its tests come next")
	case t.changed.found() && (t.exercised || len(m.Text) >= reportBytes):
		w.reach(TaskComplete, false, at, "the turn ended with the change made and reported")
	case t.changed.found(): // a change that was neither tried nor reported
	case t.passed != 0, t.steps >= longTurn, t.steps > 1 && len(m.Text) >= findingsBytes,
		t.steps > 0 && len(m.Text) < outcomeBytes && !unproven:
		w.reach(TaskComplete, false, at, "the turn ended with its result delivered")
	}
}

func (w *work) prompt(m *move) {
	closing := w.turn.closing
	w.open, w.phase = clue{}, BetweenTurns
	if w.turn.steps > 0 || closing != nil {
		w.previous = w.turn
	}
	w.turn = turn{prompted: true}
	if m.Plan {
		w.edit, w.failure = pendingEdit{}, pendingFailure{}
		w.reach(PlanningToImplementation, false, clue{move: m}, "the prompt hands over an approved plan")
		return
	}
	own, shared := overlap(m.mentions, w.followed)
	answers := closing != nil && closing.wording.asks
	w.turn.accepted = answers && closing.wording.offers && m.wording.assents
	if closing != nil && w.failure.kind == 0 && !w.turn.accepted {
		w.failure = pendingFailure{} // its fix was on offer, and has not been taken up
	}
	standsAlone := closing != nil && len(m.Text) >= requestBytes && !answers && !m.wording.asks && !m.wording.objects
	leaves := standsAlone && shared == 0 && (own > 0 || w.seam.found())
	switch {
	case w.seam.boundary == ResearchToPlanning && m.wording.asks:
		w.seam = proof{} // the research goes on
	case leaves && !w.seam.found():
		w.edit, w.failure = pendingEdit{}, pendingFailure{}
		w.reach(TaskComplete, false, clue{move: m}, "the new prompt leaves the recent files and names behind")
	case leaves:
		w.seam.firm = w.seam.firm || w.seam.boundary == TaskComplete
	case w.seam.boundary == Abandoned, w.seam.boundary == PlanningToImplementation, w.previous.committed:
		// These boundaries stand, whatever the prompt says.
	case shared > 0, m.wording.objects:
		// The prompt takes the same work up again.
		w.seam = proof{}
	}
	w.reported(m)
}
