package live

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"should-compact/internal/scorer"
	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
)

// A Judgement is a moment of a session and what was made of it.
type Judgement struct {
	seam.Assessment
	Moment seam.Moment
	Model  seam.Model
	// Decision is set once an ask has been answered.
	Decision seam.Decision

	overflowed bool
	ask        seam.Ask
}

// Judge scores the end of a session. It notes in state what the tail shows of
// the model; the caller chooses whether to save that.
func (s *Session) Judge(tail session.Tail, state *store.State) Judgement {
	j := Judgement{Model: modelOf(tail, state)}
	_, hostWindow := s.Host.Windows(j.Model.Name)
	j.Moment = seam.NewMoment(tail, s.Settings.Setup(hostWindow).Limits(j.Model))
	j.Assessment = seam.Assess(j.Moment)
	for _, step := range tail.Steps {
		j.overflowed = step.Kind == session.Overflow || j.overflowed && step.Kind != session.Reply
	}
	return j
}

// Resize judges the same moment at another size.
func (j *Judgement) Resize(size int) {
	j.Moment.Size, j.Moment.Estimated = size, 0
	j.Assessment = seam.Assess(j.Moment)
}

// Decide answers an ask. live is nil for a caller that keeps no state.
func (s *Session) Decide(j *Judgement, manual bool, live *seam.Live) {
	j.ask = seam.Ask{
		Manual: manual, Overflowed: j.overflowed, Live: live,
		Disabled: !s.Settings.Enabled, DryRun: s.Settings.DryRun, Threshold: int(s.Settings.Threshold),
	}
	s.answer(j)
}

func (s *Session) answer(j *Judgement) {
	j.Decision = seam.Decide(j.Moment, j.Score, j.ask)
	j.Block = j.Decision.Block
	s.Process.Debugf("rule %s decided block=%t: %s", j.Decision.Rule, j.Block, j.Decision.Reason)
}

// Consult decides again after a second opinion, if the user has a scorer and
// the decision turned on an uncertain score. It reports whether it asked.
func (s *Session) Consult(j *Judgement, payload any, tail session.Tail) bool {
	if s.Settings.Scorer == "" || s.Process.Getenv(scorer.Nested) != "" || !seam.Uncertain(j.Moment, j.Assessment, j.ask) {
		return false
	}
	// The host gives up on the hook after a minute, and our own score should still count then.
	const longest = 50 * time.Second
	log, _ := s.Files.Log() // a scorer can do without
	question := scorer.NewQuestion(payload, tail, log.Text, j.Assessment)
	j.Assessment = scorer.Ask(s.Settings.Scorer, min(time.Duration(s.Settings.Timeout), longest), question)
	s.Process.Debugf("%s", j.Reasoning)
	s.answer(j)
	return true
}

// Report notes what the host says of the model. Either value may be missing.
func Report(state *store.State, model string, window int) {
	if model != "" && model != state.Model {
		state.Model, state.Window = model, 0
	}
	if window > 0 {
		state.Window, state.Changed, state.ChangedAfter = window, false, ""
	}
}

// Doubt forgets the model's window, after a resume or a switch to model.
func Doubt(state *store.State, model string, tail session.Tail) {
	state.Model, state.Window, state.Peak, state.PeakModel = model, 0, 0, ""
	state.Changed, state.ChangedAfter = true, ""
	if reply := tail.LastReply(); reply != nil {
		state.ChangedAfter = reply.ID
	}
}

func modelOf(tail session.Tail, state *store.State) seam.Model {
	model := seam.Model{Name: state.Model, Reported: state.Window, Changed: state.Changed}
	since := slices.IndexFunc(tail.Steps, func(s session.Step) bool { return state.Changed && s.ID == state.ChangedAfter && s.ID != "" })
	for _, step := range tail.Steps[since+1:] {
		switch {
		case step.Kind == session.Switch && state.Window == 0:
			// Older clients have no hook for this, so the transcript has to tell.
			model.Changed, state.Peak = true, 0
		case step.Kind != session.Reply || step.Tokens == 0:
		case state.Changed && !strings.HasPrefix(step.Model, strings.TrimSuffix(state.Model, "[1m]")):
			// A late reply from the model that was left.
		case step.Model == state.PeakModel:
			state.Peak = max(state.Peak, step.Tokens)
		default:
			state.Peak, state.PeakModel = step.Tokens, step.Model
		}
	}
	model.Peak = state.Peak
	if state.Window == 0 {
		model.Name = cmp.Or(state.PeakModel, state.Model)
	}
	return model
}

// Progress returns how far the session has come since its last compaction, or
// nil when none is known.
func (s *Session) Progress(tail session.Tail, state *store.State) *seam.Progress {
	visible := len(tail.Steps) > 0 && tail.Steps[0].Kind == session.Compaction
	if !visible && state.Compacted.At.IsZero() {
		return nil
	}
	base, steps := 0, 0
	for _, step := range tail.Steps {
		if step.Kind == session.Reply && step.Tokens > 0 {
			base, steps = cmp.Or(base, step.Tokens), steps+1
		}
	}
	if !visible {
		if state.Compacted.Base == 0 {
			state.Compacted.Base = s.firstSizeFrom(state.Compacted.Offset)
		}
		if base = state.Compacted.Base; base == 0 {
			return &seam.Progress{}
		}
	}
	return &seam.Progress{Steps: steps, Tokens: tail.Size() - base}
}

// firstSizeFrom returns the context's size at the first reply after the
// compaction that was being written at a byte offset, or zero.
func (s *Session) firstSizeFrom(offset int64) (size int) {
	const lookahead = 3 // replies from before the compaction can be written after the offset
	replies := 0
	_ = s.eachFrom(offset, func(step session.Step) bool { // an error leaves the size unknown
		if step.Kind == session.Compaction {
			size, replies = 0, 0
		} else if step.Kind == session.Reply && step.Tokens > 0 {
			size, replies = cmp.Or(size, step.Tokens), replies+1
		}
		return replies < lookahead || step.Offset == 0 // a reader without offsets starts at the beginning
	})
	return size
}
