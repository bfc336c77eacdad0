package signals

import (
	"slices"
	"strings"

	"should-compact/internal/shell"
	"should-compact/session"
)

// This file finds the boundaries that can fall in the middle of a turn.

// sentence is the shortest text, in bytes, that can state a reason.
const sentence = 40

func (w *work) reach(boundary Boundary, firm bool, at clue, what string) {
	at.what = what
	w.seam = proof{clue: at, boundary: boundary, firm: firm}
}

// passed follows a check or a program that ran without fault. A few green tests in
// the middle of a job are routine, and so is mending what the agent itself just
// broke: the next step builds on both. It closes something only when the failure
// was the job, when the whole suite ran, or when it completes a round of tests and lint.
func (w *work) passed(at clue, effect *shell.Effect) {
	w.turn.exercised = true
	if effect.Unconfirmed && w.failure.kind&shell.Test != 0 {
		return
	}
	if effect.Did&shell.Check != 0 {
		w.turn.passed |= effect.Did & shell.Check
		w.turn.unconfirmed = effect.Unconfirmed
	}
	mended := w.failure.found() && w.failure.clears(effect.Did)
	solved := mended && w.failure.edited && w.failure.preexisting && effect.Did&shell.Test != 0
	if mended {
		w.failure = pendingFailure{}
	}
	w.turn.fixed = w.turn.fixed || solved
	const round = shell.Test | shell.Lint
	wholeSuite := effect.WholeSuite && !effect.Unconfirmed && !mended
	thorough := wholeSuite || effect.Did&round != 0 && w.turn.passed&round == round
	switch {
	case w.failure.found(), w.openTasks() > 1: // there is more to do
	case solved:
		w.reach(DebuggingToNext, false, at, "the failure is fixed, with "+w.turn.outcome())
	case w.turn.code && thorough:
		w.reach(TaskComplete, false, at, "the change is made, with "+w.turn.outcome())
	}
}

// outcome says how the checks went, and claims no pass that was not seen.
func (t *turn) outcome() string {
	if t.unconfirmed {
		return "no failure shown by the " + t.passed.String()
	}
	return "the " + t.passed.String() + " passing"
}

func (w *work) delivered(at clue, effect *shell.Effect) {
	if effect.Did&shell.Commit == 0 {
		if w.edit.call == nil {
			w.edit = pendingEdit{} // what was announced was this
		}
		if !w.edit.found() && !w.failure.found() {
			w.reach(TaskComplete, true, at, "the work is pushed")
		}
		return
	}
	w.edit = pendingEdit{}
	if w.failure.kind != 0 || w.failure.edited { // a reported fault that has not been worked on is not in this commit
		w.failure = pendingFailure{}
	}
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
		w.turn.plan = at
	}
}

// checklist follows a change to the task list. Ticking off one item of several
// is the worst moment to cut, as the next one builds on it; only the start of the
// list, its end, or that of its coding part, is a boundary.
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
	case w.seam.found() &&
		(w.seam.firm || w.seam.boundary == PlanningToImplementation):
		// Keeping the list up to date does not undo the boundary.
	case !closed && w.openTasks() == len(w.tasks) && len(w.tasks) > 1 && w.pristine() && !w.failure.found():
		w.reach(PlanningToImplementation, false, at, "the work is laid out in a list and not begun")
	case !closed && call.Tasks != nil && w.openTasks() > 0 && !w.onlyTestingLeft():
		w.resume(Exploring)
	case !closed, w.failure.found(): // nothing has been finished
	case w.openTasks() == 0 && !w.edit.found() && w.turn.passed != 0:
		w.reach(TaskComplete, false, at, "the last task is done and checked")
	case w.turn.code && w.turn.passed&shell.Build != 0 && w.onlyTestingLeft():
		w.reach(ImplementationToTesting, false, at, "the code builds and only testing is left")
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
		return task.State != session.Closed && !mentions(strings.ToLower(task.Title), english.testing)
	})
}

// giveUp recognises an approach that is dropped for a stated reason: failing
// changes thrown away with an explanation in any language, or a reply that says
// so outright and starts nothing new.
func (w *work) giveUp(m *move) {
	discards := false
	for i, effect := range m.effects {
		switch {
		case effect.Did&shell.Discard != 0 && effect.Tried&^(shell.Discard|shell.Tidy|shell.Look) == 0:
			discards = true
		case m.Calls[i].Action != session.Checklist && m.Calls[i].Action != session.Script &&
			effect.Tried != shell.Tidy:
			return
		}
	}
	failing := w.failure.found() && w.turn.changed.found()
	if discards {
		w.turn.discard = m
	}
	reverted := discards || w.turn.discard != nil && w.turn.discard == w.last
	stated := m.wording.drops && m.wording.explains ||
		len(m.Text) >= sentence && (reverted && m.wording.drops || discards && failing)
	if discards || stated {
		w.edit, w.failure = pendingEdit{}, pendingFailure{}
	}
	if stated {
		w.reach(Abandoned, reverted &&
			m.wording.explains, clue{move: m, output: m.Text}, "an approach is dropped and the reason is stated")
	}
}
