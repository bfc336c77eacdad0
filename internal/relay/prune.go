package relay

import (
	"slices"
	"time"

	"should-compact/internal/config"
	"should-compact/internal/live"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
)

// The names of asks, which say what to do once a model has answered.
const (
	thenIdle    = "idle"
	thenNothing = "tool"
)

// pruneAtIdle marks what the idle strategies find, and reports whether it is now waiting for a model.
func (x *exchange) pruneAtIdle() (asked bool, err error) {
	if !x.Settings.Prune || x.event.Occupied || x.event.Subagent {
		return false, nil
	}
	p, err := x.Pruning()
	if err != nil {
		return false, err
	}
	added, needsModel, err := p.Run(x.Settings.PruneOnIdle)
	if err != nil {
		return false, err
	}
	if x.Settings.DryRun && added.Results > 0 {
		x.toast("Dry run: would have pruned %d results (%s tokens).", added.Results, tokens.Short(added.Tokens))
	}
	return needsModel && x.ask(p, thenIdle), nil
}

// analyseIfWanted runs the analysis that the agent asked for during the turn.
func (x *exchange) analyseIfWanted() error {
	if pruned, err := x.Files.Pruned(); err != nil || !pruned.Wanted || !x.Settings.Prune {
		return err
	}
	p, err := x.Pruning()
	if err == nil && !x.ask(p, thenNothing) {
		err = p.Change(func(pruned *store.Pruned) { pruned.Wanted = false })
	}
	return err
}

// ask has the plugin put the history to a model, through the host's own login.
func (x *exchange) ask(p *live.Pruning, then string) bool {
	question, last := p.Question(p.Calls, p.Analysed, then == thenNothing)
	if question == "" || x.Settings.DryRun {
		return false
	}
	// Noted before the answer, so that a model which keeps failing is not asked again and again.
	if p.Change(func(pruned *store.Pruned) { pruned.Analysed, pruned.Wanted = last, false }) != nil {
		return false
	}
	own := x.event.Model
	if tail, err := x.Tail(); own == "" && err == nil && tail.LastReply() != nil {
		own = tail.LastReply().Model
	}
	models := slices.DeleteFunc(append([]string{x.Settings.PruneModel, own}, x.Settings.PruneFallbacks...), func(m string) bool { return m == "" })
	x.do(Action{Type: "ask", Name: then, Text: question, Models: slices.Compact(models), Milliseconds: time.Duration(x.Settings.Timeout).Milliseconds()})
	return true
}

// answer takes a model's verdict. No text means that every model failed, which prunes nothing.
func (x *exchange) answer() error {
	p, err := x.Pruning()
	if err == nil && x.Settings.Prune {
		_, err = p.Mark(p.Obsolete(x.event.Text))
	}
	if err != nil || x.event.Name != thenIdle {
		return err
	}
	return x.compactIfIdle()
}

// compacting answers a compaction by pruning, if that makes a summary needless.
// It is the only moment at which Claude Code lets old results be replaced.
func (x *exchange) compacting() error {
	origin := store.ByGate
	if x.event.Name != "auto" {
		origin = live.Marked(x.event.Text)
	}
	// Instructions from the user are for a summary, so they get one.
	if !x.Settings.Prune || x.Settings.DryRun || x.event.Name == "precompute" || origin == store.ByUser && x.event.Text != "" {
		return nil
	}
	manual := origin != store.ByGate
	tail, _, err := x.TailAtAsk(x.event.Turn, manual)
	if err != nil {
		return err
	}
	state, err := x.State()
	if err != nil {
		return err
	}
	x.report(&state)
	j := x.Judge(tail.Tail, &state)
	since := x.Progress(tail.Tail, &state)
	if !seam.PruningSuffices(j.Moment, j.Moment.Size, manual, since) {
		return nil // not even pruning everything would do, so spare reading the whole transcript
	}
	p, err := x.Pruning()
	if err == nil && slices.Contains(slices.Concat(x.Settings.PruneOnIdle, x.Settings.PruneOnTool), config.Dedupe) {
		_, err = p.Mark(p.Redundant())
	}
	if err != nil {
		return err
	}
	results, saved := p.Replacements(p.Calls)
	if !seam.PruningSuffices(j.Moment, saved, manual, since) {
		return nil
	}
	err = x.Update(func(state *store.State) error {
		x.Expect(j, origin, state)
		state.Expected.Pruned = true
		return nil
	})
	if err != nil {
		return err
	}
	x.do(Action{Type: "replace", Results: results})
	x.toast("Pruned %d results (%s tokens) in place of a summary.", len(results), tokens.Short(saved))
	return p.Change(func(pruned *store.Pruned) { pruned.Apply(results) })
}
