package hooks

import (
	"os"
	"slices"
	"time"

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
	var j live.Judgement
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
		state.Asked = asked
		return nil
	})
	switch {
	case err != nil:
		// Without a record of this ask, a recovery could not be told from it.
		return Reply{}, err
	case j.Block:
		reason := "should-compact: " + j.String() + "; " + j.Decision.Reason
		return Reply{Output: encode(map[string]string{"decision": "block", "reason": reason}), Judgement: &j}, nil
	}
	return Reply{Judgement: &j}, nil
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
		for size := tail.Bytes; size == tail.Bytes; size = sizeOf(s.Transcript) {
			if time.Now().After(deadline) {
				return tail, true, nil
			}
			time.Sleep(lagPoll)
		}
	}
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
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
