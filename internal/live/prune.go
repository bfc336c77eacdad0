package live

import (
	"maps"
	"slices"

	"should-compact/internal/config"
	"should-compact/internal/prune"
	"should-compact/internal/store"
)

// A Pruning is the results in a session's context, and those marked to be hidden.
type Pruning struct {
	*prune.Context
	store.Pruned
	session *Session
}

// Pruning reads the context and its marks.
func (s *Session) Pruning() (*Pruning, error) {
	p := &Pruning{Context: prune.NewContext(s.Settings.PruneProtect), session: s}
	if err := s.Each(p.Add); err != nil {
		return nil, err
	}
	var err error
	p.Pruned, err = s.Files.Pruned()
	return p, err
}

// Mark adds to the marks, and returns the totals of those that are new. In a dry
// run it only counts.
func (p *Pruning) Mark(marks prune.Marks) (added store.Totals, err error) {
	err = p.Change(func(pruned *store.Pruned) {
		for id, mark := range marks {
			if _, known := pruned.Calls[id]; !known {
				added.Results, added.Tokens = added.Results+1, added.Tokens+mark.Tokens
				pruned.Calls[id] = mark
			}
		}
	})
	return added, err
}

// Change edits the stored marks, which another window may have added to meanwhile.
func (p *Pruning) Change(change func(*store.Pruned)) error {
	if p.session.Settings.DryRun {
		calls := prune.Marks{}
		maps.Copy(calls, p.Calls)
		p.Calls = calls
		change(&p.Pruned)
		return nil
	}
	return p.session.Files.UpdatePruned(func(pruned *store.Pruned) {
		change(pruned)
		p.Pruned = *pruned
	})
}

// Run applies the strategies that need no model, and reports whether one that does is among them.
func (p *Pruning) Run(strategies config.Strategies) (added store.Totals, needsModel bool, err error) {
	if slices.Contains(strategies, config.Dedupe) {
		added, err = p.Mark(p.Redundant())
	}
	return added, slices.Contains(strategies, config.ByModel), err
}
