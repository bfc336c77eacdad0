package engine

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/host/hosts"
	"should-compact/internal/process"
	"should-compact/internal/store"
)

// A Ref says which session is meant. Either ID or Transcript may be empty, and
// with neither it is the one that ran this command, or else the folder's newest.
type Ref struct {
	ID, Agent, Transcript, Cwd string
	// Leaf is the record that the conversation ends at, if the host has named one.
	Leaf string
	// Abbreviated is set for an ID that a person has typed, which may be only its start.
	Abbreviated bool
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
	if err := cmp.Or(store.CheckID("session_id", ref.ID), store.CheckID("agent_id", ref.Agent)); err != nil {
		return nil, err
	}
	if ref.Abbreviated {
		ref.ID = p.WholeID(ref.ID)
	}
	transcript, err := p.locate(ref)
	if err == nil && p.options.Host == nil {
		p, err = p.For(hosts.ForFile(transcript))
	}
	if err != nil {
		return nil, err
	}
	id := cmp.Or(ref.ID, store.SafeID(p.Host.SessionID(transcript)))
	s := &Session{
		Project: p, ID: id, Transcript: transcript, mainTranscript: transcript, leaf: ref.Leaf,
		files: p.store.Session(id),
	}
	if delegator, ok := p.Host.(host.Delegator); ok && ref.Agent != "" {
		return s.asAgent(ref.Agent, delegator.Subagent(transcript, ref.Agent)), nil
	}
	return s, nil
}

// WholeID completes the start of a session's ID, as the history prints it, if only one known session has it.
func (p Project) WholeID(start string) string {
	const shortest = 8
	if len(start) < shortest {
		return start
	}
	matches := slices.DeleteFunc(p.store.Sessions(),
		func(s store.Session) bool { return !strings.HasPrefix(s.ID, start) })
	if len(matches) != 1 {
		return start
	}
	return matches[0].ID
}

// For returns the project as another host sees it.
func (p Project) For(other host.Host) (Project, error) {
	if other == p.Host {
		return p, nil
	}
	p.options.Host = other
	return OpenProject(p.Process, p.HostSettings.Dir, p.options)
}

func (p Project) locate(ref Ref) (transcript string, err error) {
	mirror, mirrored := p.Host.(host.Mirror)
	switch {
	case ref.Transcript != "":
		return p.Process.Path(ref.Transcript), nil
	case ref.ID == "":
		return p.current()
	case mirrored:
		return p.store.Session(ref.ID).Path(mirror.CopyName()), nil
	}
	return p.find(ref.ID)
}

// find looks for a session where its hooks last saw it, and then where the hosts keep them.
func (p Project) find(id string) (string, error) {
	if state, err := p.store.Session(id).State(""); err == nil && state.Transcript != "" {
		return state.Transcript, nil
	}
	var firstErr error
	for _, locator := range locators() {
		transcript, err := locator.Find(p.Process, id)
		if err == nil {
			return transcript, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return "", firstErr
}

// locators returns the hosts that keep their own files.
func locators() (found []host.Locator) {
	for _, h := range hosts.All() {
		if locator, ok := h.(host.Locator); ok {
			found = append(found, locator)
		}
	}
	return found
}

// ownSession returns the ID of the session that started this process, or "".
func (p Project) ownSession() string {
	if locator, ok := p.Host.(host.Locator); ok {
		return locator.OwnSession(p.Process)
	}
	return ""
}

// current returns the session that this command was run from, if an agent ran it. Otherwise
// it is the newest of the closest folder that has any, short of the home folder.
func (p Project) current() (string, error) {
	for _, locator := range locators() {
		if id := locator.OwnSession(p.Process); id != "" && store.CheckID("session", id) == nil {
			if transcript, err := p.find(id); err == nil {
				return transcript, nil
			}
		}
	}
	if found := p.closestSessions(p.Process.Dir); len(found) > 0 {
		return found[0], nil
	}
	return "", fmt.Errorf("%w was found for %s", host.ErrNoSession, p.Process.Dir)
}

// closestSessions lists the transcripts of the closest folder that has any, short of the home folder, newest first.
func (p Project) closestSessions(dir string) (paths []string) {
	for ; ; dir = filepath.Dir(dir) {
		for _, file := range disk.NewestFirst(append(p.transcriptsIn(dir), p.copiesIn(dir)...)) {
			paths = append(paths, file.Path)
		}
		if parent := filepath.Dir(dir); paths != nil || parent == filepath.Dir(parent) || parent == p.Process.Home() {
			return paths
		}
	}
}

// transcriptsIn lists the sessions that were started in a folder, by the hosts that keep their own files.
func (p Project) transcriptsIn(dir string) (paths []string) {
	for _, locator := range locators() {
		paths = append(paths, locator.Transcripts(p.Process, dir)...)
	}
	return paths
}

// copiesIn lists our copies of the sessions that were started in a folder.
func (p Project) copiesIn(dir string) (paths []string) {
	for _, files := range p.store.Sessions() {
		if state, err := files.State(""); err == nil && state.Dir == dir && state.Parent == "" {
			paths = append(paths, state.Transcript)
		}
	}
	return paths
}

// Caller finds the session that is calling a tool of a server which has run since
// started, and waits for that call to reach the transcript. ref may fix the session. If the client
// has given the call's ID, it may turn out to be one of the session's subagents.
func (p Project) Caller(ref Ref, started time.Time, call string) (*Session, error) {
	if first := p.ownSession(); ref == (Ref{}) && first != "" {
		_, findErr := p.Session(Ref{ID: first})
		ref.ID = p.store.CurrentSession(p.Process.Parent(), first, started, findErr == nil)
	} else if ref == (Ref{}) {
		// The newest session could be another window's, so do not guess.
		found := p.transcriptsIn(p.HostSettings.Dir)
		if len(found) != 1 {
			return nil, fmt.Errorf("%s has %d sessions and the client did not say which this is; "+
				"give its ID in the argument \"session\"",
				p.HostSettings.Dir, len(found))
		}
		ref.Transcript = found[0]
	}
	s, err := p.Session(ref)
	if err == nil && call != "" && s.subagents() != nil {
		return s.makerOf(call), nil
	}
	if err == nil {
		s.await(func() bool {
			tail, err := s.tail()
			return err == nil && (p.ownSession() == "" || slices.ContainsFunc(latestCalls(tail.Tail), isOpen))
		})
	}
	return s, err
}
