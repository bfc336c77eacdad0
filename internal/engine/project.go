// Package engine runs a session. It joins the three things that make one, which are
// its transcript, its settings and its state, and it alone reads and writes that state.
//
// A caller gets a [Session] from [Open], and calls it once. [Session.Handle] answers a plugin's event, and
// the hooks call [Session.AnswerRequest], [Session.Compacted] and the methods in tracker.go. All of them decide by the
// same [Rules], which a [Playback] applies to a past session.
//
// Package compaction says what follows what. Each handler here gathers what one event needs, passes that
// to raise, and carries out the actions. They are in these files:
//
//	start_compaction.go   a step or a turn has ended, a prompt has come, or the timer has run out
//	answer_compaction.go  the host begins a compaction, and asks the plugin
//	gate.go               it asks a hook
//	follow_compaction.go  it is done
package engine

import (
	"cmp"
	"path/filepath"

	"should-compact/internal/config"
	"should-compact/internal/host"
	"should-compact/internal/host/hosts"
	"should-compact/internal/install"
	"should-compact/internal/process"
	"should-compact/internal/store"
)

// Options adjust the settings for one run.
type Options struct {
	// Host is the coding agent's client. If it is nil, it is told from the transcript, or is the default.
	Host host.Host
	// Flags maps the keys of settings, such as "wall", to values as a user would type them.
	Flags map[string]string
	// Quick skips what a hook cannot afford: checking settings by their schema, and numbering lines from the start.
	Quick bool
	// Line, above zero, goes back to the step that began by that line of the transcript. The state plays no part then.
	Line int
}

// A Project is a folder, and the settings that apply to one host there.
type Project struct {
	Rules
	Process process.Process
	Host    host.Host

	store   store.Store
	options Options
}

// OpenProject reads the settings for a folder. cwd may be empty. If our own
// settings are broken it returns the error with the rest of the project.
func OpenProject(p process.Process, cwd string, options Options) (project Project, err error) {
	project = Project{Process: p, Host: cmp.Or(options.Host, hosts.All()[0]), options: options}
	client := project.Host.Settings(p, cwd)
	// A command typed in a terminal should see the variables that the hooks are given.
	asHook := p
	asHook.Getenv = func(name string) string { return cmp.Or(p.Getenv(name), client.Variables[name]) }
	project.HostSettings = client
	project.store = store.Store{Dir: config.StateDir(asHook), Now: p.Now, Patient: !options.Quick}
	in := config.Inputs{
		UserFile: project.UserFile(), ProjectFile: config.ProjectFile(client.Dir),
		Host: client.Options, Getenv: asHook.Getenv, Flags: options.Flags, Quick: options.Quick,
	}
	// Without a budget there is nothing to do in a host that never asks us.
	if client.InstalledIn != "" || client.Veto == nil {
		in.InstalledIn = cmp.Or(client.InstalledIn, project.Host.Name())
		in.Installed = map[string]string{"budget": "auto"}
	}
	if client.Observe {
		in.Installed["dry_run"] = "true"
	}
	project.Settings, err = config.Load(in)
	return project, err
}

// UserFile returns where the user's own settings are, or "" if there is no home folder.
func (p Project) UserFile() string {
	if p.store.Dir == "" {
		return ""
	}
	return filepath.Join(p.store.Dir, "config.jsonc")
}

// WhileEditing runs do while no other process is editing our settings or a host's, so that neither loses the other's.
func (p Project) WhileEditing(do func() error) error { return p.store.WhileEditing(do) }

// InstallRequest describes the project to its host's installer.
func (p Project) InstallRequest() install.Request {
	return install.Request{Process: p.Process, Dir: p.HostSettings.Dir, StateDir: p.store.Dir, Settings: p.Settings}
}

// An Entry is a decision or a compaction in the history.
type Entry = store.Entry

// History returns the newest entries of all sessions, oldest first.
func (p Project) History() ([]Entry, error) { return p.store.History() }

// Collect removes the state of sessions that are gone or long unused, or with preview only says which.
func (p Project) Collect(preview bool) ([]store.Removal, error) { return p.store.Collect(0, preview) }

// Tidy is [Project.Collect], once a day at most.
func (p Project) Tidy() error { return p.store.CollectDaily() }

// logError notes a failure to keep a record, which must not change a decision.
func (p Project) logError(err error) {
	if err != nil {
		p.Process.Debugf("not recorded: %v", err)
	}
}
