// Package live joins the three things that make a running session: its
// transcript, the settings that apply to it, and its state in the store. Hooks
// and commands reach a session through here, whichever host it is in. Start at [Open].
package live

import (
	"cmp"
	"fmt"
	"os"

	"should-compact/internal/claude"
	"should-compact/internal/disk"
	"should-compact/internal/opencode"
	"should-compact/internal/process"
	"should-compact/internal/store"
	"should-compact/session"
)

// A Ref says which session is meant. Either ID or Transcript may be empty, and
// with neither it is the newest one of the current folder.
type Ref struct {
	ID, Agent, Transcript, Cwd string
}

// A Session is one conversation, or one subagent's part of it.
type Session struct {
	Project
	ID, Agent, Transcript string
	Files                 store.Session
	// received is the tail that a host has sent, which is ahead of our copy.
	received *claude.Tail
}

// Open finds a session and reads its settings. It does not read the transcript.
func Open(p process.Process, ref Ref, options Options) (*Session, error) {
	project, err := OpenProject(p, ref.Cwd, options)
	if err != nil {
		return nil, err
	}
	return project.Session(ref)
}

// Session finds a session of the project.
func (p Project) Session(ref Ref) (*Session, error) {
	for _, id := range [...]struct{ key, value string }{{"session_id", ref.ID}, {"agent_id", ref.Agent}} {
		if err := store.CheckID(id.value); err != nil {
			return nil, fmt.Errorf("cannot use the %s %q: %w", id.key, id.value, err)
		}
	}
	s := &Session{Project: p, ID: ref.ID, Agent: ref.Agent}
	var err error
	switch {
	case ref.Transcript != "":
		s.Transcript = p.Process.Path(ref.Transcript)
	case ref.ID != "" && p.options.OpenCode:
		s.Transcript = p.Store.Session(ref.ID).Path(store.CopyName)
	case ref.ID != "":
		s.Transcript, err = p.find(ref.ID)
	default:
		s.Transcript, err = p.current()
	}
	if err == nil && !p.options.OpenCode && opencode.IsSession(s.Transcript) {
		p.options.OpenCode = true
		s.Project, err = OpenProject(p.Process, p.Dir, p.options)
	}
	if err != nil {
		return nil, err
	}
	if s.ID == "" {
		s.ID = store.SafeID(cmp.Or(store.OwnerOf(s.Transcript), claude.SessionID(s.Transcript)))
	}
	if s.Agent != "" {
		s.Transcript = claude.SubagentTranscript(s.Transcript, s.Agent)
	}
	s.Files = p.Store.Session(s.ID)
	return s, nil
}

// current returns the session that this command was run from, if an agent ran
// it, and otherwise the folder's newest.
func (p Project) current() (string, error) {
	if id := claude.OwnSession(p.Process); id != "" && store.CheckID(id) == nil {
		if transcript, err := p.find(id); err == nil {
			return transcript, nil
		}
	}
	newest, err := claude.Newest(p.Process)
	if all := disk.NewestFirst(append(p.openCodeSessions(), newest)); len(all) > 0 {
		return all[0].Path, nil
	}
	return "", err
}

// find looks for a session where its hooks last saw it, and then where the host keeps them.
func (p Project) find(id string) (string, error) {
	if state, err := p.Store.Session(id).State(""); err == nil && state.Transcript != "" {
		return state.Transcript, nil
	}
	return claude.Find(p.Process, id)
}

// Read reads any host's session from a byte offset, which only a step's own
// Offset can give, and describes what it could not read.
func (p Project) Read(path string, offset int64, visit func(session.Step) bool) (gaps []string, err error) {
	if opencode.IsSession(path) {
		return opencode.Each(path, float64(p.Settings.CharsPerToken), visit)
	}
	return claude.Each(path, offset, visit)
}

// Tail reads the end of the session.
func (s *Session) Tail() (tail claude.Tail, err error) {
	switch {
	case s.received != nil:
		return *s.received, nil
	case !s.options.OpenCode:
		return claude.ReadTail(s.Transcript, !s.options.Quick)
	}
	tail.Gaps, err = s.Read(s.Transcript, 0, func(step session.Step) bool {
		tail.Push(step)
		return true
	})
	return tail, err
}

// Each reads the session from its start, until visit returns false.
func (s *Session) Each(visit func(session.Step) bool) error { return s.eachFrom(0, visit) }

func (s *Session) eachFrom(offset int64, visit func(session.Step) bool) error {
	_, err := s.Read(s.Transcript, offset, visit)
	return err
}

// Bytes returns the size of the transcript, or zero when there is none.
func (s *Session) Bytes() int64 {
	info, err := os.Stat(s.Transcript)
	if err != nil {
		return 0
	}
	return info.Size()
}

// State returns the session's state as it is stored.
func (s *Session) State() (store.State, error) { return s.Files.State(s.Agent) }

// Update changes the session's state.
func (s *Session) Update(change func(*store.State) error) error {
	return s.Files.Update(s.Agent, func(state *store.State) error {
		state.Transcript = s.Transcript
		return change(state)
	})
}
