package engine

import (
	"fmt"
	"time"

	"should-compact/internal/store"
	"should-compact/seam"
)

// logVerdict adds a line to the session log when the verdict has changed.
func (s *Session) logVerdict(j Judgement, state *store.State) {
	if s.Agent != "" || state.Verdict == string(j.Verdict) {
		return
	}
	boundary := "no boundary"
	if j.Boundary != nil {
		boundary = string(*j.Boundary)
	}
	state.Verdict = string(j.Verdict)
	s.logError(s.files.AddLogLine(fmt.Sprintf("%d/10 %s (%s): %s", j.Score, j.Verdict, boundary, j.Summary)))
}

func (s *Session) recordDecision(j Judgement, action string, rule seam.Rule, lastCompaction time.Time) {
	s.record(store.Entry{
		Kind: store.Decision, Action: action, Rule: string(rule), DryRun: s.Settings.DryRun,
		Tokens: j.Moment.Size, Budget: j.Moment.Limits.Budget, Score: &j.Score, Why: j.Summary,
	}, lastCompaction)
}

func (s *Session) record(entry store.Entry, lastCompaction time.Time) {
	if !s.Settings.History || !s.Settings.Enabled {
		return
	}
	entry.Session, entry.Agent = s.historyKey()
	if !lastCompaction.IsZero() {
		entry.Since = new(int(max(s.Process.Now().Sub(lastCompaction), 0).Seconds()))
	}
	s.logError(s.store.Record(entry))
}
