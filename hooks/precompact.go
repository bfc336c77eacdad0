package hooks

import (
	"should-compact/internal/checkpoint"
	"should-compact/internal/live"
	"should-compact/internal/store"
	"should-compact/seam"
)

// preCompact is the gate.
func preCompact(s *live.Session, payload Payload) (Reply, error) {
	j, state, err := judgeAsk(s, payload)
	if err != nil {
		// Without a record of this ask, a recovery could not be told from it.
		return Reply{}, err
	}
	reply, action := Reply{Judgement: &j}, "pass"
	if j.Block || j.Decision.Spared {
		action = "block"
	}
	s.RecordDecision(j, action, j.Decision.Rule, state)
	switch {
	case j.Block:
		reply.Output = encode(map[string]string{"decision": "block", "reason": "should-compact: " + j.String() + "; " + j.Decision.Reason})
	case s.Settings.Enabled && !s.Settings.DryRun:
		// Anything but a veto goes into the summary prompt word for word, so this is not JSON.
		reply.Output = checkpoint.Instructions(j.Assessment) + "\n"
	}
	return reply, nil
}

func judgeAsk(s *live.Session, payload Payload) (j live.Judgement, saved store.State, err error) {
	manual := payload.Trigger != "auto"
	read, behind, err := s.TailAtAsk(payload.PromptID, manual)
	if err != nil {
		return j, saved, err
	}
	tail, delegating, asked := read.Tail, s.Delegating(read), ""
	if reply := tail.LastReply(); reply != nil {
		asked = reply.ID
	}
	decide := func(state *store.State) {
		j = s.Judge(tail, state)
		s.Decide(&j, manual, &seam.Live{
			AskedTwice: asked == state.Asked, AskPoint: s.Host.AskPoint(j.Model.Name, j.Moment.Limits.Window),
			Behind: behind, Delegating: delegating, Subagent: s.Agent != "", Since: s.Progress(tail, state),
		})
	}
	// A scorer takes seconds, so it is asked before the lock is taken.
	consulted := false
	if s.Settings.Scorer != "" {
		state, _ := s.State() // an error comes up again below
		decide(&state)
		consulted = s.Consult(&j, payload, tail)
	}
	err = s.Update(func(state *store.State) error {
		if !consulted {
			decide(state)
		}
		state.Asked, state.Expected = asked, store.Expected{}
		if !j.Block {
			s.Expect(j, originOf(s, j, payload), state)
		}
		s.Narrate(j, state)
		saved = *state
		return nil
	})
	return j, saved, err
}

// originOf says who chose the moment of a compaction that is let through.
func originOf(s *live.Session, j live.Judgement, payload Payload) string {
	switch j.Decision.Rule {
	case seam.Manual:
		return live.Marked(payload.Instructions)
	case seam.Bar, seam.Threshold, seam.AtTheWall, seam.AtTheWindow:
		if inForce, users := s.Host.Windows(j.Model.Name); !s.Settings.DryRun && (inForce != users || !j.Signals.AtTheWall) {
			return store.ByGate
		}
	}
	return store.ByHost
}
