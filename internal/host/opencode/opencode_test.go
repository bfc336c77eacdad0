package opencode

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/process"
	tt "should-compact/internal/transcripttest"
	"should-compact/session"
)

// One session, as each version stores it.
const (
	inV2 = `[
{"id":"msg_1","type":"user","text":"Fix it.","time":{"created":1000}},
{"id":"msg_2","type":"assistant","model":{"providerID":"p","id":"m"},"time":{"created":2000,"completed":2500},
 "tokens":{"input":10,"output":20,"reasoning":5,"cache":{"read":50000,"write":90}},"content":[
 {"type":"text","text":"Testing."},
 {"type":"tool","id":"c1","name":"shell","state":{"status":"completed","input":{"command":"go test"},"content":[{"type":"text","text":"FAIL"}],"metadata":{"exit":1}}},
 {"type":"tool","id":"c2","name":"edit","state":{"status":"error","input":{"path":"a.go"},"error":{"type":"permission.rejected","message":"feedback: not that file"}}},
 {"type":"tool","id":"c3","name":"read","state":{"status":"running","input":{"path":"b.go"}}}]},
{"id":"msg_x","type":"idle"},
{"id":"msg_4","type":"compaction","status":"completed","reason":"auto","summary":"So far.","time":{"created":3000}},
{"id":"msg_5","type":"compaction","status":"failed"}]`
	inV1 = `{"info":{"id":"ses_1"},"messages":[
{"info":{"id":"msg_1","role":"user","summary":{"diffs":[]},"time":{"created":1000}},"parts":[{"type":"text","text":"Fix it."},{"type":"text","text":"a file","synthetic":true}]},
{"info":{"id":"msg_2","role":"assistant","providerID":"p","modelID":"m","time":{"created":2000,"completed":2500},
 "tokens":{"input":10,"output":20,"reasoning":5,"cache":{"read":50000,"write":90}}},"parts":[
 {"type":"step-start"},{"type":"text","text":"Testing."},
 {"type":"tool","callID":"c1","tool":"bash","state":{"status":"completed","input":{"command":"go test"},"output":"FAIL","metadata":{"exit":1}}},
 {"type":"tool","callID":"c2","tool":"edit","state":{"status":"error","input":{"filePath":"a.go"},"error":"The user rejected this, feedback: not that file"}},
 {"type":"tool","callID":"c3","tool":"read","state":{"status":"running","input":{"filePath":"b.go"}}}]},
{"info":{"id":"msg_3","role":"user","time":{"created":3000}},"parts":[{"type":"compaction","auto":true}]},
{"info":{"id":"msg_4","role":"assistant","summary":true,"time":{"created":3100,"completed":3200}},"parts":[{"type":"text","text":"So far."}]}]}`
)

func stepsOf(t *testing.T, content string, charsPerToken float64) (steps []session.Step) {
	t.Helper()
	path := tt.Write(t, filepath.Join(t.TempDir(), "export.json"), content)
	_, err := Host{}.Read(path, host.ReadOptions{CharsPerToken: charsPerToken}, func(step session.Step) bool { steps = append(steps, step); return true })
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

func TestBothVersionsGiveTheSameSteps(t *testing.T) {
	want := []session.Step{
		{Kind: session.Prompt, ID: "msg_1", Line: 1, Text: "Fix it."},
		{Kind: session.Reply, ID: "msg_2", Line: 2, Text: "Testing.", Model: "p/m", Tokens: 50_125, Written: 25, Calls: []session.Call{
			{ID: "c1", Line: 2, Action: session.Shell, Target: "go test", Outcome: session.Failed},
			{ID: "c2", Line: 2, Action: session.Edit, Target: "a.go", Outcome: session.Denied, Said: "not that file", RefusedByUser: true},
			{ID: "c3", Line: 2, Action: session.Read, Target: "b.go"},
		}},
		{Kind: session.Compaction, ID: "msg_4", Line: 3, Text: "So far."},
	}
	for _, content := range []string{inV2, inV1} {
		got := stepsOf(t, content, 4)
		got[2].Tokens = 0
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(session.Step{}, "Time", "Added"), cmpopts.IgnoreFields(session.Call{}, "Tool", "Input", "Output")); diff != "" {
			t.Error(diff)
		}
		if !(Host{}).Recognises(tt.Write(t, filepath.Join(t.TempDir(), "x.json"), content)) || got[2].Time.UnixMilli() != 3000 {
			t.Errorf("not recognised, or compacted at %v", got[2].Time)
		}
	}
}

func TestSizeWithoutCountsAndBatches(t *testing.T) {
	text := strings.Repeat("x", 3000)
	steps := stepsOf(t, `[{"id":"1","type":"user","text":"`+text+`"},{"id":"2","type":"assistant","content":[{"type":"text","text":"`+text+`"}]},
{"info":{"id":"3","role":"assistant"},"parts":[{"type":"tool","callID":"b","tool":"batch","state":{"input":{"tool_calls":[1]}}},
{"type":"tool","callID":"k","tool":"read"},{"type":"tool","callID":"z","tool":"read"}]}]`, 3)
	if calls := steps[2].Calls; steps[1].Tokens != 2000 || calls[1].Parent != "b" || calls[2].Parent != "" {
		t.Errorf("size %d, calls %+v", steps[1].Tokens, calls)
	}
}

func TestListInTUIIsUndone(t *testing.T) {
	for _, original := range []string{"", "{\n  // mine\n  \"theme\": \"x\"\n}\n", `{"plugin":["other"]}`} {
		dir := t.TempDir()
		if original != "" {
			tt.Write(t, filepath.Join(dir, "tui.json"), original)
		}
		for _, listed := range []bool{true, true, false} {
			change, err := listInTUI(dir, listed)
			if err != nil || change.Apply() != nil || strings.Count(string(change.After), tuiEntry) != map[bool]int{true: 1}[listed] {
				t.Fatalf("%q became %q: %v", original, change.After, err)
			}
		}
		if got, _ := os.ReadFile(filepath.Join(dir, "tui.json")); string(got) != original {
			t.Errorf("%q came back as %q", original, got)
		}
	}
}

func TestOnlyTheUsersOptionsArePersonal(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	tt.Write(t, filepath.Join(home, "opencode.jsonc"), `{"plugin": ["other", ["./plugins/should-compact.js", {"idle": "1s"}]]}`)
	tt.Write(t, filepath.Join(project, "opencode.json"), `{"compaction": {"auto": false}, "plugins": [{"package": "x", "options": {}}, {"package": "should-compact", "options": {"prune": true}}]}`)
	s := Host{}.Settings(process.Process{Getenv: func(string) string { return home }}, project)
	if len(s.Options) != 2 || !s.Options[0].Personal || s.Options[1].Personal || string(s.Options[1].JSON) != `{"prune":true}` || !s.AutoCompactOff() {
		t.Errorf("got %+v", s)
	}
}

func FuzzMessages(f *testing.F) {
	f.Add(inV1)
	f.Add(inV2)
	f.Fuzz(func(t *testing.T, content string) {
		messages, _ := parseMessages([]byte(content))
		var reader stepReader
		for i, m := range messages {
			if len(reader.of(m.redacted(), i+1)) > 2 || m.ID == "" {
				t.Errorf("got %+v", m)
			}
		}
	})
}

func TestConfigAndInstallationAreFoundAboveTheStartFolder(t *testing.T) {
	root := t.TempDir()
	env := map[string]string{"HOME": filepath.Join(root, "home"), "OPENCODE_CONFIG_CONTENT": `{"plugin": [["should-compact", {"idle": "2s"}]]}`}
	p := process.Process{Dir: root, Getenv: func(name string) string { return env[name] }}
	plan, err := Host{}.Install(install.Request{Process: p, Dir: root, StateDir: t.TempDir(), Scope: install.Project, Observe: true})
	if err := errors.Join(err, plan.Apply()); err != nil {
		t.Fatal(err)
	}
	tt.Write(t, filepath.Join(root, "opencode.json"), `{"compaction": {"auto": false}}`)
	if s := (Host{}).Settings(p, "src/deep"); !s.Observe || !s.AutoCompactOff() || len(s.Options) != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestAnExportEndsWhereItWasUndone(t *testing.T) {
	if steps := stepsOf(t, strings.Replace(inV1, `"id":"ses_1"`, `"id":"ses_1","revert":{"messageID":"msg_2"}`, 1), 4); len(steps) != 1 {
		t.Errorf("got %+v", steps)
	}
}

func TestUninstallLeavesTheTerminalsSettingsAsTheyWere(t *testing.T) {
	for _, before := range []string{"{}", "{}\n", `{"plugin": []}`, "{ // mine\n  \"plugin\": [],\n  \"theme\": \"x\",\n}\n", `{"plugin":["a"]}`} {
		dir := t.TempDir()
		path := tt.Write(t, filepath.Join(dir, ".opencode", "tui.json"), before)
		request := install.Request{Dir: dir, Scope: install.Project}
		for _, makePlan := range []func(install.Request) (install.Plan, error){Host{}.Install, Host{}.Install, Host{}.Uninstall} {
			if plan, err := makePlan(request); err != nil || plan.Apply() != nil {
				t.Fatal(err)
			}
		}
		if after, _ := os.ReadFile(path); string(after) != before || len(slices.Collect(disk.Files(dir))) != 1 {
			t.Errorf("%q became %q", before, after)
		}
	}
}
