// Package opencode is the host for OpenCode, versions 1 and 2: the shapes of its
// messages, the names of its tools, and where its plugins and settings go.
package opencode

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/session"
)

// Host is OpenCode. Its sessions are either exports, or our copies of them.
type Host struct{}

// Name implements [host.Host].
func (Host) Name() string { return "opencode" }

// Title implements [host.Host].
func (Host) Title() string { return "OpenCode" }

// Recognises implements [host.Reader].
func (Host) Recognises(path string) bool {
	if extension := filepath.Ext(path); extension == ".jsonl" || extension == ".gz" {
		return isCopy(path)
	}
	head := string(plain.Decode(disk.Head(path, 4096)))
	return strings.Contains(head, `"ses_`) && strings.Contains(head, `"info"`) ||
		strings.Contains(head, `"msg_`) && strings.Contains(head, `"created"`)
}

// SessionsUnder lists the exports that lie directly in a folder.
func (h Host) SessionsUnder(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed has none
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); filepath.Ext(path) == ".json" && h.Recognises(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// SessionID implements [host.Reader].
func (Host) SessionID(path string) string {
	if isCopy(path) {
		path = filepath.Dir(path)
	}
	return filepath.Base(path)
}

// Read implements [host.Reader]. It always starts at the beginning.
func (Host) Read(path string, options host.ReadOptions, visit func(session.Step) bool) ([]string, error) {
	read, withdrawn := messageReader(readCopy), host.Spans(nil)
	if !options.OnlyStart || !isCopy(path) {
		read, withdrawn = readerFor(path)
	}
	steps := stepReader{ReadOptions: options}
	originals := byID(options.Sent)
	skipped, err := read(path, func(m message, place int) bool {
		if original, sent := originals[m.ID]; sent && original.Kind == m.Kind {
			m = original
		}
		if !withdrawn.Has(place) {
			return !slices.ContainsFunc(steps.of(m, place), func(step session.Step) bool { return !visit(step) })
		}
		if options.Withdrawn != nil {
			for _, step := range new(stepReader).of(m, place) {
				options.Withdrawn(step)
			}
		}
		return true
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the session %s: %w", path, err)
	}
	if skipped > 0 {
		return []string{fmt.Sprintf("%d of its messages could not be read", skipped)}, nil
	}
	return nil, nil
}

func byID(lists [][]byte) map[string]message {
	found := map[string]message{}
	for _, list := range lists {
		messages, _ := parseMessages(list) // without them the copy has to do
		for _, m := range messages {
			found[m.ID] = m
		}
	}
	return found
}

// A messageReader visits the messages of a file, each with its place, and counts those that it could not read.
type messageReader func(path string, visit func(m message, place int) bool) (skipped int, err error)

// readerFor also returns the places of the messages that were taken back.
func readerFor(path string) (messageReader, host.Spans) {
	if !isCopy(path) {
		return readExport, nil
	}
	index, _ := indexOf(path) // a fault comes up again when it is read
	return readCopy, index.withdrawn
}

// Subagent implements [host.Delegator]. A subagent is a session of its own, whose copy is kept like its parent's.
func (Host) Subagent(parent, id string) string {
	return filepath.Join(filepath.Dir(filepath.Dir(parent)), filepath.Base(id), copyName)
}

// Subagents implements [host.Delegator].
func (h Host) Subagents(parent string) (paths []string) {
	_, _ = h.Read(parent, host.ReadOptions{}, func(step session.Step) bool { // what cannot be read names none
		for _, call := range step.Calls {
			path := h.Subagent(parent, call.Agent)
			if call.Agent != "" && isCopy(parent) && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
		return true
	})
	return paths
}

// AgentID implements [host.Delegator].
func (h Host) AgentID(transcript string) string { return h.SessionID(transcript) }

// StartedBy implements [host.Delegator].
func (Host) StartedBy(transcript string, call session.Call) bool {
	return filepath.Base(filepath.Dir(transcript)) == call.Agent
}
