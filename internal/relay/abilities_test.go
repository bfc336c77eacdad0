package relay

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"should-compact/internal/config"
	"should-compact/internal/process"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
	tt "should-compact/internal/transcripttest"
)

// A client plays the plugin of any host through one session, with a clock that stands still.
type client struct {
	*testing.T
	host  string
	major int
	env   map[string]string
	now   time.Time
	story []tt.Move
	// summarised ends the session with a summary of the host's own.
	summarised bool
}

// inEachClient plays a scene in each client, with settings such as "KEEP=0", and compares what it comes to.
func inEachClient[T comparable](t *testing.T, settings string, want perClient[T], scene func(*client) T) {
	t.Parallel()
	for _, each := range []struct {
		name, host string
		major      int
		want       T
	}{
		{"claude", "claude", 0, want.claude}, {"pi", "pi", 0, want.pi},
		{"opencode1", "opencode", 1, want.openCode1}, {"opencode2", "opencode", 2, want.openCode2},
	} {
		t.Run(each.name, func(t *testing.T) {
			home := t.TempDir()
			c := &client{T: t, host: each.host, major: each.major, now: time.Now(), env: map[string]string{"HOME": home}}
			tt.Write(t, filepath.Join(home, ".claude", "settings.json"), `{"env": {"SHOULD_COMPACT_INSTALL": "v=1"}}`)
			for setting := range strings.FieldsSeq(settings) {
				name, value, _ := strings.Cut(setting, "=")
				c.env["SHOULD_COMPACT_"+name] = value
			}
			if got := scene(c); got != each.want {
				t.Errorf("got %#v; want %#v", got, each.want)
			}
		})
	}
}

type perClient[T any] struct{ claude, pi, openCode1, openCode2 T }

// commitsAt makes the story a piece of work that has just been committed.
func (c *client) commitsAt(size int) *client {
	c.story = []tt.Move{
		{Prompt: "Fix it."}, {Edit: "a.go", Size: 20_000},
		{Command: "git commit -am Sum", Output: "[main 1a2b3c4] Sum", Size: size},
	}
	return c
}

func (c *client) then(moves ...tt.Move) *client {
	c.story = append(c.story, moves...)
	return c
}

func (c *client) process() process.Process {
	return process.Process{Stderr: io.Discard, Dir: c.env["HOME"], Now: func() time.Time { return c.now }, Getenv: func(name string) string { return c.env[name] }}
}

// file is where the session is read from: the host's transcript, or our copy of its messages.
func (c *client) file() string {
	if c.host == "opencode" {
		return store.Store{Dir: config.StateDir(c.process())}.Session("s1").Path("messages.jsonl")
	}
	return filepath.Join(c.env["HOME"], "s1.jsonl")
}

// record gives an event the session, in the host's own way.
func (c *client) record(event *Event) {
	switch c.host {
	case "claude":
		transcript := tt.AsClaude(c.story)
		if c.summarised {
			transcript.Compact(20_000)
		}
		event.Transcript = transcript.Save(c, c.file())
	case "pi":
		session := tt.AsPi(c.story)
		if c.summarised {
			session.Entry("compaction", tt.Object{"summary": "So far.", "timestamp": c.now, "tokensBefore": session.Size})
		}
		event.Transcript = tt.Write(c, c.file(), session.String())
	default:
		var messages []tt.Object
		if err := json.Unmarshal([]byte(tt.AsOpenCode(c.story)), &messages); err != nil {
			c.Fatal(err)
		}
		if c.summarised {
			messages = append(messages, tt.Object{"id": "msg_summary", "type": "compaction", "status": "completed", "summary": "So far.", "time": tt.Object{"created": c.now.UnixMilli()}})
		}
		event.Messages, _ = json.Marshal(messages)
	}
}

func (c *client) send(event Event) map[protocol.ActionType]Action {
	c.record(&event)
	return c.sendAsItIs(event)
}

func (c *client) sendAsItIs(event Event) map[protocol.ActionType]Action {
	event.Protocol, event.Revision, event.Host, event.Major = protocol.Version, protocol.Revision, c.host, c.major
	event.Session, event.Model, event.Window, event.Threshold = "s1", "claude-sonnet-4-6", 200_000, 167_000
	reply, _ := Handle(c.process(), event) // a fault shows as a missing action
	actions := map[protocol.ActionType]Action{}
	for _, action := range reply.Actions {
		actions[action.Type] = action
	}
	return actions
}

// gets reports whether the reply to an event has an action.
func (c *client) gets(kind protocol.ActionType, event Event) bool {
	_, found := c.send(event)[kind]
	return found
}

// answerIn names what the start of a compaction has been answered with.
func answerIn(actions map[protocol.ActionType]Action) string {
	var answers []string
	for kind, name := range map[protocol.ActionType]string{protocol.Conversation: "checkpoint", protocol.Instruct: "summary", protocol.Skip: "called off"} {
		if action, found := actions[kind]; found && action.AfterSummary {
			answers = append(answers, name+" after the summary")
		} else if found {
			answers = append(answers, name)
		}
	}
	slices.Sort(answers)
	return strings.Join(answers, " and ")
}

// leftToTheHook is no answer: Claude Code goes on to call the command hook, which instructs its summary.
const leftToTheHook = ""

func TestACheckpointReplacesTheConversationWhereTheClientAllows(t *testing.T) {
	inEachClient(t, "", perClient[string]{"checkpoint", "checkpoint", "summary", "checkpoint"}, func(c *client) string {
		return answerIn(c.commitsAt(170_000).send(compacting))
	})
}

func TestACompactionThatBeginsAgainGetsItsCheckpointAgain(t *testing.T) {
	inEachClient(t, "", perClient[string]{"checkpoint", "checkpoint", "summary", "checkpoint"}, func(c *client) string {
		c.commitsAt(170_000).send(compacting)
		return answerIn(c.send(compacting))
	})
}

func TestThePluginInstructsASummaryUnlessAHookWill(t *testing.T) {
	inEachClient(t, "KEEP=0", perClient[string]{leftToTheHook, "summary", "summary", "summary"}, func(c *client) string {
		return answerIn(c.commitsAt(170_000).send(compacting))
	})
}

func TestOnlyAPluginThatCanHoldACheckpointGetsOneBeforeTheSummary(t *testing.T) {
	inEachClient(t, "SUMMARY=on", perClient[string]{"checkpoint after the summary", "summary", "summary", "summary"}, func(c *client) string {
		return answerIn(c.commitsAt(170_000).send(compacting))
	})
}

func TestOurCompactionWithoutACheckpointIsCalledOffWhereTheClientAllows(t *testing.T) {
	inEachClient(t, "", perClient[string]{"called off", "called off", "summary", "summary"}, func(c *client) string {
		if !c.commitsAt(140_000).gets(protocol.Compact, afterStep) {
			c.Fatal("no compaction was started")
		}
		content, err := os.ReadFile(c.file())
		if err != nil {
			c.Fatal(err)
		}
		lines := strings.SplitAfter(string(content), "\n")
		torn := &lines[slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "a.go") })]
		*torn = (*torn)[:len(*torn)-5] + "\n"
		damaged := compacting
		damaged.Transcript = tt.Write(c, c.file(), strings.Join(lines, ""))
		if c.host == "opencode" {
			damaged.Transcript = ""
		}
		return answerIn(c.sendAsItIs(damaged))
	})
}

func TestAPromptAsksForOurCompactionAgainUnlessTheClientHasQueuedIt(t *testing.T) {
	inEachClient(t, "COOLDOWN=0s", perClient[bool]{claude: true, pi: true}, func(c *client) bool {
		if !c.commitsAt(162_000).gets(protocol.Compact, afterStep) {
			c.Fatal("no compaction was started")
		}
		return c.gets(protocol.Compact, Event{Type: protocol.OnPrompt, Text: "go on"})
	})
}

func TestASummaryIsOnlyStartedMidTurnWhereTheTurnGoesOnAfterIt(t *testing.T) {
	inEachClient(t, "SUMMARY=on", perClient[bool]{claude: true, openCode1: true, openCode2: true}, func(c *client) bool {
		return c.commitsAt(140_000).gets(protocol.Compact, afterStep)
	})
}

var unreadLog = tt.Move{Command: "make log", Output: "an unread line", CallID: "last", Size: 170_000}

func TestAnUnreadResultIsEitherHandedBackOrInTheCheckpoint(t *testing.T) {
	type kept struct {
		handedBack string
		quoted     bool
	}
	want := perClient[kept]{claude: kept{handedBack: "last"}, pi: kept{handedBack: "last"}, openCode2: kept{quoted: true}}
	inEachClient(t, "", want, func(c *client) kept {
		got := c.commitsAt(160_000).then(unreadLog).send(compacting)[protocol.Conversation]
		return kept{got.HandBack, strings.Contains(got.Text, unreadLog.Output)}
	})
}

func TestAResultThatAnExtensionMayYetMaskStaysOutOfTheCheckpoint(t *testing.T) {
	inEachClient(t, "", perClient[string]{"quoted", "left out", "no checkpoint", "quoted"}, func(c *client) string {
		text := c.commitsAt(160_000).then(unreadLog).send(Event{Type: protocol.OnCompacting, Name: "manual"})[protocol.Conversation].Text
		switch {
		case text == "":
			return "no checkpoint"
		case strings.Contains(text, unreadLog.Output):
			return "quoted"
		}
		return "left out"
	})
}

func TestWhatFollowsASummaryIsAddedOnceOrElseToEachRequest(t *testing.T) {
	// In Claude Code a hook adds it.
	inEachClient(t, "", perClient[string]{"", "compacted", "step step", "step step"}, func(c *client) string {
		c.commitsAt(170_000).summarised = true
		var at []string
		for _, kind := range []protocol.EventType{protocol.OnCompacted, protocol.OnStep, protocol.OnStep} {
			if strings.Contains(c.send(Event{Type: kind})[protocol.Restore].Text, "Fix it.") {
				at = append(at, string(kind))
			}
		}
		return strings.Join(at, " ")
	})
}

func TestAPrunedResultIsHiddenWhereARequestCanBeChanged(t *testing.T) {
	inEachClient(t, "PRUNE=on BUDGET=off", perClient[bool]{pi: true, openCode1: true, openCode2: true}, func(c *client) bool {
		file := strings.Repeat("a line\n", 500)
		c.commitsAt(50_000).then(
			tt.Move{Read: "b.go", Output: file, CallID: "first", Size: 51_000},
			tt.Move{Read: "b.go", Output: file, CallID: "second", Size: 52_000},
			tt.Move{Text: "Done.", Size: 53_000},
		).send(Event{Type: protocol.OnTimer})
		return c.send(Event{Type: protocol.OnStep})[protocol.ReplaceResults].Results["first"] != ""
	})
}

func TestAModelIsChosenAtTheEventWhereTheClientCanSwitch(t *testing.T) {
	inEachClient(t, "MODEL_CHEAP=claude-haiku-4-5", perClient[string]{"step", "prompt", "prompt", "prompt"}, func(c *client) string {
		c.commitsAt(30_000).then(tt.Move{Text: "Done.", Size: 31_000})
		var at []string
		for _, kind := range []protocol.EventType{protocol.OnPrompt, protocol.OnStep} {
			if c.send(Event{Type: kind, Turn: "second", Text: "Thanks.", Cold: true})[protocol.UseModel].Name == "claude-haiku-4-5" {
				at = append(at, string(kind))
			}
		}
		return strings.Join(at, " ")
	})
}

func TestANoteIsOnlyAskedOfAPluginThatCanCallTheSessionsModel(t *testing.T) {
	inEachClient(t, "NOTE=on", perClient[bool]{claude: true}, func(c *client) bool {
		return c.commitsAt(140_000).gets(protocol.WriteNote, Event{Type: protocol.OnCompacting, Name: "manual"})
	})
}

func TestOnlyATranscriptThatIsWrittenLateMustHaveTheLastCall(t *testing.T) {
	inEachClient(t, "", perClient[string]{leftToTheHook, "checkpoint", "summary", "checkpoint"}, func(c *client) string {
		return answerIn(c.commitsAt(170_000).send(Event{Type: protocol.OnCompacting, Name: "auto", LastCall: "unwritten"}))
	})
}
