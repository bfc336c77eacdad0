package live

import (
	"slices"

	"should-compact/internal/claude"
	"should-compact/internal/opencode"
	"should-compact/internal/store"
	"should-compact/session"
)

// Receive takes the newest messages of an OpenCode session. It adds those that
// can no longer change to our copy, without their secrets, and returns the
// compactions among them. The session's tail is then that of these messages.
func (s *Session) Receive(messages []opencode.Message) (compactions []session.Step, err error) {
	fresh := map[string]bool{}
	lines, count, err := s.Files.Copy(func(lines map[string]int) (added []store.Copied) {
		for i, m := range messages {
			// One that never settled, as after a crash, is final once a later reply has.
			if !m.Settled && !slices.ContainsFunc(messages[i+1:], func(later opencode.Message) bool { return later.Settled && later.Input > 0 }) {
				break
			}
			if lines[m.ID] == 0 && !fresh[m.ID] {
				added, fresh[m.ID] = append(added, store.Copied{ID: m.ID, Message: m.Redacted()}), true
			}
		}
		return added
	})
	if err != nil {
		return nil, err
	}
	s.received = &claude.Tail{}
	reader, counted := opencode.Reader{CharsPerToken: float64(s.Settings.CharsPerToken)}, false
	for _, m := range messages {
		if lines[m.ID] == 0 {
			count++
			lines[m.ID] = count
		}
		counted = counted || m.Input > 0
		for _, step := range reader.Steps(m, lines[m.ID]) {
			if s.received.Push(step); step.Kind == session.Compaction && fresh[m.ID] {
				compactions = append(compactions, step)
			}
		}
	}
	if !counted && len(lines) > len(messages) {
		s.sizeFromCopy()
	}
	return compactions, s.Update(func(state *store.State) error {
		state.Dir = s.Dir
		return nil
	})
}

// sizeFromCopy corrects an estimated size, which has to add up every message and not only the newest.
func (s *Session) sizeFromCopy() {
	whole, missing := map[string]int{}, 0
	_ = s.Each(func(step session.Step) bool { // what cannot be read is not counted
		whole[step.ID] = step.Tokens
		return true
	})
	for i := range s.received.Steps {
		if step := &s.received.Steps[i]; step.Kind == session.Reply {
			if size, copied := whole[step.ID]; copied {
				missing = size - step.Tokens
			}
			step.Tokens += missing
		}
	}
}

// openCodeSessions returns the copies of the folder's OpenCode sessions.
func (p Project) openCodeSessions() (paths []string) {
	for _, files := range p.Store.Sessions() {
		if state, err := files.State(""); err == nil && state.Dir == p.Dir && store.OwnerOf(state.Transcript) != "" {
			paths = append(paths, state.Transcript)
		}
	}
	return paths
}
