package claude

import (
	"bytes"
	"compress/gzip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"should-compact/internal/host"
	tt "should-compact/internal/transcripttest"
	"should-compact/session"
)

func tailOf(t *testing.T, content string) host.Tail {
	t.Helper()
	tail, err := (Host{}).ReadTail(tt.Write(t, filepath.Join(t.TempDir(), "s.jsonl"), content), host.ReadOptions{}, true)
	if err != nil {
		t.Fatal(err)
	}
	return tail
}

func assistant(id string, usage tt.Object, blocks ...tt.Object) tt.Object {
	return tt.Object{"type": "assistant", "message": tt.Object{"id": id, "model": "claude-x", "usage": usage, "content": blocks}}
}

func use(id string) tt.Object {
	return tt.Object{"type": "tool_use", "id": id, "name": "Read", "input": tt.Object{"file_path": `D:\shop\a.go`}}
}

func answer(id string, content any) []tt.Object {
	return []tt.Object{{"type": "tool_result", "tool_use_id": id, "content": content}}
}

func TestSize(t *testing.T) {
	start := func() *tt.Transcript { return tt.New(49_900).Prompt("go").Say("ok") }
	attach := func(a tt.Object) *tt.Transcript {
		return start().Record(tt.Object{"type": "attachment", "attachment": a})
	}
	image := tt.Object{"type": "image", "source": tt.Object{"data": strings.Repeat("A", 400_000)}}
	huge := tt.Object{"input_tokens": 900_000}
	for name, test := range map[string]struct {
		transcript *tt.Transcript
		want       int
	}{
		"the last call":         {start(), 50_000},
		"a prompt since":        {start().Prompt(strings.Repeat("x", 4000)), 51_000},
		"a result since":        {start().Call("Bash", nil).Result(strings.Repeat("x", 8000)), 52_100},
		"an image":              {start().User([]tt.Object{image}), 51_600},
		"an image in a result":  {start().Call("Read", nil).User(answer("t3", []tt.Object{image})), 51_700},
		"an attached file":      {attach(tt.Object{"type": "file", "content": strings.Repeat("x", 3998)}), 51_000},
		"a prompt snapshot":     {attach(tt.Object{"type": "prompt_snapshot", "systemPrompt": strings.Repeat("x", 80_000)}), 50_000},
		"a quoted request":      {start().Raw(`{"type":"api-request-blob","message":{"role":"user","content":"xxxxxxxx"}}`), 50_000},
		"a subagent's progress": {start().Record(tt.Object{"type": "progress", "data": assistant("s", huge)}), 50_000},
		"a side chain":          {start().Record(tt.Object{"type": "assistant", "isSidechain": true, "message": tt.Object{"id": "s", "usage": huge}}), 50_000},
		"a synthetic reply":     {start().Record(tt.Object{"type": "assistant", "message": tt.Object{"model": "<synthetic>", "usage": tt.Object{}}}), 50_000},
		"a message of two lines": {start().Record(assistant("a", tt.Object{"input_tokens": 60_000, "output_tokens": 1})).
			Record(assistant("a", tt.Object{"input_tokens": 60_000, "output_tokens": 300})), 60_300},
		"a placeholder output count": {start().Record(assistant("a", tt.Object{"input_tokens": 60_000, "output_tokens": 2}, tt.Text(strings.Repeat("x", 4000)))), 61_000},
		"an advisor turn": {start().Record(assistant("a", tt.Object{"input_tokens": 130_000, "iterations": []tt.Object{
			{"type": "message", "input_tokens": 64_000}, {"type": "message", "input_tokens": 66_000, "output_tokens": 9}, {"type": "advisor_message", "input_tokens": 70_000},
		}})), 66_009},
		"just after a compaction": {start().Compact(30_000), 0},
		"no reply yet":            {tt.New(0).Prompt("go"), 0},
	} {
		if got := tailOf(t, test.transcript.String()).Size(); got != test.want {
			t.Errorf("%s: size %d; want %d", name, got, test.want)
		}
	}
}

func TestResultsArePairedInAnyOrder(t *testing.T) {
	usage := tt.Object{"input_tokens": 50_000}
	tail := tailOf(t, tt.New(0).Prompt("go").
		Record(assistant("m", usage, use("a"))).User(answer("a", "one")).
		User(answer("b", []tt.Object{tt.Text("two")})).Record(assistant("m", usage, use("b"))).
		Record(assistant("m", usage, use("c"))).String())
	calls := tail.LastReply().Calls
	if len(tail.Steps) != 2 || len(calls) != 3 || calls[0].Output != "one" || calls[1].Output != "two" || calls[2].Outcome != session.Open {
		t.Errorf("got %+v", tail.Steps)
	}
}

func TestOutcomes(t *testing.T) {
	for text, want := range map[string]struct {
		outcome session.Outcome
		said    string
	}{
		"Exit code 1\nFAIL":   {session.Failed, ""},
		"sh: nope: not found": {session.Failed, ""},
		"The user doesn't want to proceed with this tool use. STOP.":          {session.Denied, ""},
		"The user doesn't want to take this action, the user said:\nuse pnpm": {session.Denied, "use pnpm"},
		"Permission to use Bash has been denied.":                             {session.Denied, ""},
		"please stage the docs first":                                         {session.Denied, "please stage the docs first"},
		"<tool_use_error>Sibling tool call errored</tool_use_error>":          {session.Cancelled, ""},
		"Exit code 137\n[Request interrupted by user for tool use]":           {session.Cancelled, ""},
	} {
		call := tailOf(t, tt.New(0).Call("Bash", nil).Error(text, tt.Object{"version": "2.0.5", "toolUseResult": "Error"}).String()).LastReply().Calls[0]
		if call.Outcome != want.outcome || call.Said != want.said {
			t.Errorf("%q: outcome %d, said %q; want %+v", text, call.Outcome, call.Said, want)
		}
	}
}

func TestWhoSpoke(t *testing.T) {
	queued := func(mode, text string) *tt.Transcript {
		return tt.New(0).Record(tt.Object{"type": "attachment", "attachment": tt.Object{"type": "queued_command", "commandMode": mode, "prompt": text}})
	}
	user := func(content any, extra ...tt.Object) *tt.Transcript { return tt.New(0).User(content, extra...) }
	type heard struct {
		Kind session.Kind
		Text string
	}
	const notice = "<task-notification><task-id>b1</task-id><status>completed</status></task-notification>"
	for _, test := range []struct {
		transcript *tt.Transcript
		want       []heard
	}{
		{user("fix the <ide_selection> tag"), []heard{{session.Prompt, "fix the <ide_selection> tag"}}},
		{user([]tt.Object{tt.Text("<ide_opened_file>a.go</ide_opened_file>"), tt.Text("why?")}), []heard{{session.Prompt, "why?"}}},
		{user("<command-message>review</command-message>\n<command-name>/review</command-name><command-args>12</command-args>"), []heard{{session.Prompt, "/review 12"}}},
		{user("<command-name>/model</command-name>"), []heard{{session.Switch, ""}}},
		{user("[Request interrupted by user]"), []heard{{session.Interrupt, ""}}},
		{user(notice), []heard{{session.Notice, "b1"}}},
		{queued("task-notification", notice), []heard{{session.Notice, "b1"}}},
		{queued("prompt", "and the docs"), []heard{{session.Aside, "and the docs"}}},
		{user(append(answer("x", "out"), tt.Text("not that one"))), []heard{{session.Aside, "not that one"}}},
		{user("<command-name>/clear</command-name>"), nil},
		{user("<local-command-stdout>done</local-command-stdout>"), nil},
		{user("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>"), nil},
		{user("a skill's body", tt.Object{"isMeta": true}), nil},
		{user("wake up", tt.Object{"origin": tt.Object{"kind": "task-notification"}}), []heard{{session.Directive, "wake up"}}},
	} {
		var got []heard
		for _, step := range tailOf(t, test.transcript.String()).Steps {
			got = append(got, heard{step.Kind, step.Text})
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s%s", test.transcript, diff)
		}
	}
}

func TestRewindDropsTheAbandonedBranch(t *testing.T) {
	transcript := tt.New(50_000).Prompt("one").Say("done").Prompt("two").Edit("a.go").User("three", tt.Object{"parentUuid": "u2"})
	if tail := tailOf(t, transcript.String()); len(tail.Steps) != 3 || tail.Steps[2].Text != "three" || tail.Size() != 50_102 {
		t.Errorf("size %d, steps %+v", tail.Size(), tail.Steps)
	}
}

func longSession() *tt.Transcript {
	transcript := tt.New(30_000).Prompt("go")
	for i := range 40 {
		// Lines on both sides of the reader's chunk size.
		transcript.Bash("cat big", strings.Repeat("é", i*i*50)).Edit("a.go")
	}
	return transcript.Prompt("next")
}

func TestBackwardsAgreesWithForwards(t *testing.T) {
	path := longSession().File(t)
	var want session.Tail
	if _, err := (Host{}).Read(path, host.ReadOptions{}, func(step session.Step) bool { want.Push(step); return true }); err != nil {
		t.Fatal(err)
	}
	got, err := (Host{}).ReadTail(path, host.ReadOptions{}, true)
	if diff := cmp.Diff(want, got.Tail); err != nil || diff != "" || len(got.Steps) != session.Lookback+1 {
		t.Errorf("%d steps, %v\n%s", len(got.Steps), err, diff)
	}
	if quick, _ := (Host{}).ReadTail(path, host.ReadOptions{}, false); quick.Steps[len(quick.Steps)-1].Line != -1 {
		t.Errorf("the last line is numbered %d; want -1", quick.Steps[len(quick.Steps)-1].Line)
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	clean := tt.New(50_000).Prompt("héllo").Edit("a.go").Pass().String()
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(clean))
	_ = w.Close()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := tailOf(t, clean).Tail
	for name, content := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\xef\xbb\xbf" + clean, "no final newline": strings.TrimSpace(clean),
		"blank lines": clean + "\n \n", "gzip": zipped.String(), "UTF-16": wide,
	} {
		if diff := cmp.Diff(want, tailOf(t, content).Tail, cmpopts.IgnoreFields(session.Step{}, "Offset")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestOddLinesAreSkippedAndNamed(t *testing.T) {
	clean := tt.New(50_000).Prompt("go").Say("ok").String()
	for _, odd := range []string{`{"type":"assistant","message":{"id":"x","usage":{"input_tokens":9}`, "// a note\n", "[1]\n", "\x00\x00\n", strings.Repeat(`{"a":`, 20_000)} {
		tail := tailOf(t, clean+odd)
		if tail.Size() != 50_100 || len(tail.Gaps) != 1 || !strings.Contains(tail.Gaps[0], "line 3") {
			t.Errorf("%.30q: size %d, gaps %q", odd, tail.Size(), tail.Gaps)
		}
	}
	tail := tailOf(t, clean+`{"type":"user","origin":7,"message":{"content":"caf`+"\xe9"+`"}}`)
	if len(tail.Steps) != 3 || tail.Gaps != nil {
		t.Errorf("invalid UTF-8 and a wrong type lost the line: %+v", tail)
	}
}

func TestHugeLines(t *testing.T) {
	withResult := func(bytes int) host.Tail {
		transcript := tt.New(50_000).Call("Bash", nil)
		return tailOf(t, transcript.Raw(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t1","content":"`+strings.Repeat("x", bytes)+`"}]}}`).String())
	}
	if got := withResult(30 << 20).Size(); got != 50_100+30<<18 {
		t.Errorf("a 30 MB result gives a size of %d", got)
	}
	if tail := withResult(maxLine); tail.Size() != 0 || len(tail.Gaps) != 1 {
		t.Errorf("a line past the limit gives a size of %d and gaps %q", tail.Size(), tail.Gaps)
	}
}

func TestTruncatedMidRead(t *testing.T) {
	if _, err := newBackward(strings.NewReader("short\n"), 1000).next(0); err == nil || !strings.Contains(err.Error(), "unexpected EOF") {
		t.Errorf("got %v", err)
	}
}

func FuzzTranscript(f *testing.F) {
	f.Add(tt.New(50_000).Prompt("go").Edit("a.go").Fail().Compact(1).Call("TaskCreate", nil).Result("Task #1 created").String())
	f.Add(tt.New(0).User("<task-notification><task-id>").Call("TodoWrite", tt.Object{"todos": []any{1, tt.Object{}}}).Deny("no").String())
	f.Fuzz(func(t *testing.T, content string) {
		tail, err := (Host{}).ReadTail(tt.Write(t, filepath.Join(t.TempDir(), "s.jsonl"), content), host.ReadOptions{}, true)
		if err == nil && tail.Size() < 0 {
			t.Errorf("size %d", tail.Size())
		}
	})
}
