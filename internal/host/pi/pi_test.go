package pi

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"should-compact/internal/host"
	"should-compact/internal/process"
	tt "should-compact/internal/transcripttest"
	"should-compact/session"
)

func stepsOf(t *testing.T, path string, options host.ReadOptions) (steps []session.Step, gaps []string) {
	t.Helper()
	options.Contents = true
	gaps, err := Host{}.Read(path, options, func(step session.Step) bool {
		steps = append(steps, step)
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return steps, gaps
}

var kindNames = map[session.Kind]string{
	session.Reply: "reply", session.Prompt: "prompt", session.Aside: "aside", session.Interrupt: "interrupt", session.Notice: "notice",
	session.Compaction: "compaction", session.Overflow: "overflow", session.Directive: "directive",
}

func outline(steps []session.Step) string {
	var parts []string
	for _, step := range steps {
		part := strings.TrimSpace(kindNames[step.Kind] + " " + step.Text)
		for _, attachment := range step.Attachments {
			part += " +" + attachment.Text
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

func started() *tt.PiSession { return tt.NewPi(50_000).Prompt("go") }

func listed() *tt.PiSession { return started().Use("bash", tt.Object{"command": "ls"}, "a.go", false) }

func ended() *tt.PiSession { return started().Reply(tt.Text("ok")) }

func TestEntriesBecomeSteps(t *testing.T) {
	stop := func(reason, message string) tt.Object {
		return tt.Object{"stopReason": reason, "errorMessage": message}
	}
	custom := func(from string) tt.Object { return tt.Object{"customType": from, "content": "news"} }
	for want, s := range map[string]*tt.PiSession{
		"prompt go; reply; aside stop":                      listed().Prompt("stop"),
		"prompt go; reply; prompt after a crash":            started().Reply(tt.Object{"type": "toolCall", "id": "c", "name": "bash"}).Prompt("after a crash"),
		"prompt go; reply; interrupt; prompt no":            listed().Message("assistant", stop("aborted", "")).Prompt("no"),
		"prompt go; reply; overflow":                        listed().Message("assistant", stop("error", "prompt is too long: 201000 tokens")),
		"prompt go; reply; prompt again":                    listed().Message("assistant", stop("error", "Rate limit: too many tokens")).Prompt("again"),
		"prompt go; reply; compaction so far; aside stop":   listed().Entry("compaction", tt.Object{"summary": "so far"}).Entry("custom_message", custom("should-compact")).Prompt("stop"),
		"prompt go; reply ok; directive news; reply on it":  ended().Entry("custom_message", custom("cron")).Reply(tt.Text("on it")),
		"prompt go; reply ok +news; prompt next":            ended().Entry("custom_message", custom("cron")).Prompt("next"),
		"prompt go; reply ok +$ pwd\n/shop":                 ended().Message("bashExecution", tt.Object{"command": "pwd", "output": "/shop"}),
		"prompt go; reply ok":                               ended().Message("bashExecution", tt.Object{"command": "env", "excludeFromContext": true}).Entry("custom", tt.Object{"data": 1}).Entry("label", tt.Object{}),
		"notice +tried a cache; prompt go":                  tt.NewPi(0).Entry("branch_summary", tt.Object{"summary": "tried a cache"}).Prompt("go"),
		"prompt /skill:review a.go +Read twice.":            tt.NewPi(0).Prompt("<skill name=\"review\" location=\"/s\">\nRead twice.\n</skill>\n\na.go"),
		"prompt go; reply +Tabs.":                           started().Use("read", tt.Object{"path": "skills/style/SKILL.md"}, "Tabs.", false),
		"prompt +An image came with that, and is not kept.": tt.NewPi(0).Message("user", tt.Object{"content": []tt.Object{{"type": "image"}}}),
	} {
		if steps, gaps := stepsOf(t, s.File(t), host.ReadOptions{}); outline(steps) != want || gaps != nil {
			t.Errorf("got %q, with the gaps %q; want %q", outline(steps), gaps, want)
		}
	}
}

func TestToolsAreDescribedInNoHostsTerms(t *testing.T) {
	edits := []tt.Object{{"oldText": "a", "newText": "b"}}
	for _, test := range []struct {
		tool      string
		arguments tt.Object
		output    string
		failed    bool
		want      session.Call
	}{
		{"read", tt.Object{"path": "@types/./a.go"}, "x\n", false, session.Call{Action: session.Read, Target: "/shop/@types/a.go", Outcome: session.Done, Content: "x\n", FirstLine: 1}},
		{"read", tt.Object{"path": "/a.go", "offset": 3}, "x\n\n[2 more lines in file. Use offset=4 to continue.]", false, session.Call{Action: session.Read, Target: "/a.go", Outcome: session.Done, Content: "x\n", FirstLine: 3, Partial: true}},
		{"edit", tt.Object{"path": "a.go", "edits": edits}, "", false, session.Call{Action: session.Edit, Target: "/shop/a.go", Outcome: session.Done, Replacements: []session.Replacement{{Old: "a", New: "b"}}}},
		{"edit", tt.Object{"path": "a.go", "edits": edits}, "Could not find it", true, session.Call{Action: session.Edit, Target: "/shop/a.go", Outcome: session.Failed}},
		{"write", tt.Object{"path": "b.go", "content": "y"}, "", false, session.Call{Action: session.Write, Target: "/shop/b.go", Outcome: session.Done, Content: "y", FirstLine: 1}},
		{"bash", tt.Object{"command": "make"}, "Command exited with code 3", true, session.Call{Action: session.Shell, Target: "make", Outcome: session.Failed}},
		{"bash", tt.Object{"command": "make"}, "cc\n\nCommand aborted", true, session.Call{Action: session.Shell, Target: "make", Outcome: session.Cancelled}},
		{"recall", tt.Object{"query": "tax"}, "", false, session.Call{Action: session.Own, Outcome: session.Done}},
		{"create_issue", tt.Object{}, "", false, session.Call{Outward: true, Outcome: session.Done}},
	} {
		steps, _ := stepsOf(t, started().Use(test.tool, test.arguments, test.output, test.failed).File(t), host.ReadOptions{})
		got := steps[1].Calls[0]
		test.want.ID, test.want.Line, test.want.Tool, test.want.Output, test.want.Input = "c3", 3, test.tool, test.output, got.Input
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOnlyTheBranchOfTheLeafStands(t *testing.T) {
	s := ended()
	fork := s.Leaf
	firstLeaf := s.Prompt("first").Reply(tt.Text("one")).Leaf
	s.Leaf = fork
	path := s.Prompt("second").File(t)
	for leaf, want := range map[string][2]string{
		"":        {"prompt go; reply ok; prompt second", "prompt first; reply one"},
		firstLeaf: {"prompt go; reply ok; prompt first; reply one", "prompt second"},
		"root":    {"", "prompt go; reply ok; prompt first; reply one; prompt second"},
	} {
		var left []session.Step
		steps, _ := stepsOf(t, path, host.ReadOptions{Leaf: leaf, Withdrawn: func(step session.Step) { left = append(left, step) }})
		if got := [2]string{outline(steps), outline(left)}; got != want {
			t.Errorf("at %q: %q", leaf, got)
		}
	}
	recorded, _ := stepsOf(t, path, host.ReadOptions{AsRecorded: true})
	if len(recorded) != 5 || recorded[4].Rewinds != recorded[2].Line || recorded[0].Rewinds+recorded[3].Rewinds != 0 {
		t.Errorf("as recorded: %+v", recorded)
	}
}

func TestADamagedLineCostsOnlyItself(t *testing.T) {
	s := ended().Raw(`{"type":"message","id":"torn","parentId":"e3","message":{"ro`)
	s.Leaf = "torn"
	steps, gaps := stepsOf(t, s.Prompt("next").File(t), host.ReadOptions{})
	if outline(steps) != "prompt go; reply ok; prompt next" || !slices.Equal(gaps, []string{"1 line could not be read"}) {
		t.Errorf("%s, with the gaps %q", outline(steps), gaps)
	}
}

func TestTheEndOfALargeFileGivesTheSameTailAsAllOfIt(t *testing.T) {
	s := started()
	var leaves []string
	for n := range 300 {
		if n == 290 {
			s.Leaf = leaves[40]
		}
		s.Size += 100
		leaves = append(leaves, s.Use("bash", tt.Object{"command": fmt.Sprint("echo ", n)}, strings.Repeat("x", 4000), false).Leaf)
	}
	path := s.File(t)
	for _, leaf := range []string{"", leaves[289], leaves[20]} {
		quick, err := Host{}.ReadTail(path, host.ReadOptions{Leaf: leaf}, false)
		whole, _ := Host{}.ReadTail(path, host.ReadOptions{Leaf: leaf}, true)
		sameID := func(a, b session.Step) bool { return a.ID == b.ID }
		if err != nil || quick.Size() != whole.Size() || !slices.EqualFunc(quick.Steps, whole.Steps, sameID) || leaf == leaves[289] && quick.Steps[0].Line > 0 {
			t.Errorf("at %q: %d steps at %d, against %d at %d: %v", leaf, len(quick.Steps), quick.Size(), len(whole.Steps), whole.Size(), err)
		}
	}
}

func TestSessionsAreFoundWhereverPiKeepsThem(t *testing.T) {
	for folder, variable := range map[string]string{".pi/agent/sessions/--shop--": "", "agent/sessions/--shop--": "PI_CODING_AGENT_DIR=~/agent", "all": "PI_CODING_AGENT_SESSION_DIR=~/all"} {
		name, value, _ := strings.Cut(variable, "=")
		env := map[string]string{"HOME": t.TempDir(), name: value}
		p := process.Process{Dir: "/shop", Getenv: func(name string) string { return env[name] }}
		ours := tt.Write(t, filepath.Join(env["HOME"], folder, "2026_pi-1.jsonl"), ended().String())
		tt.Write(t, filepath.Join(env["HOME"], folder, "2026_pi-2.jsonl"), strings.Replace(ended().String(), "/shop", "/other", 1))
		found, err := Host{}.Find(p, "pi-1")
		if listed := (Host{}).Transcripts(p, "/shop"); err != nil || found != ours || !slices.Equal(listed, []string{ours}) {
			t.Errorf("%s: found %s, listed %q: %v", folder, found, listed, err)
		}
	}
}
