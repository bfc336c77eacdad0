package replay

import (
	"should-compact/internal/archive"
	"should-compact/internal/config"
	"should-compact/internal/prune"
	"should-compact/internal/tokens"
	"should-compact/session"
)

// Savings is what archiving and pruning would each have kept out of the context, in tokens.
type Savings struct {
	// Results is all the tool results.
	Results int `json:"result_tokens"`
	Archive int `json:"archive_tokens"`
	// Prune counts duplicates and outdated reads; a model's analysis cannot be replayed.
	Prune int `json:"prune_tokens"`
}

// Add merges other savings into these.
func (s *Savings) Add(other Savings) {
	s.Results += other.Results
	s.Archive += other.Archive
	s.Prune += other.Prune
}

// maxCalls is more calls than a context holds.
const maxCalls = 4000

type savingsCounter struct {
	Savings
	settings config.Settings
	context  *prune.Context
	calls    int
}

func (s *savingsCounter) observe(step *session.Step) {
	s.calls += len(step.Calls)
	if step.Kind == session.Compaction || s.calls > maxCalls {
		s.countPrunable()
	}
	s.context.Add(*step)
	for i := range step.Calls {
		call := &step.Calls[i]
		s.Results += tokens.Estimate(len(call.Output))
		if call.Outcome == session.Done && archive.Suits(call, int(s.settings.ArchiveOver)) {
			s.Archive += tokens.Estimate(len(call.Output) - archive.StubBytes)
		}
	}
}

// countPrunable counts what could be pruned from the context, and starts a new one.
func (s *savingsCounter) countPrunable() {
	_, saved := s.context.Replacements(s.context.Redundant())
	s.Prune += saved
	s.context, s.calls = prune.NewContext(s.settings.PruneProtect), 0
}
