package engine

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"should-compact/internal/checkpoint"
	"should-compact/internal/compaction"
	"should-compact/internal/host"
	"should-compact/internal/inventory"
	"should-compact/internal/protocol"
	"should-compact/internal/redact"
	"should-compact/internal/store"
	"should-compact/internal/summary"
	"should-compact/internal/tokens"
	"should-compact/session"
)

// This file does, from a plugin's events, what hooks do in a host that has them.

// started notes how a session came to be running, if the plugin says.
func (x *exchange) started() error {
	if x.event.Name == "" {
		return nil
	}
	if x.event.Previous != "" {
		x.reply.AddText(protocol.Log, x.follows(x.event.Previous, true))
	}
	_, err := x.Started(Start(x.event.Name))
	return err
}

// followUpCompaction looks in the host's own file for a compaction that is new to us. For a [host.Mirror], receive
// has already found it among the messages.
func (x *exchange) followUpCompaction() error {
	tail, err := x.tail()
	if err != nil || x.received != nil || !startsAtCompaction(tail.Tail) {
		return err
	}
	if state, err := x.state(); err != nil || state.Last.At.After(tail.Steps[0].Time) {
		return err
	}
	return x.compactionAppeared(tail.Steps[0])
}

// compactionAppeared records a compaction that has happened, and gives the model what should follow it.
func (x *exchange) compactionAppeared(step session.Step) error {
	if x.Process.Now().Sub(step.Time) > compaction.MaxSummaryTime {
		// It was part of the session before we were, so it is no news for the history.
		lists, short, err := x.ShortCheckpoint()
		return errors.Join(err, x.remember(lists.Facts()), x.restoreAfter(step, short))
	}
	report := compaction.Report{Name: "compacted", ID: step.ID, Began: step.Time, IsManual: step.Manual}
	t, short, err := x.compacted(report, step.Text)
	if t.has(compaction.Notify) && t.after.Last.Tokens > 0 {
		x.notifyCompacted(t.after.Last.Tokens, tokens.Estimate(len(step.Text)))
	}
	return errors.Join(err, x.restoreAfter(step, short))
}

// restoreAfter gives the model what follows a compaction: nothing after a checkpoint
// of ours, and after a summary the full checkpoint if it can be had, or else the short one.
func (x *exchange) restoreAfter(landed session.Step, short string) error {
	if landed.Checkpoint {
		return x.restore(landed, "")
	}
	state, _ := x.state() // without it the window is guessed
	tail, _ := x.tail()   // it has just been read
	keep := x.checkpointLimit(x.judge(tail.Tail, &state).Moment.Limits)
	// With no size before it, a compaction has come straight after another, and has to leave all the room that it can.
	if before := cmp.Or(state.Last.Tokens, landed.Tokens); keep > 0 && before > 0 {
		if r, err := x.readInFull(x.restorationAudience()); err == nil { // a fault is known by now
			keep = withinFreeRoom(withinShareOfContext(keep, before), freeRoom(r, &state))
			if full, counts := x.writeFull(r, keep, checkpoint.Options{}); full != "" {
				x.logError(x.keepInventory(counts))
				return x.restore(landed, full)
			}
		}
	}
	return x.restore(landed, short)
}

// keepInventory adds to a compaction that has been recorded what the checkpoint after its summary holds.
func (x *exchange) keepInventory(counts inventory.Inventory) error {
	state, err := x.state()
	if err != nil || x.Settings.DryRun || x.Process.Now().Sub(state.Last.At) > compaction.MaxStartTime {
		return err
	}
	if x.Settings.History {
		id, agent := x.historyKey()
		err = x.store.AddInventory(id, agent, counts)
	}
	return errors.Join(err, x.update(func(state *store.State) { state.Last.Inventory = &counts }))
}

// restore has a text added to the conversation, or saves it to be added to each request.
func (x *exchange) restore(landed session.Step, text string) error {
	if !x.HostSettings.AddsMessages {
		return x.files.SaveRestoration(landed.ID, text)
	}
	if !x.Settings.DryRun {
		x.reply.AddText(protocol.Restore, text)
	}
	return nil
}

// repeatRestoration gives a request the saved checkpoint. One that has lost a secret gets a name,
// so that the plugin can ask once for its live form, and keep that in its memory.
func (x *exchange) repeatRestoration() {
	// The event that found the compaction may still be building its checkpoint, or may have been cut off.
	if tail, _ := x.tail(); startsAtCompaction(tail.Tail) && x.files.Restoration().After != tail.Steps[0].ID {
		_, short, _ := x.ShortCheckpoint() // it has what could be read
		x.logError(x.restoreAfter(tail.Steps[0], short))
	}
	action := protocol.Action{Type: protocol.Restore, Text: x.files.Restoration().Text}
	if strings.Contains(action.Text, redact.Mark) {
		action.Name = strconv.FormatUint(host.Hash(action.Text), 36)
	}
	if action.Text != "" {
		x.reply.Add(action)
	}
}

// rebuildRestoration writes the saved checkpoint again, with the secrets of the messages that have been sent.
func (x *exchange) rebuildRestoration() error {
	before := *x.Session
	err := x.each(func(step session.Step) bool {
		if step.Kind == session.Compaction {
			before.endsAt = step.Line + 1
		}
		return true
	})
	r, readErr := before.readInFull(sameModel)
	if err := errors.Join(err, readErr); err != nil {
		return err
	}
	text := x.writeShort(r)
	if saved := x.files.Restoration().Text; host.IsFullCheckpoint(saved) {
		// A layout needs some slack, and a secret can be longer than its mark.
		text, _ = x.writeFull(r, max(r.Tokens(saved)*11/10, summaryTokens), checkpoint.Options{})
	}
	x.reply.AddText(protocol.Restore, text)
	return nil
}

// instructSummary adds the short checkpoint to the summary prompt, as the gate does in a host with hooks.
func (x *exchange) instructSummary(j Judgement) error {
	if x.Settings.DryRun {
		return nil
	}
	_, short, readErr := x.ShortCheckpoint()
	instructions := summary.Instructions(j.Assessment) + "\n\n" + short
	x.reply.AddText(protocol.Instruct, strings.TrimSpace(instructions))
	return errors.Join(readErr, x.hidePruned())
}
