package compaction

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

var (
	noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

	claude   = Abilities{HookFollows: true, Replaces: true, CallsOff: true}
	pi       = Abilities{Replaces: true, CallsOff: true}
	openCode = Abilities{Replaces: true, Queues: true}
	hook     = Abilities{Vetoes: true}

	phases = []Phase{Idle, Waiting, Requested, Answering, Summarising}
	due    = &Request{Origin: ByIdle, ID: "ours", Tokens: 140_000, Optional: true}
)

// reach takes a session to a phase, at noon and after the reply r1.
func reach(phase Phase) State {
	s := State{Phase: Idle}
	raise := func(e Event) {
		e.At, e.LastReply, e.Begun.At = noon, "r1", noon
		s, _ = Next(s, e, openCode)
	}
	if phase != Idle {
		raise(Event{Kind: TurnEnded, Waits: true})
	}
	if phase != Idle && phase != Waiting {
		raise(Event{Kind: IdleElapsed, Due: due})
	}
	if phase == Answering || phase == Summarising {
		raise(Event{Kind: HostCompacting, Begun: Begun{Origin: ByIdle, Kept: 900, Summarised: phase == Summarising}, Note: "n1"})
	}
	return s
}

func outcome(s State, actions []Action) string {
	names := map[Action]string{Wait: "wait", Hold: "hold", Start: "start", Replace: "replace", Summarise: "summarise", Veto: "veto", CallOff: "call-off", Record: "record", Restore: "restore", Notify: "notify"}
	words := []string{string(s.Phase)}
	for _, action := range actions {
		words = append(words, names[action])
	}
	return strings.Join(words, " ")
}

func TestEveryPhaseAgainstEveryEvent(t *testing.T) {
	const unchanged = "idle | waiting | requested | answering | summarising"
	all := func(outcome string) string { return strings.Repeat(outcome+" | ", 4) + outcome }
	checkpoint, report := Begun{Kept: 900}, Report{Name: "done"}
	walked := map[Kind]bool{}
	for name, row := range map[string]struct {
		event Event
		can   Abilities
		want  string // from idle, waiting, requested, answering and summarising
	}{
		"a step":                     {Event{Kind: StepEnded}, pi, "idle hold | idle hold | requested | answering | summarising"},
		"a step at a seam":           {Event{Kind: StepEnded, Due: due}, pi, "requested start | requested start | requested | answering | summarising"},
		"a later step":               {Event{Kind: StepEnded, LastReply: "r2"}, pi, all("idle hold")},
		"a later step at a seam":     {Event{Kind: StepEnded, LastReply: "r2", Due: due}, pi, all("requested start")},
		"a turn's end":               {Event{Kind: TurnEnded, Waits: true}, pi, "waiting wait | waiting wait | requested | answering | summarising"},
		"an interrupted turn":        {Event{Kind: TurnEnded}, pi, unchanged},
		"a prompt":                   {Event{Kind: Prompted}, claude, all("idle hold")},
		"a prompt at a seam":         {Event{Kind: Prompted, Due: due}, claude, all("requested start")},
		"a prompt that queues":       {Event{Kind: Prompted, Due: due}, openCode, "requested start | requested start | requested | answering | summarising"},
		"the timer":                  {Event{Kind: IdleElapsed}, pi, "idle | idle hold | requested | answering | summarising"},
		"the timer at a seam":        {Event{Kind: IdleElapsed, Due: due}, pi, "idle | requested start | requested | answering | summarising"},
		"the timer in cooldown":      {Event{Kind: IdleElapsed, Waits: true}, pi, "idle | waiting hold wait | requested | answering | summarising"},
		"the command":                {Event{Kind: Commanded, Due: due}, pi, all("requested start")},
		"with a checkpoint":          {Event{Kind: HostCompacting, Begun: checkpoint}, pi, all("answering replace")},
		"with that and a summary":    {Event{Kind: HostCompacting, Begun: Begun{Kept: 900, Summarised: true}}, claude, all("summarising replace")},
		"with none":                  {Event{Kind: HostCompacting}, pi, all("summarising summarise")},
		"with none, before a hook":   {Event{Kind: HostCompacting}, claude, unchanged},
		"ours with none":             {Event{Kind: HostCompacting, IsOurs: true}, pi, "summarising summarise | summarising summarise | idle call-off | idle call-off | idle call-off"},
		"ours, which cannot be off":  {Event{Kind: HostCompacting, IsOurs: true}, openCode, all("summarising summarise")},
		"ill-timed, before the hook": {Event{Kind: HostCompacting, IsIllTimed: true, Begun: checkpoint}, claude, unchanged},
		"the hook":                   {Event{Kind: HostCompacting}, hook, "summarising summarise | summarising summarise | summarising summarise | answering | summarising summarise"},
		"the hook, ill-timed":        {Event{Kind: HostCompacting, IsIllTimed: true}, hook, "idle veto | idle veto | idle veto | answering | idle veto"},
		"done":                       {Event{Kind: Compacted, Report: report}, hook, "idle record restore | idle record restore | idle record restore | idle record | idle record"},
		"done, with a summary":       {Event{Kind: Compacted, Report: Report{Name: "done", ID: "ours", HasSummary: true}}, pi, "idle record restore | idle record restore | idle record restore | idle record notify restore | idle record notify"},
		"declined":                   {Event{Kind: Declined}, pi, all("idle")},
		"failed":                     {Event{Kind: Failed}, pi, all("idle")},
		"the note":                   {Event{Kind: NoteWritten, Note: "n1"}, claude, "idle | waiting | requested | answering restore | summarising restore"},
		"an earlier note":            {Event{Kind: NoteWritten, Note: "n0"}, claude, unchanged},
		"a note with no name":        {Event{Kind: NoteWritten}, claude, unchanged},
		"rewound":                    {Event{Kind: Rewound}, pi, all("idle")},
		"restarted":                  {Event{Kind: Restarted}, hook, all("idle")},
	} {
		walked[row.event.Kind] = true
		row.event.At, row.event.Begun.At = noon.Add(time.Second), noon.Add(time.Second)
		if row.event.LastReply == "" {
			row.event.LastReply = "r1"
		}
		var got []string
		for _, phase := range phases {
			before := reach(phase)
			got = append(got, outcome(Next(before, row.event, row.can)))
			if !reflect.DeepEqual(before, reach(phase)) {
				t.Errorf("%s: Next changed the state that it was given", name)
			}
		}
		if strings.Join(got, " | ") != row.want {
			t.Errorf("%s:\n got %s\nwant %s", name, strings.Join(got, " | "), row.want)
		}
	}
	if len(walked) != int(Restarted) {
		t.Errorf("the table has %d of the %d kinds", len(walked), Restarted)
	}
}

func TestAPhaseLapsesAtItsLimit(t *testing.T) {
	for phase, limit := range map[Phase]time.Duration{Requested: MaxStartTime, Answering: MaxSummaryTime, Summarising: MaxSummaryTime} {
		for _, sign := range []time.Duration{1, -1} { // the clock can be set back
			if s := reach(phase); !s.IsPending(noon.Add(sign*(limit-1)), "r1") || s.IsPending(noon.Add(sign*limit), "r1") || s.IsPending(noon, "r2") {
				t.Errorf("%s does not last %v", phase, sign*limit)
			}
		}
	}
	if s := reach(Answering); !s.HasJustGivenCheckpoint(noon.Add(time.Minute-1), Answering) || s.HasJustGivenCheckpoint(noon.Add(time.Minute), Answering) {
		t.Error("a hook is not expected for a minute")
	}
}

// after raises events a second apart, and returns the last outcome.
func after(s State, can Abilities, events ...Event) (_ State, last string) {
	for i, e := range events {
		e.At = noon.Add(time.Duration(i+1) * time.Second)
		e.Begun.At = e.At
		var actions []Action
		s, actions = Next(s, e, can)
		last = outcome(s, actions)
	}
	return s, last
}

func TestWhatALandingRemembers(t *testing.T) {
	hosts := Event{Kind: HostCompacting, LastReply: "r1", Begun: Begun{Tokens: 7}}
	done := func(r Report) Event {
		r.Name = "done"
		return Event{Kind: Compacted, LastReply: "r1", Report: r, Begun: Begun{Tokens: 3}}
	}
	goesOn := Event{Kind: StepEnded, LastReply: "r2"}
	for name, test := range map[string]struct {
		from   Phase
		events []Event
		want   string
	}{
		"ours":                         {Answering, []Event{done(Report{})}, "idle 0 900 true"},
		"ours, with a summary too":     {Summarising, []Event{done(Report{HasSummary: true})}, "idle 0 900 false"},
		"a checkpoint that was lost":   {Answering, []Event{done(Report{HasSummary: true})}, "idle 0 0 false"},
		"the host's":                   {Idle, []Event{hosts, done(Report{})}, "host 7 0 false"},
		"the user's":                   {Idle, []Event{hosts, done(Report{IsManual: true})}, "user 7 0 false"},
		"one that went unseen":         {Idle, []Event{done(Report{})}, "host 3 0 false"},
		"one with our ID":              {Requested, []Event{hosts, done(Report{ID: "ours"})}, "idle 7 0 false"},
		"one just after our request":   {Requested, []Event{hosts, done(Report{Began: noon.Add(MaxStartTime - 1)})}, "idle 7 0 false"},
		"one long after it":            {Requested, []Event{hosts, done(Report{Began: noon.Add(MaxStartTime)})}, "host 7 0 false"},
		"one from before it":           {Requested, []Event{hosts, done(Report{Began: noon.Add(-time.Second)})}, "host 7 0 false"},
		"a summary prepared ahead":     {Idle, []Event{hosts, goesOn, done(Report{})}, "host 7 0 false"},
		"a checkpoint that never went": {Answering, []Event{goesOn, done(Report{})}, "host 3 0 false"},
	} {
		s, _ := after(reach(test.from), openCode, test.events...)
		if got := fmt.Sprintf("%s %d %d %t", s.Last.Origin, s.Last.Tokens, s.Last.Kept, s.Last.NoSummary); got != test.want {
			t.Errorf("%s: got %s; want %s", name, got, test.want)
		}
	}
}

func TestTwoReportsAreOneCompaction(t *testing.T) {
	a, b := Event{Kind: Compacted, Report: Report{Name: "a", Other: "b"}}, Event{Kind: Compacted, Report: Report{Name: "b", Other: "a"}}
	for want, events := range map[string][]Event{"idle restore": {a, b}, "idle record restore": {a, b, b}} {
		if _, got := after(reach(Idle), hook, events...); got != want {
			t.Errorf("got %s; want %s", got, want)
		}
	}
	if _, got := after(reach(Idle), hook, a, Event{Kind: HostCompacting}, b); got != "idle record restore" {
		t.Errorf("a report of the next compaction was taken for the second of the last: %s", got)
	}
}

func TestOnlyAFailureOfOursHoldsTheNextBack(t *testing.T) {
	failed, landed := Event{Kind: Failed}, Event{Kind: Compacted, Report: Report{Name: "done"}}
	for _, test := range []struct {
		events []Event
		want   int
	}{{[]Event{failed}, 140_000}, {[]Event{failed, failed}, 140_000}, {[]Event{{Kind: Declined}}, 0}, {[]Event{failed, landed}, 0}, {[]Event{landed, failed}, 0}} {
		if s, _ := after(reach(Answering), pi, test.events...); s.CalledOffAt != test.want || s.IsUnanswered() {
			t.Errorf("after %+v: %+v", test.events, s)
		}
	}
}

func TestOnlyTheLatestBeginningsAreRemembered(t *testing.T) {
	begins := make([]Event, maxBeginnings+1)
	for i := range begins {
		begins[i].Kind = HostCompacting
	}
	few, _ := after(State{}, pi, begins[2:]...)
	many, _ := after(State{}, pi, begins...)
	if few.HasForgotten(noon) || !many.HasForgotten(noon.Add(time.Second)) || many.HasForgotten(noon.Add(2*time.Second)) {
		t.Errorf("remembered: %v", many.Beginnings)
	}
}

func TestAStateThatWasStoredWithoutAPhaseGetsOne(t *testing.T) {
	const at, earlier = `"at": "2026-01-01T12:00:00Z"`, `"at": "2026-01-01T11:59:00Z"`
	for stored, want := range map[string]Phase{
		`{}`:                          Waiting,
		`{"requested": {` + at + `}}`: Requested,
		`{"requested": {` + earlier + `}, "compacted": {` + at + `}}`:             Waiting,
		`{"requested": {` + at + `}, "expected": {` + earlier + `}}`:              Requested,
		`{"requested": {` + earlier + `}, "expected": {` + at + `}}`:              Summarising,
		`{"expected": {` + at + `, "kept": 9, "runs_hooks": true}}`:               Answering,
		`{"expected": {` + at + `, "kept": 9, "summarised": true}, "note": "n1"}`: Summarising,
	} {
		var s State
		if err := json.Unmarshal([]byte(stored), &s); err != nil || s.asOf(noon, "").Phase != want {
			t.Errorf("%s: got %s, %v; want %s", stored, s.asOf(noon, "").Phase, err, want)
		}
	}
}
