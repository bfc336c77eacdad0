package engine

import (
	"cmp"

	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
	"should-compact/signals"
)

func (s *Session) judge(tail session.Tail, state *store.State) Judgement {
	j := s.Rules.judge(tail, state, new(signals.Reader))
	applyOpinion(&j, tail, state.Opinions)
	return j
}

// circumstances returns those that the state and the tail give.
func (s *Session) circumstances(tail session.Tail, state *store.State) circumstances {
	c := circumstances{
		subagent: s.isSubagent(), occupied: state.BackgroundTasks > 0,
		since: s.progress(tail, state), now: s.Process.Now(), last: state.Last.At,
		overhead: state.Overhead, calledOffAt: state.CalledOffAt,
	}
	if c.last.IsZero() && startsAtCompaction(tail) {
		c.last = tail.Steps[0].Time
	}
	if state.Request.At.After(c.last) {
		c.last = state.Request.At
	}
	return c
}

func startsAtCompaction(tail session.Tail) bool {
	return len(tail.Steps) > 0 && tail.Steps[0].Kind == session.Compaction
}

// progress returns how far the session has come since its last compaction, or nil when none is known.
func (s *Session) progress(tail session.Tail, state *store.State) *seam.Progress {
	if !startsAtCompaction(tail) && state.Last.At.IsZero() {
		return nil
	}
	base, steps := 0, 0
	for _, step := range tail.Steps {
		if step.Kind == session.Reply && step.Tokens > 0 {
			base = cmp.Or(base, step.Tokens)
			steps++
		}
	}
	if !startsAtCompaction(tail) {
		if state.Last.Base == 0 {
			state.Last.Base = s.firstSizeFrom(state.Last.Offset)
		}
		base = state.Last.Base
		if base == 0 {
			return &seam.Progress{}
		}
	}
	return &seam.Progress{Steps: steps, Tokens: tail.Size() - base}
}

// firstSizeFrom returns the context's size at the first reply after the
// compaction that was being written at a byte offset, or zero.
func (s *Session) firstSizeFrom(offset int64) (size int) {
	const lookahead = 3 // replies from before the compaction can be written after the offset
	replies := 0
	options := s.ReadOptions()
	options.Offset, options.AsRecorded = offset, true
	_, _ = s.Host.Read(s.Transcript, options, func(step session.Step) bool { // an error leaves the size unknown
		if step.Kind == session.Compaction {
			size, replies = 0, 0
		} else if step.Kind == session.Reply && step.Tokens > 0 {
			size = cmp.Or(size, step.Tokens)
			replies++
		}
		return replies < lookahead || step.Offset == 0 // a reader without offsets starts at the beginning
	})
	return size
}
