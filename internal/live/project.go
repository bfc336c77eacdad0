package live

import (
	"cmp"
	"path/filepath"

	"should-compact/internal/claude"
	"should-compact/internal/config"
	"should-compact/internal/opencode"
	"should-compact/internal/process"
	"should-compact/internal/store"
)

// Options adjust the settings for one run.
type Options struct {
	// Flags maps the keys of settings to what was typed for them.
	Flags map[string]string
	// Quick skips the work that a hook cannot afford.
	Quick bool
	// OpenCode takes the host's part of the settings from OpenCode and not from Claude Code.
	OpenCode bool
}

// A Project is a folder and the settings that apply there.
type Project struct {
	Process  process.Process
	Dir      string
	Settings config.Settings
	// Host is Claude Code's settings, which are empty under OpenCode.
	Host  claude.Settings
	Store store.Store

	options Options
	// autoCompactOff asks the host's settings, which can take a while.
	autoCompactOff func() bool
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
	project := Project{Process: p, options: options}
	in := config.Inputs{Flags: options.Flags, Quick: options.Quick}
	observe := false
	if options.OpenCode {
		project.Dir = p.Path(cwd)
		host := opencode.ReadSettings(p, project.Dir)
		project.autoCompactOff, in.Host = func() bool { return host.AutoOff }, host.Options
		in.InstalledIn, _, observe = opencode.Installed(p, project.Dir)
		in.InstalledIn = cmp.Or(in.InstalledIn, "OpenCode")
	} else {
		project.Dir = claude.ProjectDir(p, cwd)
		project.Host = claude.ReadSettings(p, project.Dir)
		project.autoCompactOff = project.Host.AutoCompactOff
		in.InstalledIn, observe = project.Host.Installed()
	}
	if in.InstalledIn != "" {
		in.Installed = map[string]string{"budget": "auto"}
	}
	if observe {
		in.Installed["dry_run"] = "true"
	}
	// A command typed in a terminal should see the variables that the hooks are given.
	withHost := p
	withHost.Getenv = func(name string) string { return cmp.Or(p.Getenv(name), project.Host.UserVariable(name)) }
	project.Store = store.Store{Dir: StateDir(withHost), Now: p.Now}

	in.Getenv, in.ProjectFile = withHost.Getenv, filepath.Join(project.Dir, ".claude", "should-compact.jsonc")
	if project.Store.Dir != "" {
		in.UserFile = filepath.Join(project.Store.Dir, "config.jsonc")
	}
	var err error
	project.Settings, err = config.Load(in)
	return project, err
}
