package engine

import (
	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
)

// A Query is a question about a session from outside it. It is answered from the
// transcript alone, without waiting for it, and nothing is written.
type Query struct {
	Model ModelReport
	// End is set at the end of a turn, and Ask when the question is whether to block.
	End *TurnEnd
	Ask *CompactRequest
	// Size, if above zero, replaces the measured one.
	Size int
}

// Assess judges the session.
func (s *Session) Assess(q Query) (Judgement, error) {
	j, tail, err := s.judgeQuery(q)
	if err == nil && q.Ask != nil {
		c := circumstances{trigger: q.Ask.Trigger, stateless: true}
		s.decideVeto(&j, c)
		s.consultForQuery(&j, c, q.Ask.Payload, tail)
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
	q.Model.saveTo(&state)
	tail = q.End.complete(read.Tail)
	j = s.judge(tail, &state)
	if q.Size > 0 {
		j.Resize(q.Size)
	}
	return j, tail, nil
}

// Advise says what tier of model the next turn calls for.
func (s *Session) Advise(q Query) (seam.Advice, error) {
	j, tail, err := s.judgeQuery(q)
	return s.advise(j, tail), err
}
