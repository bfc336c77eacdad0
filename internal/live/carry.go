package live

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/checkpoint"
	"should-compact/internal/plain"
	"should-compact/internal/store"
)

// longestPin keeps one fact from crowding the rest out of a checkpoint.
const longestPin = 2000

// Checkpoint builds the session's checkpoint, and writes nothing. When either
// the transcript or the log cannot be read, it returns what the other holds
// along with the error.
func (s *Session) Checkpoint() (checkpoint.Checkpoint, error) {
	var builder checkpoint.Builder
	readErr := s.Each(builder.Add)
	log, logErr := s.Log()
	return builder.Checkpoint(log), errors.Join(readErr, logErr)
}

// Restoration returns the text that carries a checkpoint across a compaction.
func (s *Session) Restoration(c checkpoint.Checkpoint) string {
	return c.Render(int(s.Settings.RestoreChars), "The recall tool (or `should-compact recall QUERY`) searches all that the summary dropped; get_archived_result fetches a result by id.")
}

// Log returns the session log, with the facts of a parent that a fork has yet to copy.
func (s *Session) Log() (store.Log, error) {
	log, err := s.Files.Log()
	if err == nil {
		log = log.With(log.Lacking(s.inheritance()))
	}
	return log, err
}

// Remember adds facts to the log, other than those that it has.
func (s *Session) Remember(facts []store.Fact) error {
	return s.addFacts(func(log store.Log) ([]store.Fact, error) {
		logged := map[string]bool{}
		for _, fact := range log.Facts() {
			logged[fact.Source] = true
		}
		return slices.DeleteFunc(facts, func(f store.Fact) bool { return logged[f.Source] }), nil
	})
}

// Pin adds a fact that every checkpoint will hold.
func (s *Session) Pin(text string) (store.Fact, error) {
	fact := store.NewFact(store.Constraint, text)
	switch length := len([]rune(fact.Text)); {
	case length == 0:
		return fact, errors.New("there is no text to pin")
	case length > longestPin:
		return fact, fmt.Errorf("a pin may have %d characters, and this has %d; put the text in a file and pin its path", longestPin, length)
	}
	return fact, s.addFacts(func(log store.Log) ([]store.Fact, error) {
		if slices.ContainsFunc(log.Standing(), func(f store.Fact) bool { return f.Source == "" && f.Kind == fact.Kind && f.Text == fact.Text }) {
			return nil, nil
		}
		return []store.Fact{fact}, nil
	})
}

// Retract cancels the fact with this text, or the only one that contains it.
func (s *Session) Retract(text string) (retracted store.Fact, err error) {
	text = store.NewFact(store.Constraint, text).Text
	err = s.addFacts(func(log store.Log) ([]store.Fact, error) {
		matches := slices.DeleteFunc(log.Standing(), func(f store.Fact) bool { return text == "" || !strings.Contains(f.Text, text) })
		if exact := slices.IndexFunc(matches, func(f store.Fact) bool { return f.Text == text }); exact >= 0 {
			matches = matches[exact : exact+1]
		}
		if len(matches) != 1 {
			return nil, fmt.Errorf("%d facts contain %q, so none was retracted; `should-compact log` lists them", len(matches), plain.Clip(text, 60))
		}
		retracted = matches[0]
		return []store.Fact{{Kind: store.Retracted, Text: retracted.Text}}, nil
	})
	return retracted, err
}

// Inherit copies a parent's facts into a fork's log, and claims its archived results.
func (s *Session) Inherit() error { return errors.Join(s.claimStubs(), s.Remember(nil)) }

func (s *Session) addFacts(choose func(store.Log) ([]store.Fact, error)) error {
	inherited := s.inheritance() // searched for outside the lock
	err := s.Files.AddFacts(func(log store.Log) ([]store.Fact, error) {
		missing := log.Lacking(inherited)
		more, err := choose(log.With(missing))
		return append(missing, more...), err
	})
	if err != nil {
		return err
	}
	return s.Update(func(state *store.State) error {
		state.Inherited = state.Inherited || s.Bytes() > 0
		return nil
	})
}
