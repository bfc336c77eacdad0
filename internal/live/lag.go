package live

import (
	"slices"
	"time"

	"should-compact/internal/claude"
	"should-compact/session"
)

// Claude Code writes the transcript on a timer of about 100 ms, so an event
// usually arrives before the step that caused it.
const (
	lagLimit = 500 * time.Millisecond
	lagPoll  = 5 * time.Millisecond
)

// TailAtAsk reads the tail once the transcript has reached the turn with this
// prompt ID and its latest step, and reports whether it gave up waiting. A
// manual compaction comes between turns, and is not waited for.
func (s *Session) TailAtAsk(promptID string, manual bool) (tail claude.Tail, behind bool, err error) {
	s.await(func() bool {
		if tail, err = s.Tail(); err == nil && !manual && s.Settings.Enabled {
			behind, err = s.lagging(promptID, tail)
		}
		return err != nil || !behind
	})
	return tail, behind, err
}

// AwaitOwnCall waits for the call that is being served to reach the transcript,
// and with it all that came before.
func (s *Session) AwaitOwnCall() {
	s.await(func() bool {
		tail, err := s.Tail()
		return err == nil && (claude.OwnSession(s.Process) == "" || hasCall(tail.Tail, true, func(c session.Call) bool { return c.Outcome == session.Open }))
	})
}

// await calls ready, and again each time the transcript changes, until it
// returns true or the time is up.
func (s *Session) await(ready func() bool) {
	deadline := time.Now().Add(lagLimit)
	for size := s.Bytes(); !ready(); size = s.Bytes() {
		for size == s.Bytes() && time.Now().Before(deadline) {
			time.Sleep(lagPoll)
		}
		if size == s.Bytes() || time.Now().After(deadline.Add(lagPoll)) {
			return
		}
	}
}

// lagging reports whether the file lacks the prompt or the step that the host
// has got to. The host never asks while a call of its own is really open.
func (s *Session) lagging(promptID string, tail claude.Tail) (bool, error) {
	state, err := s.State()
	if err != nil {
		return false, err
	}
	if len(state.Batch) > 0 && state.Prompt == promptID {
		for _, id := range state.Batch {
			if !hasCall(tail.Tail, false, func(c session.Call) bool { return c.ID == id && c.Outcome != session.Open }) {
				return true, nil
			}
		}
	} else if promptID != "" && !tail.HasPrompt(promptID) {
		return true, nil
	}
	return hasCall(tail.Tail, true, func(c session.Call) bool { return c.Outcome == session.Open }) && (s.Agent != "" || !awaitsSubagent(tail.Tail)), nil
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
