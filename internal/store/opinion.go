package store

import (
	"fmt"
	"strings"
	"time"
)

// Opinions are the second opinions that a session has asked for.
type Opinions struct {
	// Count is how many there have been since the last compaction. Routine counts those
	// among them that were about an ordinary step, and RoutineAt is the size at the last of those.
	Count     int `json:"count,omitzero"`
	Routine   int `json:"routine,omitzero"`
	RoutineAt int `json:"routine_at,omitzero"`
	// Moment identifies what the latest was about. Reasoning is the scorer's, and Fault why it could not be used.
	Moment    string  `json:"moment,omitzero"`
	Latest    Opinion `json:"latest,omitzero"`
	Reasoning string  `json:"reasoning,omitzero"`
	Fault     string  `json:"fault,omitzero"`
}

// An Opinion is what came of one question to the scorer. It holds nothing of the conversation.
type Opinion struct {
	Asked   time.Time `json:"asked"`
	Outcome Outcome   `json:"outcome"`
	// OurScore is the score that was in doubt. Score and Boundary are what the scorer said, if it could be read.
	OurScore int    `json:"our_score"`
	Score    *int   `json:"score,omitzero"`
	Boundary string `json:"boundary,omitzero"`
}

// An Outcome says what came of asking a model or a scorer.
type Outcome string

// The outcomes.
const (
	Awaited      Outcome = "awaited"
	Used         Outcome = "used"
	Late         Outcome = "late"         // the session had moved on
	Inconsistent Outcome = "inconsistent" // the reply contradicts itself or a signal
	Failed       Outcome = "failed"       // there was no reply in time, or none that could be read
)

// String says what the scorer said, and whether it counted.
func (o Opinion) String() string {
	said := "it gave no usable answer"
	if o.Score != nil {
		said = strings.TrimSpace(fmt.Sprintf("it said %d %s", *o.Score, o.Boundary))
	}
	switch o.Outcome {
	case Awaited:
		return fmt.Sprintf("it has not answered, so our %d stands", o.OurScore)
	case Used:
		return fmt.Sprintf("%s, which counted in place of our %d", said, o.OurScore)
	case Late:
		return said + ", but the session had moved on"
	case Inconsistent:
		said += ", which does not fit the rest of its reply"
	case Failed: // there is no more to say
	}
	return fmt.Sprintf("%s, so our %d stood", said, o.OurScore)
}
