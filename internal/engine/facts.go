package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/disk"
	"should-compact/internal/plain"
	"should-compact/internal/sessionlog"
	"should-compact/internal/store"
	"should-compact/session"
)

// maxPin keeps one fact from crowding the rest out of a checkpoint.
const maxPin = 2000

// remember adds facts to the log, other than those that it has.
func (s *Session) remember(facts sessionlog.Facts) error {
	return s.addFacts(func(logged sessionlog.Facts) (sessionlog.Facts, error) {
		sources := map[string]bool{}
		for _, fact := range logged {
			sources[fact.Source] = true
		}
		return slices.DeleteFunc(facts, func(f sessionlog.Fact) bool { return sources[f.Source] }), nil
	})
}

// Pin adds a fact that every checkpoint will hold.
func (s *Session) Pin(text string) (sessionlog.Fact, error) {
	if _, err := s.tail(); err != nil && !s.files.HasLog() {
		return sessionlog.Fact{}, err // a mistyped path would pin to a session that does not exist
	}
	return s.addPin(text)
}

func (s *Session) addPin(text string) (sessionlog.Fact, error) {
	fact := sessionlog.NewFact(sessionlog.Constraint, text)
	switch length := len([]rune(fact.Text)); {
	case length == 0:
		return fact, errors.New("there is no text to pin")
	case length > maxPin:
		return fact,
			fmt.Errorf("a pin may have %d characters, and this has %d; put the text in a file and pin its path",
				maxPin, length)
	}
	pinned := func(f sessionlog.Fact) bool { return f.IsPin() && f.Kind == fact.Kind && f.Text == fact.Text }
	takenBack := s.wasTakenBack(pinned)
	return fact, s.addFacts(func(logged sessionlog.Facts) (sessionlog.Facts, error) {
		if slices.ContainsFunc(logged.Standing(), pinned) && !takenBack {
			return nil, nil
		}
		return sessionlog.Facts{fact}, nil
	})
}

// wasTakenBack reports whether the log has a fact that a rewind has since hidden. Only then is the transcript read.
func (s *Session) wasTakenBack(matches func(sessionlog.Fact) bool) bool {
	stored, _ := s.files.Log() // a fault comes up again when a fact is added
	if !slices.ContainsFunc(stored.Facts(), matches) {
		return false
	}
	counted, _ := s.Log() // it has just been read
	return !slices.ContainsFunc(counted.Facts(), matches)
}

// ListPins describes the pins that stand.
func (s *Session) ListPins() string {
	log, err := s.Log()
	if err != nil {
		return "The pins cannot be read: " + err.Error() + "."
	}
	var lines []string
	for _, pin := range log.Facts().Standing().Pins() {
		lines = append(lines, "- "+plain.Text(pin.Text))
	}
	if lines == nil {
		return "Nothing is pinned. /compact-pin TEXT keeps a fact in every later checkpoint."
	}
	return "Pinned in this session:\n" + strings.Join(lines, "\n") + "\n/compact-pin --remove TEXT removes one."
}

// Retract cancels the fact with this text, or the only one that contains it. A pin goes before any other fact.
func (s *Session) Retract(text string) (retracted sessionlog.Fact, err error) {
	text = sessionlog.NewFact(sessionlog.Constraint, text).Text
	if text == "" {
		return retracted, errors.New("give some words of the fact")
	}
	err = s.addFacts(func(logged sessionlog.Facts) (sessionlog.Facts, error) {
		lacksText := func(f sessionlog.Fact) bool { return !strings.Contains(f.Text, text) }
		matches := slices.DeleteFunc(logged.Standing(), lacksText)
		if pins := matches.Pins(); len(pins) > 0 {
			matches = pins
		}
		if exact := slices.IndexFunc(matches, func(f sessionlog.Fact) bool { return f.Text == text }); exact >= 0 {
			matches = matches[exact : exact+1]
		}
		if len(matches) != 1 {
			return nil, fmt.Errorf("%d facts contain %q, so none was retracted; `should-compact log` lists them",
				len(matches), plain.Clip(text, 60))
		}
		retracted = matches[0]
		return sessionlog.Facts{{Kind: sessionlog.Retracted, Text: retracted.Text}}, nil
	})
	return retracted, err
}

// addFacts appends a parent's facts, if any are missing, and then those that choose returns.
func (s *Session) addFacts(choose func(logged sessionlog.Facts) (sessionlog.Facts, error)) error {
	inherited := s.inheritance() // searched for outside the lock
	err := s.files.AddFacts(func(logged sessionlog.Facts) (sessionlog.Facts, error) {
		missing := logged.Lacking(inherited)
		more, err := choose(slices.Concat(logged, missing))
		return append(missing, more...), err
	})
	if err != nil {
		return err
	}
	return s.update(func(state *store.State) { state.Inherited = state.Inherited || disk.Size(s.Transcript) > 0 })
}

// Log returns the session log as it counts: without what was taken back, and with
// the facts of a parent that a fork has yet to copy.
func (s *Session) Log() (store.Log, error) {
	var gone rewound
	options := s.ReadOptions()
	options.Withdrawn = gone.add
	// The log outlives its transcript.
	_, _ = s.Host.Read(s.Transcript, options, func(session.Step) bool { return true })
	return s.logWithout(gone)
}

func (s *Session) logWithout(gone rewound) (store.Log, error) {
	log, err := s.files.Log()
	if err != nil {
		return log, err
	}
	return log.With(log.Facts().Lacking(s.inheritance())).Without(gone.factFilter()), nil
}
