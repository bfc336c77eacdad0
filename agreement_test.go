package main

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"should-compact/internal/cli"
	"should-compact/internal/process"
	"should-compact/internal/protocol"
	tt "should-compact/internal/transcripttest"
)

// A user runs the program in a home and a project of their own.
type user struct {
	*testing.T
	home string
}

func newUser(t *testing.T, install ...string) user {
	u := user{t, t.TempDir()}
	u.run(nil, append([]string{"install"}, install...)...)
	return u
}

func (u user) run(stdin any, args ...string) string {
	u.Helper()
	input, _ := json.Marshal(stdin)
	var stdout, stderr strings.Builder
	p := process.Process{
		Stdin: bytes.NewReader(input), Stdout: &stdout, Stderr: &stderr, Dir: filepath.Join(u.home, "project"), Now: time.Now,
		Getenv: func(name string) string { return map[string]string{"HOME": u.home}[name] },
	}
	if cli.Main(append([]string{"should-compact"}, args...), p) != 0 {
		u.Fatalf("%s: %s", args, &stderr)
	}
	return stdout.String()
}

func (u user) status(args ...string) (compacts bool, rule string) {
	var status struct {
		Gate struct {
			Compacts bool
			Rule     string
		}
	}
	_ = json.Unmarshal([]byte(u.run(nil, append([]string{"status", "--json"}, args...)...)), &status)
	return status.Gate.Compacts, status.Gate.Rule
}

func (u user) replayCompacts(path string) bool {
	var replayed struct{ Ours []any }
	_ = json.Unmarshal([]byte(u.run(nil, "replay", "--json", path)), &replayed)
	return len(replayed.Ours) > 0
}

func (u user) hookPasses(path string) bool {
	return !strings.Contains(u.run(tt.Object{"hook_event_name": "PreCompact", "trigger": "auto", "transcript_path": path}, "hook"), `"block"`)
}

func (u user) pluginStarts(path string) bool {
	event := tt.Object{"protocol": 1, "revision": protocol.Revision, "host": "claude", "type": "result", "session": "s1", "transcript": path}
	return strings.Contains(u.run(event, "relay"), `"type": "compact"`)
}

func TestEveryWayInReachesTheSameDecision(t *testing.T) {
	for name, test := range map[string]struct {
		last     tt.Move
		compacts bool
	}{
		"mid-edit":                     {tt.Move{Edit: "a.go", Size: 140_000}, false},
		"a commit under the budget":    {tt.Move{Command: "git commit -qam x", Size: 119_000}, false},
		"a commit over the budget":     {tt.Move{Command: "git commit -qam x", Size: 140_000}, true},
		"at the wall":                  {tt.Move{Edit: "a.go", Size: 165_000}, true},
		"a result near the window":     {tt.Move{Command: "cat log", Output: strings.Repeat("x", 220_000), Size: 100_000}, true},
		"a large result further short": {tt.Move{Command: "cat log", Output: strings.Repeat("x", 120_000), Size: 100_000}, false},
	} {
		t.Run(name, func(t *testing.T) {
			story := []tt.Move{{Prompt: "Fix it."}, {Edit: "a.go", Size: 60_000}, test.last}
			answers := map[string]bool{}

			u, path := newUser(t), tt.Recorders["claude"](t, story)
			answers["status"], _ = u.status("--transcript", path)
			answers["replay"] = u.replayCompacts(path)
			answers["plugin"] = u.pluginStarts(path)

			u = newUser(t, "--arm")
			answers["armed status"], _ = u.status("--transcript", path)
			answers["armed replay"] = u.replayCompacts(path)
			answers["armed hook"] = u.hookPasses(path)

			u = newUser(t, "--host", "opencode")
			event := tt.Object{"protocol": 1, "revision": protocol.Revision, "host": "opencode", "type": "step", "session": "ses_1", "messages": json.RawMessage(tt.AsOpenCode(story))}
			u.run(event, "relay")
			answers["OpenCode's status"], _ = u.status("--session", "ses_1")
			answers["OpenCode's replay"] = u.replayCompacts(tt.Recorders["opencode"](t, story))
			event["type"] = "result"
			answers["OpenCode's plugin"] = strings.Contains(u.run(event, "relay"), `"type": "compact"`)

			u, path = newUser(t, "--host", "pi"), tt.Recorders["pi"](t, story)
			answers["pi's status"], _ = u.status("--transcript", path)
			answers["pi's replay"] = u.replayCompacts(path)
			event = tt.Object{"protocol": 1, "revision": protocol.Revision, "host": "pi", "type": "result", "session": "pi-1", "transcript": path}
			answers["pi's extension"] = strings.Contains(u.run(event, "relay"), `"type": "compact"`)

			for who, compacts := range answers {
				if compacts != test.compacts {
					t.Errorf("%s: compacts=%t", who, compacts)
				}
			}
		})
	}
}

func TestStatusKnowsThatAnUnarmedHookPasses(t *testing.T) {
	u, path := newUser(t, "--scope", "project"), tt.New(125_000).Prompt("Fix it.").Edit("a.go").File(t)
	u.run(tt.Object{"hook_event_name": "Stop", "transcript_path": path}, "hook") // a turn ends with no word from a plugin
	if compacts, rule := u.status("--transcript", path); !compacts || rule != "unarmed" || !u.hookPasses(path) {
		t.Errorf("status says %t by %s", compacts, rule)
	}
}

func TestAnOpenCodeSessionGetsOpenCodesSettings(t *testing.T) {
	u := newUser(t)
	tt.Write(t, filepath.Join(u.home, "project", "opencode.json"), `{"plugin": [["should-compact", {"budget": "90k"}]]}`)
	export := tt.Recorders["opencode"](t, []tt.Move{{Command: "git commit -qam x", Size: 100_000}})
	if !u.replayCompacts(export) || !strings.Contains(u.run(nil, "config", "--transcript", export), "90000") || strings.Contains(u.run(nil, "config"), "90000") {
		t.Error("the budget of 90k was not applied to it, and to it alone")
	}
}

func TestOneSessionGetsTheSameVerdictsInEveryHost(t *testing.T) {
	story := []tt.Move{
		{Prompt: "Fix the total."}, {Command: "grep -r total .", Output: "a.go"}, {Command: "go test ./...", Output: "--- FAIL: TestTotal\nFAIL"},
		{Edit: "/shop/a.go"}, {Command: "go test ./...", Output: "ok  \tshop\t0.1s"}, {Command: "git commit -am x", Output: "[main 1a2b3c4] x"},
		{Text: "Fixed and committed."}, {Prompt: "Now the invoices."}, {Edit: "/shop/b.go"},
	}
	for i := range story {
		story[i].Size = 50_000 + 1000*i
	}
	u := newUser(t)
	for name, record := range tt.Recorders {
		var verdicts []string
		for moves := 2; moves <= len(story); moves++ {
			var assessment struct{ Verdict string }
			_ = json.Unmarshal([]byte(u.run(nil, "--transcript", record(t, story[:moves]), "--wall", "200k")), &assessment)
			verdicts = append(verdicts, assessment.Verdict)
		}
		if got := strings.Join(verdicts, " "); got != "wait hold hold compact compact compact compact hold" {
			t.Errorf("%s: %s", name, got)
		}
	}
}
