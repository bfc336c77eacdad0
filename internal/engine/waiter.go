package engine

import (
	"slices"
	"time"

	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/store"
	"should-compact/session"
)

// A host may write its transcript on a timer, of about 100 ms, so an event
// usually arrives before the step that caused it.
const (
	maxLag  = 500 * time.Millisecond
	lagPoll = 5 * time.Millisecond
	// usualLag is waited out when nothing in the transcript can show that it has caught up.
	usualLag = 150 * time.Millisecond
)

// tailAtRequest reads the tail once the transcript has reached the request's turn and its
// latest step, and reports whether it gave up waiting. A manual compaction comes
// between turns, and is not waited for.
func (s *Session) tailAtRequest(request CompactRequest) (tail host.Tail, behind bool, err error) {
	state, err := s.state()
	if err != nil {
		return tail, false, err
	}
	if !state.RepeatedCallAt.IsZero() {
		time.Sleep(usualLag - s.Process.Now().Sub(state.RepeatedCallAt).Abs())
	}
	s.await(func() bool {
		tail, err = s.tail()
		behind = err == nil && request.Trigger == Automatic && s.gateIsOn() && s.lagging(request.Turn, tail, state)
		return err != nil || !behind
	})
	return tail, behind, err
}

// tailWithLatestStep reads the tail once it has the results that the hooks were last told of.
func (s *Session) tailWithLatestStep() (tail host.Tail, err error) {
	state, _ := s.state() // without it there is nothing to wait for
	s.await(func() bool {
		tail, err = s.tail()
		return err != nil || hasResults(tail.Tail, state.StepCalls)
	})
	return tail, err
}

// await calls ready, and again each time the transcript changes, until it
// returns true or the time is up.
func (s *Session) await(ready func() bool) {
	deadline := time.Now().Add(maxLag)
	for size := disk.Size(s.Transcript); !ready(); size = disk.Size(s.Transcript) {
		s.awaitWrite(size, deadline)
		if size == disk.Size(s.Transcript) || time.Now().After(deadline.Add(lagPoll)) {
			return
		}
	}
}

// awaitWrite returns once the transcript is no longer of a size, or at the deadline.
func (s *Session) awaitWrite(size int64, deadline time.Time) {
	for size == disk.Size(s.Transcript) && time.Now().Before(deadline) {
		time.Sleep(lagPoll)
	}
}

// lagging reports whether the file lacks the prompt or the step that the host
// has got to. The host never asks while a call of its own is really open.
func (s *Session) lagging(turn string, tail host.Tail, state store.State) bool {
	stepped := len(state.StepCalls) > 0 && state.StepTurn == turn
	switch {
	case !stepped && turn != "" && !slices.Contains(tail.Turns, turn):
		return true
	case stepped && !hasResults(tail.Tail, state.StepCalls):
		return true
	case stepped && !state.RepeatedCallAt.IsZero() && lastReplyID(tail.Tail) == state.LastRequestAfter:
		return true // those results are the earlier step's
	}
	return slices.ContainsFunc(latestCalls(tail.Tail), isOpen) && (s.Agent != "" || !awaitsSubagent(tail.Tail))
}

func isOpen(call session.Call) bool { return call.Outcome == session.Open }

func hasResults(tail session.Tail, ids []string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return !hasResult(tail, id) })
}

func hasResult(tail session.Tail, id string) bool {
	return slices.ContainsFunc(tail.Steps, func(step session.Step) bool {
		return slices.ContainsFunc(step.Calls,
			func(call session.Call) bool { return call.HostID() == id && !isOpen(call) })
	})
}

// latestCalls returns the calls that nothing has followed.
func latestCalls(tail session.Tail) []session.Call {
	for _, step := range slices.Backward(tail.Steps) {
		if step.Kind != session.Notice && step.Kind != session.Aside {
			return step.Calls
		}
	}
	return nil
}
