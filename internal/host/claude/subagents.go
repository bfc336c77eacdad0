package claude

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"should-compact/internal/disk"
	"should-compact/session"
)

func subagentDir(parent string) string {
	return filepath.Join(strings.TrimSuffix(parent, ".jsonl"), "subagents")
}

// Subagent implements [host.Delegator].
func (h Host) Subagent(parent, id string) string {
	name := "agent-" + id + ".jsonl"
	if filepath.Base(parent) == name {
		return parent
	}
	usual := filepath.Join(subagentDir(parent), name)
	if disk.Size(usual) > 0 {
		return usual
	}
	// A workflow's agents lie deeper.
	for _, path := range h.Subagents(parent) {
		if filepath.Base(path) == name {
			return path
		}
	}
	return usual
}

// Subagents implements [host.Delegator].
func (h Host) Subagents(parent string) (paths []string) {
	for path := range disk.Files(subagentDir(parent)) {
		if isSubagentFile(path) && h.Recognises(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// StartedBy implements [host.Delegator]. A workflow's agents are in a folder that is named after its run.
func (Host) StartedBy(transcript string, call session.Call) bool {
	folder := filepath.Base(filepath.Dir(transcript))
	return filepath.Base(transcript) == "agent-"+call.Agent+".jsonl" ||
		folder != "subagents" && strings.Contains(call.Output, folder)
}

// AgentID implements [host.Delegator].
func (h Host) AgentID(transcript string) string {
	return strings.TrimPrefix(h.SessionID(transcript), "agent-")
}

// ForkPoint implements [host.SubagentInspector]. A fork's first line names the last record that it has inherited.
func (h Host) ForkPoint(parent, transcript string) (from string, line int, err error) {
	first, _, _ := bytes.Cut(disk.Head(transcript, 4096), []byte("\n"))
	ref := decodeAs[struct{ Type, ParentLastUUID string }](first)
	if ref.Type != "fork-context-ref" {
		return "", 0, nil
	}
	for _, path := range append([]string{parent}, h.Subagents(parent)...) {
		var c cursor
		lookThrough(path, window{firstLine: 1}, c.outline, func(r *record) bool {
			if r.uuid == ref.ParentLastUUID {
				line = r.line
			}
			return line == 0
		})
		if line > 0 {
			return path, line, nil
		}
	}
	return "", 0, errors.New("what this fork has inherited is in no transcript")
}

// HasTool implements [host.SubagentInspector]. The client notes the tools that it defers, and those that it sends.
func (Host) HasTool(transcript, name string) bool {
	file, err := os.Open(transcript)
	if err != nil {
		return false
	}
	defer file.Close()
	type tool struct{ Name string }
	type note struct {
		Attachment struct {
			AddedNames []string
			Tools      []tool
		}
	}
	lines := forward{reader: bufio.NewReaderSize(file, chunkSize)}
	for err == nil {
		var line []byte
		if line, err = lines.next(); bytes.Contains(line, []byte(`"`+name+`"`)) {
			given := decodeAs[note](line).Attachment
			if slices.Contains(given.AddedNames, name) || slices.Contains(given.Tools, tool{name}) {
				return true
			}
		}
	}
	return false
}
