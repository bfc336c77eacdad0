package engine

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"should-compact/internal/checkpoint"
	"should-compact/internal/host"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/session"
)

// This file does, for a host that is a [host.Mirror], what hooks do for another.

// receive takes in the messages that came with the event, and returns the call whose result it brings.
func (x *exchange) receive() (finished session.Call, err error) {
	mirror, ok := x.Host.(host.Mirror)
	if !ok || len(x.event.Messages) == 0 || x.event.Messages.Kind() == 'n' {
		return finished, nil
	}
	sent := host.Delivery{Messages: x.event.Messages}
	if x.event.Type == protocol.OnResult {
		sent.Result = x.event.Input
	}
	var got host.Received
	err = x.files.Locked(func() (err error) {
		got, err = mirror.Receive(x.Transcript, sent, x.ReadOptions())
		return err
	})
	if err != nil {
		return finished, err
	}
	x.received, x.partial = &host.Tail{Tail: got.Tail}, got.Partial
	err = x.update(func(state *store.State) {
		if !x.event.Subagent {
			state.Dir = x.Client.Dir
		}
		if got.Undone {
			state.Undo()
		}
		x.reported().noteIn(state)
	})
	if err == nil && got.Undone {
		err = x.files.SaveRestoration("")
	}
	if last := len(got.Compactions) - 1; err == nil && last >= 0 && !x.event.Subagent {
		err = x.compactionAppeared(got.Compactions[last])
	}
	return got.Finished, err
}

// compactionAppeared follows up a compaction among the messages, and fixes the
// checkpoint that requests will carry from now on.
func (x *exchange) compactionAppeared(step session.Step) error {
	if x.Process.Now().Sub(step.Time) > store.MaxSummaryTime {
		// It was part of the session before we were, so it is no news for the history.
		c, err := x.Checkpoint()
		return errors.Join(err, x.remember(c.Facts()), x.saveRestoration(step, x.Restoration(c)))
	}
	landing := Landing{Event: "compacted", Trigger: Automatic, Summary: step.Text}
	if step.Manual {
		landing.Trigger = "manual"
	}
	before := 0
	err := x.update(func(state *store.State) {
		request, delay := state.Requested, step.Time.Sub(state.Requested.At)
		if request.At.After(state.Compacted.At) &&
			(step.ID == request.ID || delay > -time.Second && delay < store.MaxStartTime) {
			state.Expected.Origin = request.Origin
			before = state.Expected.Tokens
		}
	})
	if err != nil {
		return err
	}
	restoration, err := x.Compacted(landing)
	if before > 0 && !step.Checkpoint {
		x.notifyCompacted(before, tokens.Estimate(len(step.Text)))
	}
	return errors.Join(err, x.saveRestoration(step, restoration))
}

// saveRestoration fixes what follows a compaction in each request: nothing after a checkpoint
// of ours, and after a summary the full checkpoint if it can be had, or else the short one.
func (x *exchange) saveRestoration(compaction session.Step, short string) error {
	if compaction.Checkpoint {
		return x.files.SaveRestoration("")
	}
	state, _ := x.state() // without it the window is guessed
	keep := x.keep(x.judge(x.received.Tail, &state).Moment.Limits)
	// With no size before it, a compaction has come straight after another, and has to leave all the room that it can.
	if before := cmp.Or(state.Compacted.Tokens, compaction.Tokens); keep > 0 && before > 0 {
		if r, err := x.readInFull(); err == nil { // the short one has reported any fault
			keep = withinFreeRoom(shrinking(keep, before), freeRoom(r, &state))
			short = cmp.Or(x.fullCheckpoint(r, checkpoint.Options{Tokens: keep}), short)
		}
	}
	return x.files.SaveRestoration(short)
}

// instructSummary adds the short checkpoint to the summary prompt, as the gate does in a host with hooks.
func (x *exchange) instructSummary(j Judgement, origin store.Origin) error {
	err := x.update(func(state *store.State) { state.Offer(x.expected(j, origin)) })
	if x.Settings.DryRun {
		return err
	}
	c, readErr := x.Checkpoint()
	x.reply.AddText(protocol.Instruct, strings.TrimSpace(checkpoint.Instructions(j.Assessment)+"\n\n"+x.Restoration(c)))
	return errors.Join(err, readErr, x.hidePruned())
}

func (x *exchange) archiveResult(call session.Call) error {
	stub, err := x.Archive(&call)
	if stub != "" {
		x.reply.Add(protocol.Action{Type: protocol.ReplaceResults, Results: map[string]string{call.ID: stub}})
	}
	return err
}
