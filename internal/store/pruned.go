package store

import (
	"fmt"
	"slices"

	"should-compact/internal/prune"
	"should-compact/internal/tokens"
)

// Pruned lists the tool results of a session that are hidden from the model, or are to be.
type Pruned struct {
	Versioned
	// Calls is keyed by call ID, in lower case.
	Calls prune.Marks `json:"calls,omitempty"`
	// Hidden lists the calls that the latest request hid, and Dropped the thinking blocks that
	// there were when that list last changed: see [Pruned.Hide].
	Hidden  []string `json:"hidden,omitempty"`
	Dropped []string `json:"dropped,omitempty"`
	// DroppedCount is how earlier releases stored those blocks, which were the first of the request.
	DroppedCount int `json:"thinking,omitzero"`
	// Wanted is set when the agent has asked for an analysis that needs a model.
	Wanted bool `json:"wanted,omitzero"`
	// Analysed is the last call that a model has been shown.
	Analysed string `json:"analysed,omitzero"`
}

// Hide notes the results that a request hides, and the thinking blocks that it has. Newer models
// refuse a block if anything before it has changed, or a block between others is gone. So
// when the list changes, all the blocks that there are then stay out of every later request.
func (p *Pruned) Hide(ids []string, thinking []string) {
	if p.DroppedCount > 0 {
		p.Dropped, p.DroppedCount = thinking[:min(p.DroppedCount, len(thinking))], 0
	}
	if !slices.Equal(ids, p.Hidden) {
		p.Hidden, p.Dropped = ids, thinking
	}
	for _, id := range ids {
		mark := p.Calls[id]
		mark.Applied = true
		p.Calls[id] = mark
	}
}

// Totals adds up some pruned results.
type Totals struct {
	Results int `json:"results"`
	Tokens  int `json:"tokens"`
}

// Add counts one more.
func (t *Totals) Add(mark prune.Mark) {
	t.Results++
	t.Tokens += mark.Tokens
}

func (t Totals) String() string {
	return fmt.Sprintf("%d results (%s tokens)", t.Results, tokens.Short(t.Tokens))
}

// Totals adds up the results that are hidden, and those that wait to be.
func (p Pruned) Totals() (applied, pending Totals) {
	for _, call := range p.Calls {
		if call.Applied {
			applied.Add(call)
		} else {
			pending.Add(call)
		}
	}
	return applied, pending
}

// Pruned returns what is pruned in the session.
func (s Session) Pruned() (Pruned, error) { return read[Pruned](s.Path("pruned.json")) }

// UpdatePruned changes it while holding the session's lock.
func (s Session) UpdatePruned(change func(*Pruned)) error {
	return update(s.Store, s.Path("pruned.json"), func(p *Pruned) {
		if p.Calls == nil {
			p.Calls = prune.Marks{}
		}
		change(p)
	})
}
