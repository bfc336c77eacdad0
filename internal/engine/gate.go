package engine

import (
	"cmp"
	"time"

	"should-compact/internal/compaction"
	"should-compact/internal/host"
	"should-compact/internal/store"
	"should-compact/seam"
)

// This file raises the event of a PreCompact hook.

// A CompactRequest is a host's announcement that it is about to compact.
type CompactRequest struct {
	Trigger Trigger
	// Turn is the host's ID of the turn, and Instructions what followed /compact.
	Turn, Instructions string
	// Payload is the host's own message, for a scorer to see.
	Payload any
}

// AnswerRequest decides whether to veto a request. It returns nil if there is nothing to say, and the request then
// passes. So it must after an error: without a record of this one, we could not tell when the host
// asks again because it is recovering from an overflow.
func (s *Session) AnswerRequest(request CompactRequest) (*Judgement, error) {
	state, _ := s.state() // an error comes up again below
	if state.HasJustGivenCheckpoint(s.Process.Now(), compaction.Answering) {
		return nil, nil // there would be no action, so nothing need be gathered
	}
	tail, behind, err := s.tailAtRequest(request)
	if err != nil {
		return nil, err
	}
	// A scorer takes seconds, so it is asked before the lock is taken.
	if s.hasScorerCommand() {
		j, c := s.judgeRequest(request, tail, behind, &state)
		s.logError(s.consultForHook(j, c, request.Payload, tail.Tail))
	}
	var j Judgement
	var c circumstances
	t, err := s.raise(asHook, func(state *store.State) compaction.Event {
		j, c = s.judgeRequest(request, tail, behind, state)
		state.LastRequestAfter, state.LastRequestTurn = lastReplyID(tail.Tail), request.Turn
		state.RepeatedCallAt = time.Time{}
		s.logVerdict(j, state)
		return compaction.Event{
			Kind: compaction.HostCompacting, LastReply: lastReplyID(tail.Tail),
			Begun: s.begun(j, s.originOf(j, request, c)), IsIllTimed: j.Block,
		}
	})
	if len(t.actions) == 0 {
		return nil, err
	}
	s.Process.Debugf("rule %s decided block=%t: %s", j.Decision.Rule, j.Block, j.Decision.Reason)
	action := "pass"
	if t.has(compaction.Veto) || j.Decision.WouldBlock {
		action = "block"
	}
	if c.requested == "" { // one that the plugin started was recorded then
		s.recordDecision(j, action, j.Decision.Rule, t.before.Last.At)
	}
	return &j, nil
}

// begun describes a compaction that begins now.
func (s *Session) begun(j Judgement, origin compaction.Origin) compaction.Begun {
	return compaction.Begun{
		At: s.Process.Now(), Origin: origin, Tokens: j.Moment.Size, Score: j.Score, Model: j.Model.Name,
	}
}

// judgeRequest judges a request. behind is set when the transcript has not caught up with it.
func (s *Session) judgeRequest(request CompactRequest, tail host.Tail, behind bool,
	state *store.State) (Judgement, circumstances) {
	j, c := s.judge(tail.Tail, state), s.circumstances(tail.Tail, state)
	c.trigger = request.Trigger
	// After Esc or an API error the same reply is still the last, but the request is in a new turn.
	sameTurn := request.Turn == state.LastRequestTurn || request.Turn == "" || state.LastRequestTurn == ""
	c.askedTwice = sameTurn && lastReplyID(tail.Tail) == state.LastRequestAfter
	if request.Trigger == Automatic && state.IsPending(s.Process.Now(), lastReplyID(tail.Tail)) {
		c.requested = state.Request.Origin
	}
	c.behind, c.delegating = behind, s.mayBeFromSubagent(tail)
	s.decideVeto(&j, c)
	return j, c
}

// originOf says who chose the moment of a compaction that is let through.
func (s *Session) originOf(j Judgement, request CompactRequest, c circumstances) compaction.Origin {
	switch j.Decision.Rule {
	case seam.Manual:
		return cmp.Or(c.requested, originMarked(request.Instructions))
	case seam.Bar, seam.Threshold, seam.AtTheWall, seam.AtTheWindow:
		if s.HostSettings.Veto != nil && !s.Settings.DryRun && (j.armed || !j.Signals.AtTheWall) {
			return compaction.ByGate
		}
	}
	return compaction.ByHost
}
