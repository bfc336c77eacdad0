package signals

import (
	"slices"
	"strings"

	"should-compact/internal/shell"
	"should-compact/session"
)

// This file finds the boundaries that can fall in the middle of a turn.

const (
	// research is how many looks make a body of research.
	research = 4
	// sentence is the shortest text, in bytes, that can state a reason.
	sentence = 40
)

func (w *work) reach(boundary Boundary, firm bool, at clue, what string) {
	at.what = what
	w.seam = proof{clue: at, boundary: boundary, firm: firm}
}

// passed follows a check or a program that ran without fault.
func (w *work) passed(at clue, did shell.Kind) {
	w.turn.exercised = true
	w.turn.passed |= did & shell.Check
	if w.failure.found() && w.failure.clears(did) {
		w.turn.fixed = w.turn.fixed || w.failure.edited && (w.failure.kind == 0 || w.failure.kind&shell.Test != 0)
		w.failure = pendingFailure{}
	}
	// One green run in the middle of a job is routine. It closes something only
	// when it ends a hunt, or completes a round of different checks.
	switch {
	case did&shell.Check == 0, !w.turn.code, w.turn.passed&shell.Test == 0, w.failure.found(), w.openTasks() > 1:
	case w.turn.fixed:
		w.reach(DebuggingToNext, false, at, "the failure is fixed and the tests pass")
	case w.turn.passed&shell.Lint != 0:
		w.reach(TaskComplete, false, at, "the change passes its "+w.turn.passed.String())
	}
}

func (w *work) delivered(at clue, effect *shell.Effect) {
	if effect.Did&shell.Commit == 0 {
		if !w.edit.found() && !w.failure.found() {
			w.reach(TaskComplete, true, at, "the work is pushed")
		}
		return
	}
	w.edit, w.failure = pendingEdit{}, pendingFailure{}
	w.turn.committed = true
	at.output = effect.Commit
	w.reach(TaskComplete, true, at, "the work is committed")
}

func (w *work) planning(m *move, call *session.Call) {
	at := clue{move: m, call: call}
	w.resume(Working)
	if call.Outcome != session.Done {
		return
	}
	w.edit = pendingEdit{}
	switch call.Action {
	case session.OfferPlan:
		w.failure = pendingFailure{}
		if w.turn.plan.found() || w.previous.plan.found() {
			w.reach(PlanningToImplementation, true, at, "the plan is approved and on disk")
		} else {
			w.reach(PlanningToImplementation, false, at, "the plan is approved")
		}
	case session.DraftPlan:
		if w.turn.looks >= research && !w.turn.plan.found() {
			w.reach(ResearchToPlanning, false, at, "the research is written up as a plan")
		}
		w.turn.plan = at
	case session.EnterPlan:
		if w.turn.looks >= research && !w.turn.changed.found() {
			w.reach(ResearchToPlanning, false, at, "the research is done and planning begins")
		}
	}
}

// checklist follows a change to the task list. Ticking off one item of several
// is the worst moment to cut, as the next one builds on it; only the end of the
// list, or of its coding part, is a boundary.
func (w *work) checklist(m *move, call *session.Call) {
	if call.Outcome != session.Done {
		return
	}
	if call.AllTasks {
		w.tasks = nil
	}
	closed := false
	for _, task := range call.Tasks {
		closed = closed || task.State == session.Closed
		if at := slices.IndexFunc(w.tasks, func(t session.Task) bool { return t.ID == task.ID }); at >= 0 {
			w.tasks[at].State = task.State
		} else {
			w.tasks = append(w.tasks, task)
		}
	}
	at := clue{move: m, call: call}
	switch {
	case w.seam.found() && (w.seam.firm || w.seam.boundary == PlanningToImplementation):
	case !closed && call.Tasks != nil && w.openTasks() > 0 && !w.onlyTestingLeft():
		w.resume(Exploring)
	case !closed, w.failure.found():
	case w.openTasks() == 0 && w.turn.exercised && !w.edit.found() && (call.AllTasks || w.turn.passed != 0):
		w.reach(TaskComplete, false, at, "the last task is done and checked")
	case w.turn.code && !w.edit.refused && w.onlyTestingLeft():
		w.edit = pendingEdit{}
		w.reach(ImplementationToTesting, false, at, "the code is written and only testing is left")
	case w.openTasks() > 0:
		w.resume(Exploring)
	}
}

func (w *work) openTasks() int {
	count := 0
	for _, task := range w.tasks {
		if task.State != session.Closed {
			count++
		}
	}
	return count
}

func (w *work) onlyTestingLeft() bool {
	return w.openTasks() > 0 && !slices.ContainsFunc(w.tasks, func(task session.Task) bool {
		return task.State != session.Closed && !mentions(strings.ToLower(task.Title), "test")
	})
}

// giveUp recognises an approach that is dropped for a stated reason: changes
// thrown away after they failed, with an explanation in any language, or a
// reply that says so outright and starts nothing new.
func (w *work) giveUp(m *move) {
	var discard clue
	for i := range m.Calls {
		switch effect := m.effects[i]; {
		case effect.Did&shell.Discard != 0 && effect.Tried&(shell.Check|shell.Run|shell.Write|shell.Commit) == 0:
			discard = clue{move: m, call: &m.Calls[i]}
		case m.Calls[i].Action != session.Checklist && effect.Tried != shell.Tidy:
			return
		}
	}
	if discard.found() {
		w.turn.discard, w.turn.discardFailed = discard, w.failure.found() && w.turn.changed.found()
		w.edit, w.failure = pendingEdit{}, pendingFailure{}
	} else if w.turn.discard.found() && w.turn.discard.move != w.seen[len(w.seen)-1] {
		w.turn.discard = clue{}
	}
	reverted := w.turn.discard.found()
	if m.wording.drops && m.wording.explains || reverted && len(m.Text) >= sentence && (m.wording.drops || w.turn.discardFailed) {
		w.edit, w.failure = pendingEdit{}, pendingFailure{}
		w.reach(Abandoned, reverted && m.wording.explains, clue{move: m, output: m.Text}, "an approach is dropped and the reason is stated")
	}
}
