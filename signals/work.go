package signals

import (
	"slices"

	"should-compact/internal/shell"
	"should-compact/session"
)

// How long things stay in flight, in replies that do nothing about them.
const (
	editLifetime    = 3
	failureLifetime = 8
	crashLifetime   = 3
)

// work is the state of the job, built by following the moves in order.
type work struct {
	open    clue
	edit    pendingEdit
	failure pendingFailure
	seam    proof
	phase   Phase
	turn    turn
	// previous is the turn before the latest prompt.
	previous   turn
	tasks      []session.Task
	background []clue
	// followed counts the moves before the current one, and last is the latest of them.
	followed int
	last     *move
}

// A proof is a clue that shows a boundary.
type proof struct {
	clue
	boundary Boundary
	firm     bool
}

// A turn counts what the agent has done since the last prompt.
type turn struct {
	// prompted is set when the turn's start is among the steps looked at.
	prompted     bool
	steps, looks int
	// changed is the last change to the project, and code whether any was more than prose.
	changed clue
	code    bool
	plan    clue
	// passed is the checks that have passed since the last change to code.
	passed shell.Kind
	// unconfirmed is set when the latest of those only showed no failure.
	unconfirmed bool
	// exercised is set when anything has been run since that change.
	exercised bool
	fixed     bool
	committed bool // with no change since
	denied    bool
	// accepted is set from a prompt that takes up the offer of a change until the first step.
	accepted bool
	discard  *move // the last step that threw changes away
	closing  *move
}

func (w *work) follow(m *move) {
	switch m.Kind {
	case session.Reply:
		w.reply(m)
	case session.Prompt:
		w.prompt(m)
	case session.Aside:
		w.seam = proof{}
		w.reported(m)
	case session.Interrupt:
		w.open, w.seam = clue{}, proof{}
	case session.Notice:
		w.finished(m.Text)
	case session.Compaction:
		*w = work{phase: Starting}
	}
	w.last = m
}

func (w *work) reply(m *move) {
	w.open = clue{}
	if m.wording.dismisses {
		w.failure = pendingFailure{}
	}
	if len(m.Calls) == 0 {
		// With no text either, the reply is still being written.
		if m.CutOff {
			w.resume(Working)
			w.edit = pendingEdit{clue: clue{what: "the output limit cut the reply off", move: m}}
		} else if m.Text != "" {
			w.endTurn(m)
		}
		return
	}
	if !slices.ContainsFunc(m.Calls, func(c session.Call) bool { return c.Action != session.Own }) {
		return // asking us about the moment does not change it
	}
	w.turn.closing = nil
	if w.turn.accepted {
		w.turn.accepted = false
		w.edit = pendingEdit{clue: clue{what: "a change is agreed but not written", move: m}}
	}
	if slices.ContainsFunc(m.Calls, func(c session.Call) bool { return c.Action != session.Checklist }) {
		if w.turn.steps == 0 && w.seam.boundary != PlanningToImplementation {
			w.seam = proof{} // the next piece of work has begun
		}
		w.turn.steps++
		w.edit.idle++
		if !m.onlyLooks() { // reading on is how a failure is run down
			w.failure.idle++
		}
	}
	w.diagnosed(m)
	if m.wording.intends && !w.edit.refused {
		w.edit = pendingEdit{clue: clue{what: "a change is described but not written", move: m, output: m.Text},
			idle: 1}
	}
	for i := range m.Calls {
		w.call(m, &m.Calls[i], &m.effects[i])
	}
	w.giveUp(m)
	w.expire()
}

func (w *work) call(m *move, call *session.Call, effect *shell.Effect) {
	switch {
	case call.Outcome == session.Open:
		w.open = clue{what: "a tool call has no result yet", move: m, call: call}
	case call.Outcome == session.Denied:
		w.turn.denied = true
		if w.edit.call == nil {
			w.edit = pendingEdit{} // what was announced is off
		}
	case call.Action == session.Collect:
		w.finished(call.Background)
	case call.Stops != nil:
		for _, id := range call.Stops {
			w.finished(id)
		}
	case call.Background != "" && (call.Action != session.Shell || !shell.NeverEnds(call.Target)):
		w.background = append(w.background, clue{what: "background work has not finished", move: m, call: call})
	}
	switch call.Action {
	case session.Edit, session.Write:
		w.change(m, call)
	case session.Shell:
		w.command(m, call, effect)
	case session.Read, session.Search:
		w.turn.looks++
		w.resume(Exploring)
	case session.Delegate:
		w.turn.looks += research
		w.resume(Exploring)
	case session.EnterPlan, session.DraftPlan, session.OfferPlan:
		w.planning(m, call)
	case session.Own, session.Script: // asking us is no part of the work, and a script's calls follow it
	case session.Checklist:
		w.checklist(m, call)
	case session.Other:
		w.turn.exercised = w.turn.exercised || call.Outcome == session.Done
		w.edit.idle++
		w.resume(Working)
	default:
		w.resume(Working)
	}
}

// resume ends whatever boundary had been reached.
func (w *work) resume(phase Phase) {
	w.seam, w.phase = proof{}, phase
}

func (w *work) command(m *move, call *session.Call, effect *shell.Effect) {
	at := clue{move: m, call: call}
	switch {
	case effect.Tried == 0 && call.Outcome != session.Done, effect.Rewrites != shell.Nothing:
		w.resume(Working)
	case effect.Tried&^shell.Tidy == 0, w.turn.committed && effect.Tried&^(shell.Tidy|shell.Look) == 0 &&
		effect.Tried&shell.Tidy != 0:
		// Looking over what was just committed is not new work.
		w.phase = Working
		w.settleEdit()
	case effect.Tried&^shell.Tidy == shell.Look:
		w.turn.looks++
		w.resume(Exploring)
	case effect.Tried&^(shell.Publish|shell.Tidy|shell.Look) == 0 && effect.Did&shell.Publish != 0:
		w.phase = Working
	default:
		w.resume(Working)
	}
	if effect.Tried&shell.Write != 0 {
		w.wrote(at, true)
	}
	if effect.Tried&(shell.Check|shell.Format|shell.Commit) != 0 || effect.Tried&(shell.Run|shell.Write) == shell.Run {
		w.settleEdit()
	}
	if effect.Did&(shell.Check|shell.Run) != 0 {
		w.passed(at, effect)
	}
	if effect.Did&(shell.Commit|shell.Publish) != 0 {
		w.delivered(at, effect)
	}
	if effect.Broke != 0 {
		w.broke(at, effect)
	}
}

func (w *work) finished(id string) {
	w.background = slices.DeleteFunc(w.background, func(c clue) bool { return c.call.Background == id })
}

// expire lets go of what the agent has evidently moved on from.
func (w *work) expire() {
	if w.edit.idle > editLifetime {
		w.edit = pendingEdit{}
	}
	if w.failure.idle > failureLifetime || w.failure.kind == shell.Run && w.failure.idle > crashLifetime {
		w.failure = pendingFailure{}
	}
}

func (w *work) evidence() Evidence {
	e := Evidence{
		OpenCall:    w.open.finding(),
		UnsavedEdit: w.edit.finding(),
		ActiveError: w.failure.finding(),
		Phase:       w.phase,
		Question: w.turn.closing != nil && w.turn.closing.wording.asks ||
			w.open.found() && (w.open.call.Action == session.Question || w.open.call.Action == session.OfferPlan),
	}
	if w.seam.found() {
		e.Seam = &Seam{Finding: *w.seam.finding(), Boundary: w.seam.boundary, Firm: w.seam.firm}
	}
	for _, running := range w.background {
		e.Background = append(e.Background, *running.finding())
	}
	return e
}
