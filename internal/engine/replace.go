package engine

import (
	"errors"
	"slices"
	"strings"
	"time"

	"should-compact/internal/checkpoint"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/session"
)

// This file answers a compaction with the full checkpoint. Whatever goes wrong, the
// plugin gets no conversation, and the host writes its own summary.

// A Conversation takes the place of the host's.
type Conversation struct {
	Text string
	// AfterSummary is set when the host is to write its summary first.
	AfterSummary bool
}

// precompute is the trigger of a summary that a host prepares ahead of need.
const precompute Trigger = "precompute"

var errLittleSaved = errors.New("a checkpoint would not make the context much smaller")

// replaces reports whether compactions get the full checkpoint.
func (x *exchange) replaces() bool {
	return x.event.can(CanReplace) && x.Settings.Keep > 0 && !x.Settings.DryRun
}

// instant reports whether a compaction takes no summary.
func (x *exchange) instant() bool { return x.replaces() && !x.Settings.Summary }

// compacting answers the start of a compaction, in a host with hooks.
func (x *exchange) compacting() error {
	started := x.Process.Now()
	ask := Ask{Trigger: Trigger(x.event.Name), Turn: x.event.Turn, Instructions: x.event.Text, Payload: x.event.Name}
	if !x.replaces() || ask.Trigger == precompute {
		x.response.Skip = x.instant()
		return nil
	}
	tail, err := x.completeTail()
	if err != nil {
		return err
	}
	state, err := x.state()
	if err != nil {
		return err
	}
	x.reported().noteIn(&state)
	j, c := x.decideAsk(ask, tail, false, &state)
	if j.Block {
		return nil // the hook is asked next, and vetoes it
	}
	// Instructions from the user are for a summary, so they get one.
	origin := x.originOf(j, ask, c)
	summarised := x.Settings.Summary || origin == store.ByUser && strings.TrimSpace(ask.Instructions) != ""
	err = x.offerCheckpoint(j, tail.Tail, origin, summarised, started)
	// The gate will not be asked, so record its answer, unless we recorded a decision when we started this.
	if err == nil && !summarised && c.requested == "" {
		x.recordDecision(j, "pass", j.Decision.Rule, state.Compacted.At)
	}
	return err
}

// completeTail waits until the transcript holds all that the conversation does.
func (x *exchange) completeTail() (tail host.Tail, err error) {
	// Something that the user typed during the step can follow the last message, so also wait for one more write.
	x.awaitWrite(disk.Size(x.Transcript), time.Now().Add(usualLag))
	caughtUp := false
	x.await(func() bool {
		tail, err = x.tail()
		caughtUp = x.event.Last == "" || slices.Contains(tail.Records, x.event.Last)
		return err != nil || caughtUp
	})
	if err == nil && !caughtUp {
		err = errors.New("the transcript has not caught up with the conversation")
	}
	return tail, err
}

// offerCheckpoint builds the checkpoint for a compaction that began at started, and notes that it is on its way.
func (x *exchange) offerCheckpoint(j Judgement, tail session.Tail, origin store.Origin, summarised bool,
	started time.Time) error {
	const leastKeep = 2000
	size := j.Moment.Size
	keep := shrinking(x.keep(j.Moment.Limits), size)
	switch {
	case tail.LastReply() == nil:
		return errors.New("there has been no reply since the last compaction")
	case tail.Gaps != nil:
		return errors.New("of the transcript, " + tail.Gaps[0])
	case keep < leastKeep:
		return errLittleSaved
	}
	r, err := x.readInFull()
	if err != nil {
		return err
	}
	text := x.fullCheckpoint(r, checkpoint.Options{Tokens: keep})
	kept := r.Tokens(text)
	switch {
	case text == "", size > 0 && kept+unanswered(tail) > size*3/4:
		return errLittleSaved
	case x.Process.Now().Sub(started) > install.CompactionTimeout*time.Millisecond*9/10:
		return errors.New("the checkpoint took longer than the plugin waits")
	}
	lists := r.short()
	x.logError(x.remember(lists.Facts()))
	err = x.update(func(state *store.State) {
		x.reported().noteIn(state)
		x.expect(j, origin, state)
		state.Expected.At, state.Expected.Kept = started, kept
		state.Expected.Summarised, state.Expected.Messages = summarised, lists.Messages
	})
	if err != nil {
		return err
	}
	x.response.Conversation = &Conversation{Text: text, AfterSummary: summarised}
	if !summarised {
		x.notify("Compacted from %s tokens to a checkpoint of %s. Nothing was summarised.",
			tokens.ShortOr(size, "an unknown number of"), tokens.Short(kept))
	}
	return nil
}

// shrinking lowers the size of a checkpoint, so that it makes a context of a known size clearly smaller.
func shrinking(keep, size int) int {
	if size == 0 {
		return keep
	}
	return min(keep, size*2/5)
}

// unanswered returns the size of a new prompt, which stays in the conversation.
func unanswered(tail session.Tail) int {
	if last := tail.Steps[len(tail.Steps)-1]; last.Kind == session.Prompt {
		return last.Added
	}
	return 0
}
