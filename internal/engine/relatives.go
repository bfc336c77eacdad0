package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"should-compact/internal/archive"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/sessionlog"
	"should-compact/internal/store"
	"should-compact/session"
)

// The steps that a fork copies keep their IDs, so its parent is the session that shares the most of them.

// maxCandidates bounds the search to the sessions that were used last.
const maxCandidates = 20

// maxGenerations is how far back forks of forks are followed.
const maxGenerations = 8

// maxAncestorCandidates is higher, as no hook waits for that search.
const maxAncestorCandidates = 200

// isNewFork reports whether a session has yet to inherit from its parent.
func isNewFork(state *store.State) bool { return !state.Forked.IsZero() && !state.Inherited }

// inherit copies a parent's facts, and claims its archived results.
func (s *Session) inherit() error {
	return errors.Join(s.claimStubs(), s.remember(nil))
}

// inheritance returns the facts that the session's parent had when it was
// forked, unless they have been copied already.
func (s *Session) inheritance() sessionlog.Facts {
	state, err := s.state()
	if err != nil || state.Inherited || s.Agent != "" {
		return nil
	}
	ids, sources := map[string]bool{}, map[string]bool{}
	var first session.Step
	options := s.ReadOptions()
	// Nothing is then read ahead, so the reading can stop at the first step.
	options.AsRecorded = true
	// What cannot be read is shared with nobody.
	_, _ = s.Host.Read(s.Transcript, options, func(step session.Step) bool {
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
	parent, later := s.forkParent(first.ID, ids, state)
	if parent == nil {
		return nil
	}
	log, _ := parent.Log() // a log that cannot be read has no facts
	return slices.DeleteFunc(log.Facts(), func(f sessionlog.Fact) bool {
		if f.Source == "" {
			return !state.Forked.IsZero() && f.Time.After(state.Forked)
		}
		// The fork has its own copy of what came after its first step, or left it behind.
		return later[f.Source] || ids[f.Source] || sources[f.Source]
	})
}

// forkParent returns the session that this one was forked from, and the IDs of its
// steps and calls from the fork's first step on, or that were taken back.
func (s *Session) forkParent(firstID string, ids map[string]bool, state store.State) (parent *store.Session,
	later map[string]bool) {
	type candidate struct {
		files   store.Session
		state   store.State
		changed time.Time
	}
	forker, forks := s.Host.(host.Forker)
	if !forks {
		return nil, nil
	}
	var candidates []candidate
	for _, other := range s.store.Sessions() {
		theirs, err := other.State("")
		sibling := other.ID != s.ID && forker.MayBeForkOf(s.Transcript, theirs.Transcript)
		younger := !state.Forked.IsZero() && theirs.Forked.After(state.Forked)
		if err == nil && sibling && !younger && other.HasLog() {
			candidates = append(candidates, candidate{other, theirs, other.LastChanged()})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return b.changed.Compare(a.changed) })
	best := 0
	for _, other := range candidates[:min(len(candidates), maxCandidates)] {
		shared, earlier := 0, 0
		from := map[string]bool{}
		var gone rewound
		options := s.Project.ReadOptions()
		options.Withdrawn = gone.add
		_, _ = s.Host.Read(other.state.Transcript, options, func(step session.Step) bool {
			if len(from) == 0 && step.ID != firstID {
				earlier++
				return true
			}
			for source := range sessionlog.Sources(step) {
				from[source] = true
			}
			if ids[step.ID] {
				shared++
			}
			return true
		})
		if state.Forked.IsZero() && earlier == 0 {
			continue // it starts where we do, and may as well be our child
		}
		// Between a parent and its other forks, which share as much, take the one that is no fork.
		if shared > best || shared == best && shared > 0 && other.state.Forked.IsZero() {
			best = shared
			maps.Copy(from, gone.sources)
			parent, later = &other.files, from
		}
	}
	return parent, later
}

// ancestors returns the sessions that hold what came before this one: those that it was forked from at
// a compaction, the parent first, and then those whose work any of them continues.
func (s *Session) ancestors() (found []*Session) {
	for child := s.main().sessionBefore(); child != nil && len(found) < maxGenerations; child = child.sessionBefore() {
		found = append(found, child)
	}
	for _, heir := range append([]*Session{s.main()}, found...) {
		for _, earlier := range heir.continued() {
			if !slices.ContainsFunc(found, func(known *Session) bool { return known.ID == earlier.ID }) {
				found = append(found, earlier)
			}
		}
	}
	return found
}

// sessionBefore returns the session in which the compaction that this one begins at was made, or nil.
func (s *Session) sessionBefore() *Session {
	options := s.Project.ReadOptions()
	options.AsRecorded = true // so that nothing is read ahead
	var first session.Step
	_, _ = s.Host.Read(s.Transcript, options, func(step session.Step) bool { // what cannot be read has no start
		first = step
		return false
	})
	if first.Kind != session.Compaction || first.ID == "" {
		return nil
	}
	for _, other := range s.otherSessions(maxAncestorCandidates) {
		earlier := 0
		_, _ = s.Host.Read(other.Transcript, options, func(step session.Step) bool {
			if step.ID == first.ID && earlier > 0 {
				other.endsAt = step.Line
			}
			earlier++
			// A session that began after that compaction cannot have made it.
			return step.ID != first.ID && (earlier > 1 || first.Time.IsZero() || !step.Time.After(first.Time))
		})
		if other.endsAt > 0 {
			return other
		}
	}
	return nil
}

// otherSessions returns the newest of the folder's other sessions.
func (s *Session) otherSessions(most int) (others []*Session) {
	var paths []string
	if locator, ok := s.Host.(host.Locator); ok {
		paths = locator.Siblings(s.Transcript)
	} else {
		paths = s.copiesIn(s.HostSettings.Dir)
	}
	files := disk.NewestFirst(slices.DeleteFunc(paths, func(path string) bool { return path == s.Transcript }))
	for _, file := range files[:min(len(files), most)] {
		if other, err := s.Session(Ref{Transcript: file.Path}); err == nil {
			others = append(others, other)
		}
	}
	return others
}

// claimStubs keeps the results that a fork's copied stubs stand for from going with its parent.
func (s *Session) claimStubs() (err error) {
	readErr := s.each(func(step session.Step) bool {
		for _, call := range step.Calls {
			if id := archive.IDIn(call.Output); id != "" && err == nil {
				err = s.files.Claim(id, call.ID)
			}
		}
		return err == nil
	})
	return cmp.Or(readErr, err)
}
