package seam

import (
	"testing"

	"should-compact/session"
	"should-compact/signals"
)

func TestOnlyWhatCameAfterTheLastCountIsEstimated(t *testing.T) {
	tail := session.Tail{Steps: []session.Step{{Kind: session.Reply, Tokens: 100_000, Added: 8000}, {Kind: session.Prompt, Added: 500}}}
	if m := MomentOf(signals.Read(tail), tail, Limits{}); m.Size != 108_500 || m.Estimated != 8500 {
		t.Errorf("%d tokens, of which %d are estimated", m.Size, m.Estimated)
	}
}

// A veto at a size that is really larger would end the user's turn.
func TestAnEstimateMayBeShortByHalf(t *testing.T) {
	for _, test := range []struct {
		size, estimated, askPoint int
		want                      Rule
	}{
		{150_000, 53_998, 120_000, Bar},
		{150_000, 54_000, 120_000, AtTheWindow},
		{130_000, 19_998, 142_000, AskedEarly},
		{130_000, 20_000, 142_000, Bar},
	} {
		m := Moment{Size: test.size, Estimated: test.estimated, Limits: Limits{Wall: 200_000, Window: 200_000, Budget: 120_000}}
		got := Decide(m, 2, CompactRequest{Threshold: 4, Live: &Live{AskPoint: test.askPoint}})
		if got.Rule != test.want || got.Block != (test.want == Bar) {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestOurCountMayBeWellUnderTheHosts(t *testing.T) {
	for size, want := range map[int]bool{84_999: false, 85_000: true, 120_000: true} {
		if got := Reaches(size, 100_000); got != want {
			t.Errorf("%d: got %t", size, got)
		}
	}
}

func TestWhenDisabledOnlyAnArmedHostIsMadeToRest(t *testing.T) {
	m := Moment{Size: 130_000, Limits: Limits{Wall: 200_000, Budget: 120_000}}
	for name, test := range map[string]struct {
		live *Live
		want Rule
	}{
		"no state":              {nil, Disabled},
		"unarmed":               {&Live{AskPoint: 120_000, Since: &Progress{1, 1000}}, Disabled},
		"armed, and rested":     {&Live{Armed: true, AskPoint: 120_000, Since: &Progress{9, 90_000}}, Disabled},
		"armed, just compacted": {&Live{Armed: true, AskPoint: 120_000, Since: &Progress{1, 1000}}, Resting},
	} {
		if got := Decide(m, 2, CompactRequest{Disabled: true, Live: test.live}); got.Rule != test.want || got.Block != (test.want == Resting) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestTheBudgetKeepsClearOfEveryLimit(t *testing.T) {
	claude := Model{Name: "claude-sonnet-5"}
	highWall := Setup{Wall: 400_000, Source: FromFlag, Budget: AutoBudget}
	for name, test := range map[string]struct {
		setup Setup
		model Model
		want  Limits
	}{
		"a lowered blocking limit":      {Setup{BlockingLimit: 140_000, Budget: AutoBudget}, claude, Limits{163_000, FromModel, 163_000, 98_000}},
		"a wall for a larger model":     {highWall, Model{Reported: 200_000}, Limits{400_000, FromFlag, 200_000, 150_000}},
		"that wall with no window":      {highWall, claude, Limits{400_000, FromFlag, 0, 300_000}},
		"a budget right at the margin":  {Setup{Budget: 160_000}, claude, Limits{200_000, FromModel, 200_000, 135_000}},
		"an answer at exactly 200k":     {Setup{}, Model{Name: claude.Name, Peak: 200_000}, Limits{200_000, FromModel, 200_000, 0}},
		"such an answer after a switch": {Setup{Wall: 900_000, Source: FromFlag}, Model{Name: claude.Name, Peak: 200_000, Changed: true}, Limits{900_000, FromFlag, 200_000, 0}},
	} {
		if got := test.setup.Limits(test.model); got != test.want {
			t.Errorf("%s: got %+v; want %+v", name, got, test.want)
		}
	}
}

func TestTheWallOutranksABudgetUnlessThatIsOff(t *testing.T) {
	for budget, want := range map[int]bool{300_000: true, 0: false} {
		m := Moment{Size: 165_000, Limits: Limits{Wall: 400_000, Window: 200_000, Budget: budget}}
		if got := MidTurn(m, 0, 4, Conditions{}); got.Compact != want {
			t.Errorf("with a budget of %d: %+v", budget, got)
		}
	}
}

func TestAColdReturnCompactsFromTheSizeAtWhichThatPays(t *testing.T) {
	for _, test := range []struct {
		size, budget int
		want         Rule
	}{
		{99_999, 135_000, UnderBudget}, {100_000, 135_000, Cold}, {80_000, 70_000, Cold}, {150_000, 0, UnderBudget}, {0, 135_000, Unmeasured},
	} {
		got := ColdReturn(Moment{Size: test.size, Limits: Limits{Wall: 200_000, Budget: test.budget}}, 8, 40_000, Conditions{})
		if got.Rule != test.want || got.Compact != (test.want == Cold) {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestTheCheapModelIsNotGivenAPlanOrAContextOfUnknownSize(t *testing.T) {
	for _, test := range []struct {
		size     int
		boundary signals.Boundary
		want     Tier
	}{
		{30_000, signals.TaskComplete, Cheap},
		{30_000, signals.PlanningToImplementation, Default},
		{30_000, signals.ResearchToPlanning, Default},
		{0, signals.TaskComplete, Default},
	} {
		m := Moment{Size: test.size, Evidence: signals.Evidence{Seam: &signals.Seam{Boundary: test.boundary}}}
		if got := Route(m, session.Tail{}); got.Tier != test.want || got.Pressure != nil {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestAWarmCacheIsOnlyGivenUpWhileTheSwitchSavesMore(t *testing.T) {
	for _, test := range []struct {
		from, to string
		largest  int
	}{{"opus", "sonnet", 19_700}, {"sonnet", "opus", 8700}, {"one", "another", 28_800}} {
		for size, allowed := range map[int]bool{test.largest: true, test.largest + 100: false} {
			change := Switch{From: test.from, To: test.to, Window: 200_000, Size: size, Warm: true}
			if got := change.Objection(nil); (got == "") != allowed {
				t.Errorf("%+v: got %q", change, got)
			}
		}
	}
}
