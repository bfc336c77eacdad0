package relay

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"should-compact/internal/compaction"
	"should-compact/internal/config"
	"should-compact/internal/engine"
	"should-compact/internal/host/opencode"
	"should-compact/internal/process"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
	tt "should-compact/internal/transcripttest"
	"should-compact/schema"
)

type (
	Event  = protocol.Event
	Action = protocol.Action
)

// A plugin plays OpenCode's, with a clock that the test moves.
type plugin struct {
	*testing.T
	env      map[string]string
	now      time.Time
	messages []tt.Object
}

func newPlugin(t *testing.T) *plugin {
	t.Helper()
	p := &plugin{T: t, env: map[string]string{"HOME": t.TempDir()}, now: time.Now()}
	p.add(tt.Object{"type": "user", "text": "Commit. The DB_PASSWORD=swordfish"})
	p.add(tt.Object{"type": "assistant", "content": []tt.Object{{"type": "tool", "id": "c1", "name": "shell", "state": tt.Object{"status": "completed", "input": tt.Object{"command": "git commit -m x"}}}}})
	p.add(tt.Object{"type": "assistant", "content": []tt.Object{tt.Text("Done.")}})
	return p
}

func (p *plugin) add(message tt.Object) {
	message["id"], message["tokens"] = "msg_"+strings.Repeat("x", len(p.messages)), tt.Object{"input": 137_000}
	message["time"] = tt.Object{"created": p.now.UnixMilli(), "completed": p.now.UnixMilli()}
	p.messages = append(p.messages, message)
}

func (p *plugin) process() process.Process {
	return process.Process{Stderr: io.Discard, Dir: p.env["HOME"], Now: func() time.Time { return p.now }, Getenv: func(name string) string { return p.env[name] }}
}

// send returns the types of the actions, and checks the exchange against its schema.
func (p *plugin) send(kind string) string {
	messages, _ := json.Marshal(p.messages)
	event := Event{Protocol: protocol.Version, Host: "opencode", Type: protocol.EventType(kind), Session: "ses_1", Messages: messages, Model: "p/m", Window: 200_000}
	reply, err := Handle(p.process(), event)
	reply.Actions = append([]Action{}, reply.Actions...)
	both, _ := json.Marshal(protocol.Exchange{Event: event, Reply: reply})
	if invalid := schema.Validate("relay", both); err != nil || invalid != nil {
		p.Error(err, invalid)
	}
	var types []string
	for _, action := range reply.Actions {
		types = append(types, string(action.Type))
	}
	return strings.Join(types, " ")
}

func (p *plugin) store() store.Store { return store.Store{Dir: config.StateDir(p.process())} }

func TestTwoInstancesNeverBothFire(t *testing.T) {
	p := newPlugin(t)
	p.env["SHOULD_COMPACT_COOLDOWN"] = "0s"
	var instances sync.WaitGroup
	replies := make([]string, 4)
	for i := range replies {
		instances.Go(func() { replies[i] = p.send("timer") })
	}
	if instances.Wait(); strings.Join(replies, "") != "toast compact" {
		t.Errorf("got %q", replies)
	}
	if copied, _ := os.ReadFile(p.store().Session("ses_1").Path("messages.jsonl")); strings.Count(string(copied), "\n") != 3 || strings.Contains(string(copied), "swordfish") {
		t.Errorf("the copy is\n%s", copied)
	}
}

func TestOrigins(t *testing.T) {
	for _, test := range []struct {
		delay  time.Duration
		reason string
		want   compaction.Origin
	}{{time.Second, "manual", compaction.ByIdle}, {time.Minute, "manual", compaction.ByUser}, {time.Minute, "auto", compaction.ByHost}} {
		p := newPlugin(t)
		p.send("timer")
		p.now = p.now.Add(test.delay)
		p.send("compacting")
		p.add(tt.Object{"type": "compaction", "status": "completed", "reason": test.reason, "summary": "So far."})
		p.send("compacted")
		entries, _ := p.store().History()
		if got := p.send("step"); len(entries) != 2 || entries[1].Origin != test.want || !strings.HasPrefix(got, "restore") {
			t.Errorf("%+v: then %q, with the history %+v", test, got, entries)
		}
	}
}

func TestSettingsThatKeepItFromActing(t *testing.T) {
	for variable, want := range map[string]string{"SHOULD_COMPACT_DRY_RUN=1": "toast", "SHOULD_COMPACT_ENABLED=0": "", "SHOULD_COMPACT_IDLE=off": "", "SHOULD_COMPACT_BUDGET=140k": ""} {
		p := newPlugin(t)
		name, value, _ := strings.Cut(variable, "=")
		if p.env[name] = value; p.send("timer") != want {
			t.Errorf("%s: got %q; want %q", variable, p.send("timer"), want)
		}
	}
}

func TestTheStatusPromisesNoCompactionInCooldown(t *testing.T) {
	p := newPlugin(t)
	status := func() string {
		s, err := engine.Open(p.process(), engine.Ref{ID: "ses_1"}, engine.Options{Host: opencode.Host{}})
		if err != nil {
			t.Fatal(err)
		}
		now, _ := s.Status(engine.ModelReport{})
		return now.StatusLine(false) + "\n" + now.Table()
	}
	if p.send("step"); !strings.Contains(status(), "would compact between steps") {
		t.Errorf("over budget at a commit:\n%s", status())
	}
	if p.send("timer"); !strings.Contains(status(), "would not compact between steps: in cooldown") || strings.Contains(status(), "compacts at") {
		t.Errorf("in cooldown:\n%s", status())
	}
}

func TestAnotherProtocolIsRefused(t *testing.T) {
	if reply, err := Handle(newPlugin(t).process(), Event{Protocol: 2}); err == nil || reply.Actions != nil {
		t.Errorf("got %v, %v", reply, err)
	}
}

func TestAnEstimatedSizeCoversMessagesThatWereNotSentAgain(t *testing.T) {
	p := newPlugin(t)
	p.messages = nil
	for range 3 {
		p.add(tt.Object{"type": "user", "text": strings.Repeat("x", 200_000)})
		p.add(tt.Object{"type": "assistant", "content": []tt.Object{tt.Text("Read.")}})
		delete(p.messages[len(p.messages)-2], "tokens")
		delete(p.messages[len(p.messages)-1], "tokens")
	}
	p.send("step")
	if p.messages = p.messages[4:]; p.send("timer") != "toast compact" {
		t.Error("150k tokens of text were taken to be under the budget")
	}
}

func (p *plugin) read(id, file string) {
	state := tt.Object{"status": "completed", "input": tt.Object{"path": file}, "content": []tt.Object{tt.Text(strings.Repeat("a line\n", 500))}}
	p.add(tt.Object{"type": "assistant", "content": []tt.Object{{"type": "tool", "id": id, "name": "read", "state": state}}})
}

func (p *plugin) checkpoint() string {
	s, _ := engine.Open(p.process(), engine.Ref{ID: "ses_1"}, engine.Options{})
	_, text, _ := s.ShortCheckpoint()
	return text
}

func TestAMarkHidesOnlyAResultThatIsStillRedundant(t *testing.T) {
	for name, change := range map[string]func(*plugin){
		"the later read is undone": func(p *plugin) { p.messages = p.messages[:len(p.messages)-1] },
		"its ID is used again":     func(p *plugin) { p.read("r1", "other.go") },
	} {
		p := newPlugin(t)
		p.env["SHOULD_COMPACT_PRUNE"], p.env["SHOULD_COMPACT_BUDGET"] = "1", "off"
		p.read("r1", "a.go")
		p.read("r2", "a.go")
		p.send("timer")
		before := p.send("step")
		change(p)
		if after := p.send("step"); !strings.Contains(before, "replace") || strings.Contains(after, "replace") {
			t.Errorf("%s: %q, and then %q", name, before, after)
		}
	}
}

func TestAnUndoAndARedo(t *testing.T) {
	p := newPlugin(t)
	p.add(tt.Object{"type": "user", "text": "Use floats."})
	patch := tt.Object{"patchText": "*** Update File: a.go\n*** Move to: b.go\n*** Delete File: c.go"}
	p.add(tt.Object{"type": "assistant", "content": []tt.Object{{"type": "tool", "id": "p", "name": "patch", "state": tt.Object{"status": "completed", "input": patch}}}})
	all := p.messages
	for _, kept := range []int{5, 3, 5, 1} {
		p.messages = all[:kept]
		p.send("step")
		if text := p.checkpoint(); strings.Count(text, "Use floats")+strings.Count(text, "b.go")+strings.Count(text, "c.go") != 3*(kept/5) || !strings.Contains(text, "Commit.") {
			t.Errorf("with %d messages:\n%s", kept, text)
		}
	}
}

func TestAStepGetsItsCheckpointIfTheEventThatFoundTheCompactionHasNotSavedIt(t *testing.T) {
	p := newPlugin(t)
	p.add(tt.Object{"type": "compaction", "status": "completed", "summary": "So far."})
	p.send("compacted")
	if err := os.Remove(p.store().Session("ses_1").Path("restoration.json")); err != nil {
		t.Fatal(err)
	}
	if got := p.send("step"); !strings.HasPrefix(got, "restore") {
		t.Errorf("the actions are %q", got)
	}
}

func TestAPluginOfAnotherReleaseGetsOneNoticeAndNoActions(t *testing.T) {
	for name, old := range map[string]Event{"earlier": {Can: []string{"replace"}}, "later": {Revision: protocol.Revision + 1}} {
		p := newPlugin(t)
		old.Protocol, old.Host, old.Session, old.Window = protocol.Version, "opencode", "ses_1", 200_000
		old.Messages, _ = json.Marshal(p.messages)
		var got []string
		for _, kind := range []string{"start", "step", "result", "tool", "turn_end", "timer", "compacting", "turn_end", "command"} {
			old.Type = protocol.EventType(kind)
			reply, _ := Handle(p.process(), old)
			for _, action := range reply.Actions {
				got = append(got, kind+" "+string(action.Type))
				if !strings.Contains(action.Text, "`should-compact install --host opencode`") {
					t.Errorf("%s: %+v", name, action)
				}
			}
		}
		if strings.Join(got, ", ") != "turn_end toast, command text" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestALateTimerStartsNothing(t *testing.T) {
	p := newPlugin(t)
	p.env["SHOULD_COMPACT_BUDGET"] = "off"
	p.send("turn_end")
	p.send("prompt")
	if delete(p.env, "SHOULD_COMPACT_BUDGET"); p.send("timer") != "" {
		t.Error("the timer of a turn before the last prompt was acted on")
	}
}
