package claude

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"should-compact/internal/config"
	"should-compact/internal/disk"
	"should-compact/internal/install"
	"should-compact/internal/jsonc"
	"should-compact/internal/process"
)

// The client's own numbers, in tokens.
const (
	// compactionReserve is how far below its auto-compact window the client first asks.
	compactionReserve = 33_000
	// The client ignores a window outside this range.
	lowestWindow, highestWindow = 100_000, 1_000_000
)

// Keys and variables of the client.
const (
	windowKey       = "autoCompactWindow"
	precomputeKey   = "precomputeCompactionEnabled"
	statusKey       = "statusLine"
	windowVariable  = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
	percentVariable = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
)

// managed is the scope of an administrator's file, which outranks all others.
const managed install.Scope = "managed"

// settingsPath returns a scope's file for a project.
func settingsPath(p process.Process, s install.Scope, project string) string {
	switch {
	case s == install.User && config.AgentDir(p) == "":
		return ""
	case s == install.User:
		return filepath.Join(config.AgentDir(p), "settings.json")
	case s == install.Project:
		return filepath.Join(project, ".claude", "settings.json")
	case s == install.Local:
		return filepath.Join(mainCheckout(project), ".claude", "settings.local.json")
	case runtime.GOOS == "darwin":
		return "/Library/Application Support/ClaudeCode/managed-settings.json"
	case runtime.GOOS == "windows":
		return `C:\Program Files\ClaudeCode\managed-settings.json`
	}
	return "/etc/claude-code/managed-settings.json"
}

// Settings are the client's settings files for one project.
type Settings struct {
	process process.Process
	// layers has the file that wins first.
	layers []layer
	// commented are the files with a comment or a trailing comma. We keep those when
	// we edit a file, but the client passes over all of such a file.
	commented []layer
	// unreadable holds the error of each file that was passed over, as the client would.
	unreadable []error
}

type layer struct {
	*jsonc.Document
	scope   install.Scope
	path    string
	receipt receipt
}

// mainCheckout returns the root of the repository that a folder is in, and for a
// worktree that of the checkout which it belongs to. Outside any, it is the folder.
func mainCheckout(dir string) string {
	root := disk.RepositoryRoot(dir)
	if root == "" {
		return dir
	}
	link := strings.TrimSpace(string(disk.Head(filepath.Join(root, ".git"), 4096)))
	gitDir := process.Process{Dir: root}.Path(strings.TrimPrefix(link, "gitdir: "))
	if common := filepath.Dir(filepath.Dir(gitDir)); link != "" && filepath.Base(filepath.Dir(gitDir)) == "worktrees" &&
		filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return root
}

// readSettings reads every settings file that applies to a project.
func readSettings(p process.Process, project string) Settings {
	s := Settings{process: p}
	policy, user := settingsPath(p, managed, project), settingsPath(p, install.User, project)
	// The pattern is sound.
	parts, _ := filepath.Glob(filepath.Join(filepath.Dir(policy), "managed-settings.d", "*.json"))
	for _, path := range slices.Backward(parts) {
		s.read(managed, path)
	}
	for _, scope := range [...]install.Scope{managed, install.Local, install.Project, install.User} {
		if path := settingsPath(p, scope, project); path != "" && (scope == install.User || path != user) {
			s.read(scope, path)
		}
	}
	return s
}

func (s *Settings) read(scope install.Scope, path string) {
	switch document, err := jsonc.Read(path); {
	case err != nil:
		s.unreadable = append(s.unreadable, err)
	case document.Standard():
		s.layers = append(s.layers, layer{document, scope, path, readReceipt(document)})
	default:
		s.commented = append(s.commented, layer{document, scope, path, readReceipt(document)})
	}
}

func (s Settings) text(path ...string) string {
	for _, l := range s.layers {
		if l.Kind(path...) != 0 {
			return l.Text(path...)
		}
	}
	return ""
}

// variable returns an environment variable as the client sees it.
func (s Settings) variable(name string) string {
	return cmp.Or(s.text("env", name), s.process.Getenv(name))
}

// model returns the one that new sessions start with, if the user has chosen it.
func (s Settings) model() string { return cmp.Or(s.variable("ANTHROPIC_MODEL"), s.text("model")) }

// userVariables returns those that the user's own file gives to hooks.
func (s Settings) userVariables() map[string]string {
	variables := map[string]string{}
	if at := slices.IndexFunc(s.layers, func(l layer) bool { return l.scope == install.User }); at >= 0 {
		for _, name := range s.layers[at].Keys("env") {
			variables[name] = s.layers[at].Text("env", name)
		}
	}
	return variables
}

// installed returns the file that holds the winning installation, or "", and
// whether that installation only observes.
func (s Settings) installed() (path string, observe bool) {
	for _, l := range s.layers {
		if l.receipt.Has("v") {
			return l.path, l.receipt.Has("observe")
		}
	}
	for _, l := range s.layers {
		if window := l.Raw(windowKey); window != "" && l.armedByHand(window) {
			return l.path, false
		}
	}
	return "", false
}

// hasOwnStatusLine reports whether the user has a status line of their own.
func (s Settings) hasOwnStatusLine() bool {
	return slices.ContainsFunc(s.layers,
		func(l layer) bool { return l.Kind(statusKey) != 0 && !l.receipt.owns(l.Document, statusKey) })
}

// showsOurStatus reports whether the status line in force runs our command.
func (s Settings) showsOurStatus() bool {
	command := s.text(statusKey, "command")
	return strings.Contains(command, install.Product) && strings.Contains(command, " statusline")
}
