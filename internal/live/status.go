package live

import (
	"strings"
	"time"

	"should-compact/internal/config"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
	"should-compact/session"
)

// Status is where a session stands.
type Status struct {
	Session    string          `json:"session"`
	Transcript string          `json:"transcript"`
	Model      string          `json:"model"`
	Assessment seam.Assessment `json:"assessment"`
	// Line is the assessment for a person.
	Line string `json:"line"`
	// Gate and AtIdle say what the next step, and idleness, would come to now.
	Gate   Outlook `json:"gate"`
	AtIdle Outlook `json:"at_idle"`

	Enabled  bool   `json:"enabled"`
	DryRun   bool   `json:"dry_run"`
	Idle     string `json:"idle"`
	Cooldown string `json:"cooldown"`
	// LastCompaction is nil when none has been seen.
	LastCompaction *LastCompaction `json:"last_compaction"`
	// Pruned is the results hidden from the model, and ToPrune those that wait to be.
	Pruned  store.Totals `json:"pruned"`
	ToPrune store.Totals `json:"to_prune"`

	Judgement Judgement `json:"-"`
	// Vetoes is set for a host that asks us, and unset for one in which we start the compaction.
	Vetoes bool `json:"-"`
	// Left estimates the conversation just after a compaction, when no size is known.
	Left int `json:"-"`
}

// An Outlook is the answer that a rule gives.
type Outlook struct {
	Compacts bool      `json:"compacts"`
	Rule     seam.Rule `json:"rule"`
	Reason   string    `json:"reason"`
}

// LastCompaction describes a session's latest compaction.
type LastCompaction struct {
	Time   time.Time `json:"time"`
	Origin string    `json:"origin"`
	Tokens int       `json:"tokens"`
}

// Status judges the session and writes nothing. report may add what the caller
// knows of the model.
func (s *Session) Status(report func(*store.State)) (Status, error) {
	tail, err := s.Tail()
	if err != nil {
		return Status{}, err
	}
	state, _ := s.State() // without state there is only less to tell
	report(&state)
	j := s.Judge(tail.Tail, &state)
	lull := s.Lull(j, tail.Tail, &state)
	s.Decide(&j, false, &seam.Live{AskPoint: 1, Since: lull.Since})
	idle := seam.Idle(j.Moment, j.Score, lull)
	if s.Settings.Idle == config.Never {
		idle = seam.Trigger{Rule: seam.Disabled, Reason: "idle is off"}
	}
	status := Status{
		Session: s.ID, Transcript: s.Transcript, Model: j.Model.Name, Assessment: j.Assessment, Line: j.String(), Judgement: j,
		Gate: Outlook{!j.Block, j.Decision.Rule, j.Decision.Reason}, AtIdle: Outlook{idle.Compact, idle.Rule, idle.Reason},
		Enabled: s.Settings.Enabled, DryRun: s.Settings.DryRun, Idle: s.Settings.Idle.String(), Cooldown: s.Settings.Cooldown.String(),
	}
	if status.Vetoes = !s.options.OpenCode; !status.Vetoes {
		due := seam.MidTurn(j.Moment, j.Score, int(s.Settings.Threshold), lull)
		status.Gate = Outlook{due.Compact, due.Rule, due.Reason}
	}
	pruned, _ := s.Files.Pruned()
	status.Pruned, status.ToPrune = pruned.Totals()
	if last := state.Compacted; !last.At.IsZero() {
		status.LastCompaction = &LastCompaction{last.At, last.Origin, last.Tokens}
	}
	if len(tail.Steps) > 0 && tail.Steps[0].Kind == session.Compaction && j.Moment.Size == 0 {
		for _, step := range tail.Steps {
			status.Left += step.Added
		}
		status.Left = max(status.Left, tail.Steps[0].Written, tokens.Estimate(len(tail.Steps[0].Text)))
	}
	return status, nil
}

// Settled is [Session.Status] once a compaction that has just landed has reached the transcript.
func (s *Session) Settled(report func(*store.State)) (status Status, err error) {
	s.await(func() bool {
		status, err = s.Status(report)
		return err != nil || status.Left > 0
	})
	return status, err
}

// Lull describes the session for a trigger.
func (s *Session) Lull(j Judgement, tail session.Tail, state *store.State) seam.Lull {
	lull := seam.Lull{
		Disabled: !s.Settings.Enabled, Occupied: state.Running > 0, Since: s.Progress(tail, state),
		Now: s.Process.Now(), Last: state.Compacted.At, Cooldown: time.Duration(s.Settings.Cooldown),
	}
	if lull.Last.IsZero() && len(tail.Steps) > 0 && tail.Steps[0].Kind == session.Compaction {
		lull.Last = tail.Steps[0].Time
	}
	if state.Requested.At.After(lull.Last) {
		lull.Last = state.Requested.At
	}
	// This reads a large file, and only matters over budget.
	budget := j.Moment.Limits.Budget
	lull.HostOff = budget > 0 && j.Moment.Size >= budget && s.autoCompactOff()
	return lull
}

// Mark returns the instructions by which a compaction is known to be ours.
func Mark(origin string) string { return "(should-compact: " + origin + ")" }

// Marked returns the origin of a manual compaction with these instructions.
func Marked(instructions string) string {
	for _, origin := range [...]string{store.ByIdle, store.ByCommand} {
		if strings.TrimSpace(instructions) == Mark(origin) {
			return origin
		}
	}
	return store.ByUser
}
