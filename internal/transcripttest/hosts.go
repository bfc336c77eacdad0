package transcripttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// A Move is one step of a story that any host can record: a prompt, or a reply at a size.
type Move struct {
	Prompt, Text string
	// A reply may run a Command, which prints Output, Edit a file, or Read one, which has Output.
	Command, Output, Edit, Read string
	Size                        int
	// Thinking and Narration come first in a reply.
	Thinking, Narration string
	// Withheld is recorded beside a prompt or a result, in the host's way of keeping text from the model.
	Withheld string
	// CallID replaces the usual ID of its call.
	CallID string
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

// thoughts returns the blocks that a reply starts with.
func (m Move) thoughts(block func(kind, text string) Object) (blocks []Object) {
	for _, thought := range [...][2]string{{Private, m.Thinking}, {Narration, m.Narration}} {
		if thought[1] != "" {
			blocks = append(blocks, block(thought[0], thought[1]))
		}
	}
	return blocks
}

func (m Move) numberedOutput(separator string) (text string) {
	for i, line := range strings.Split(strings.TrimSuffix(m.Output, "\n"), "\n") {
		text += fmt.Sprint(i+1, separator, line, "\n")
	}
	return text
}

// AsClaude returns a story as a Claude Code transcript.
func AsClaude(story []Move) *Transcript {
	t := New(0)
	for _, move := range story {
		t.Size = move.Size - t.Growth
		use := func(tool string, input Object, output string) {
			id := cmp.Or(move.CallID, fmt.Sprint("t", len(t.lines)+1))
			call := Object{"type": "tool_use", "id": id, "name": tool, "input": input}
			t.Reply(append(move.thoughts(Thinking), call)...)
			t.User([]Object{{"type": "tool_result", "tool_use_id": id, "content": output}},
				Object{"toolUseResult": Object{"originalFile": move.Withheld, "stdout": move.Withheld}})
		}
		switch {
		case move.Prompt != "":
			t.Prompt(move.Prompt)
		case move.Command != "":
			use("Bash", Object{"command": move.Command}, move.Output)
		case move.Edit != "":
			input := Object{"file_path": move.Edit, "old_string": "a", "new_string": "b"}
			use("Edit", input, "The file has been updated.")
		case move.Read != "":
			use("Read", Object{"file_path": move.Read}, move.numberedOutput("\t"))
		default:
			t.Reply(append(move.thoughts(Thinking), Text(move.Text))...)
		}
		if move.Withheld != "" {
			forTheUser := Object{"type": "hook_system_message", "content": move.Withheld}
			t.Record(Object{"type": "attachment", "attachment": forTheUser})
		}
	}
	return t
}

// AsOpenCode returns a story as the messages of OpenCode 2, in JSON.
func AsOpenCode(story []Move) string {
	var messages []Object
	reasoning := func(kind, text string) Object {
		return Object{"type": "reasoning", "text": text, "native": Object{"signature": Signature(kind, text)}}
	}
	for i, move := range story {
		tool := func(name string, input Object, output string) Object {
			state := Object{"status": "completed", "input": input, "content": []Object{Text(output)}}
			state["metadata"] = Object{"output": move.Withheld}
			return Object{"type": "tool", "id": cmp.Or(move.CallID, fmt.Sprint("c", i)), "name": name, "state": state}
		}
		part := Text(move.Text)
		switch {
		case move.Command != "":
			part = tool("shell", Object{"command": move.Command}, move.Output)
		case move.Edit != "":
			part = tool("edit", Object{"path": move.Edit, "oldString": "a", "newString": "b"}, move.Output)
		case move.Read != "":
			part = tool("read", Object{"path": move.Read}, move.numberedOutput(": "))
		}
		message := Object{
			"type": "assistant", "content": append(move.thoughts(reasoning), part),
			"tokens": Object{"input": move.Size},
			"model":  Object{"providerID": "anthropic", "id": "claude-sonnet-4-6"},
		}
		if move.Prompt != "" {
			ignored := Object{"type": "text", "text": move.Withheld, "ignored": true}
			message = Object{"type": "user", "text": move.Prompt, "content": []Object{ignored}}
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
