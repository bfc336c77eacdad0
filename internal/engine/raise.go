package engine

import (
	"slices"

	"should-compact/internal/compaction"
	"should-compact/internal/store"
)

// asHook is what a command hook can do.
var asHook = compaction.Abilities{Vetoes: true}

// A transition is what the state machine made of an event.
type transition struct {
	before, after compaction.State
	actions       []compaction.Action
}

func (t transition) has(action compaction.Action) bool { return slices.Contains(t.actions, action) }

// raise is the only way to the state machine. With the session's lock held, it loads the state, has gather
// describe the event, takes the next step and saves it. The caller carries out the actions, of which
// there are none if the state could not be saved.
func (s *Session) raise(can compaction.Abilities, gather func(*store.State) compaction.Event) (transition, error) {
	var t transition
	err := s.update(func(state *store.State) {
		event := gather(state)
		event.At = s.Process.Now()
		t.before = state.State
		t.after, t.actions = compaction.Next(t.before, event, can)
		state.State = t.after
	})
	if err != nil {
		return transition{}, err
	}
	return t, nil
}

// raisePlain raises an event that needs nothing gathered, and has no actions.
func (s *Session) raisePlain(kind compaction.Kind) error {
	_, err := s.raise(asHook, func(*store.State) compaction.Event { return compaction.Event{Kind: kind} })
	return err
}
