package engine

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"should-compact/internal/checkpoint"
	"should-compact/internal/host"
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
	how, named := map[string]Start{"new": Launched, "resume": Resumed, "fork": Forked}[x.event.Name]
	if !named {
		return nil
	}
	return x.Tracker().Started(how)
}

// followUpCompaction looks in the host's own file for a compaction that is new to us. For a [host.Mirror], receive
// has already found it among the messages.
func (x *exchange) followUpCompaction() error {
	tail, err := x.tail()
	if err != nil || x.received != nil || !startsAtCompaction(tail.Tail) {
		return err
	}
	if state, err := x.state(); err != nil || state.Compacted.At.After(tail.Steps[0].Time) {
		return err
	}
	return x.compactionAppeared(tail.Steps[0])
}

// compactionAppeared records a compaction that has happened, and gives the model what should follow it.
func (x *exchange) compactionAppeared(step session.Step) error {
	if x.Process.Now().Sub(step.Time) > store.MaxSummaryTime {
		// It was part of the session before we were, so it is no news for the history.
		lists, short, err := x.Checkpoints().Short()
		return errors.Join(err, x.Facts().remember(lists.Facts()), x.restoreAfter(step, short))
	}
	report := CompactionReport{Event: "compacted", Trigger: Automatic, Summary: step.Text}
	if step.Manual {
		report.Trigger = "manual"
	}
	before := 0
	err := x.update(func(state *store.State) {
		request, delay := state.Requested, step.Time.Sub(state.Requested.At)
		if request.At.After(state.Compacted.At) &&
			(step.ID == request.ID || delay > -time.Second && delay < store.MaxStartTime) {
			state.Offered.Origin = request.Origin
			before = state.Offered.Tokens
		}
	})
	if err != nil {
		return err
	}
	restoration, err := x.Tracker().Compacted(report)
	if before > 0 && !step.Checkpoint {
		x.notifyCompacted(before, tokens.Estimate(len(step.Text)))
	}
	return errors.Join(err, x.restoreAfter(step, restoration))
}

// restoreAfter gives the model what follows a compaction: nothing after a checkpoint
// of ours, and after a summary the full checkpoint if it can be had, or else the short one.
func (x *exchange) restoreAfter(compaction session.Step, short string) error {
	if compaction.Checkpoint {
		return x.restore(compaction, "")
	}
	state, _ := x.state() // without it the window is guessed
	tail, _ := x.tail()   // it has just been read
	keep := x.checkpointLimit(x.judge(tail.Tail, &state).Moment.Limits)
	// With no size before it, a compaction has come straight after another, and has to leave all the room that it can.
	if before := cmp.Or(state.Compacted.Tokens, compaction.Tokens); keep > 0 && before > 0 {
		if r, err := x.Checkpoints().readInFull(x.restorationAudience()); err == nil { // a fault is known by now
			keep = withinFreeRoom(withinShareOfContext(keep, before), freeRoom(r, &state))
			if full, inventory := x.Checkpoints().writeFull(r, keep, checkpoint.Options{}); full != "" {
				x.logError(x.keepInventory(inventory))
				return x.restore(compaction, full)
			}
		}
	}
	return x.restore(compaction, short)
}

// keepInventory adds to a compaction that has been recorded what the checkpoint after its summary holds.
func (x *exchange) keepInventory(inventory checkpoint.Inventory) error {
	state, err := x.state()
	if err != nil || x.Settings.DryRun || x.Process.Now().Sub(state.Compacted.At) > store.MaxStartTime {
		return err
	}
	if x.Settings.History {
		err = x.store.AddInventory(x.ID, inventory)
	}
	return errors.Join(err, x.update(func(state *store.State) { state.Compacted.Inventory = &inventory }))
}

// restore has a text added to the conversation, or saves it to be added to each request.
func (x *exchange) restore(compaction session.Step, text string) error {
	if !x.HostSettings.AddsMessages {
		return x.files.SaveRestoration(compaction.ID, text)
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
		_, short, _ := x.Checkpoints().Short() // it has what could be read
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
	r, readErr := before.Checkpoints().readInFull(sameModel)
	if err := errors.Join(err, readErr); err != nil {
		return err
	}
	text := x.Checkpoints().writeShort(r)
	if saved := x.files.Restoration().Text; host.IsFullCheckpoint(saved) {
		// A layout needs some slack, and a secret can be longer than its mark.
		text, _ = x.Checkpoints().writeFull(r, max(r.Tokens(saved)*11/10, summaryTokens), checkpoint.Options{})
	}
	x.reply.AddText(protocol.Restore, text)
	return nil
}

// instructSummary adds the short checkpoint to the summary prompt, as the gate does in a host with hooks.
func (x *exchange) instructSummary(j Judgement, origin store.Origin) error {
	err := x.update(func(state *store.State) { state.Offer(x.offerFor(j, origin)) })
	if x.Settings.DryRun {
		return err
	}
	_, short, readErr := x.Checkpoints().Short()
	instructions := summary.Instructions(j.Assessment) + "\n\n" + short
	x.reply.AddText(protocol.Instruct, strings.TrimSpace(instructions))
	return errors.Join(err, readErr, x.hidePruned())
}
