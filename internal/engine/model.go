package engine

import (
	"cmp"
	"slices"
	"strings"

	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
)

// A ModelReport is what a host says of the session's model. Any part may be missing.
type ModelReport struct {
	Name   string
	Window int
	// CompactsAt is the size at which the host would compact, and Overhead that of its system prompt and tools.
	CompactsAt, Overhead int
}

func (r ModelReport) saveTo(state *store.State) {
	if r.Name != "" && state.Model != "" && r.Name != state.Model {
		state.Window, state.CompactsAt, state.Overflowed = 0, 0, 0
	}
	state.Model = cmp.Or(r.Name, state.Model)
	if r.Window > 0 && r.Window != state.Window {
		state.CompactsAt = 0
	}
	state.CompactsAt = cmp.Or(r.CompactsAt, state.CompactsAt)
	state.Overhead = cmp.Or(r.Overhead, state.Overhead)
	if r.Window > 0 {
		state.Window = r.Window
		state.ModelChanged, state.ModelChangedAfter = false, ""
	}
}

func lastReplyID(tail session.Tail) string {
	if reply := tail.LastReply(); reply != nil {
		return reply.ID
	}
	return ""
}

// modelOf works out the model from what the host has reported and the tail shows, and notes its peak in state.
func modelOf(tail session.Tail, state *store.State) seam.Model {
	model := seam.Model{Name: state.Model, Reported: state.Window, Changed: state.ModelChanged}
	steps := tail.Steps
	if state.ModelChangedAfter != "" {
		steps = steps[slices.IndexFunc(steps, func(s session.Step) bool { return s.ID == state.ModelChangedAfter })+1:]
	}
	for i := range steps {
		switch step := &steps[i]; {
		case step.Kind == session.Switch && state.Window == 0:
			// Older clients have no hook for this, so the transcript has to tell.
			model.Changed, state.Peak = true, 0
		case step.Kind != session.Reply || step.Tokens == 0:
			// It says nothing of a model.
		case state.ModelChanged && !strings.HasPrefix(step.Model, seam.BaseName(state.Model)):
			// A late reply from the model that was left.
		case step.Model == state.PeakModel:
			state.Peak = max(state.Peak, step.Tokens)
		default:
			state.Peak, state.PeakModel = step.Tokens, step.Model
		}
	}
	model.Peak = state.Peak
	if state.Peak > state.Overflowed {
		state.Overflowed = 0
	}
	if state.Window == 0 || model.Name == "" {
		model.Name = cmp.Or(state.PeakModel, state.Model)
	}
	return model
}
