package relay

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"should-compact/internal/protocol"
	"should-compact/internal/store"
	tt "should-compact/internal/transcripttest"
)

const noSignals = `{"open_tool_chain":false,"unsaved_edit":false,"active_error":false,"below_floor":false,"at_the_wall":false}`

func opinion(score int, verdict, boundary string) string {
	return fmt.Sprintf(`{"reasoning":"Line 3 shows it.","signals":%s,"boundary":%s,"score":%d,"verdict":%q}`, noSignals, boundary, score, verdict)
}

var seamSeen, workGoesOn = opinion(8, "compact", `"task-complete"`), opinion(5, "wait", "null")

func withScorer(t *testing.T, setting string) claudeSession {
	s := newClaudeSession(t)
	s.configure(setting)
	return s
}

func (s claudeSession) configure(members string) {
	tt.Write(s, filepath.Join(s.home, "should-compact", "config.jsonc"), "{"+members+"}")
}

func (s claudeSession) history() []store.Entry {
	entries, err := store.Store{Dir: filepath.Join(s.home, "should-compact")}.History()
	if err != nil {
		s.Fatal(err)
	}
	return entries
}

func (s claudeSession) outcomes() (outcomes []store.Outcome) {
	for _, entry := range s.history() {
		if entry.Opinion != nil {
			outcomes = append(outcomes, entry.Opinion.Outcome)
		}
	}
	return outcomes
}

func answered(event Event, question Action, reply string) Event {
	event.Consulted, event.Opinion = question.Name, reply
	return event
}

func exploring(size int) *tt.Transcript { return tt.New(size).Prompt("Look around.").Read("a.go") }

func TestWhatAModelsOpinionComesToMidTurn(t *testing.T) {
	for name, test := range map[string]struct {
		reply    string
		outcome  store.Outcome
		compacts bool
	}{
		"a seam":             {seamSeen, store.Used, true},
		"a seam, in a fence": {"```json\n" + seamSeen + "\n```", store.Used, true},
		"no seam":            {workGoesOn, store.Used, false},
		"no answer":          {"", store.Failed, false},
		"prose":              {"It is a good moment.", store.Failed, false},
		"null":               {"null", store.Failed, false},
		"the wrong verdict":  {opinion(8, "wait", `"task-complete"`), store.Inconsistent, false},
		"another signal":     {strings.Replace(seamSeen, "false", "true", 1), store.Inconsistent, false},
	} {
		s, transcript := withScorer(t, `"scorer_model": "haiku"`), exploring(140_000)
		first := s.send(transcript, afterStep)
		question := first["consult"]
		if !slices.Equal(question.Models, []string{"haiku"}) || question.Milliseconds != 5000 || !strings.Contains(question.Text, "Look around.") || first["compact"].MidTurn {
			t.Fatalf("%s: %v", name, first)
		}
		second := s.send(transcript, answered(afterStep, question, test.reply))
		if second["compact"].MidTurn != test.compacts || second["consult"].Name != "" || !slices.Equal(s.outcomes(), []store.Outcome{test.outcome}) {
			t.Errorf("%s: %v, and %v in the history", name, second, s.outcomes())
		}
	}
}

func TestACommandIsRunWhenTheEventComesAgain(t *testing.T) {
	for command, compacts := range map[string]bool{"echo '" + seamSeen + "'": true, "exit 1": false, "sleep 5": false} {
		quoted, _ := json.Marshal(command)
		s, transcript := withScorer(t, `"scorer_model": "haiku", "timeout": "1s", "scorer": `+string(quoted)), exploring(140_000)
		question := s.send(transcript, afterStep)["consult"]
		got := s.send(transcript, answered(afterStep, question, ""))
		if question.Models != nil || got["compact"].MidTurn != compacts || len(s.outcomes()) != 1 {
			t.Errorf("%s: %+v, then %v", command, question, got)
		}
	}
}

func TestAnOpinionAtIdleCanHoldACompactionBack(t *testing.T) {
	timer := Event{Type: protocol.OnTimer}
	for reply, compacts := range map[string]bool{workGoesOn: false, "": true} {
		s, transcript := withScorer(t, `"scorer_model": "haiku"`), exploring(140_000).Say("I will look further.")
		question := s.send(transcript, timer)["consult"]
		if got := s.send(transcript, answered(timer, question, reply)); question.Milliseconds != 25_000 || got["compact"].Idle != compacts {
			t.Errorf("%q: %+v, then %v", reply, question, got)
		}
	}
}

func TestAnAnswerAboutAMomentThatHasPassedStartsNothing(t *testing.T) {
	for name, moveOn := range map[string]func(*tt.Transcript, *Event){
		"a reply":  func(transcript *tt.Transcript, _ *Event) { transcript.Say("More.") },
		"a prompt": func(transcript *tt.Transcript, _ *Event) { transcript.Prompt("Next.") },
		"a draft":  func(_ *tt.Transcript, event *Event) { event.Occupied = true },
	} {
		s, transcript := withScorer(t, `"scorer_model": "haiku"`), exploring(140_000).Say("I will look further.")
		timer := Event{Type: protocol.OnTimer}
		again := answered(timer, s.send(transcript, timer)["consult"], seamSeen)
		moveOn(transcript, &again)
		if got := s.send(transcript, again); got["compact"].Type != "" || !slices.Equal(s.outcomes(), []store.Outcome{store.Late}) {
			t.Errorf("%s: %v, and %v in the history", name, got, s.outcomes())
		}
	}
}

func TestNoOpinionIsAskedThatCouldChangeNothing(t *testing.T) {
	for name, test := range map[string]struct {
		transcript *tt.Transcript
		event      Event
	}{
		"under the budget": {exploring(100_000), afterStep},
		"at the wall":      {exploring(165_000), afterStep},
		"mid-edit":         {exploring(140_000).Edit("a.go"), afterStep},
		"at a commit":      {committed(140_000), afterStep},
	} {
		if got := withScorer(t, `"scorer_model": "haiku"`).send(test.transcript, test.event); got["consult"].Type != "" {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestOpinionsAreBoundedBetweenTwoCompactions(t *testing.T) {
	s, transcript := withScorer(t, `"scorer_model": "haiku"`), exploring(136_000)
	asked := func(event Event) (count int) {
		if question := s.send(transcript, event)["consult"]; question.Name != "" {
			s.send(transcript, answered(event, question, workGoesOn))
			return 1
		}
		return 0
	}
	transcript.Growth = 1000
	routine, betweenTurns := 0, 0
	for range 21 {
		transcript.Read("a.go")
		routine += asked(afterStep)
	}
	transcript.Growth = 10
	for range 10 {
		transcript.Prompt("More.").Say("I will look further.")
		betweenTurns += asked(Event{Type: protocol.OnTimer})
	}
	if routine != 3 || betweenTurns != 5 {
		t.Errorf("asked about %d ordinary steps and %d ends of turns", routine, betweenTurns)
	}
}

func TestStatusSaysWhatTheScorerSaid(t *testing.T) {
	s, transcript := withScorer(t, `"scorer_model": "haiku"`), exploring(140_000)
	s.send(transcript, answered(afterStep, s.send(transcript, afterStep)["consult"], workGoesOn))
	status := s.send(transcript, Event{Type: protocol.OnCommand, Name: "compact-status"})["text"].Text
	if !strings.Contains(status, "it said 5, which counted in place of our 4; 1 of 8 used") {
		t.Error(status)
	}
}

func TestAShortModelNameStaysWithTheSessionsProvider(t *testing.T) {
	s := withScorer(t, `"scorer_model": "haiku"`)
	event := afterStep
	event.Model, event.Windows = "a/opus", map[string]int{"a/opus": 1, "a/claude-haiku-4": 1, "a/claude-haiku-5": 1, "z/claude-haiku-6": 1}
	if got := s.send(exploring(140_000), event)["consult"].Models; !slices.Equal(got, []string{"a/claude-haiku-5"}) {
		t.Error(got)
	}
}
