package relay

import (
	"slices"

	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
	"should-compact/session"
)

// step comes before each model call.
func (x *exchange) step() error {
	if x.event.Subagent || !x.Settings.Routes() {
		return nil
	}
	return x.route()
}

// route chooses a model at the first step of a turn, and keeps to it for as
// long as the context fits.
func (x *exchange) route() error {
	tail, err := x.Tail()
	if err != nil {
		return nil //nolint:nilerr // the first turn has no transcript, and stays on its model
	}
	return x.Update(func(state *store.State) error {
		x.report(state)
		change := seam.Switch{From: x.event.Model, To: state.Routed.Model, Size: tail.Size()}
		if state.Routed.Turn != x.event.Turn {
			change = x.propose(tail.Tail, state)
		}
		state.Routed, change.Window = store.Routed{Turn: x.event.Turn}, x.event.Windows[change.To]
		if change.To == "" || change.To == change.From {
			return nil
		}
		switch objection := change.Objection(); {
		case objection != "":
			x.Process.Debugf("not routed: %s", objection)
		case x.Settings.DryRun:
			x.toast("Dry run: would have run this turn on %s.", change.To)
		default:
			state.Routed.Model = change.To
			x.do(Action{Type: "model", Name: change.To})
		}
		return nil
	})
}

// newPrompt returns the prompt that the event brings, as a step.
func (x *exchange) newPrompt() *session.Step {
	return &session.Step{Kind: session.Prompt, Text: x.event.Text, Added: tokens.Estimate(len(x.event.Text))}
}

func (x *exchange) propose(tail session.Tail, state *store.State) seam.Switch {
	// The prompt is usually not in the transcript yet.
	if last := len(tail.Steps) - 1; last < 0 || tail.Steps[last].Kind != session.Prompt {
		tail.Steps = slices.Clone(tail.Steps)
		tail.Push(*x.newPrompt())
	}
	j := x.Judge(tail, state)
	to := x.Settings.ModelFor(seam.Route(j.Moment, tail).Tier)
	// If the last turn ran on that model, its cache is the warm one.
	return seam.Switch{From: x.event.Model, To: to, Size: j.Moment.Size, Warm: !x.event.Cold && to != state.Routed.Model}
}
