package engine

import (
	"fmt"
	"time"

	"should-compact/internal/store"
	"should-compact/seam"
)

// A journal writes a session's decisions to the history and to its log.
type journal struct{ *Session }

// logVerdict adds a line to the session log when the verdict has changed.
func (jn journal) logVerdict(j Judgement, state *store.State) {
	if jn.Agent != "" || state.Verdict == string(j.Verdict) {
		return
	}
	boundary := "no boundary"
	if j.Boundary != nil {
		boundary = string(*j.Boundary)
	}
	state.Verdict = string(j.Verdict)
	jn.logError(jn.files.AddLogLine(fmt.Sprintf("%d/10 %s (%s): %s", j.Score, j.Verdict, boundary, j.Summary)))
}

func (jn journal) recordDecision(j Judgement, action string, rule seam.Rule, lastCompaction time.Time) {
	jn.record(store.Entry{
		Kind: store.Decision, Action: action, Rule: string(rule), DryRun: jn.Settings.DryRun,
		Tokens: j.Moment.Size, Budget: j.Moment.Limits.Budget, Score: &j.Score, Why: j.Summary,
	}, lastCompaction)
}

func (jn journal) record(entry store.Entry, lastCompaction time.Time) {
	if !jn.Settings.History || !jn.Settings.Enabled {
		return
	}
	entry.Session, entry.Agent = jn.ID, jn.Agent
	if !lastCompaction.IsZero() {
		entry.Since = new(int(max(jn.Process.Now().Sub(lastCompaction), 0).Seconds()))
	}
	jn.logError(jn.store.Record(entry))
}
