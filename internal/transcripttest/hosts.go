package transcripttest

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
)

// A Move is one step of a story that any host can record: a prompt, or a reply at a size.
type Move struct {
	Prompt, Text string
	// A reply may run a Command, which prints Output, or Edit a file.
	Command, Output, Edit string
	Size                  int
}

// Recorders maps each host's name to a function that writes a story as that host would, and returns the file.
var Recorders = map[string]func(tb testing.TB, story []Move) string{
	"claude": func(tb testing.TB, story []Move) string { return AsClaude(story).File(tb) },
	"opencode": func(tb testing.TB, story []Move) string {
		export := `{"info":{"id":"ses_1"},"messages":` + AsOpenCode(story) + "}"
		return Write(tb, filepath.Join(tb.TempDir(), "export.json"), export)
	},
	"pi": func(tb testing.TB, story []Move) string { return AsPi(story).File(tb) },
}

// AsClaude returns a story as a Claude Code transcript.
func AsClaude(story []Move) *Transcript {
	t := New(0)
	for _, move := range story {
		t.Size = move.Size - t.Growth
		switch {
		case move.Prompt != "":
			t.Prompt(move.Prompt)
		case move.Command != "":
			t.Bash(move.Command, move.Output)
		case move.Edit != "":
			t.Edit(move.Edit)
		default:
			t.Say(move.Text)
		}
	}
	return t
}

// AsOpenCode returns a story as the messages of OpenCode 2, in JSON.
func AsOpenCode(story []Move) string {
	var messages []Object
	for i, move := range story {
		tool := func(name string, input Object) Object {
			state := Object{"status": "completed", "input": input, "content": []Object{Text(move.Output)}}
			return Object{"type": "tool", "id": fmt.Sprint("c", i), "name": name, "state": state}
		}
		part := Text(move.Text)
		if move.Command != "" {
			part = tool("shell", Object{"command": move.Command})
		} else if move.Edit != "" {
			part = tool("edit", Object{"path": move.Edit, "oldString": "a", "newString": "b"})
		}
		message := Object{
			"type": "assistant", "content": []Object{part}, "tokens": Object{"input": move.Size},
			"model": Object{"providerID": "anthropic", "id": "claude-sonnet-4-6"},
		}
		if move.Prompt != "" {
			message = Object{"type": "user", "text": move.Prompt}
		}
		message["id"], message["time"] = fmt.Sprint("msg_", i), Object{"created": i + 1, "completed": i + 1}
		messages = append(messages, message)
	}
	data, err := json.Marshal(messages)
	if err != nil {
		panic(err)
	}
	return string(data)
}
