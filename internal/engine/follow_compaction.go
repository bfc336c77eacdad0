package engine

import (
	"cmp"
	"errors"
	"strings"

	"should-compact/internal/compaction"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/store"
	"should-compact/internal/summary"
	"should-compact/internal/tokens"
	"should-compact/session"
)

// This file raises the event of a compaction that is done.

// Compacted follows up a compaction, whose summary a report may have. It returns the short checkpoint if the agent
// should get one. That is built here, so it does not depend on our having seen the beginning.
func (s *Session) Compacted(report compaction.Report, summary string) (restoration string, err error) {
	_, restoration, err = s.compacted(report, summary)
	return restoration, err
}

func (s *Session) compacted(report compaction.Report, written string) (t transition, restoration string, err error) {
	tail, _ := s.tail() // only needed if the beginning went unseen
	if s.mayBeFromSubagent(tail) {
		return t, "", nil // a subagent must not get its parent's, and may not have said who it is
	}
	report.HasSummary = written != "" && !strings.HasPrefix(written, host.CheckpointStart)
	report.Offset = disk.Size(s.Transcript)
	t, saveErr := s.raise(asHook, func(state *store.State) compaction.Event {
		if state.Last.AwaitedReport != report.Name {
			state.Opinions.Count, state.Opinions.Routine = 0, 0
			state.StepTurn, state.StepCalls = "", nil
		}
		return compaction.Event{
			Kind: compaction.Compacted, LastReply: lastReplyID(tail.Tail), Report: report,
			Begun: s.begun(s.judge(tail.Tail, state), ""),
		}
	})
	// If a checkpoint was all that it got, the transcript was read when that was built.
	if s.Agent != "" || t.after.Last.NoSummary {
		s.recordCompaction(t, 0)
		return t, "", saveErr
	}
	r, err := s.readRecord(s.restorationAudience(), inThisGoroutine)
	r.Add(session.Step{Kind: session.Compaction})
	lists := r.lists()
	s.recordCompaction(t, lists.Messages)
	err = errors.Join(err, saveErr, s.remember(lists.Facts()))
	if err == nil && report.HasSummary && s.Settings.History {
		id, agent := s.historyKey()
		err = s.store.Audit(id, agent, summary.Dropped(lists, written))
	}
	if (t.has(compaction.Restore) || saveErr != nil) && !s.Settings.DryRun {
		restoration = s.writeShort(r)
	}
	return t, restoration, err
}

// restorationAudience says who gets what follows a summary. A hook's reply is printed for anyone, unless
// the session's own client has called it. A plugin that cannot add a message has it stored.
func (s *Session) restorationAudience() audience {
	hasHooks := s.HostSettings.Hooks != nil
	if hasHooks && s.ownSession() == s.ID || !hasHooks && s.HostSettings.AddsMessages {
		return sameModel
	}
	return anyone
}

// recordCompaction puts a compaction in the history, unless the other report of it has.
func (s *Session) recordCompaction(t transition, messages int) {
	if !t.has(compaction.Record) {
		return
	}
	last := t.after.Last
	took := last.At.Sub(t.before.Current.At)
	entry := store.Entry{
		Kind: store.Compaction, Origin: last.Origin, Unseen: took.Abs() >= compaction.MaxSummaryTime,
		Kept: last.Kept, NoSummary: last.NoSummary, Tokens: last.Tokens, Score: &last.Score, Model: last.Model,
		Messages: cmp.Or(messages, last.Messages), Inventory: last.Inventory,
	}
	if !entry.Unseen {
		entry.Milliseconds = new(took.Milliseconds())
	}
	s.record(entry, t.before.Last.At)
}

// announceCompaction tells the user of a compaction that we asked for, once it has reached the transcript.
func (x *exchange) announceCompaction() error {
	state, err := x.state()
	if err != nil || state.Request.At.IsZero() || state.CalledOffAt > 0 {
		return err
	}
	if state.IsUnanswered() {
		x.notifyFault("The compaction did not happen, or no hook reported it. `should-compact doctor` checks those.")
		return nil
	}
	var status Status
	x.await(func() bool {
		status, err = x.Status(x.reportedModel())
		return err != nil || status.Left > 0
	})
	if err == nil && state.Last.Kept == 0 { // a checkpoint is announced as it is made
		x.notifyCompacted(state.Last.Tokens, status.Left)
	}
	return err
}

func (x *exchange) notifyCompacted(before, after int) {
	if after == 0 {
		x.notify("Compacted from %s tokens.", tokens.Short(before))
		return
	}
	x.notify("Compacted from %s to about %s tokens, plus the system prompt.", tokens.Short(before), tokens.Short(after))
}
