package live

import (
	"cmp"
	"fmt"
	"time"

	"should-compact/internal/store"
	"should-compact/seam"
)

// Narrate adds a line to the session log when the verdict has changed. Call it
// from within Update.
func (s *Session) Narrate(j Judgement, state *store.State) {
	if s.Agent != "" || state.Verdict == string(j.Verdict) {
		return
	}
	boundary := "no boundary"
	if j.Boundary != nil {
		boundary = string(*j.Boundary)
	}
	state.Verdict = string(j.Verdict)
	s.mention(s.Files.Narrate(fmt.Sprintf("%d/10 %s (%s): %s", j.Score, j.Verdict, boundary, j.Summary)))
}

// mention logs a failure to keep a record, which must not change a decision.
func (s *Session) mention(err error) {
	if err != nil {
		s.Process.Debugf("not recorded: %v", err)
	}
}

// RecordDecision adds a decision to the history.
func (s *Session) RecordDecision(j Judgement, action string, rule seam.Rule, state store.State) {
	entry := store.Entry{
		Kind: store.Decision, Action: action, Rule: string(rule), DryRun: s.Settings.DryRun,
		Tokens: j.Moment.Size, Budget: j.Moment.Limits.Budget, Score: &j.Score,
	}
	s.record(entry, state.Compacted.At)
}

func (s *Session) record(entry store.Entry, lastCompaction time.Time) {
	if !s.Settings.History || !s.Settings.Enabled {
		return
	}
	entry.Session, entry.Agent = s.ID, s.Agent
	if !lastCompaction.IsZero() {
		entry.Since = new(int(max(s.Process.Now().Sub(lastCompaction), 0).Seconds()))
	}
	s.mention(s.Store.Record(entry))
}

// Expect notes that a compaction is about to happen, and whose it is.
func (s *Session) Expect(j Judgement, origin string, state *store.State) {
	now := s.Process.Now()
	state.Expected = store.Expected{At: now, Origin: origin, Tokens: j.Moment.Size, Score: j.Score, Model: j.Model.Name}
	state.Passed(now)
	state.Compacted.Awaits = ""
}

// Landed records a compaction. A host reports one with two events, in either
// order: event is this one and other the one that goes with it. Only the
// first is recorded.
func (s *Session) Landed(event, other string, manual bool, messages int) error {
	var first bool
	var entry store.Entry
	var previous time.Time
	tail, _ := s.Tail() // only needed if the gate was not asked
	err := s.Update(func(state *store.State) error {
		if first = state.Compacted.Awaits != event; !first {
			state.Compacted.Awaits = ""
			return nil
		}
		now, expected := s.Process.Now(), state.Expected
		entry = store.Entry{Kind: store.Compaction, Messages: messages}
		if now.Sub(expected.At).Abs() > store.Landing {
			j := s.Judge(tail.Tail, state)
			expected, entry.Unseen = store.Expected{Tokens: j.Moment.Size, Score: j.Score, Model: j.Model.Name}, true
			if manual {
				expected.Origin = store.ByUser
			}
		}
		entry.Origin, entry.Pruned = cmp.Or(expected.Origin, store.ByHost), expected.Pruned
		entry.Tokens, entry.Score, entry.Model = expected.Tokens, &expected.Score, expected.Model
		previous, state.Expected = state.Compacted.At, store.Expected{}
		state.Prompt, state.Batch = "", nil
		state.Compacted = store.Compacted{At: now, Offset: s.Bytes(), Awaits: other, Origin: entry.Origin, Tokens: entry.Tokens, Pruned: entry.Pruned}
		return nil
	})
	if err == nil && first {
		s.record(entry, previous)
	}
	return err
}
