package engine

import (
	"cmp"
	"errors"
	"time"

	"should-compact/internal/host"
	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
)

// A Gate answers a host's requests to compact: it lets each through, or vetoes it.
type Gate struct{ *Session }

// An Ask is a host's announcement that it is about to compact.
type Ask struct {
	Trigger Trigger
	// Turn is the host's ID of the turn, and Instructions what followed /compact.
	Turn, Instructions string
	// Payload is the host's own message, for a scorer to see.
	Payload any
}

// Answer answers an ask, and records it. With an error the ask must pass: without
// a record of this one, a recovery could not be told from it.
func (g Gate) Answer(ask Ask) (j Judgement, err error) {
	if state, _ := g.state(); g.runsOthersHooks(&state) { // an error comes up again below
		return j, ErrAnswered
	}
	tail, behind, err := g.waiter().tailAtRequest(ask)
	if err != nil {
		return j, err
	}
	asked := lastReplyID(tail.Tail)
	// A scorer takes seconds, so it is asked before the lock is taken.
	if g.opinions().hasCommand() {
		state, _ := g.state() // an error comes up again below
		j, c := g.decide(ask, tail, behind, &state)
		g.logError(g.opinions().consultForHook(j, c, ask.Payload, tail.Tail))
	}
	var c circumstances
	var lastCompaction time.Time
	err = g.update(func(state *store.State) {
		j, c = g.decide(ask, tail, behind, state)
		state.Asked, state.AskedIn = asked, ask.Turn
		state.Repeated = time.Time{}
		g.noteAnswer(j, g.originOf(j, ask, c), state)
		g.journal().noteVerdict(j, state)
		lastCompaction = state.Compacted.At
	})
	if err != nil {
		return j, err
	}
	g.Process.Debugf("rule %s decided block=%t: %s", j.Decision.Rule, j.Block, j.Decision.Reason)
	if c.requested != "" {
		return j, nil // the decision was recorded when the plugin started this
	}
	action := "pass"
	if j.Block || j.Decision.Spared {
		action = "block"
	}
	g.journal().recordDecision(j, action, j.Decision.Rule, lastCompaction)
	return j, nil
}

// ErrAnswered says that the plugin has our checkpoint, and that the ask is only made for the sake of other hooks.
var ErrAnswered = errors.New("this compaction has been answered")

// justOffered reports whether the plugin is still busy with the last checkpoint that it was given.
func (g Gate) justOffered(state *store.State) bool {
	return g.Process.Now().Sub(state.Expected.At).Abs() < time.Minute
}

func (g Gate) runsOthersHooks(state *store.State) bool {
	return state.Expected.RunsHooks && g.justOffered(state)
}

// noteAnswer notes the gate's answer to an ask.
func (g Gate) noteAnswer(j Judgement, origin store.Origin, state *store.State) {
	switch {
	case j.Block:
		state.Withdraw()
	case state.Expected.Summarised && g.justOffered(state):
		// The plugin holds a checkpoint to put after this summary. Any other that it was given went unused.
	default:
		state.Offer(g.expected(j, origin))
	}
}

// decide judges an ask. behind is set when the transcript has not caught up with it.
func (g Gate) decide(ask Ask, tail host.Tail, behind bool, state *store.State) (Judgement, circumstances) {
	j, c := g.judge(tail.Tail, state), g.circumstances(tail.Tail, state)
	c.trigger = ask.Trigger
	// After Esc or an API error the same reply is still the last, but the ask is in a new turn.
	sameTurn := ask.Turn == state.AskedIn || ask.Turn == "" || state.AskedIn == ""
	c.askedTwice = sameTurn && lastReplyID(tail.Tail) == state.Asked
	if ask.Trigger == Automatic && g.pending(state, tail.Tail) && midTurn(state.Requested.Origin) {
		c.requested = state.Requested.Origin
	}
	c.behind, c.delegating = behind, g.mayBeSubagents(tail)
	g.answer(&j, c)
	return j, c
}

// originOf says who chose the moment of a compaction that is let through.
func (g Gate) originOf(j Judgement, ask Ask, c circumstances) store.Origin {
	switch j.Decision.Rule {
	case seam.Manual:
		return cmp.Or(c.requested, originMarked(ask.Instructions))
	case seam.Bar, seam.Threshold, seam.AtTheWall, seam.AtTheWindow:
		if g.Client.Veto != nil && !g.Settings.DryRun && (j.armed || !j.Signals.AtTheWall) {
			return store.ByGate
		}
	}
	return store.ByHost
}

// A Query is a question about a session from outside it. It is answered from the
// transcript alone, without waiting for it, and nothing is written.
type Query struct {
	Model ModelReport
	// End is set at the end of a turn, and Ask when the question is whether to block.
	End *TurnEnd
	Ask *Ask
	// Size, if above zero, replaces the measured one.
	Size int
}

// Assess judges the session.
func (s *Session) Assess(q Query) (Judgement, error) {
	j, tail, err := s.judgeQuery(q)
	if err == nil && q.Ask != nil {
		c := circumstances{trigger: q.Ask.Trigger, stateless: true}
		s.answer(&j, c)
		s.opinions().consultForQuery(&j, c, q.Ask.Payload, tail)
		s.Process.Debugf("rule %s decided block=%t: %s", j.Decision.Rule, j.Block, j.Decision.Reason)
	}
	return j, err
}

func (s *Session) judgeQuery(q Query) (j Judgement, tail session.Tail, err error) {
	read, err := s.tail()
	if err != nil {
		return j, tail, err
	}
	var state store.State
	q.Model.noteIn(&state)
	tail = q.End.complete(read.Tail)
	j = s.judge(tail, &state)
	if q.Size > 0 {
		j.Resize(q.Size)
	}
	return j, tail, nil
}
