package claude

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file tells doctor what the settings hold.

// OldestVersion is the oldest client that the gate is tested on, and
// PluginVersion the first that has all that the plugin uses.
const (
	OldestVersion = "2.1.200"
	PluginVersion = "2.1.358"
)

// A Registration is our place in one settings file.
type Registration struct {
	Scope Scope
	Path  string
	// Command is what the PreCompact hook runs, and Line the same for a shell
	// when it was registered as one string.
	Command []string
	Line    string
	// Missing lists the events that we need and are not registered for.
	Missing []string
	Since   time.Time
}

// Registration returns the winning file that registers us, if any does.
func (s Settings) Registration() (Registration, bool) {
	for _, l := range s.layers {
		r := Registration{Scope: l.scope, Path: l.path}
		for _, event := range events {
			switch ours := ourEntries(l.Document, l.receipt, event.name); {
			case len(ours) == 0:
				r.Missing = append(r.Missing, event.name)
			case event.name == "PreCompact":
				if r.Command = commandOf(l.Document, ours[0]); l.Kind(append(ours[0], "args")...) == 0 {
					r.Line = l.Text(append(ours[0], "command")...)
				}
			}
		}
		if seconds, err := strconv.ParseInt(l.receipt.Get("at"), 10, 64); err == nil {
			r.Since = time.Unix(seconds, 0)
		}
		if len(r.Missing) < len(events) || l.receipt.Has("v") {
			return r, true
		}
	}
	return Registration{}, false
}

// Ignored lists the files that hold a comment or a trailing comma. We keep those
// when we edit a file, but the client passes over all of such a file.
func (s Settings) Ignored() (paths []string) {
	for _, l := range s.layers {
		if !l.Standard() {
			paths = append(paths, l.path)
		}
	}
	return paths
}

// HooksOff returns the setting that keeps the user's hooks from running, or "".
func (s Settings) HooksOff() string {
	for _, key := range [...]string{"disableAllHooks", "allowManagedHooksOnly"} {
		if s.text(key) == "true" {
			return key
		}
	}
	return ""
}

// Precomputes reports whether the client may prepare a summary ahead of time.
func (s Settings) Precomputes() bool { return s.text(precomputeKey) != "false" }

// Overrides names the variables and settings that outrank the window that install sets.
func (s Settings) Overrides() (found []string) {
	for _, name := range [...]string{windowVariable, percentVariable} {
		if value := s.variable(name); value != "" {
			found = append(found, name+"="+value)
		}
	}
	for _, l := range s.layers {
		for _, model := range l.Keys("modelSettings") {
			if l.Kind("modelSettings", model, windowKey) != 0 {
				found = append(found, "modelSettings."+model+"."+windowKey+" in "+l.path)
			}
		}
	}
	return found
}

// Older reports whether one version of the client comes before another.
func Older(version, than string) bool {
	numbers := func(version string) []int {
		parts := make([]int, 3)
		_, _ = fmt.Sscanf(strings.TrimSpace(version), "%d.%d.%d", &parts[0], &parts[1], &parts[2]) // what is missing counts as zero
		return parts
	}
	return slices.Compare(numbers(version), numbers(than)) < 0
}

// Probe returns a transcript that ends at a given size, in the middle of an
// edit or just after a commit.
func Probe(size int, committed bool) []byte {
	tool, input := "Edit", `{"file_path":"probe.go"}`
	if committed {
		tool, input = "Bash", `{"command":"git commit -qam probe"}`
	}
	return fmt.Appendf(nil, `{"type":"user","message":{"content":"probe"}}
{"type":"assistant","message":{"id":"m","model":"claude-probe","usage":{"input_tokens":%d},"content":[{"type":"tool_use","id":"t","name":%q,"input":%s}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":""}]}}
`, size, tool, input)
}
