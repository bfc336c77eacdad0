package seam

import (
	"testing"

	"should-compact/signals"
)

func TestAnOpinionIsOnlyWorthAskingWhereItCouldChangeTheAnswer(t *testing.T) {
	for name, test := range map[string]struct {
		size int
		ours Assessment
		want bool
	}{
		"mid-task":          {130_000, Assessment{Score: 5}, true},
		"at a weak seam":    {130_000, Assessment{Score: 7}, true},
		"at a firm one":     {130_000, Assessment{Score: 8}, false},
		"during an edit":    {130_000, Assessment{Score: 2, Signals: signals.Signals{UnsavedEdit: true}}, false},
		"under the budget":  {100_000, Assessment{Score: 5}, false},
		"close to the wall": {160_000, Assessment{Score: 5}, false},
	} {
		m := Moment{Size: test.size, Limits: Limits{Wall: 200_000, Budget: 120_000}}
		if got := Uncertain(m, test.ours, CompactRequest{Threshold: 4, DryRun: true}); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAnOpinionIsAdoptedIfItsScoreGoesWithItsBoundary(t *testing.T) {
	ours := Assessment{Score: 5, Verdict: Wait}
	for boundary, allowed := range map[signals.Boundary][2]int{"": {4, 6}, signals.TaskComplete: {7, 10}, signals.ImplementationToTesting: {7, 7}} {
		for score := range 12 {
			want, fits := ours.Score, score >= allowed[0] && score <= allowed[1]
			if fits {
				want = score
			}
			if got, err := ours.Adopt(ours.Rescored(score, boundary, "So it seems.")); got.Score != want || (err == nil) != fits {
				t.Errorf("%d at %q: got %v, %v", score, boundary, got, err)
			}
		}
	}
}

func TestAnOpinionCannotDenyWhatWasMeasured(t *testing.T) {
	calm, editing := Assessment{Score: 5}, Assessment{Score: 2, Signals: signals.Signals{UnsavedEdit: true}}
	for name, test := range map[string]struct{ ours, theirs Assessment }{
		"it adds a signal":         {calm, editing.Rescored(6, "", "")},
		"it overrules a signal":    {editing, editing.Rescored(8, signals.TaskComplete, "")},
		"its verdict is another's": {calm, Assessment{Score: 6, Verdict: Compact}},
	} {
		if got, err := test.ours.Adopt(test.theirs); err == nil || got.Score != test.ours.Score {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}
