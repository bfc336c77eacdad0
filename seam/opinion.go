package seam

import (
	"errors"
	"fmt"

	"should-compact/internal/plain"
	"should-compact/signals"
)

// Uncertain reports whether a request is worth a second opinion: its answer turns
// on the score, and the score is neither a measured hold nor a firm seam.
func Uncertain(m Moment, a Assessment, request CompactRequest) bool {
	request.DryRun = false
	return a.Doubtful(func(score int) bool { return !Decide(m, score, request).Block })
}

// Doubtful is [Uncertain] for any decision. compacts says what that would come to at a score.
func (a Assessment) Doubtful(compacts func(score int) bool) bool {
	return !a.Signals.Hold() && a.Score <= compactScore && compacts(waitScore) != compacts(10)
}

// Rescored returns the same signals with another's judgement of the work. boundary may be empty.
func (a Assessment) Rescored(score int, boundary signals.Boundary, reasoning string) Assessment {
	a.Score, a.Verdict, a.Reasoning, a.Boundary = score, verdictOf(score), reasoning, nil
	if boundary != "" {
		a.Boundary = &boundary
	}
	return a
}

// Adopt returns our assessment with another's judgement of the work in it. It
// refuses one that breaks an invariant or denies what was measured.
func (a Assessment) Adopt(other Assessment) (Assessment, error) {
	low, high := waitScore, compactScore-1
	if other.Boundary != nil {
		low, high = compactScore, 10
		if *other.Boundary == signals.ImplementationToTesting {
			high = compactScore
		}
	}
	switch {
	case other.Signals != a.Signals:
		return a, errors.New("it contradicts a measured signal, which it must repeat as it was given")
	case other.Verdict != verdictOf(other.Score):
		return a, fmt.Errorf("its verdict of %s does not go with a score of %d", other.Verdict, other.Score)
	case a.Signals.Hold():
		return a, errors.New("a signal holds the score down, and no opinion can overrule that")
	case other.Score < low || other.Score > high:
		return a, fmt.Errorf("its score of %d does not go with its boundary, which allows %d to %d",
			other.Score, low, high)
	}
	a.Reasoning = fmt.Sprintf("Second opinion: %s Our own score was %d. %s", plain.Line(other.Reasoning, 1000), a.Score,
		a.Reasoning)
	a.Score = other.Score
	a.Verdict = other.Verdict
	a.Boundary = other.Boundary
	a.Summary = "a second opinion"
	return a, nil
}
