package engine

import (
	"cmp"
	"errors"
	"time"

	"should-compact/internal/host"
	"should-compact/internal/store"
	"should-compact/seam"
)

// A Gate answers a host's requests to compact: it lets each through, or vetoes it.
type Gate struct{ *Session }

// A CompactRequest is a host's announcement that it is about to compact.
type CompactRequest struct {
	Trigger Trigger
	// Turn is the host's ID of the turn, and Instructions what followed /compact.
	Turn, Instructions string
	// Payload is the host's own message, for a scorer to see.
	Payload any
}

// Answer decides whether to veto a request, and records it. With an error the request must pass: without a record
// of this one, we could not tell when the host asks again because it is recovering from an overflow.
func (g Gate) Answer(request CompactRequest) (j Judgement, err error) {
	if state, _ := g.state(); g.runsOthersHooks(&state) { // an error comes up again below
		return j, ErrAnswered
	}
	tail, behind, err := g.waiter().tailAtRequest(request)
	if err != nil {
		return j, err
	}
	asked := lastReplyID(tail.Tail)
	// A scorer takes seconds, so it is asked before the lock is taken.
	if g.opinions().hasCommand() {
		state, _ := g.state() // an error comes up again below
		j, c := g.decide(request, tail, behind, &state)
		g.logError(g.opinions().consultForHook(j, c, request.Payload, tail.Tail))
	}
	var c circumstances
	var lastCompaction time.Time
	err = g.update(func(state *store.State) {
		j, c = g.decide(request, tail, behind, state)
		state.LastRequestAfter, state.LastRequestTurn = asked, request.Turn
		state.RepeatedCallAt = time.Time{}
		g.saveAnswer(j, g.originOf(j, request, c), state)
		g.journal().logVerdict(j, state)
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
	if j.Block || j.Decision.WouldBlock {
		action = "block"
	}
	g.journal().recordDecision(j, action, j.Decision.Rule, lastCompaction)
	return j, nil
}

// ErrAnswered says that the plugin already has the checkpoint, and has only set PreCompact off so that other tools'
// hooks run.
var ErrAnswered = errors.New("this compaction has been answered")

// justOffered reports whether the plugin is still busy with the last checkpoint that it was given.
func (g Gate) justOffered(state *store.State) bool {
	return g.Process.Now().Sub(state.Offered.At).Abs() < time.Minute
}

func (g Gate) runsOthersHooks(state *store.State) bool {
	return state.Offered.RunsHooks && g.justOffered(state)
}

// saveAnswer notes the gate's answer to a request.
func (g Gate) saveAnswer(j Judgement, origin store.Origin, state *store.State) {
	switch {
	case j.Block:
		state.CancelPending()
	case state.Offered.Summarised && g.justOffered(state):
		// The plugin holds a checkpoint to put after this summary. Any other that it was given went unused.
	default:
		state.Offer(g.offerFor(j, origin))
	}
}

// decide judges a request. behind is set when the transcript has not caught up with it.
func (g Gate) decide(request CompactRequest, tail host.Tail, behind bool,
	state *store.State) (Judgement, circumstances) {
	j, c := g.judge(tail.Tail, state), g.circumstances(tail.Tail, state)
	c.trigger = request.Trigger
	// After Esc or an API error the same reply is still the last, but the request is in a new turn.
	sameTurn := request.Turn == state.LastRequestTurn || request.Turn == "" || state.LastRequestTurn == ""
	c.askedTwice = sameTurn && lastReplyID(tail.Tail) == state.LastRequestAfter
	if request.Trigger == Automatic && g.pending(state, tail.Tail) {
		c.requested = state.Requested.Origin
	}
	c.behind, c.delegating = behind, g.mayBeFromSubagent(tail)
	g.decideVeto(&j, c)
	return j, c
}

// originOf says who chose the moment of a compaction that is let through.
func (g Gate) originOf(j Judgement, request CompactRequest, c circumstances) store.Origin {
	switch j.Decision.Rule {
	case seam.Manual:
		return cmp.Or(c.requested, originMarked(request.Instructions))
	case seam.Bar, seam.Threshold, seam.AtTheWall, seam.AtTheWindow:
		if g.HostSettings.Veto != nil && !g.Settings.DryRun && (j.armed || !j.Signals.AtTheWall) {
			return store.ByGate
		}
	}
	return store.ByHost
}
