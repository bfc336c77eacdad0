package claude

import (
	"fmt"
	"slices"
	"strings"

	shwords "mvdan.cc/sh/v3/shell"

	"should-compact/internal/install"
	"should-compact/internal/jsonc"
	"should-compact/internal/plain"
)

// An Event names a hook.
type Event string

// The events that we are registered for.
const (
	PreCompact      Event = "PreCompact"
	PostCompact     Event = "PostCompact"
	SessionStart    Event = "SessionStart"
	Stop            Event = "Stop"
	PostToolUse     Event = "PostToolUse"
	PostToolBatch   Event = "PostToolBatch"
	PostModelSwitch Event = "PostModelSwitch"
)

// events are the hooks that install registers, with the seconds after which
// the client gives up on each and carries on.
var events = [...]struct {
	name    Event
	timeout int
	matcher string
}{
	{PreCompact, 60, ""},
	{SessionStart, 30, ""},
	{PostCompact, 30, ""},
	{Stop, 10, ""},
	{PostToolBatch, 10, ""},
	{PostModelSwitch, 10, ""},
	{PostToolUse, 10, archiveMatcher},
}

// isEssential reports whether the timing needs an event. The others serve the archive and /model.
func isEssential(event string) bool {
	return event != string(PostToolUse) && event != string(PostModelSwitch)
}

// quietEnding makes a line succeed on a machine that lacks the binary, where the client
// would otherwise report every hook. A POSIX shell and PowerShell both understand it.
const quietEnding = "; exit 0"

// hookEntry writes a path with args, so that no shell has to agree on quoting.
func hookEntry(binary string, timeout int) string {
	if binary == install.Product {
		return fmt.Sprintf(`{"type":"command","command":"%s hook%s","timeout":%d}`, binary, quietEnding, timeout)
	}
	return fmt.Sprintf(`{"type":"command","command":%s,"args":["hook"],"timeout":%d}`, jsonc.Quote(binary), timeout)
}

func hookGroup(matcher, entry string) string {
	if matcher == "" {
		return `{"hooks":[` + entry + `]}`
	}
	return `{"matcher":` + jsonc.Quote(matcher) + `,"hooks":[` + entry + `]}`
}

// runs reports whether an entry of ours already runs a binary, and for the bare name quietly.
func runs(d *jsonc.Document, entry []string, binary string) bool {
	line := d.Text(slices.Concat(entry, []string{"command"})...)
	return commandOf(d, entry)[0] == binary && (binary != install.Product || strings.HasSuffix(line, quietEnding))
}

// ourEntries returns the paths of our hooks for an event, the last first so
// that they can be deleted in order. The client drops keys that it does not
// know, so an entry is recognised by its command alone.
func ourEntries(d *jsonc.Document, r receipt, event string) [][]string {
	isAnothers := func(path []string) bool { return !isOurs(commandOf(d, path), r.Get("name")) }
	paths := slices.DeleteFunc(entriesFor(d, event), isAnothers)
	slices.Reverse(paths)
	return paths
}

// entriesFor returns the paths of all the hooks for an event.
func entriesFor(d *jsonc.Document, event string) (paths [][]string) {
	for _, group := range d.Keys("hooks", event) {
		for _, index := range d.Keys("hooks", event, group, "hooks") {
			paths = append(paths, []string{"hooks", event, group, "hooks", index})
		}
	}
	return paths
}

// commandOf returns an entry's program and arguments, if it runs a hook command.
// It also reads the one-string form in which people register the hook by hand.
func commandOf(d *jsonc.Document, entry []string) []string {
	command := d.Text(slices.Concat(entry, []string{"command"})...)
	args := slices.Concat(entry, []string{"args"})
	if d.Kind(args...) == 0 {
		return wordsOf(strings.TrimSuffix(command, quietEnding), "hook")
	}
	words := []string{command}
	for _, index := range d.Keys(args...) {
		words = append(words, d.Text(slices.Concat(args, []string{index})...))
	}
	if len(words) < 2 || words[1] != "hook" {
		return nil
	}
	return words
}

// wordsOf splits a line for a shell that does no more than run a program with one argument.
func wordsOf(line, argument string) []string {
	program, found := strings.CutSuffix(strings.TrimSpace(line), " "+argument)
	if !found || strings.ContainsAny(program, ";&|") {
		return nil
	}
	// This expands ~ and $HOME. A Windows path is taken as it stands.
	if words, _ := shwords.Fields(program, nil); len(words) == 1 && !strings.Contains(program, `:\`) {
		program = words[0]
	}
	return []string{strings.Trim(program, `"' `), argument}
}

func isOurs(words []string, otherName string) bool {
	if words == nil {
		return false
	}
	name := binaryName(words[0])
	return name == install.Product || name != "" && name == otherName
}

func binaryName(path string) string { return strings.TrimSuffix(plain.Base(path), ".exe") }

func addHooks(d *jsonc.Document, r receipt, binary string) error {
	if err := r.enter(d, "{}", "hooks"); err != nil {
		return err
	}
	for _, event := range events {
		if err := r.enter(d, "[]", "hooks", string(event.name)); err != nil {
			return err
		}
		ours, entry := ourEntries(d, r, string(event.name)), hookEntry(binary, event.timeout)
		var err error
		if len(ours) == 0 {
			err = d.Set(hookGroup(event.matcher, entry), "hooks", string(event.name), "new")
		} else if first := ours[len(ours)-1]; !runs(d, first, binary) {
			err = d.Set(entry, first...)
		}
		if err != nil {
			return err
		}
		deleteEntries(d, ours[:max(len(ours)-1, 0)])
	}
	return nil
}

func removeHooks(d *jsonc.Document, r receipt) {
	removed := false
	for _, event := range d.Keys("hooks") {
		if ours := ourEntries(d, r, event); len(ours) > 0 {
			deleteEntries(d, ours)
			r.leave(d, "hooks", event)
			removed = true
		}
	}
	if removed {
		r.leave(d, "hooks")
	}
}

// deleteEntries removes hooks, and each group that held nothing else.
func deleteEntries(d *jsonc.Document, paths [][]string) {
	for _, path := range paths {
		d.Delete(path...)
		if _, blank := d.Blank(path[:4]...); blank {
			d.Delete(path[:3]...)
		}
	}
}
