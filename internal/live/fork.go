package live

import (
	"path/filepath"
	"slices"
	"time"

	"should-compact/internal/claude"
	"should-compact/internal/store"
	"should-compact/session"
)

// A fork names no parent, but the steps that it copies keep their IDs. So its
// parent is the session of the same folder that shares the most of them.

// mostCandidates bounds the search to the sessions that were used last.
const mostCandidates = 20

// inheritance returns the facts that the session's parent had when it was
// forked, unless they have been copied already.
func (s *Session) inheritance() []store.Fact {
	state, err := s.State()
	if err != nil || state.Inherited {
		return nil
	}
	ids, sources := map[string]bool{}, map[string]bool{}
	var first session.Step
	_ = s.Each(func(step session.Step) bool { // what cannot be read is shared with nobody
		if len(ids) == 0 {
			first = step
		}
		ids[step.ID] = true
		for _, call := range step.Calls {
			sources[call.ID] = true
		}
		// Without the hook's word for it, only a start at a compaction shows a fork.
		return !state.Forked.IsZero() || first.Kind == session.Compaction
	})
	if first.ID == "" || state.Forked.IsZero() && first.Kind != session.Compaction {
		return nil
	}
	parent, later := s.parent(first.ID, ids, state)
	if parent == nil {
		return nil
	}
	log, _ := parent.Log() // a log that cannot be read has no facts
	return slices.DeleteFunc(log.Facts(), func(f store.Fact) bool {
		if f.Source == "" {
			return !state.Forked.IsZero() && f.Time.After(state.Forked)
		}
		// The fork has its own copy of what came after its first step, or left it behind.
		return later[f.Source] || ids[f.Source] || sources[f.Source]
	})
}

// parent returns the session that this one was forked from, and the IDs of its
// steps and calls from the fork's first step on.
func (s *Session) parent(firstID string, ids map[string]bool, state store.State) (parent *store.Session, later map[string]bool) {
	type candidate struct {
		files   store.Session
		state   store.State
		touched time.Time
	}
	var candidates []candidate
	for _, other := range s.Store.Sessions() {
		theirs, err := other.State("")
		if err != nil || other.ID == s.ID || !other.HasLog() || filepath.Dir(theirs.Transcript) != filepath.Dir(s.Transcript) ||
			!state.Forked.IsZero() && theirs.Forked.After(state.Forked) {
			continue
		}
		candidates = append(candidates, candidate{other, theirs, other.Touched()})
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return b.touched.Compare(a.touched) })
	best := 0
	for _, other := range candidates[:min(len(candidates), mostCandidates)] {
		shared, earlier, from := 0, 0, map[string]bool{}
		_, _ = claude.Each(other.state.Transcript, 0, func(step session.Step) bool {
			if len(from) == 0 && step.ID != firstID {
				earlier++
				return true
			}
			if from[step.ID] = true; ids[step.ID] {
				shared++
			}
			for _, call := range step.Calls {
				from[call.ID], from[call.ID+"/plan"] = true, true
			}
			return true
		})
		if state.Forked.IsZero() && earlier == 0 {
			continue // it starts where we do, and may as well be our child
		}
		// Between a parent and its other forks, which share as much, take the one that is no fork.
		if shared > best || shared == best && shared > 0 && other.state.Forked.IsZero() {
			best, parent, later = shared, &other.files, from
		}
	}
	return parent, later
}
