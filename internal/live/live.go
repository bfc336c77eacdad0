// Package live joins the three things that make a running session: its
// transcript, the settings that apply to it, and its state in the store. Hooks
// and commands reach a session through here. Start at [Open].
package live

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"should-compact/internal/claude"
	"should-compact/internal/config"
	"should-compact/internal/process"
	"should-compact/internal/store"
	"should-compact/session"
)

// Options adjust the settings for one run.
type Options struct {
	// Flags maps the keys of settings to what was typed for them.
	Flags map[string]string
	// Quick skips the work that a hook cannot afford.
	Quick bool
}

// A Project is a folder and the settings that apply there.
type Project struct {
	Process  process.Process
	Dir      string
	Settings config.Settings
	Host     claude.Settings
	Store    store.Store
	quick    bool
}

// StateDir returns the state folder, or "" when there is nowhere to put it.
func StateDir(p process.Process) string {
	if dir := p.Getenv("SHOULD_COMPACT_HOME"); dir != "" {
		return p.Path(dir)
	}
	if home := claude.Home(p); home != "" {
		return filepath.Join(home, "should-compact")
	}
	return ""
}

// OpenProject reads the settings for a folder. cwd may be empty. If our own
// settings are broken it returns the error with the rest of the project.
func OpenProject(p process.Process, cwd string, options Options) (Project, error) {
	project := Project{Process: p, Dir: claude.ProjectDir(p, cwd), quick: options.Quick}
	host := claude.ReadSettings(p, project.Dir)
	// A command typed in a terminal should see what the hooks see.
	withHost := p
	withHost.Getenv = func(name string) string { return cmp.Or(p.Getenv(name), host.UserVariable(name)) }
	project.Host, project.Store = host, store.Store{Dir: StateDir(withHost), Now: p.Now}

	in := config.Inputs{
		ProjectFile: filepath.Join(project.Dir, ".claude", "should-compact.jsonc"),
		Getenv:      withHost.Getenv, Flags: options.Flags, Quick: options.Quick,
	}
	if project.Store.Dir != "" {
		in.UserFile = filepath.Join(project.Store.Dir, "config.jsonc")
	}
	if path, observe := host.Installed(); path != "" {
		in.InstalledIn, in.Installed = path, map[string]string{"budget": "auto"}
		if observe {
			in.Installed["dry_run"] = "true"
		}
	}
	var err error
	project.Settings, err = config.Load(in)
	return project, err
}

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
	case ref.ID != "":
		s.Transcript, err = p.find(ref.ID)
	default:
		s.Transcript, err = p.current()
	}
	if err != nil {
		return nil, err
	}
	if s.ID == "" {
		s.ID = store.SafeID(claude.SessionID(s.Transcript))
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
	return claude.Newest(p.Process)
}

// find looks for a session where its hooks last saw it, and then where the host keeps them.
func (p Project) find(id string) (string, error) {
	if state, err := p.Store.Session(id).State(""); err == nil && state.Transcript != "" {
		return state.Transcript, nil
	}
	return claude.Find(p.Process, id)
}

// Tail reads the end of the session.
func (s *Session) Tail() (claude.Tail, error) { return claude.ReadTail(s.Transcript, !s.quick) }

// Each reads the session from its start, until visit returns false.
func (s *Session) Each(visit func(session.Step) bool) error { return s.eachFrom(0, visit) }

func (s *Session) eachFrom(offset int64, visit func(session.Step) bool) error {
	_, err := claude.Each(s.Transcript, offset, visit)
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
