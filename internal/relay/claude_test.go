package relay

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"should-compact/internal/process"
	"should-compact/internal/protocol"
	tt "should-compact/internal/transcripttest"
)

// toClaude sends one event of Claude Code's plugin, and returns the actions by type.
func toClaude(t *testing.T, transcript *tt.Transcript, event Event, variables ...string) map[string]Action {
	t.Helper()
	env := map[string]string{"CLAUDE_CONFIG_DIR": t.TempDir()}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		env["SHOULD_COMPACT_"+name] = value
	}
	tt.Write(t, filepath.Join(env["CLAUDE_CONFIG_DIR"], "settings.json"), `{"env": {"SHOULD_COMPACT_INSTALL": "v=1"}}`)
	event.Transcript = transcript.File(t)
	return sendToClaude(t, event, env)
}

func sendToClaude(t *testing.T, event Event, env map[string]string) map[string]Action {
	event.Protocol, event.Host, event.Session, event.Window = protocol.Version, "claude", "s1", max(event.Window, 200_000)
	event.Revision = protocol.Revision
	p := process.Process{Stderr: io.Discard, Dir: t.TempDir(), Now: time.Now, Getenv: func(name string) string { return env[name] }}
	reply, _ := Handle(p, event) // a fault shows as a missing action
	actions := map[string]Action{}
	for _, action := range reply.Actions {
		actions[string(action.Type)] = action
	}
	return actions
}

func committed(size int) *tt.Transcript { return tt.New(size).Prompt("Fix it.").Edit("a.go").Commit() }

func TestWhenThePluginStartsACompaction(t *testing.T) {
	result, cold := Event{Type: protocol.OnResult}, Event{Type: protocol.OnPrompt, Text: "Now the invoices.", Cold: true}
	for name, test := range map[string]struct {
		transcript *tt.Transcript
		event      Event
		variable   string
		starts     bool
	}{
		"at a commit":               {committed(140_000), result, "", true},
		"mid-edit":                  {committed(140_000).Edit("b.go"), result, "", false},
		"beside a subagent":         {committed(140_000), Event{Type: protocol.OnResult, Occupied: true}, "", false},
		"under the host's least":    {committed(60_000), result, "BUDGET=50k", false},
		"a share of the wall":       {committed(101_000), result, "BUDGET=50%", true},
		"this model's budget":       {committed(101_000), result, `BUDGET={"sonnet": "100k", "default": "off"}`, true},
		"another model's budget":    {committed(101_000), result, `BUDGET={"opus": "100k"}`, false},
		"the host's own threshold":  {committed(100_000), Event{Type: protocol.OnResult, Threshold: 117_000}, "", true},
		"a cold return":             {committed(100_000).Say("Done."), cold, "COLD=on", true},
		"a warm one":                {committed(100_000).Say("Done."), Event{Type: protocol.OnPrompt, Text: cold.Text}, "COLD=on", false},
		"a cold one by default":     {committed(100_000).Say("Done."), cold, "", false},
		"a cold one with a summary": {committed(100_000).Say("Done."), cold, "COLD=on;SUMMARY=on", false},
		"a cold one that is small":  {committed(80_000).Say("Done."), cold, "COLD=on", false},
		"a cold one at a failure":   {committed(100_000).Fail().Say("It fails."), Event{Type: protocol.OnPrompt, Text: "go on", Cold: true}, "COLD=on", false},
	} {
		if got := toClaude(t, test.transcript, test.event, strings.Split(test.variable, ";")...)["compact"].MidTurn; got != test.starts {
			t.Errorf("%s: starts=%t", name, got)
		}
	}
}

func TestResultsAreOnlyWantedFromTheBudgetOn(t *testing.T) {
	start := Event{Type: protocol.OnStart, Window: 1_000_000, Threshold: 367_000}
	for variable, want := range map[string]int{"": 300_000, "BUDGET=250k": 250_000, "BUDGET=500k": 67_000, "BUDGET=20k": 67_000, "BUDGET=off": 0} {
		if got := toClaude(t, committed(30_000), start, variable)["listen"].From; got != want {
			t.Errorf("%s: from %d; want %d", variable, got, want)
		}
	}
	// A large budget is settled once the model has answered.
	start.Type = protocol.OnResult
	if got := toClaude(t, committed(70_000), start, "BUDGET=500k")["listen"].From; got != 335_000 {
		t.Errorf("from %d; want 335000", got)
	}
}

func TestHowACompactionIsAnswered(t *testing.T) {
	const checkpoint, both, summary = "checkpoint", "both", "summary"
	for name, test := range map[string]struct {
		transcript     *tt.Transcript
		event          Event
		variable, want string
	}{
		"automatic":             {committed(170_000), Event{Name: "auto"}, "", checkpoint},
		"by the user":           {committed(60_000), Event{Name: "manual"}, "", checkpoint},
		"with instructions":     {committed(60_000), Event{Name: "manual", Text: "keep the names"}, "", both},
		"with our mark":         {committed(60_000), Event{Name: "manual", Text: "(should-compact: idle)"}, "", checkpoint},
		"summaries on":          {committed(170_000), Event{Name: "auto"}, "SUMMARY=1", both},
		"keep at zero":          {committed(170_000), Event{Name: "auto"}, "KEEP=0", summary},
		"a dry run":             {committed(170_000), Event{Name: "auto"}, "DRY_RUN=1", summary},
		"a broken config":       {committed(170_000), Event{Name: "auto"}, "KEEP=lots", summary},
		"a transcript behind":   {committed(170_000), Event{Name: "auto", LastCall: "unwritten"}, "", summary},
		"a damaged transcript":  {committed(170_000).Raw("{torn").Edit("b.go"), Event{Name: "auto"}, "", summary},
		"too small to shrink":   {committed(3000), Event{Name: "manual"}, "", summary},
		"a prompt that is most": {committed(20_000).Say("ok").Prompt(strings.Repeat("word ", 130_000)), Event{Name: "auto"}, "", summary},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.event.Type = protocol.OnCompacting
			got, conversation := summary, toClaude(t, test.transcript, test.event, test.variable)["conversation"]
			if strings.Contains(conversation.Text, "Fix it.") {
				got = map[bool]string{true: both, false: checkpoint}[conversation.AfterSummary]
			}
			if got != test.want {
				t.Errorf("got %s; want %s", got, test.want)
			}
		})
	}
}

func TestNoSummaryIsPreparedThatWouldNotBeUsed(t *testing.T) {
	for variable, want := range map[string]string{"": "skip", "SUMMARY=1": ""} {
		if got := toClaude(t, committed(150_000), Event{Type: protocol.OnCompacting, Name: "precompute"}, variable); string(got["skip"].Type) != want {
			t.Errorf("%s: got %v", variable, got)
		}
	}
}

func TestQuietSilencesTheNotice(t *testing.T) {
	for variable, shown := range map[string]bool{"": true, "QUIET=1": false} {
		notice := toClaude(t, committed(170_000), Event{Type: protocol.OnCompacting, Name: "auto"}, variable)["toast"].Text
		if strings.Contains(notice, "Nothing was summarised") != shown {
			t.Errorf("%s: got %q", variable, notice)
		}
	}
}

// A claudeSession keeps its state from one event to the next.
type claudeSession struct {
	*testing.T
	home string
}

func newClaudeSession(t *testing.T) claudeSession {
	s := claudeSession{t, t.TempDir()}
	tt.Write(t, filepath.Join(s.home, "settings.json"), `{"env": {"SHOULD_COMPACT_INSTALL": "v=1"}}`)
	return s
}

func (s claudeSession) send(transcript *tt.Transcript, event Event) map[string]Action {
	event.Transcript = transcript.Save(s, filepath.Join(s.home, "s1.jsonl"))
	event.Threshold = 167_000
	return sendToClaude(s.T, event, map[string]string{"CLAUDE_CONFIG_DIR": s.home})
}

var afterStep, compacting = Event{Type: protocol.OnResult}, Event{Type: protocol.OnCompacting, Name: "auto"}

func TestARequestThatNeverLandedHoldsNoOtherUp(t *testing.T) {
	s, transcript := newClaudeSession(t), committed(162_000)
	first, repeated := s.send(transcript, afterStep), s.send(transcript, afterStep)
	later, prompted := s.send(transcript.Edit("b.go"), afterStep), s.send(transcript, Event{Type: protocol.OnPrompt, Text: "go on"})
	if !first["compact"].MidTurn || repeated["compact"].MidTurn || !later["compact"].MidTurn || !prompted["compact"].MidTurn {
		t.Errorf("first %v; for the same step %v; for the next %v; for a prompt %v", first, repeated, later, prompted)
	}
}

func TestOurCompactionIsCalledOffUnlessTheHostNeedsIt(t *testing.T) {
	for size, calledOff := range map[int]bool{140_000: true, 170_000: false} {
		s, transcript, behind := newClaudeSession(t), committed(size), compacting
		behind.LastCall = "unwritten"
		request, answer := s.send(transcript, afterStep)["compact"], s.send(transcript, behind)
		if request.Optional != calledOff || (answer["skip"].Type != "") != calledOff || strings.Contains(answer["toast"].Text, "called off") != calledOff {
			t.Errorf("at %d: %+v, then %v", size, request, answer)
		}
		if again := s.send(transcript.Commit(), afterStep)["compact"]; calledOff && again.MidTurn {
			t.Errorf("at %d it was tried again at once", size)
		}
	}
}

func TestNoCompactionIsStartedThatWouldFreeLittle(t *testing.T) {
	for overhead, starts := range map[int]bool{20_000: true, 120_000: false} {
		if got := newClaudeSession(t).send(committed(140_000), Event{Type: protocol.OnResult, Overhead: overhead}); got["compact"].MidTurn != starts {
			t.Errorf("over %d: %v", overhead, got)
		}
	}
}

func TestACheckpointIsSizedAgainstTheRoomThatIsFree(t *testing.T) {
	bytesFor := func(first, last int) int {
		transcript := tt.New(first).Prompt("Fix it.")
		transcript.Growth = (last - first) / 40
		for range 40 {
			transcript.Say(strings.Repeat("a long answer ", 300)).Prompt("Go on.")
		}
		return len(newClaudeSession(t).send(transcript, compacting)["conversation"].Text)
	}
	roomy, manyTools, smallGateway := bytesFor(20_000, 168_000), bytesFor(120_000, 168_000), bytesFor(45_000, 64_000)
	if roomy < 70_000 || manyTools > 30_000 || smallGateway > 12_500 || min(manyTools, smallGateway) == 0 {
		t.Errorf("%d bytes with room, %d with many tools, %d after an overflow", roomy, manyTools, smallGateway)
	}
}

func TestTheLastStepIsHandedBackIfItFits(t *testing.T) {
	for name, test := range map[string]struct {
		lines      int
		handedBack bool
	}{
		"usually": {100, true}, "too large": {40_000, false},
	} {
		event := compacting
		transcript := tt.New(20_000).Prompt("Fix it.").Edit("a.go")
		transcript.Size = 160_000
		transcript.Bash("cat log", strings.Repeat("an unread line\n", test.lines))
		got := newClaudeSession(t).send(transcript, event)["conversation"]
		if got.Text == "" || (got.HandBack == "t4") != test.handedBack || strings.Contains(got.Text, "an unread line") == test.handedBack {
			t.Errorf("%s: handed back: %q, with %d bytes", name, got.HandBack, len(got.Text))
		}
	}
}

func TestNothingIsStartedAtIdleUntilThePluginCanReplace(t *testing.T) {
	for _, restricted := range []bool{false, true} {
		got := newClaudeSession(t).send(committed(140_000).Say("Done."), Event{Type: protocol.OnTimer, Restricted: restricted})
		if got["compact"].Idle == restricted {
			t.Errorf("restricted %t: %v", restricted, got)
		}
	}
}

func TestARewindToACheckpointGetsItBackWithoutWhatFollowed(t *testing.T) {
	compact := func(transcript *tt.Transcript) *tt.Transcript {
		return transcript.Record(tt.Object{"type": "system", "subtype": "compact_boundary"}).User("<checkpoint>", tt.Object{"rowSource": "hook"})
	}
	transcript := compact(compact(committed(140_000)).Prompt("A second task.").Commit()).Prompt("A third.")
	for lastCall, hasSecond := range map[string]bool{"t4": false, "t9": true, "": true} {
		text := newClaudeSession(t).send(transcript, Event{Type: protocol.OnRewound, LastCall: lastCall})["restore"].Text
		if !strings.Contains(text, "Fix it.") || strings.Contains(text, "second task") != hasSecond || strings.Contains(text, "A third") {
			t.Errorf("after %q:\n%s", lastCall, text)
		}
	}
	if got := newClaudeSession(t).send(committed(30_000), Event{Type: protocol.OnRewound}); len(got) > 0 {
		t.Errorf("with no compaction: %v", got)
	}
}

func TestThePinCommandListsAndRemoves(t *testing.T) {
	env := map[string]string{"CLAUDE_CONFIG_DIR": t.TempDir()}
	file := committed(50_000).File(t)
	for _, exchange := range [][2]string{
		{"", "Nothing is pinned."},
		{"Use cents.", "Pinned for every later checkpoint: Use cents."},
		{"Never pass --remove to it.", "Pinned for every later checkpoint: Never pass --remove to it."},
		{" ", "Pinned in this session:\n- Use cents.\n- Never pass --remove to it.\n/"},
		{"--remove", "Nothing was removed: give some words"},
		{"--remove euros", "Nothing was removed: 0 facts"},
		{`--remove "cents"`, "Removed from later checkpoints: Use cents."},
		{"", "Pinned in this session:\n- Never pass --remove to it.\n/"},
	} {
		event := Event{Type: protocol.OnCommand, Name: "compact-pin", Text: exchange[0], Transcript: file}
		if got := sendToClaude(t, event, env)["text"].Text; !strings.HasPrefix(got, exchange[1]) {
			t.Errorf("%q: %s", exchange[0], got)
		}
	}
}
