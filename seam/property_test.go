package seam

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"

	"should-compact/session"
	"should-compact/signals"
)

// TestMain fixes the seed, so that a failure in CI fails on every machine.
// Pass -rapid.seed to try others.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "3000")
	os.Exit(m.Run())
}

var anyCall = rapid.Custom(func(t *rapid.T) session.Call {
	return session.Call{
		Action:     session.Action(rapid.IntRange(0, int(session.Collect)).Draw(t, "action")),
		Outcome:    rapid.SampledFrom([]session.Outcome{session.Done, session.Done, session.Done, session.Open, session.Failed, session.Denied}).Draw(t, "outcome"),
		Target:     rapid.SampledFrom([]string{"a.go", "plan.md", "go test", "go vet", "git commit", "git restore ."}).Draw(t, "target"),
		Output:     rapid.SampledFrom([]string{"", "FAIL", "ok  shop"}).Draw(t, "output"),
		Background: rapid.SampledFrom([]string{"", "", "", "b1"}).Draw(t, "background"),
	}
})

var anyStep = rapid.Custom(func(t *rapid.T) session.Step {
	step := session.Step{
		Kind: session.Kind(max(rapid.IntRange(-12, int(session.Switch)).Draw(t, "kind"), 0)),
		Text: rapid.SampledFrom([]string{"", "Done.", "Shall I?", "Let me fix it.", "I abandon this because it is slow.", "b1"}).Draw(t, "text"),
	}
	if step.Kind == session.Reply {
		step.Tokens = rapid.IntRange(0, 1_100_000).Draw(t, "tokens")
		step.Calls = rapid.SliceOfN(anyCall, 0, 2).Draw(t, "calls")
	}
	return step
})

func TestInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		setup := Setup{Wall: rapid.IntRange(0, 3_000_000).Draw(t, "wall"), Source: FromFlag, Budget: rapid.IntRange(AutoBudget, 500_000).Draw(t, "budget")}
		model := Model{Name: "claude-x", Reported: rapid.SampledFrom([]int{0, 200_000, 1_000_000}).Draw(t, "window"), Changed: rapid.Bool().Draw(t, "changed")}
		tail := session.Tail{Steps: rapid.SliceOfN(anyStep, 0, 12).Draw(t, "steps")}
		m := MomentOf(signals.Read(tail), tail, setup.Limits(model))
		ask := CompactRequest{Manual: rapid.Bool().Draw(t, "manual"), Threshold: rapid.IntRange(0, 10).Draw(t, "threshold"), Live: rapid.Make[*Live]().Draw(t, "live")}
		a := Assess(m)
		d := Decide(m, a.Score, ask)

		farther := m
		farther.Limits.Wall = 9_000_000
		bands := [...]Verdict{Hold, Hold, Hold, Hold, Wait, Wait, Wait, Compact, Compact, Compact, Compact}
		for invariant, holds := range map[string]bool{
			"0 to 3 exactly when a hold signal is true": a.Score <= 3 == a.Signals.Hold(),
			"the verdict matches the band":              a.Verdict == bands[a.Score],
			"a boundary exactly from 7":                 a.Boundary != nil == (a.Score >= 7),
			"no block at the wall":                      !d.Block || !a.Signals.AtTheWall,
			"no block on a manual trigger":              !d.Block || !ask.Manual,
			"no block near a reported window":           !d.Block || model.Reported == 0 || m.Size < model.Reported-40_000,
			"a supplied wall is used exactly":           setup.Wall == 0 || *a.Context.Wall == setup.Wall,
			"the wall never changes the score":          Assess(farther).Score == a.Score,
			"a higher score is never blocked instead":   d.Block || !Decide(m, a.Score+1, ask).Block,
		} {
			if !holds {
				t.Errorf("%s: %+v, %+v", invariant, a, d)
			}
		}
	})
}
