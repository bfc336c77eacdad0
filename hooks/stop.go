package hooks

import (
	"fmt"

	"should-compact/internal/live"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
)

// stop never blocks. Over budget at a seam it tells the user, once for each seam.
func stop(s *live.Session, payload Payload) (Reply, error) {
	tail, unread := s.Tail() // the window is worth noting even without a transcript
	var reply Reply
	orphan := false
	err := s.Update(func(state *store.State) error {
		payload.report(state)
		state.Prompt, state.Batch, state.Running = "", nil, len(payload.running())
		j := s.Judge(payload.complete(tail.Tail), state)
		reply.Judgement, orphan = &j, !state.Forked.IsZero() && !state.Inherited
		s.Narrate(j, state)
		size, budget := j.Moment.Size, j.Moment.Limits.Budget
		if j.Verdict == seam.Compact && budget > 0 && size >= budget && state.Announced != j.Moment.Evidence.Seam.StepID {
			state.Announced = j.Moment.Evidence.Seam.StepID
			reply.Output = tell(fmt.Sprintf("%s. %s tokens, over the budget of %s: a good moment for /compact.", j, tokens.Short(size), tokens.Short(budget)))
		}
		return nil
	})
	if err != nil {
		return Reply{}, err
	}
	if orphan && unread == nil {
		// A fork has no transcript at its start; this is the first chance to find its parent.
		return reply, s.Inherit()
	}
	return reply, unread
}
