package engine

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"should-compact/internal/checkpoint"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/store"
	"should-compact/internal/summary"
	"should-compact/session"
)

// offerFor describes a compaction that is about to happen, and says whose it is.
func (s *Session) offerFor(j Judgement, origin store.Origin) store.Offered {
	return store.Offered{At: s.Process.Now(), Origin: origin, Tokens: j.Moment.Size, Score: j.Score,
		Model: j.Model.Name}
}

// A CompactionReport is a host's report that it has compacted.
type CompactionReport struct {
	// Event names this report, and OtherEvent the other one of a host that makes two, in either order.
	Event, OtherEvent string
	Trigger           Trigger
	// Summary is what the model wrote, if the report has it.
	Summary string
}

// Compacted follows up a compaction, and returns the checkpoint that the agent
// should get, or "". That is built here, so it does not depend on the gate having been asked.
func (t Tracker) Compacted(report CompactionReport) (restoration string, err error) {
	tail, _ := t.tail() // only needed if the gate was not asked
	if t.Gate().mayBeFromSubagent(tail) {
		return "", nil // a subagent must not get its parent's, and may not have said who it is
	}
	var c checkpoint.Checkpoint
	var readErr, saveErr error
	short := func() string { return "" }
	if state, _ := t.state(); t.Agent == "" && !t.gotCheckpointAlone(report, &state) {
		var r reading
		r, readErr = t.Checkpoints().readRecord(t.restorationAudience(), inThisGoroutine)
		r.Add(session.Step{Kind: session.Compaction})
		c, short = r.lists(), func() string { return t.Checkpoints().writeShort(r) }
		saveErr = t.Facts().remember(c.Facts())
	}
	last, recordErr := t.recordCompaction(report, tail.Tail, c.Messages)
	err = errors.Join(readErr, saveErr, recordErr)
	summarised := report.Summary != "" && !strings.HasPrefix(report.Summary, host.CheckpointStart)
	if err == nil && t.Agent == "" && summarised && t.Settings.History {
		err = t.store.Audit(t.ID, summary.Dropped(c, report.Summary))
	}
	// The full checkpoint has all that the short one does.
	if t.Settings.DryRun || last.Kept > 0 {
		return "", err
	}
	return short(), err
}

// restorationAudience says who gets what follows a summary. A hook's reply is printed for anyone, unless
// the session's own client has called it. A plugin that cannot add a message has it stored.
func (s *Session) restorationAudience() audience {
	if s.HostSettings.Hooks != nil {
		return s.ownSession() == s.ID
	}
	return audience(s.HostSettings.AddsMessages)
}

// gotCheckpointAlone reports whether a compaction took our checkpoint and no summary. If so, the transcript was
// read when the checkpoint was built, and need not be read again.
func (t Tracker) gotCheckpointAlone(report CompactionReport, state *store.State) bool {
	if state.Compacted.AwaitedEvent == report.Event {
		return state.Compacted.NoSummary
	}
	expected := state.Offered
	return expected.Kept > 0 && !expected.Summarised && state.UnderWay(t.Process.Now())
}

// recordCompaction notes a compaction in the state and the history, unless the other report of it has.
func (t Tracker) recordCompaction(report CompactionReport, tail session.Tail,
	messages int) (last store.Compacted, err error) {
	var entry store.Entry
	var previous time.Time
	err = t.update(func(state *store.State) {
		if state.Compacted.AwaitedEvent == report.Event {
			state.Compacted.AwaitedEvent = ""
			last = state.Compacted
			return
		}
		now, expected := t.Process.Now(), state.Offered
		unseen := !state.UnderWay(now)
		if unseen {
			j := t.judge(tail, state)
			expected = store.Offered{Tokens: j.Moment.Size, Score: j.Score, Model: j.Model.Name}
		}
		if expected.Origin == "" && (circumstances{trigger: report.Trigger, stateless: true}).manual() {
			expected.Origin = store.ByUser
		}
		entry = store.Entry{
			Kind: store.Compaction, Origin: cmp.Or(expected.Origin, store.ByHost), Unseen: unseen,
			Kept: expected.Kept, NoSummary: expected.Kept > 0 && !expected.Summarised,
			Tokens: expected.Tokens, Score: &expected.Score, Model: expected.Model,
			Messages: cmp.Or(messages, expected.Messages), Inventory: expected.Inventory,
		}
		if !unseen {
			entry.Milliseconds = new(now.Sub(expected.At).Milliseconds())
		}
		last = store.Compacted{
			At: now, Offset: disk.Size(t.Transcript), AwaitedEvent: report.OtherEvent,
			Origin: entry.Origin, Tokens: entry.Tokens, Kept: entry.Kept, NoSummary: entry.NoSummary,
			Inventory: entry.Inventory,
		}
		previous = state.Compacted.At
		state.Land(last)
		state.Opinions.Count, state.Opinions.Routine = 0, 0
		state.StepTurn, state.StepCalls = "", nil
	})
	if err == nil && entry.IsCompaction() {
		t.journal().record(entry, previous)
	}
	return last, err
}

// originMark returns the instructions by which a compaction is known to be ours.
func originMark(origin store.Origin) string { return "(should-compact: " + string(origin) + ")" }

// originMarked returns the origin of a manual compaction with these instructions.
func originMarked(instructions string) store.Origin {
	for _, origin := range [...]store.Origin{store.ByIdle, store.ByCommand, store.ByGate, store.ByCold} {
		if strings.TrimSpace(instructions) == originMark(origin) {
			return origin
		}
	}
	return store.ByUser
}
