package seam

import (
	"testing"

	"should-compact/signals"
)

func TestLimits(t *testing.T) {
	claude := Model{Name: "claude-sonnet-5"}
	large := Model{Name: claude.Name, Reported: 1_000_000}
	for name, test := range map[string]struct {
		setup Setup
		model Model
		want  Limits
	}{
		"nothing known":                {Setup{Budget: AutoBudget}, Model{Name: "other"}, Limits{0, Unknown, 0, 0}},
		"a guess":                      {Setup{Budget: AutoBudget}, claude, Limits{200_000, FromModel, 200_000, 135_000}},
		"armed":                        {Setup{Budget: AutoBudget, Armed: true}, claude, Limits{200_000, FromModel, 200_000, 120_000}},
		"a share":                      {Setup{BudgetPercent: 70}, large, Limits{400_000, FromModel, 1_000_000, 280_000}},
		"out of reach":                 {Setup{Budget: 250_000}, claude, Limits{200_000, FromModel, 200_000, 135_000}},
		"a share out of reach":         {Setup{BudgetPercent: 90}, claude, Limits{200_000, FromModel, 200_000, 135_000}},
		"a wall beyond the window":     {Setup{Wall: 400_000, Source: FromFlag, Budget: 300_000}, Model{Reported: 200_000}, Limits{400_000, FromFlag, 200_000, 135_000}},
		"the host knows better":        {Setup{HostWindow: 150_000, HostWall: 400_000}, large, Limits{400_000, FromHost, 1_000_000, 0}},
		"a small wall":                 {Setup{Wall: 80_000, Source: FromFlag, Budget: 70_000}, claude, Limits{80_000, FromFlag, 0, 30_000}},
		"above 400k":                   {Setup{Budget: 500_000, HostWall: 620_000}, large, Limits{580_000, FromHost, 1_000_000, 500_000}},
		"more than the host allows":    {Setup{Budget: 500_000, HostWall: 400_000}, large, Limits{400_000, FromHost, 1_000_000, 335_000}},
		"a threshold that was lowered": {Setup{Budget: AutoBudget, HostWall: 160_000}, large, Limits{160_000, FromHost, 1_000_000, 95_000}},
		"answered above 200k":          {Setup{Budget: AutoBudget}, Model{Name: claude.Name, Peak: 200_001}, Limits{400_000, FromModel, 1_000_000, 300_000}},
		"reported":                     {Setup{}, Model{Name: "other", Reported: 128_000}, Limits{128_000, FromModel, 128_000, 0}},
		"the host's window":            {Setup{HostWindow: 300_000}, claude, Limits{300_000, FromHost, 200_000, 0}},
		"a wall outranks guess":        {Setup{Wall: 5_000_000, Source: FromEnv, HostWindow: 300_000}, claude, Limits{5_000_000, FromEnv, 0, 0}},
		"but not after a switch":       {Setup{Wall: 900_000, Source: FromFlag}, Model{Name: claude.Name, Changed: true}, Limits{900_000, FromFlag, 200_000, 0}},
	} {
		if got := test.setup.Limits(test.model); got != test.want {
			t.Errorf("%s: got %+v; want %+v", name, got, test.want)
		}
	}
}

func TestScores(t *testing.T) {
	found := &signals.Finding{What: "x"}
	at := func(b signals.Boundary, firm bool) *signals.Seam { return &signals.Seam{Boundary: b, Firm: firm} }
	for _, test := range []struct {
		evidence signals.Evidence
		want     int
	}{
		{signals.Evidence{OpenCall: found, UnsavedEdit: found}, 0},
		{signals.Evidence{UnsavedEdit: found, Seam: at(signals.TaskComplete, true)}, 2},
		{signals.Evidence{ActiveError: found}, 3},
		{signals.Evidence{}, 4},
		{signals.Evidence{Background: []signals.Finding{*found}}, 4},
		{signals.Evidence{Phase: signals.Working}, 5},
		{signals.Evidence{Phase: signals.BetweenTurns}, 6},
		{signals.Evidence{Seam: at(signals.TaskComplete, false), Background: []signals.Finding{*found}}, 6},
		{signals.Evidence{Seam: at(signals.ImplementationToTesting, true)}, 7},
		{signals.Evidence{Seam: at(signals.TaskComplete, true)}, 8},
		{signals.Evidence{Seam: at(signals.DebuggingToNext, false)}, 8},
		{signals.Evidence{Seam: at(signals.PlanningToImplementation, true)}, 9},
		{signals.Evidence{Seam: at(signals.Abandoned, true)}, 10},
	} {
		if got := Assess(Moment{Evidence: test.evidence, Size: 100_000}); got.Score != test.want {
			t.Errorf("%+v: %v; want %d", test.evidence, got, test.want)
		}
	}
}

func TestDecide(t *testing.T) {
	type scene struct {
		Moment
		CompactRequest
		score int
	}
	for _, test := range []struct {
		rule   Rule
		block  bool
		change func(*scene)
	}{
		{Bar, true, func(*scene) {}},
		{Disabled, false, func(s *scene) { s.Disabled = true }},
		{Manual, false, func(s *scene) { s.Manual = true }},
		{Overflowed, false, func(s *scene) { s.Overflowed = true }},
		{Unmeasured, false, func(s *scene) { s.Size = 0 }},
		{Unmeasured, false, func(s *scene) { s.Limits.Wall = 0 }},
		{AtTheWall, false, func(s *scene) { s.Size = 160_000 }},
		{AtTheWindow, false, func(s *scene) { s.Limits.Window = 161_000 }},
		{Bar, false, func(s *scene) { s.DryRun = true }},
		{AskedTwice, false, func(s *scene) { s.Live.AskedTwice = true }},
		{Unarmed, false, func(s *scene) { s.Live.AskPoint = 0 }},
		{Bar, true, func(s *scene) { s.Live.AskPoint, s.Limits.Source = 0, FromEnv }},
		{Behind, false, func(s *scene) { s.Live.Behind = true }},
		{Delegating, false, func(s *scene) { s.Live.Delegating = true }},
		{AskedEarly, false, func(s *scene) { s.Size = 90_000 }},
		{Subagent, true, func(s *scene) { s.Live.Subagent, s.score = true, 10 }},
		{Resting, true, func(s *scene) { s.Live.Since, s.score = &Progress{4, 90_000}, 10 }},
		{Resting, true, func(s *scene) { s.Live.Since, s.score = &Progress{9, 39_999}, 10 }},
		{Bar, false, func(s *scene) { s.Live.Since, s.score = &Progress{5, 40_000}, 8 }},
		{Threshold, true, func(s *scene) { s.Limits.Budget = 0 }},
		{Threshold, false, func(s *scene) { s.Limits.Budget, s.score = 0, 4 }},
		{UnderBudget, true, func(s *scene) { s.Size, s.score = 119_999, 10 }},
		{Bar, true, func(s *scene) { s.score = 7 }},
		{Bar, false, func(s *scene) { s.score, s.Evidence.Phase = 7, signals.BetweenTurns }},
		{Bar, true, func(s *scene) { s.score, s.Evidence.Phase = 6, signals.BetweenTurns }},
		{Bar, false, func(s *scene) { s.score, s.Evidence.Phase, s.Size = 6, signals.BetweenTurns, 125_000 }},
		{Bar, false, func(s *scene) { s.score, s.Size = 4, 159_000 }},
		{Bar, true, func(s *scene) { s.Size = 159_999 }},
	} {
		s := scene{
			Moment{Size: 121_000, Limits: Limits{Wall: 200_000, Source: FromModel, Budget: 120_000}},
			CompactRequest{Threshold: 4, Live: &Live{AskPoint: 120_000}}, 2,
		}
		test.change(&s)
		if got := Decide(s.Moment, s.score, s.CompactRequest); got.Rule != test.rule || got.Block != test.block || got.WouldBlock != s.DryRun {
			t.Errorf("got %+v; want %s, block=%t", got, test.rule, test.block)
		}
	}
}
