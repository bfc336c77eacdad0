package engine

import (
	"slices"

	"should-compact/internal/protocol"
	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
)

func (s *Session) advise(j Judgement, tail session.Tail) seam.Advice {
	advice := seam.Route(j.Moment, tail)
	advice.Model = s.Settings.ModelFor(advice.Tier)
	return advice
}

// route chooses a model at the first step of a turn, and keeps to it for as long as the context fits.
func (x *exchange) route() error {
	if !x.Settings.Routes() {
		return nil
	}
	tail, err := x.tail()
	if err != nil {
		return nil //nolint:nilerr // the first turn has no transcript, and stays on its model
	}
	return x.update(func(state *store.State) {
		x.reportedModel().saveTo(state)
		change := seam.Switch{From: x.event.Model, To: state.Routed.Model, Size: tail.Size()}
		if state.Routed.Turn != x.event.Turn {
			change = x.proposeSwitch(tail.Tail, state)
		}
		change.Window = x.event.Windows[change.To]
		state.Routed = store.Routed{Turn: x.event.Turn}
		switch objection := change.Objection(seam.ModelTable(x.Settings.Models)); {
		case change.To == "" || change.To == change.From:
			// The turn stays on the session's own model.
		case objection != "":
			x.Process.Debugf("not routed: %s", objection)
		case x.Settings.DryRun:
			x.notify("Dry run: would have run this turn on %s.", change.To)
		default:
			state.Routed.Model = change.To
			x.reply.Add(protocol.Action{Type: protocol.UseModel, Name: change.To})
		}
	})
}

func (x *exchange) proposeSwitch(tail session.Tail, state *store.State) seam.Switch {
	// The prompt is usually not in the transcript yet.
	if last := len(tail.Steps) - 1; last < 0 || tail.Steps[last].Kind != session.Prompt {
		tail.Steps = slices.Clone(tail.Steps)
		tail.Push(*x.newPrompt())
	}
	j := x.judge(tail, state)
	to := x.advise(j, tail).Model
	// If the last turn ran on that model, its cache is the warm one.
	warm := !x.event.Cold && to != state.Routed.Model
	return seam.Switch{From: x.event.Model, To: to, Size: j.Moment.Size, Warm: warm}
}
