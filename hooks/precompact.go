package hooks

import (
	"slices"
	"time"

	"should-compact/internal/checkpoint"
	"should-compact/internal/claude"
	"should-compact/internal/live"
	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
)

// The host writes the transcript on a timer of about 100 ms, so an ask usually
// arrives before the step that caused it.
const (
	lagLimit = 500 * time.Millisecond
	lagPoll  = 5 * time.Millisecond
)

// preCompact is the gate.
func preCompact(s *live.Session, payload Payload) (Reply, error) {
	manual := payload.Trigger != "auto"
	tail, behind, err := awaitTail(s, payload, manual || !s.Settings.Enabled)
	if err != nil {
		return Reply{}, err
	}
	var (
		j     live.Judgement
		saved store.State
	)
	err = s.Update(func(state *store.State) error {
		j = s.Judge(tail.Tail, state)
		asked := ""
		if reply := tail.LastReply(); reply != nil {
			asked = reply.ID
		}
		s.Decide(&j, manual, &seam.Live{
			AskedTwice: asked == state.Asked,
			AskPoint:   s.Host.AskPoint(j.Model.Name, j.Moment.Limits.Window),
			Behind:     behind,
			Delegating: s.Agent == "" && delegating(tail),
			Subagent:   s.Agent != "",
			Since:      s.Progress(tail.Tail, state),
		})
		state.Asked, state.Expected = asked, store.Expected{}
		if !j.Block && j.Decision.Rule != seam.Delegating {
			s.Expect(j, originOf(s, j), state)
		}
		s.Narrate(j, state)
		saved = *state
		return nil
	})
	if err != nil {
		// Without a record of this ask, a recovery could not be told from it.
		return Reply{}, err
	}
	reply, action := Reply{Judgement: &j}, "pass"
	if j.Block || j.Decision.Spared {
		action = "block"
	}
	s.RecordDecision(j, action, j.Decision.Rule, saved)
	switch {
	case j.Block:
		reply.Output = encode(map[string]string{"decision": "block", "reason": "should-compact: " + j.String() + "; " + j.Decision.Reason})
	case s.Settings.Enabled && !s.Settings.DryRun:
		// Anything but a veto goes into the summary prompt word for word, so this is not JSON.
		reply.Output = checkpoint.Instructions(j.Assessment) + "\n"
	}
	return reply, nil
}

// originOf says who chose the moment of a compaction that is let through.
func originOf(s *live.Session, j live.Judgement) string {
	switch j.Decision.Rule {
	case seam.Manual:
		return store.ByUser
	case seam.Bar, seam.Threshold, seam.AtTheWall, seam.AtTheWindow:
		if inForce, users := s.Host.Windows(j.Model.Name); !s.Settings.DryRun && (inForce != users || !j.Signals.AtTheWall) {
			return store.ByGate
		}
	}
	return store.ByHost
}

// awaitTail reads the transcript once it has caught up with the ask, and
// reports whether it gave up waiting.
func awaitTail(s *live.Session, payload Payload, hurry bool) (tail claude.Tail, behind bool, err error) {
	deadline := time.Now().Add(lagLimit)
	for {
		if tail, err = s.Tail(); err != nil || hurry {
			return tail, false, err
		}
		if behind, err = lagging(s, payload, tail); err != nil || !behind {
			return tail, false, err
		}
		for size := tail.Bytes; size == tail.Bytes; size = s.Bytes() {
			if time.Now().After(deadline) {
				return tail, true, nil
			}
			time.Sleep(lagPoll)
		}
	}
}

// lagging reports whether the file lacks the prompt or the step that the host
// has got to. The host never asks while a call of its own is really open.
func lagging(s *live.Session, payload Payload, tail claude.Tail) (bool, error) {
	state, err := s.State()
	if err != nil {
		return false, err
	}
	open := hasCall(tail.Tail, true, func(c session.Call) bool { return c.Outcome == session.Open })
	if len(state.Batch) > 0 && state.Prompt == payload.PromptID {
		for _, id := range state.Batch {
			if !hasCall(tail.Tail, false, func(c session.Call) bool { return c.ID == id && c.Outcome != session.Open }) {
				return true, nil
			}
		}
	} else if payload.PromptID != "" && !tail.HasPrompt(payload.PromptID) {
		return true, nil
	}
	return open && (s.Agent != "" || !delegating(tail)), nil
}

func delegating(tail claude.Tail) bool {
	return hasCall(tail.Tail, true, func(c session.Call) bool { return c.Action == session.Delegate && c.Outcome == session.Open })
}

// hasCall searches the tail's calls, or only those that nothing has followed.
func hasCall(tail session.Tail, latest bool, match func(session.Call) bool) bool {
	for _, step := range slices.Backward(tail.Steps) {
		if slices.ContainsFunc(step.Calls, match) {
			return true
		}
		if latest && step.Kind != session.Notice && step.Kind != session.Aside {
			break
		}
	}
	return false
}
