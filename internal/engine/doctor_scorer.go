package engine

import (
	"slices"
	"time"

	"should-compact/internal/install"
	"should-compact/internal/plain"
	"should-compact/internal/scorer"
	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
	"should-compact/signals"
)

// checkScorer says whether a scorer that is set can run.
func (p Project) checkScorer(report *install.Report) {
	command, model := p.Settings.Scorer, p.Settings.ScorerModel
	switch {
	case command != "" && model != "":
		report.Note("scorer", "scorer_model is not used, as a scorer command is set too")
		fallthrough
	case command != "":
		p.tryScorerCommand(report)
	case model == "":
		return
	case p.HostSettings.Hooks != nil && (p.store.Stands(store.PluginMissing) || report.NoPlugin):
		report.Fault("scorer", "only the plugin can ask "+model+", and it does not run here",
			"set scorer to a command, or unset scorer_model")
	default:
		p.checkScorerModel(report)
	}
	budget := p.Settings.AsInstalled().Budget
	if budget.Tokens == 0 && budget.Percent == 0 && budget.ByModel == nil && p.Settings.Wall == 0 {
		report.Note("scorer", "it is never asked, as there is no budget")
	}
}

// tryScorerCommand runs it on a made-up moment.
func (p Project) tryScorerCommand(report *install.Report) {
	tail := session.Tail{Steps: []session.Step{
		{Kind: session.Prompt, Line: 1, Text: "Which file holds the prices?"},
		{Kind: session.Reply, Line: 2, Text: "price.go does.", Tokens: 140_000},
	}}
	ours := seam.Assess(seam.MomentOf(signals.Read(tail), tail, seam.Limits{Source: seam.Unknown}))
	question := scorer.NewQuestion(map[string]string{"event": "doctor"}, tail, "", ours)
	began := p.Process.Now()
	opinion := scorer.Consult(p.Settings.Scorer, p.scorerTime(false), question)
	switch took := p.Process.Now().Sub(began).Round(100 * time.Millisecond); {
	case opinion.Err != nil:
		report.Fault("scorer", "the command cannot be used, as "+opinion.Fault(),
			"correct the scorer setting; it must read a question on stdin and print an assessment")
	case took > maxOpinionWait:
		report.Note("scorer", "the command took %s, so it only counts at idle: a turn waits %s", took, maxOpinionWait)
	default:
		report.OK("scorer", "the command answered a trial question")
	}
}

// checkScorerModel goes by the history, as only a plugin can call a model.
func (p Project) checkScorerModel(report *install.Report) {
	const recent = 3
	model := p.Settings.ScorerModel
	entries, _ := p.History() // without it none is known to have been asked
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Opinion == nil })
	entries = entries[max(len(entries)-recent, 0):]
	switch {
	case len(entries) == 0:
		report.Note("scorer", "%s has not been asked yet, and only the plugin can try it", model)
	case slices.ContainsFunc(entries, func(e Entry) bool { return e.Opinion.Outcome != store.Failed }):
		report.OK("scorer", "the plugin asks %s; `should-compact history` shows its answers", model)
	default:
		report.Fault("scorer", model+" gave no usable answer to the last "+plain.Count(len(entries), "question"),
			"check that your login has a model of that name; `should-compact status` has the last fault")
	}
}
