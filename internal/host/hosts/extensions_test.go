package hosts

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"should-compact/internal/checkpoint"
	"should-compact/internal/host"
	tt "should-compact/internal/transcripttest"
	"should-compact/session"
	"should-compact/signals"
)

// carried returns a session's full checkpoint, and whether it ends at a seam.
func carried(t *testing.T, path string) (text string, atSeam bool) {
	t.Helper()
	var r checkpoint.Record
	var tail session.Tail
	if _, err := ForFile(path).Read(path, host.ReadOptions{Contents: true}, func(step session.Step) bool {
		tail.Push(step)
		return r.Add(step)
	}); err != nil {
		t.Fatal(err)
	}
	text, _ = r.Full(36_000, checkpoint.Options{})
	return text, new(signals.Reader).Read(tail).Seam != nil
}

// holds checks that a text has each of some others, or lacks one that starts with "!".
func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if part, unwanted := strings.CutPrefix(want, "!"); strings.Contains(text, part) == unwanted {
			t.Errorf("%q does not hold of:\n%s", want, text)
		}
	}
}

func piResult(s *tt.PiSession, tool string, arguments tt.Object, output string, more tt.Object) {
	id := "call" + s.Leaf
	more["toolCallId"], more["content"] = id, output
	s.Reply(tt.Object{"type": "toolCall", "id": id, "name": tool, "arguments": arguments}).Message("toolResult", more)
}

func piWork(s *tt.PiSession) *tt.PiSession {
	for n := range 200 {
		s.Use("bash", tt.Object{"command": fmt.Sprint("./step ", n)}, strings.Repeat("a line of output\n", 40), false)
	}
	return s
}

func TestWhatPisExtensionsDidOutlastsALongRun(t *testing.T) {
	s := tt.NewPi(130_000).Prompt("Do the pricing work.")
	piResult(s, "choose", tt.Object{"question": "Rename?", "options": []string{"Yes", "No"}}, "User selected: No", tt.Object{})
	todos := []tt.Object{{"text": "Round", "done": false}, {"text": "Bump", "done": false}}
	piResult(s, "todo", tt.Object{"add": []string{"Round", "Bump"}}, "Added.", tt.Object{"details": tt.Object{"todos": todos}})
	todos[0]["done"] = true
	piResult(s, "todo", tt.Object{"toggle": 1}, "Done.", tt.Object{"details": tt.Object{"todos": todos}})
	piResult(s, "TaskList", tt.Object{}, "#9 open: Ship", tt.Object{})
	for _, id := range []string{"run-aa", "run-bb"} {
		piResult(s, "subagent", tt.Object{"agent": "reviewer", "task": "Review."}, "Async ["+id+"]", tt.Object{"details": tt.Object{"asyncId": id}})
	}
	s.Entry("custom_message", tt.Object{"customType": "news", "content": "Completed: the refund is booked twice.", "details": tt.Object{"id": "run-aa"}})
	piResult(s, "apply_patch", tt.Object{"input": "*** Begin Patch\n*** Update File: levy.py\n*** End Patch"}, "Success.", tt.Object{})
	text, _ := carried(t, piWork(s).File(t))
	_, state, _ := strings.Cut(text, "## How things stand")
	holds(t, text, "The user, answering the agent's question (Rename?)\n```\nUser selected: No", "booked twice")
	holds(t, state, "pending: Bump", "!Round", "#9 open: Ship", "agent run-bb", "!run-aa", "  levy.py")
}

func TestNoEntryOfPisIsSkippedInSilence(t *testing.T) {
	s := tt.NewPi(130_000).Prompt("Release it.").Reply(tt.Object{"type": "toolCall", "id": "m", "name": "bash", "arguments": tt.Object{"command": "./migrate"}})
	s.Entry("compaction", tt.Object{"summary": "So far."}).Message("toolResult", tt.Object{"toolCallId": "m", "content": "Receipt R55."})
	s.Message("toolResult", tt.Object{"toolCallId": "gone", "toolName": "bash", "content": "Receipt R56."}).Reply(tt.Text("Run the check."))
	s.Message("bashExecution", tt.Object{"command": "./verify", "output": "checking", "exitCode": 3, "truncated": true, "fullOutputPath": "/out.log"})
	text, _ := carried(t, s.Entry("hologram", tt.Object{"text": "unsent"}).File(t))
	holds(t, text, "./migrate → Receipt R55.", "Receipt R56.", "exit code 3", "/out.log", "“hologram”", "!unsent")
}

func TestCallsInAScriptCountInPi(t *testing.T) {
	script := func(s *tt.PiSession, command, output, status string) {
		nested := tt.Object{"name": "bash", "arguments": tt.Object{"command": command}, "status": status, "error": output}
		piResult(s, "codemode", tt.Object{"code": "return tools.bash({command: '" + command + "'})"}, output, tt.Object{"nestedCalls": tt.Object{"calls": []tt.Object{nested}}})
	}
	s := tt.NewPi(130_000).Prompt("Fix it.")
	script(s, "go test ./...", "--- FAIL: TestRate (0.00s)\nFAIL", "error")
	text, atSeam := carried(t, s.File(t))
	holds(t, text, "“go test ./...” failed with “--- FAIL: TestRate")
	script(s, "git commit -am Fix", "[main 1a2b3c4] Fix", "ok")
	if _, committed := carried(t, s.File(t)); atSeam || !committed {
		t.Errorf("at a seam after the failure: %t; after the commit: %t", atSeam, committed)
	}
}

func TestAServersToolsAreKnownByTheirShapeInClaudeCode(t *testing.T) {
	s := tt.New(130_000).Prompt("Fix it.").Call("mcp__desk__ask_user", tt.Object{"question": "Which?"}).Result("The blue one.")
	text, _ := carried(t, s.Call("mcp__fs__edit_file", tt.Object{"path": "/p/levy.py", "edits": []tt.Object{{"oldText": "7", "newText": "9"}}}).Result("ok").File(t))
	holds(t, text, "question (Which?)\n```\nThe blue one.", "Files edited in this session:\n  /p/levy.py")
}

// export returns the file of a session of OpenCode 1, from each message's info and parts.
func export(t *testing.T, messages ...[]tt.Object) string {
	var all []tt.Object
	for i, m := range messages {
		m[0]["id"], m[0]["time"] = fmt.Sprint("msg_", i), tt.Object{"created": 1, "completed": 1}
		all = append(all, tt.Object{"info": m[0], "parts": m[1:]})
	}
	data, _ := json.Marshal(tt.Object{"info": tt.Object{"id": "ses_1"}, "messages": all})
	return tt.Write(t, filepath.Join(t.TempDir(), "export.json"), string(data))
}

func TestOnlyTheUsersWordsAreTheirsInOpenCode(t *testing.T) {
	text, _ := carried(t, export(t,
		[]tt.Object{{"role": "user", "agent": "plan"}, tt.Text("Plan it.")}, []tt.Object{{"role": "assistant", "agent": "plan"}, tt.Text("Drop the tables.")},
		[]tt.Object{{"role": "user", "agent": "build"}, tt.Text("No. What does [SYSTEM DIRECTIVE mean?")},
		[]tt.Object{{"role": "user"}, tt.Text("Go on alone.\n<!-- OMO_INTERNAL_INITIATOR -->")},
		[]tt.Object{{"role": "user"}, {"type": "file", "url": "data:image/png;base64,AAAA", "source": tt.Object{"path": "/desk/mock-up.png"}}}))
	holds(t, text, "!approv", "The user\n```\nNo. What", "(not typed by the user)\n```\nGo on alone.", "L5 The user\n", "/desk/mock-up.png")
}

func TestAReplyThatTheLimitCutOffFinishesNothing(t *testing.T) {
	const report = "I have committed the change. The first finding concerns the"
	commit := tt.Object{"type": "tool", "callID": "c", "tool": "bash", "state": tt.Object{"status": "completed", "input": tt.Object{"command": "git commit -m x"}}}
	inPi := tt.NewPi(130_000).Prompt("Go.").Use("bash", tt.Object{"command": "git commit -m x"}, "", false)
	inClaude := tt.Object{"type": "assistant", "message": tt.Object{"id": "cut", "content": []tt.Object{tt.Text(report)}, "stop_reason": "max_tokens"}}
	for name, path := range map[string]string{
		"claude": tt.New(130_000).Prompt("Go.").Commit().Record(inClaude).File(t),
		"pi":     inPi.Message("assistant", tt.Object{"content": report, "stopReason": "length"}).File(t),
		"opencode": export(t, []tt.Object{{"role": "user"}, tt.Text("Go.")}, []tt.Object{{"role": "assistant"}, commit},
			[]tt.Object{{"role": "assistant", "finish": "length"}, tt.Text(report)}),
	} {
		text, atSeam := carried(t, path)
		if holds(t, text, "cut off by the output limit"); atSeam {
			t.Errorf("%s: it is taken for a seam", name)
		}
	}
}
