package engine

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"should-compact/internal/config"
	"should-compact/internal/protocol"
	"should-compact/internal/prune"
	"should-compact/internal/store"
)

// The names of the model calls that look for results to prune. Each comes back with its answer.
const (
	analysisAtIdle  = "idle"
	analysisForTool = "tool"
)

// A pruning is the results in a session's context, and those marked to be hidden.
type pruning struct {
	*prune.Context
	store.Pruned
	session *Session
}

func (s *Session) pruning() (p *pruning, err error) {
	p = &pruning{Context: prune.NewContext(s.Settings.PruneProtect), session: s}
	p.Pruned, err = s.files.Pruned()
	return p, errors.Join(err, s.each(p.Add))
}

// prunedCalls returns the IDs, in lower case, of the calls whose results are pruned.
func (s *Session) prunedCalls() map[string]bool {
	calls := map[string]bool{}
	if !s.Settings.Prune {
		return calls
	}
	if marks, _ := s.files.Pruned(); len(marks.Calls) > 0 { // without them nothing is left out
		p, _ := s.pruning() // a fault comes up again when the session is read
		for id := range p.Standing(marks.Calls) {
			calls[id] = true
		}
	}
	return calls
}

// mark adds to the marks, and returns the totals of those that are new. In a dry run it only counts.
func (p *pruning) mark(marks prune.Marks) (added store.Totals, err error) {
	err = p.change(func(pruned *store.Pruned) {
		for id, mark := range marks {
			if _, known := pruned.Calls[id]; !known {
				added.Add(mark)
				pruned.Calls[id] = mark
			}
		}
	})
	return added, err
}

// change edits the stored marks, which another window may have added to meanwhile.
func (p *pruning) change(change func(*store.Pruned)) error {
	if p.session.Settings.DryRun {
		p.Calls = maps.Collect(maps.All(p.Calls))
		change(&p.Pruned)
		return nil
	}
	return p.session.files.UpdatePruned(func(pruned *store.Pruned) {
		change(pruned)
		p.Pruned = *pruned
	})
}

// markRedundant applies the strategy that needs no model, if it is among those given.
func (s *Session) markRedundant(strategies config.Strategies) (p *pruning, added store.Totals, err error) {
	p, err = s.pruning()
	if err == nil && slices.Contains(strategies, config.Dedupe) {
		added, err = p.mark(p.Redundant())
	}
	return p, added, err
}

// Prune marks what the agent no longer needs, at its request, and returns what to tell it.
func (s *Session) Prune() (string, error) {
	if !s.Settings.Prune {
		return "Pruning is off. The user can turn it on with the prune setting.", nil
	}
	p, added, err := s.markRedundant(s.Settings.PruneOnTool)
	text := "Marked " + added.String() + " as redundant. They leave the context at the host's next opportunity."
	switch {
	case err != nil:
		return "", err
	case s.Settings.DryRun:
		return "Dry run: would have pruned " + added.String() + ".", nil
	case slices.Contains(s.Settings.PruneOnTool, config.ByModel):
		// Only the host's plugin can reach a model.
		err = p.change(func(pruned *store.Pruned) { pruned.Wanted = true })
		text += " A model will look for more when this turn ends."
	}
	return text, err
}

func (x *exchange) pruneAtIdle() error {
	if !x.Settings.Prune || x.event.Occupied {
		return nil
	}
	p, added, err := x.markRedundant(x.Settings.PruneOnIdle)
	if x.Settings.DryRun && added.Results > 0 {
		x.notify("Dry run: would have pruned %s.", added)
	}
	if err != nil || !slices.Contains(x.Settings.PruneOnIdle, config.ByModel) {
		return err
	}
	return x.callModel(p, analysisAtIdle)
}

// analyseIfWanted runs the analysis that the agent asked for during the turn.
func (x *exchange) analyseIfWanted() error {
	if pruned, err := x.files.Pruned(); err != nil || !pruned.Wanted || !x.Settings.Prune {
		return err
	}
	p, err := x.pruning()
	if err != nil {
		return err
	}
	return errors.Join(p.change(func(pruned *store.Pruned) { pruned.Wanted = false }), x.callModel(p, analysisForTool))
}

func (x *exchange) callModel(p *pruning, name string) error {
	text, last := p.Question(p.Calls, p.Analysed, name == analysisForTool)
	if text == "" || x.Settings.DryRun {
		return nil
	}
	// Noted before the answer, so that a model which keeps failing is not asked again and again.
	if err := p.change(func(pruned *store.Pruned) { pruned.Analysed, pruned.Wanted = last, false }); err != nil {
		return err
	}
	own := x.event.Model
	if tail, err := x.tail(); own == "" && err == nil && tail.LastReply() != nil {
		own = tail.LastReply().Model
	}
	models := append([]string{x.Settings.PruneModel, own}, x.Settings.PruneFallbacks...)
	models = slices.Compact(slices.DeleteFunc(models, func(model string) bool { return model == "" }))
	for i := range models {
		models[i] = x.modelNamed(models[i])
	}
	x.reply.Add(protocol.Action{
		Type: protocol.CallModel, Name: name, Text: text, Models: models,
		Milliseconds: time.Duration(x.Settings.Timeout).Milliseconds(),
	})
	return nil
}

// analysisArrived takes a model's verdict. No text means that every model failed, which prunes nothing.
func (x *exchange) analysisArrived() error {
	p, err := x.pruning()
	if err == nil && x.Settings.Prune {
		_, err = p.mark(p.Obsolete(x.event.Text))
	}
	if err != nil || x.event.Name != analysisAtIdle {
		return err
	}
	return x.compactIfIdle()
}

// hidePruned replaces the marked results in a request. Marks are only added in
// batches, so the start of the request, and its cache, seldom changes.
func (x *exchange) hidePruned() error {
	pruned, err := x.files.Pruned()
	if err != nil || len(pruned.Calls) == 0 {
		return err
	}
	p, err := x.pruning()
	if err != nil {
		return err
	}
	results, _ := p.Replacements(p.Standing(p.Calls))
	// A change would spoil the thinking that this request needs, so new marks wait for one that needs none.
	maps.DeleteFunc(results, func(id, _ string) bool {
		return !x.Settings.Prune || x.Settings.DryRun || x.event.NeedsThinking && !slices.Contains(pruned.Hidden, id)
	})
	signed := x.event.Signed
	if needsAllItsThinking(x.event.Model) {
		signed = nil
	}
	return x.files.UpdatePruned(func(pruned *store.Pruned) {
		pruned.Hide(slices.Sorted(maps.Keys(results)), signed)
		if len(results) > 0 || len(pruned.Dropped) > 0 {
			x.reply.Add(protocol.Action{Type: protocol.ReplaceResults, Results: results, Drop: pruned.Dropped})
		}
	})
}

// needsAllItsThinking reports whether a model is another maker's behind Anthropic's API. Those do not tie
// thinking to what came before it, and some refuse a call that comes back without its own.
func needsAllItsThinking(model string) bool {
	isIn := func(maker string) bool { return strings.Contains(strings.ToLower(model), maker) }
	return slices.ContainsFunc([]string{"deepseek", "kimi", "glm", "minimax", "mimo", "qwen"}, isIn)
}
