package seam

import (
	"strings"
	"testing"
	"time"

	"should-compact/session"
	"should-compact/signals"
)

type lullScene struct {
	Moment
	Conditions
	score int
}

func newLull(change func(*lullScene)) lullScene {
	s := lullScene{
		Moment{Size: 130_000, Limits: Limits{Wall: 200_000, Budget: 120_000}},
		Conditions{Now: time.Unix(1e9, 0), Cooldown: 10 * time.Minute}, 8,
	}
	change(&s)
	return s
}

func TestTriggers(t *testing.T) {
	for i, test := range []struct {
		idle, midTurn Rule
		compacts      string
		change        func(*lullScene)
	}{
		{AtIdle, Bar, "idle mid", func(*lullScene) {}},
		{AtIdle, Bar, "idle", func(s *lullScene) { s.score = 6 }},
		{Bar, Bar, "", func(s *lullScene) { s.score = 5 }},
		{Disabled, Disabled, "", func(s *lullScene) { s.Disabled = true }},
		{Subagent, Subagent, "", func(s *lullScene) { s.Subagent = true }},
		{HostOff, HostOff, "", func(s *lullScene) { s.HostOff = true }},
		{UnderBudget, UnderBudget, "", func(s *lullScene) { s.Size = 119_999 }},
		{UnderBudget, UnderBudget, "", func(s *lullScene) { s.Limits.Budget = 0 }},
		{Resting, Resting, "", func(s *lullScene) { s.Since = &Progress{4, 50_000} }},
		{Occupied, Bar, "mid", func(s *lullScene) { s.Occupied = true }},
		{Occupied, Bar, "mid", func(s *lullScene) { s.Evidence.Question = true }},
		{Cooldown, Cooldown, "", func(s *lullScene) { s.Last = s.Now.Add(-9 * time.Minute) }},
		{AtIdle, Bar, "idle mid", func(s *lullScene) { s.Last = s.Now.Add(-10 * time.Minute) }},
		{AtIdle, Bar, "idle mid", func(s *lullScene) { s.Last = s.Now.AddDate(1, 0, 0) }}, // the clock was set back
		{Bar, AtTheWall, "mid", func(s *lullScene) { s.Size, s.score, s.Last = 160_000, 0, s.Now }},
	} {
		s := newLull(test.change)
		idle, mid := Idle(s.Moment, s.score, s.Conditions), MidTurn(s.Moment, s.score, 4, s.Conditions)
		if idle.Rule != test.idle || mid.Rule != test.midTurn ||
			idle.Compact != strings.Contains(test.compacts, "idle") || mid.Compact != strings.Contains(test.compacts, "mid") {
			t.Errorf("case %d: got %+v and %+v", i, idle, mid)
		}
	}
}

func TestRoute(t *testing.T) {
	found := &signals.Finding{What: "x"}
	for _, test := range []struct {
		size, added int
		evidence    signals.Evidence
		want        Tier
	}{
		{30_000, 10, signals.Evidence{}, Cheap},
		{30_000, 500, signals.Evidence{}, Default},
		{30_000, 10, signals.Evidence{UnsavedEdit: found}, Default},
		{30_000, 10, signals.Evidence{ActiveError: found}, Strong},
		{90_000, 10, signals.Evidence{}, Default},
		{90_000, 40_000, signals.Evidence{}, LongContext},
		{150_000, 40_000, signals.Evidence{}, Strong},
	} {
		tail := session.Tail{Steps: []session.Step{{Kind: session.Prompt, Added: test.added}}}
		got := Route(Moment{Evidence: test.evidence, Size: test.size, Limits: Limits{Wall: 200_000}}, tail)
		if got.Tier != test.want || *got.Pressure != float64(test.size)/200_000 {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestObjection(t *testing.T) {
	for change, want := range map[Switch]string{
		{From: "opus", To: "haiku", Size: 30_000, Warm: true}:   "",
		{From: "opus", To: "sonnet", Size: 100_000, Warm: true}: "cache",
		{From: "sonnet", To: "opus", Size: 100_000, Warm: true}: "cache",
		{From: "sonnet", To: "opus", Size: 100_000}:             "",
		{From: "opus", To: "haiku", Size: 160_000}:              "",
		{From: "opus", To: "claude-haiku-4-5", Size: 160_000}:   "too large",
		{From: "opus", To: "sonnet[1m]", Size: 300_000}:         "",
		{From: "opus", To: "local", Size: 30_000}:               "not known",
		{From: "opus", To: "local", Size: 30_000, Window: 1e5}:  "",
	} {
		if got := change.Objection(nil); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%+v: got %q; want %q", change, got, want)
		}
	}
}

func TestTheUsersFactsOutrankTheTable(t *testing.T) {
	users := ModelTable{"haiku": {Window: 50_000}, "local": {Window: 32_000, Price: 0.1}}
	for model, want := range map[string]ModelFacts{
		"claude-haiku-4-5":             {Window: 50_000, Price: 2, CacheRead: 0.1},
		"ollama/LOCAL":                 {Window: 32_000, Price: 0.1, CacheRead: 0},
		"us.anthropic.claude-opus-4-6": {Window: 200_000, Price: 10, CacheRead: 0.1},
		"claude-opus-4-6[1m]":          {Window: 1_000_000, Threshold: 367_000, Price: 10, CacheRead: 0.1},
		"claude-sonnet-5":              {Window: 1_000_000, Threshold: 367_000, Price: 4, CacheRead: 0.1},
		"claude-opus-5-5":              {Window: 1_000_000, Threshold: 367_000, Price: 8, CacheRead: 0.05},
		"fable":                        {Window: 1_000_000, Threshold: 367_000, Price: 16, CacheRead: 0.025},
		"anthropic/claude-opus-4.8":    {Window: 1_000_000, Threshold: 367_000, Price: 10, CacheRead: 0.1},
		"claude-opus-6":                {Window: 1_000_000, Threshold: 367_000, Price: 8, CacheRead: 0.05},
		"claude-unheard-of":            {Window: 200_000, CacheRead: 0.1},
		"other":                        {},
	} {
		if got := users.Facts(model); got != want {
			t.Errorf("%s: got %+v; want %+v", model, got, want)
		}
	}
}
