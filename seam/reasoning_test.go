package seam

import (
	"testing"

	"should-compact/signals"
)

func TestAnAssessmentSaysWhatItRestsOn(t *testing.T) {
	const calm = " No tool call is open, no edit is in flight, nothing is failing. "
	commit := signals.Finding{What: "the work is committed", Line: 9}
	server := []signals.Finding{{What: "a server is running", Line: -2}}
	for _, test := range []struct {
		moment          Moment
		line, reasoning string
	}{
		{
			Moment{Evidence: signals.Evidence{Phase: signals.Starting}, Gaps: []string{"a line is torn"}},
			"4/10 wait: nothing has been done since the last compaction",
			"Nothing has been done since the last compaction." + calm + "The size is unknown: no model call has been counted since the session began or was compacted. A line is torn.",
		},
		{
			Moment{Size: 90_000, Evidence: signals.Evidence{ActiveError: &signals.Finding{What: "the tests failed", Detail: "`make`", Line: 4}, UnsavedEdit: &signals.Finding{What: "an edit is open"}}},
			"1/10 hold: the tests failed",
			"Line 4: the tests failed (`make`). An edit is open. 90k tokens against an unknown wall.",
		},
		{
			Moment{Size: 90_000, Limits: Limits{Wall: 200_000}, Evidence: signals.Evidence{Seam: &signals.Seam{Finding: commit, Boundary: signals.TaskComplete, Firm: true}, Background: server}},
			"7/10 compact: the work is committed",
			"Line 9: the work is committed." + calm + "Line 2 from the end: a server is running. 90k tokens against a wall of 200k.",
		},
	} {
		if got := Assess(test.moment); got.String() != test.line || got.Reasoning != test.reasoning {
			t.Errorf("got %s\n%s", got, got.Reasoning)
		}
	}
}

func TestWhatIsNotKnownIsNotGivenAsZero(t *testing.T) {
	if got := Assess(Moment{}).Context; got != (Context{WallSource: Unknown}) {
		t.Errorf("got %+v", got)
	}
}
