package engine

import (
	"cmp"
	"time"

	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
	"should-compact/signals"
)

// A Playback applies the rules to a recorded session, as if we had been installed
// in it. It holds in memory what a running session has in its state.
type Playback struct {
	// Model describes the one that answered last. Its Threshold is where the host would compact by itself,
	// and Basis says how that is known.
	Model seam.ModelFacts
	Basis Basis
	// Revised is set once the session has shown a window or a threshold to be other than was assumed.
	Revised bool

	shown  map[string]observedLimits
	rules  Rules
	tail   session.Tail
	reader signals.Reader
	state  store.State
}

// A Basis is where the size at which a host compacts by itself was taken from.
type Basis string

// The bases, from the one that wins to the one that loses.
const (
	FromSettings    Basis = "your settings"
	FromPlugin      Basis = "what the client last told the plugin"
	FromCompactions Basis = "the sessions' own automatic compactions"
	FromPeaks       Basis = "the sizes that the sessions reached"
	FromTable       Basis = "the table of models"
)

// observedLimits are the largest context that a model has answered at, and the largest that the host has compacted.
type observedLimits struct{ peak, compactedAt int }

// Playback starts one under these settings.
func (r Rules) Playback() *Playback {
	r.Settings = r.Settings.AsInstalled()
	r.Settings.Enabled, r.Settings.DryRun = true, false
	r.HostSettings.AutoCompactOff = func() bool { return false }
	r.playedBack = true
	return &Playback{rules: r, shown: map[string]observedLimits{}}
}

// Again starts another of the same session, which knows from the start what this one has learnt.
func (p *Playback) Again() *Playback { return &Playback{rules: p.rules, shown: p.shown} }

// ReportedThresholds returns the size at which the client last said that it would compact each model.
func (p Project) ReportedThresholds() map[string]int {
	thresholds, last := map[string]int{}, map[string]time.Time{}
	for _, files := range p.store.Sessions() {
		state, err := files.State("")
		// An armed client reports the size from which it asks, and a plugin then starts nothing.
		if err == nil && state.CompactsAt >= earliestStockCompaction && !state.TurnEnded.Before(last[state.PeakModel]) {
			thresholds[state.PeakModel], last[state.PeakModel] = state.CompactsAt, state.TurnEnded
		}
	}
	return thresholds
}

// Add follows a step.
func (p *Playback) Add(step session.Step) {
	p.tail.Push(step)
	if step.Kind == session.Reply && step.Tokens > 0 && (step.Model != p.state.Model || p.Model.Window == 0) {
		p.useModel(step.Model)
	}
	shown := p.shown[p.state.Model]
	switch {
	case p.Basis == "": // no model has answered, as at the compaction that a fork begins with
		return
	case step.Kind == session.Reply && step.Tokens-step.Written > shown.peak:
		shown.peak = step.Tokens - step.Written
	case step.Kind == session.Compaction && !step.Manual && !step.Checkpoint && step.Tokens >= earliestStockCompaction:
		shown.compactedAt = max(shown.compactedAt, step.Tokens)
	default:
		return
	}
	p.shown[p.state.Model] = shown
	if assumed := p.Model; step.Kind == session.Compaction || shown.peak > assumed.Threshold {
		p.useModel(p.state.Model)
		p.Revised = p.Revised || p.Model != assumed
	}
}

// useModel stands in for the host's report, from the user's settings, the evidence and the table of models.
func (p *Playback) useModel(name string) {
	table, setup := seam.ModelTable(p.rules.Settings.Models), p.rules.setup(name, &store.State{})
	shown, reported := p.shown[name], p.rules.Reported[name]
	p.Model = table.Facts(name)
	if max(shown.peak, reported) > p.Model.Window && p.Model.Window > 0 {
		large := table.LargeFacts(name)
		p.Model.Window, p.Model.Threshold = large.Window, large.Threshold
	}
	p.Model.Window = max(p.Model.Window, setup.Wall)
	wall := min(cmp.Or(setup.Wall, setup.HostWindow, p.Model.Window), p.Model.Window)
	highest := max(wall-p.rules.HostSettings.Reserve, wall/2)
	usual := min(cmp.Or(p.Model.Threshold, highest), highest)
	if !p.rules.HostSettings.CompactsLargeWindowsEarly {
		usual = highest
	}
	// A host compacts at the first step past its threshold, and that step can be large.
	const tolerance = 10 // percent
	above := func(size, other int) bool { return size*100 > other*(100+tolerance) }
	switch {
	case setup.HostWindow > 0, setup.Wall > 0 && usual == highest:
		p.Model.Threshold, p.Basis = highest, FromSettings
	case reported > 0:
		p.Model.Threshold, p.Basis = min(reported, highest), FromPlugin
	case shown.compactedAt > 0 && !above(shown.peak, shown.compactedAt) &&
		(above(shown.compactedAt, usual) || above(usual, shown.compactedAt)):
		p.Model.Threshold, p.Basis = min(shown.compactedAt, shown.peak+1), FromCompactions
	case shown.peak > usual && usual < highest:
		p.Model.Threshold, p.Basis = highest, FromPeaks
	case above(shown.peak, usual) && usual > 0: // the host waited for the provider's refusal
		p.Model.Threshold, p.Basis = wall, FromPeaks
	default:
		p.Model.Threshold, p.Basis = usual, FromTable
	}
	p.state.Model, p.state.Window, p.state.CompactsAt = name, p.Model.Window, p.Model.Threshold
}

// Judge scores the moment after the latest step.
func (p *Playback) Judge() Judgement { return p.rules.judge(p.tail, &p.state, &p.reader) }

// Keep returns the size of the full checkpoint for a compaction at a moment, or zero for none.
// overhead is the size of the system prompt and the tools.
func (p *Playback) Keep(j Judgement, overhead int) int {
	keep := withinShareOfContext(p.rules.checkpointLimit(j.Moment.Limits), j.Moment.Size)
	return withinFreeRoom(keep, p.Model.Threshold-overhead)
}

// WantsNote reports whether a compaction at a moment would have the model write a note.
func (p *Playback) WantsNote(j Judgement, cold bool) bool {
	return p.rules.Settings.Keep > 0 && !p.rules.Settings.Summary && p.rules.wantsNote(j, cold)
}

// A Pause is what lies between two model calls.
type Pause struct {
	// Last is the moment just before the next call, and Now its time.
	Last Judgement
	Now  time.Time
	// Stop is the end of the turn before, if the next call starts a new one. Away is how long the user then took.
	Stop *Judgement
	Away time.Duration
	// Cold is set when the next call found the prompt cache expired.
	Cold bool
}

// A Context is the conversation as our compactions would have left it.
type Context struct {
	Size int
	// Budget, unless zero, replaces that of the settings. It can be [NoBudget]. Cold turns that setting on.
	Budget int
	Cold   bool
	// Since is the progress after the last compaction, which was at the time Compacted.
	Since     *seam.Progress
	Compacted time.Time
}

// NoBudget is the budget that leaves the timing to the client.
const NoBudget = -1

// Compacts decides whether to compact in a pause, and returns the moment that it was decided at.
func (p *Playback) Compacts(pause *Pause, context Context) (Judgement, seam.StartDecision) {
	r, c := &p.rules, circumstances{since: context.Since, now: pause.Now, last: context.Compacted}
	j := context.inPlaceOf(pause.Last)
	wantsCold := (r.Settings.Cold || context.Cold) && r.Settings.Keep > 0 && !r.Settings.Summary
	cold := wantsCold && pause.Cold && pause.Stop != nil
	if budget := j.Moment.Limits.Budget; budget == 0 || context.Size < budget && !cold {
		return j, seam.StartDecision{Rule: seam.UnderBudget}
	}
	if pause.Stop != nil && pause.Away >= time.Duration(r.Settings.Idle) {
		stop := context.inPlaceOf(*pause.Stop)
		if decision := r.atIdle(&stop, c); decision.Compact {
			return stop, decision
		}
	}
	decision := r.atNextStep(&j, c)
	// An armed host does not ask under the budget.
	decision.Compact = decision.Compact && decision.Rule != seam.Unmeasured && context.Size >= j.Moment.Limits.Budget
	if !decision.Compact && cold {
		decision = r.onColdReturn(&j, c, r.checkpointLimit(j.Moment.Limits))
	}
	return j, decision
}

// inPlaceOf returns a recorded moment with this context's size and budget.
func (c Context) inPlaceOf(j Judgement) Judgement {
	j.Moment.Size = c.Size
	if limits := &j.Moment.Limits; c.Budget > 0 {
		limits.Budget = seam.Setup{Wall: limits.Wall, Budget: c.Budget}.Limits(j.Model).Budget
	} else if c.Budget == NoBudget {
		limits.Budget = 0
	}
	return j
}
