package hooks

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"should-compact/internal/config"
	"should-compact/internal/host/claude"
	"should-compact/internal/process"
	"should-compact/internal/store"
	tt "should-compact/internal/transcripttest"
	"should-compact/seam"
)

// A host plays Claude Code with should-compact installed and armed.
type host struct {
	*testing.T
	env        map[string]string
	id, path   string
	transcript *tt.Transcript
}

// armedSettings are the parts of an installation that a hook reads.
const armedSettings = `{"autoCompactWindow": 153000, "env": {"SHOULD_COMPACT_INSTALL": "v=1&set.autoCompactWindow=153000"}}`

func (h *host) store() store.Store {
	return store.Store{Dir: config.StateDir(h.process()), Now: time.Now}
}

func newHost(t *testing.T, transcript *tt.Transcript) *host {
	t.Helper()
	home := t.TempDir()
	tt.Write(t, filepath.Join(home, "settings.json"), armedSettings)
	return &host{t, map[string]string{"CLAUDE_CONFIG_DIR": home}, "s1", filepath.Join(home, "s1.jsonl"), transcript}
}

func (h *host) process() process.Process {
	return process.Process{Stderr: io.Discard, Getenv: func(name string) string { return h.env[name] }, Dir: filepath.Dir(h.path), Now: time.Now}
}

// try sends a hook without bringing the transcript's file up to date.
func (h *host) try(event string, members tt.Object) (Reply, error) {
	all := tt.Object{"hook_event_name": event, "session_id": h.id, "transcript_path": h.path, "prompt_id": h.transcript.PromptID()}
	for name, value := range members {
		all[name] = value
	}
	data, _ := json.Marshal(all)
	payload, err := ReadPayload(strings.NewReader(string(data)))
	if err != nil {
		return Reply{}, err
	}
	return Handle(h.process(), payload, Options{Quick: true})
}

func (h *host) send(event string, members tt.Object) Reply {
	h.Helper()
	h.transcript.Save(h.T, h.path)
	reply, err := h.try(event, members)
	if err != nil {
		h.Fatal(err)
	}
	return reply
}

var auto = tt.Object{"trigger": "auto"}

func (h *host) check(reply Reply, rule seam.Rule, block bool) {
	h.Helper()
	if reply.Judgement == nil || reply.Judgement.Decision.Rule != rule || strings.HasPrefix(reply.Output, `{"decision":"block"`) != block {
		h.Errorf("got %q and %+v; want the rule %s, block=%t", reply.Output, reply.Judgement, rule, block)
	}
}

func (h *host) ask(rule seam.Rule, block bool) {
	h.Helper()
	h.check(h.send("PreCompact", auto), rule, block)
}

func window(model string, size int) tt.Object {
	return tt.Object{"model": model, "context_window": tt.Object{"context_window_size": size}}
}

func editing(size int) *tt.Transcript { return tt.New(size).Prompt("Fix it.").Edit("a.go") }

func TestHoldsUntilASeam(t *testing.T) {
	h := newHost(t, editing(125_000))
	h.ask(seam.Bar, true)
	h.transcript.Edit("b.go")
	h.ask(seam.Bar, true)
	h.transcript.Commit()
	h.ask(seam.Bar, false)
}

func TestASecondAskIsARecovery(t *testing.T) {
	h := newHost(t, editing(125_000))
	h.ask(seam.Bar, true)
	h.ask(seam.AskedTwice, false)
}

func TestWaitsForTheTranscript(t *testing.T) {
	h := newHost(t, editing(125_000))
	h.transcript.Save(t, h.path)
	id := h.transcript.Call("Bash", tt.Object{"command": "git commit -qm x"}).CallID()
	if _, err := h.try("PostToolBatch", tt.Object{"tool_calls": []tt.Object{{"tool_use_id": id}}}); err != nil {
		t.Fatal(err)
	}
	reply, _ := h.try("PreCompact", auto)
	h.check(reply, seam.Behind, false)

	late := tt.Write(t, h.path+".next", h.transcript.Result("").String())
	timer := time.AfterFunc(20*time.Millisecond, func() { _ = os.Rename(late, h.path) })
	defer timer.Stop()
	if reply, _ = h.try("PreCompact", auto); reply.Judgement.Verdict != seam.Compact {
		t.Errorf("judged before the commit arrived: %v", reply.Judgement)
	}
}

func TestAMissingPromptMeansBehind(t *testing.T) {
	h := newHost(t, editing(125_000))
	h.check(h.send("PreCompact", tt.Object{"trigger": "auto", "prompt_id": "later"}), seam.Behind, false)
}

func TestTheWindowIsForgottenWhenTheModelMayHaveChanged(t *testing.T) {
	for event, members := range map[string]tt.Object{"PostModelSwitch": {"to_model": "claude-sonnet-4-6"}, "SessionStart": {"source": "resume"}} {
		h := newHost(t, editing(350_000))
		h.env["SHOULD_COMPACT_WINDOW_TOKENS"] = "900k"
		h.send("PostToolBatch", window("claude-sonnet-5", 1_000_000))
		h.ask(seam.Bar, true)
		h.transcript.Edit("a.go")
		h.send(event, members)
		h.ask(seam.AtTheWindow, false)
		h.transcript.Edit("a.go") // it answers above 200k
		h.ask(seam.Bar, true)
	}
}

func TestRestsAfterACompactionThatIsOutOfSight(t *testing.T) {
	h := newHost(t, editing(150_000))
	h.send("SessionStart", tt.Object{"source": "compact"})
	h.transcript.Compact(120_000)
	for range 30 {
		h.transcript.Commit()
	}
	h.ask(seam.Resting, true)
	h.send("PostToolBatch", window("claude-sonnet-5", 1_000_000))
	h.transcript.Size = 301_000
	h.transcript.Commit()
	h.ask(seam.Bar, false)
}

func TestASubagentIsJudgedByItsOwnTranscript(t *testing.T) {
	h := newHost(t, editing(130_000).Call("Agent", nil))
	own, agent := tt.New(130_000).Prompt("Survey.").Commit(), tt.Object{"trigger": "auto", "agent_id": "a1"}
	own.Save(t, claude.Host{}.Subagent(h.path, "a1"))
	h.check(h.send("PreCompact", agent), seam.Subagent, true)
	own.Size = 165_000
	own.Read("a.go").Save(t, claude.Host{}.Subagent(h.path, "a1"))
	h.check(h.send("PreCompact", agent), seam.AtTheWall, false)
	h.ask(seam.Delegating, false)
}

func TestABackgroundSubagentThatIsNotNamed(t *testing.T) {
	working := func(size int) *tt.Transcript { return tt.New(size).Prompt("Survey.").Read("a.go") }
	for name, test := range map[string]struct {
		version   string
		subagent  *tt.Transcript
		age       time.Duration
		ambiguous bool
	}{
		"large enough to ask":      {"2.1.200", working(121_000), 0, true},
		"just compacted":           {"2.1.200", working(121_000).Compact(30_000), 0, true},
		"too small to ask":         {"2.1.200", working(60_000), 0, false},
		"finished":                 {"2.1.200", working(121_000).Say("Surveyed."), 0, false},
		"long dead":                {"2.1.200", working(121_000), time.Hour, false},
		"a client that names them": {"2.1.358", working(121_000), 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, editing(125_000).Call("Agent", nil).Result("Async agent launched. agentId: a1", tt.Object{"version": test.version}))
			then := time.Now().Add(-test.age)
			if err := os.Chtimes(test.subagent.Save(t, claude.Host{}.Subagent(h.path, "a1")), then, then); err != nil {
				t.Fatal(err)
			}
			if test.ambiguous {
				h.ask(seam.Delegating, false)
			} else {
				h.ask(seam.Bar, true)
			}
			if restored := h.send("SessionStart", afterCompaction).Output; (restored == "") != test.ambiguous {
				t.Errorf("restored %q", restored)
			}
		})
	}
}

func TestStopSpeaksOnceForEachSeam(t *testing.T) {
	h := newHost(t, editing(100_000).Commit().Say("Done."))
	h.env["DISABLE_AUTO_COMPACT"] = "1" // so that it is left to the user
	for i, step := range []struct {
		advance func()
		speaks  bool
	}{
		{func() {}, false}, // under the budget
		{func() { h.transcript.Size = 130_000; h.transcript.Prompt("More.").Commit().Say("Done.") }, true},
		{func() {}, false},
		{func() { h.transcript.Prompt("More.").Fail().Say("It fails.") }, false},
		{func() { h.transcript.Prompt("Fix it.").Edit("a.go").Pass() }, true}, // the closing reply is only in the payload
	} {
		step.advance()
		output := h.send("Stop", tt.Object{"last_assistant_message": "Done."}).Output
		if strings.HasPrefix(output, `{"systemMessage":"should-compact: 8/10 compact`) != step.speaks || !step.speaks && output != "" {
			t.Errorf("step %d: got %q", i, output)
		}
	}
}

func TestAFailureNeverVetoes(t *testing.T) {
	for name, sabotage := range map[string]func(*host){
		"no transcript":    func(h *host) { _ = os.Remove(h.path) },
		"a broken config":  func(h *host) { h.env["SHOULD_COMPACT_BUDGET"] = "lots" },
		"nowhere to write": func(h *host) { h.env["SHOULD_COMPACT_HOME"] = h.path },
		"an escaping ID":   func(h *host) { h.id = "../../x" },
		"a newer state file": func(h *host) {
			tt.Write(t, filepath.Join(config.StateDir(h.process()), "sessions/s1/state.json"), `{"version":9}`)
		},
	} {
		h := newHost(t, editing(125_000))
		h.transcript.Save(t, h.path)
		sabotage(h)
		if reply, err := h.try("PreCompact", auto); err == nil || strings.Contains(reply.Output, "block") {
			t.Errorf("%s: got %q, %v", name, reply.Output, err)
		}
	}
}

// FuzzPayload sends any payload about a session that is mid-edit and over budget.
// It must be vetoed if, and only if, it is an automatic ask of the main agent.
func FuzzPayload(f *testing.F) {
	for _, seed := range []string{
		"", "null", "\xff\xfe{\x00}\x00", `{"hook_event_name":"PreCompact","trigger":"auto"}`,
		`{"hook_event_name":"PreCompact","trigger":"manual"}`, `{"hook_event_name":"PreCompact"}`,
		`{"hook_event_name":"Stop","trigger":"auto","model":{"id":"m"}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		payload, err := ReadPayload(strings.NewReader(input))
		if err != nil {
			return
		}
		h := newHost(t, editing(125_000))
		payload.TranscriptPath, payload.Cwd = h.transcript.Save(t, h.path), ""
		payload.SessionID, payload.PromptID = h.id, ""
		reply, _ := Handle(h.process(), payload, Options{Quick: true})
		want := payload.Event == "PreCompact" && payload.Trigger == "auto" && payload.AgentID == ""
		if strings.HasPrefix(reply.Output, `{"decision":"block"`) != want {
			t.Errorf("%+v got %q", payload, reply.Output)
		}
	})
}

func TestARepeatedCallIDIsNotTakenForTheNewStep(t *testing.T) {
	h := newHost(t, editing(125_000))
	batch := tt.Object{"tool_calls": []tt.Object{{"tool_use_id": "t2"}}}
	h.send("PostToolBatch", batch)
	h.ask(seam.Bar, true)
	h.send("PostToolBatch", batch)
	again := tt.Object{"type": "tool_use", "id": "t2", "name": "Edit", "input": tt.Object{"file_path": "b.go"}}
	h.transcript.Reply(again).User([]tt.Object{{"type": "tool_result", "tool_use_id": "t2"}})
	late := tt.Write(t, h.path+".next", h.transcript.String())
	defer time.AfterFunc(20*time.Millisecond, func() { _ = os.Rename(late, h.path) }).Stop()
	reply, _ := h.try("PreCompact", auto)
	h.check(reply, seam.Bar, true)
}
