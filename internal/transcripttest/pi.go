package transcripttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// A PiSession is a session file of pi's, which grows by an entry or a step with each method.
type PiSession struct {
	// Leaf is the entry that the next one follows. Size is the context at the next reply.
	Leaf  string
	Size  int
	lines []string
}

// NewPi starts one in the folder /shop.
func NewPi(size int) *PiSession {
	return &PiSession{Size: size, lines: []string{`{"type":"session","version":3,"id":"pi-1","cwd":"/shop"}`}}
}

// Entry appends an entry, which becomes the leaf.
func (s *PiSession) Entry(kind string, members Object) *PiSession {
	members["type"], members["id"], members["parentId"] = kind, fmt.Sprint("e", len(s.lines)+1), nil
	if s.Leaf != "" {
		members["parentId"] = s.Leaf
	}
	line, err := json.Marshal(members)
	if err != nil {
		panic(err)
	}
	s.Leaf = fmt.Sprint(members["id"])
	return s.Raw(string(line))
}

// Raw appends a line as it is.
func (s *PiSession) Raw(line string) *PiSession {
	s.lines = append(s.lines, line)
	return s
}

// Message appends one with a role.
func (s *PiSession) Message(role string, members Object) *PiSession {
	members["role"] = role
	return s.Entry("message", Object{"message": members})
}

// Prompt appends the user's words.
func (s *PiSession) Prompt(text string) *PiSession { return s.Message("user", Object{"content": text}) }

// Reply appends a model call.
func (s *PiSession) Reply(blocks ...Object) *PiSession {
	return s.Message("assistant", Object{
		"content": blocks, "provider": "anthropic", "model": "claude-sonnet-4-6",
		"usage": Object{"input": s.Size},
	})
}

// Use appends a call and its result.
func (s *PiSession) Use(tool string, arguments Object, output string, failed bool) *PiSession {
	id := fmt.Sprint("c", len(s.lines)+1)
	s.Reply(Object{"type": "toolCall", "id": id, "name": tool, "arguments": arguments})
	return s.Message("toolResult", Object{"toolCallId": id, "content": []Object{Text(output)}, "isError": failed})
}

// String returns the content of the file.
func (s *PiSession) String() string { return strings.Join(s.lines, "\n") + "\n" }

// File writes the session to a new folder and returns its path.
func (s *PiSession) File(tb testing.TB) string {
	tb.Helper()
	return Write(tb, filepath.Join(tb.TempDir(), "2026-01-01_pi-1.jsonl"), s.String())
}

// Mask appends an extension's edit of the leaf, which gives the model a text in its place.
func (s *PiSession) Mask(text string) *PiSession {
	return s.Entry("context_edit", Object{"targetId": s.Leaf, "replacement": Object{"content": text}})
}

// AsPi returns a story as a session of pi's.
func AsPi(story []Move) *PiSession {
	s := NewPi(0)
	thinking := func(kind, text string) Object {
		return Object{"type": "thinking", "thinking": text, "thinkingSignature": Signature(kind, text)}
	}
	for _, move := range story {
		s.Size = move.Size
		use := func(tool string, arguments Object, output string) {
			id := cmp.Or(move.CallID, fmt.Sprint("c", len(s.lines)+1))
			call := Object{"type": "toolCall", "id": id, "name": tool, "arguments": arguments}
			s.Reply(append(move.thoughts(thinking), call)...)
			s.Message("toolResult", Object{"toolCallId": id, "content": []Object{Text(output + move.Withheld)}})
			if move.Withheld != "" {
				s.Mask(output)
			}
		}
		switch {
		case move.Prompt != "" && move.Withheld != "":
			s.Message("bashExecution", Object{"command": "cat", "output": move.Withheld, "excludeFromContext": true})
			s.Prompt(move.Prompt + move.Withheld).Mask(move.Prompt)
		case move.Prompt != "":
			s.Prompt(move.Prompt)
		case move.Command != "":
			use("bash", Object{"command": move.Command}, move.Output)
		case move.Edit != "":
			use("edit", Object{"path": move.Edit, "edits": []Object{{"oldText": "a", "newText": "b"}}}, "Done.")
		case move.Read != "":
			use("read", Object{"path": move.Read}, move.Output)
		default:
			s.Reply(append(move.thoughts(thinking), Text(move.Text))...)
		}
	}
	return s
}
