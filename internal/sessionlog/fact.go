// Package sessionlog has the facts of a session's log: its pins, and what its compactions have recorded.
package sessionlog

import (
	"iter"
	"slices"
	"strings"
	"time"

	"should-compact/internal/plain"
	"should-compact/internal/redact"
	"should-compact/session"
)

// The kinds of fact. Retracted cancels an earlier one, as facts are only ever appended.
const (
	Constraint = "CONSTRAINT"
	Prompt     = "PROMPT"
	Correction = "CORRECTION"
	Rejected   = "REJECTED"
	Identifier = "ID"
	Retracted  = "RETRACTED"
)

// A Fact is one line of the session log, which outlives the transcript's compactions and forks.
type Fact struct {
	Kind, Text string
	// Source is the step or call that it was taken from, at Line. A pin has none.
	Source string
	Line   int
	Time   time.Time
}

// IsPin reports whether somebody chose to keep a fact.
func (f Fact) IsPin() bool { return f.Source == "" }

// IsUsersWords reports whether a fact that has a source is something that the user said.
func (f Fact) IsUsersWords() bool { return f.Kind != Rejected && f.Kind != Identifier }

// NewFact makes a fact of one line without secrets. A text that starts with a
// kind, as in "ID: 1234", is of that kind and otherwise of the one given.
func NewFact(kind, text string) Fact {
	text = strings.Join(strings.Fields(plain.Text(redact.Text(text))), " ")
	if own, rest, found := strings.Cut(text, ": "); found && own != Retracted && own != Prompt && IsKind(own) {
		return Fact{Kind: own, Text: rest}
	}
	return Fact{Kind: kind, Text: text}
}

// IsKind reports whether a word names a kind of fact.
func IsKind(word string) bool {
	return slices.Contains([]string{Constraint, Prompt, Correction, Rejected, Identifier, Retracted}, word)
}

// Facts are the lines of a log in order, retractions included.
type Facts []Fact

// Standing returns the facts that have not been retracted.
func (all Facts) Standing() (standing Facts) {
	for _, f := range all {
		if f.Kind == Retracted {
			standing = slices.DeleteFunc(standing, func(old Fact) bool { return old.Text == f.Text })
		} else {
			standing = append(standing, f)
		}
	}
	return standing
}

// Pins returns those of the facts that are pins.
func (all Facts) Pins() (pins Facts) {
	for _, f := range all {
		if f.IsPin() {
			pins = append(pins, f)
		}
	}
	return pins
}

// RetractedSources returns the steps and calls whose facts have all been retracted.
func (all Facts) RetractedSources() map[string]bool {
	retracted := map[string]bool{}
	for _, fact := range all {
		retracted[fact.Source] = fact.Source != ""
	}
	for _, fact := range all.Standing() {
		delete(retracted, fact.Source)
	}
	return retracted
}

// Lacking returns those of some other facts that these have no copy of.
func (all Facts) Lacking(others Facts) Facts {
	return slices.DeleteFunc(slices.Clone(others), func(other Fact) bool {
		return slices.ContainsFunc(all, func(f Fact) bool {
			return f.Kind == other.Kind && f.Text == other.Text && f.Source == other.Source && f.Time.Equal(other.Time)
		})
	})
}

// PlanSuffix tells apart the two facts that a rejected plan gives. The source of the user's
// words is the call's ID, and that of the plan is the ID with this after it.
const PlanSuffix = "/plan"

// Sources yields each Source that a fact taken from a step can have.
func Sources(step session.Step) iter.Seq[string] {
	return func(yield func(string) bool) {
		more := yield(step.ID)
		for i := 0; more && i < len(step.Calls); i++ {
			call := &step.Calls[i]
			more = yield(call.ID) && (call.Action != session.OfferPlan || yield(call.ID+PlanSuffix))
		}
	}
}
