package claude

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"should-compact/internal/jsonc"
	"should-compact/internal/process"
	"should-compact/internal/tokens"
)

// The client's own numbers, in tokens.
const (
	// askLead is how far below its auto-compact window the client first asks.
	askLead = 33_000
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

// A Scope names one of the client's settings files.
type Scope string

// The scopes, from the one that loses to the one that wins.
const (
	User    Scope = "user"
	Project Scope = "project"
	Local   Scope = "local"
	managed Scope = "managed"
)

// Path returns the scope's file for a project.
func (s Scope) Path(p process.Process, project string) string {
	switch {
	case s == User && Home(p) == "":
		return ""
	case s == User:
		return filepath.Join(Home(p), "settings.json")
	case s == Project:
		return filepath.Join(project, ".claude", "settings.json")
	case s == Local:
		return filepath.Join(project, ".claude", "settings.local.json")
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
	// Unreadable holds the error of each file that was passed over, as the client would.
	Unreadable []error
}

type layer struct {
	*jsonc.Document
	scope   Scope
	path    string
	receipt receipt
}

// ReadSettings reads every settings file that applies to a project.
func ReadSettings(p process.Process, project string) Settings {
	s := Settings{process: p}
	for _, scope := range [...]Scope{managed, Local, Project, User} {
		path := scope.Path(p, project)
		if path == "" || scope == Project && path == User.Path(p, project) {
			continue
		}
		if document, err := jsonc.Read(path); err != nil {
			s.Unreadable = append(s.Unreadable, err)
		} else {
			s.layers = append(s.layers, layer{document, scope, path, readReceipt(document)})
		}
	}
	return s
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
	if s.process.Getenv == nil {
		return "" // no settings were read
	}
	return cmp.Or(s.text("env", name), s.process.Getenv(name))
}

// UserVariable returns a variable that the user's own file gives to hooks.
func (s Settings) UserVariable(name string) string {
	if at := slices.IndexFunc(s.layers, func(l layer) bool { return l.scope == User }); at >= 0 {
		return s.layers[at].Text("env", name)
	}
	return ""
}

// Installed returns the file that holds the winning installation, or "", and
// whether that installation only observes.
func (s Settings) Installed() (path string, observe bool) {
	for _, l := range s.layers {
		if l.receipt.Has("v") {
			return l.path, l.receipt.Has("observe")
		}
	}
	return "", false
}

// HasOwnStatusLine reports whether the user has a status line of their own.
func (s Settings) HasOwnStatusLine() bool {
	return slices.ContainsFunc(s.layers, func(l layer) bool { return l.Kind(statusKey) != 0 && !l.receipt.owns(l.Document, statusKey) })
}

// ShowsOurStatus reports whether the status line in force runs our command.
func (s Settings) ShowsOurStatus() bool {
	command := s.text(statusKey, "command")
	return strings.Contains(command, productName) && strings.Contains(command, " statusline")
}

// Windows returns the auto-compact window in force for a model, and the one
// that would be in force had we not been installed. Zero is none.
func (s Settings) Windows(model string) (inForce, users int) {
	if window := cmp.Or(validWindow(s.variable(windowVariable)), validWindow(s.text("modelSettings", model, windowKey))); window > 0 {
		return window, window
	}
	for _, l := range s.layers {
		window := validWindow(l.Text(windowKey))
		inForce = cmp.Or(inForce, window)
		if l.receipt.owns(l.Document, windowKey) {
			window = validWindow(l.receipt.replacedText(windowKey))
		}
		if window > 0 {
			return inForce, window
		}
	}
	return inForce, 0
}

func validWindow(text string) int {
	if text == "" {
		return 0
	}
	if window, err := tokens.Parse(text); err == nil && window >= lowestWindow && window <= highestWindow {
		return window
	}
	return 0
}

// AskPoint returns the size from which the client asks before each call to a
// model, or zero when it is not set to ask early. modelWindow may be zero.
func (s Settings) AskPoint(model string, modelWindow int) int {
	window, _ := s.Windows(model)
	if window == 0 {
		return 0
	}
	if modelWindow > askLead {
		window = min(window, modelWindow)
	}
	point := window - askLead
	if percent, err := strconv.ParseFloat(s.variable(percentVariable), 64); err == nil && percent > 0 && percent < 100 {
		point = max(min(point, int(float64(point)*percent/100)), 1)
	}
	return point
}

// AutoCompactOff reports whether the user has turned automatic compaction off.
// It reads the client's global state file, which can be large.
func (s Settings) AutoCompactOff() bool {
	for _, name := range [...]string{"DISABLE_AUTO_COMPACT", "DISABLE_COMPACT"} {
		if value := s.variable(name); value != "" && value != "0" && value != "false" {
			return true
		}
	}
	if setting := s.text("autoCompactEnabled"); setting != "" {
		return setting == "false"
	}
	state, err := jsonc.Read(globalStatePath(s.process))
	return err == nil && state.Text("autoCompactEnabled") == "false"
}

func globalStatePath(p process.Process) string {
	if p.Getenv("CLAUDE_CONFIG_DIR") != "" {
		return filepath.Join(Home(p), ".claude.json")
	}
	return filepath.Join(p.Home(), ".claude.json")
}
