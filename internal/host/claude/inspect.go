package claude

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"should-compact/internal/install"
)

// This file says how we are registered in the settings, and what stands in the way.

// Versions of the client.
const (
	oldestVersion = "2.1.200" // the oldest that the gate is tested on
	pluginVersion = "2.1.358" // the first that has all that the plugin uses
	namingVersion = "2.1.358" // the first known to put agent_id in a subagent's compaction events
)

// A Registration is our place in one settings file.
type Registration struct {
	scope install.Scope
	Path  string
	// Command is what the PreCompact hook runs.
	Command []string
	// Missing lists the events that we need and are not registered for.
	Missing []string
	Since   time.Time
}

// registration returns the winning file that registers us, if any does.
func (s Settings) registration() (Registration, bool) {
	for _, l := range slices.Concat(s.layers, s.commented) {
		r := Registration{scope: l.scope, Path: l.path}
		for _, event := range events {
			switch ours := ourEntries(l.Document, l.receipt, string(event.name)); {
			case len(ours) == 0:
				r.Missing = append(r.Missing, string(event.name))
			case event.name == PreCompact:
				r.Command = commandOf(l.Document, ours[0])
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

// binaryInstalledIn returns the binary that install registered in a file, or "".
func (s Settings) binaryInstalledIn(path string) string {
	for _, l := range slices.Concat(s.layers, s.commented) {
		if l.path != path || !l.receipt.Has("v") {
			continue
		}
		if ours := ourEntries(l.Document, l.receipt, string(PreCompact)); len(ours) > 0 {
			return commandOf(l.Document, ours[0])[0]
		}
	}
	return ""
}

// Registrations implements [host.Hooks]. The client runs identical commands once.
func (s Settings) Registrations(event string) int {
	commands := map[string]bool{}
	for _, l := range s.layers {
		for _, entry := range ourEntries(l.Document, l.receipt, event) {
			commands[l.Text(append(entry, "command")...)+string(l.JSON(append(entry, "args")...))] = true
		}
	}
	return len(commands)
}

// hooksOff returns the setting that keeps the user's hooks from running, or "".
func (s Settings) hooksOff() string {
	for _, key := range [...]string{"disableAllHooks", "allowManagedHooksOnly"} {
		if s.text(key) == "true" {
			return key
		}
	}
	const strict = "strictPluginOnlyCustomization"
	for _, l := range s.layers {
		if l.scope == managed && (l.Text(strict) == "true" || strings.Contains(l.Raw(strict), `"hooks"`)) {
			return strict
		}
	}
	return ""
}

// precomputes reports whether the client may prepare a summary ahead of time.
func (s Settings) precomputes() bool { return s.text(precomputeKey) != "false" }

// overrides names the variables and settings that outrank the window that install sets.
func (s Settings) overrides() (found []string) {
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

// clientVersion returns the version of the claude on the PATH, or "".
func clientVersion() string {
	output, err := install.Run([]string{"claude", "--version"}, "")
	version, _, _ := strings.Cut(output, " ")
	if err != nil || leadingNumber(version) == 0 {
		return ""
	}
	return version
}

// older reports whether one version of the client comes before another.
func older(version, than string) bool {
	numbers := func(version string) []int {
		parts := make([]int, 3)
		// What is missing counts as zero.
		_, _ = fmt.Sscanf(strings.TrimSpace(version), "%d.%d.%d", &parts[0], &parts[1], &parts[2])
		return parts
	}
	return slices.Compare(numbers(version), numbers(than)) < 0
}
