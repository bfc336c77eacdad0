package engine

import (
	"time"

	"should-compact/internal/compaction"
	"should-compact/internal/inventory"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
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

	// UnreachableBudget is the budget that was asked for, when this model's wall has lowered it.
	UnreachableBudget int `json:"unreachable_budget,omitzero"`

	Enabled  bool   `json:"enabled"`
	DryRun   bool   `json:"dry_run"`
	Idle     string `json:"idle"`
	Cooldown string `json:"cooldown"`
	// LastCompaction is nil when none has been seen.
	LastCompaction *LastCompaction `json:"last_compaction"`
	// Subagents are the compactions of the session's subagents, oldest first, as far as the history has them.
	Subagents []SubagentCompaction `json:"subagent_compactions,omitempty"`
	// SecondOpinion is nil when no scorer is set.
	SecondOpinion *SecondOpinion `json:"second_opinion,omitzero"`
	// Pruned is the results hidden from the model, and ToPrune those that wait to be.
	Pruned  store.Totals `json:"pruned"`
	ToPrune store.Totals `json:"to_prune"`

	Judgement Judgement `json:"-"`
	// Vetoes is set when the host asks us, and unset when we start the compaction.
	Vetoes bool `json:"-"`
	// InTurn is set while the agent has a step to take, so that no idleness can come first.
	InTurn bool `json:"-"`
	// Left estimates the tokens that a compaction has just left. It is zero once the model has counted them.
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
	Time   time.Time         `json:"time"`
	Origin compaction.Origin `json:"origin"`
	Tokens int               `json:"tokens"`
	// Inventory is nil if it had no full checkpoint.
	Inventory *inventory.Inventory `json:"inventory,omitzero"`
}

// A SubagentCompaction is one compaction of a subagent.
type SubagentCompaction struct {
	Agent  string    `json:"agent"`
	Time   time.Time `json:"time"`
	Tokens int       `json:"tokens"`
	// Kept is the size of its checkpoint, and zero if it had only a summary.
	Kept int `json:"kept"`
}

// SecondOpinion says how the scorer has been used.
type SecondOpinion struct {
	// Asked counts the questions since the last compaction, of which there can be Limit.
	Asked  int            `json:"asked"`
	Limit  int            `json:"limit"`
	Latest *store.Opinion `json:"latest"`
	// Fault says why the latest could not be used.
	Fault string `json:"fault,omitzero"`
}

// FullStatus is [Session.Status] with the subagents, which take too long to look up for a status line.
func (s *Session) FullStatus(model ModelReport) (Status, error) {
	status, err := s.Status(model)
	if s.options.Line != 0 {
		return status, err
	}
	entries, _ := s.store.History() // without it there is only less to tell
	for _, e := range entries {
		if e.IsCompaction() && e.Session == s.ID && e.Agent != "" {
			status.Subagents = append(status.Subagents, SubagentCompaction{e.Agent, e.Time, e.Tokens, e.Kept})
		}
	}
	return status, err
}

// Status judges the session and writes nothing. model is what the caller knows of it.
func (s *Session) Status(model ModelReport) (Status, error) {
	tail, err := s.tail()
	if err != nil {
		return Status{}, err
	}
	state, _ := s.state() // without state there is only less to tell
	model.saveTo(&state)
	j := s.judge(tail.Tail, &state)
	c := s.circumstances(tail.Tail, &state)
	next, idle := s.atNextStep(&j, c), s.atIdle(&j, c)
	status := Status{
		Session: s.ID, Transcript: s.Transcript, Model: j.Model.Name,
		Assessment: j.Assessment, Line: j.String(), Judgement: j, Vetoes: !j.pluginStarts,
		Gate: Outlook{next.Compact, next.Rule, next.Reason}, AtIdle: Outlook{idle.Compact, idle.Rule, idle.Reason},
		Enabled: s.Settings.Enabled, DryRun: s.Settings.DryRun,
		Idle: s.Settings.Idle.String(), Cooldown: s.Settings.Cooldown.String(),
	}
	if wanted := s.setup(j.Model.Name, &state).WantedBudget(j.Moment.Limits.Wall); wanted > j.Moment.Limits.Budget {
		status.UnreachableBudget = wanted
	}
	if opinions := state.Opinions; s.Settings.HasScorer() {
		status.SecondOpinion = &SecondOpinion{Asked: opinions.Count, Limit: maxOpinions, Fault: opinions.Fault}
		if opinions.Moment != "" {
			status.SecondOpinion.Latest = &opinions.Latest
		}
	}
	status.InTurn = len(latestCalls(tail.Tail)) > 0
	pruned, _ := s.files.Pruned() // as with the state
	status.Pruned, status.ToPrune = pruned.Totals()
	if last := state.Last; !last.At.IsZero() {
		status.LastCompaction = &LastCompaction{last.At, last.Origin, last.Tokens, last.Inventory}
	}
	if startsAtCompaction(tail.Tail) && j.Moment.Size == 0 {
		for _, step := range tail.Steps {
			status.Left += step.Added
		}
		status.Left = max(status.Left, tail.Steps[0].Written, tokens.Estimate(len(tail.Steps[0].Text)))
	}
	return status, nil
}
