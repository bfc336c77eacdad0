package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"should-compact/internal/checkpoint"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
	"should-compact/session"
)

// This file answers a compaction with the full checkpoint. If that goes wrong, one that
// we started is called off, and for any other the host writes its own summary.

// precompute is the trigger of a summary that a host prepares ahead of need.
const precompute Trigger = "precompute"

// usesFullCheckpoint reports whether compactions get the full checkpoint.
func (x *exchange) usesFullCheckpoint() bool {
	return x.event.HasAbility(protocol.CanReplace) && x.Settings.Keep > 0 && !x.Settings.DryRun
}

// skipsSummary reports whether a compaction takes no summary.
func (x *exchange) skipsSummary() bool { return x.usesFullCheckpoint() && !x.Settings.Summary }

// A compaction is one that a host has begun.
type compaction struct {
	Judgement
	tail    session.Tail
	state   store.State
	started time.Time
	origin  store.Origin
	// summarised is set when the host is to write a summary too. automatic is set when the turn goes on with a
	// model call, and unset for /compact.
	summarised, automatic bool
	// ours is set when it is the one that we asked for.
	ours bool
}

// compacting answers the start of a compaction, in any host.
func (x *exchange) compacting() error {
	hasHooks := x.HostSettings.Hooks != nil
	if hasHooks && (!x.usesFullCheckpoint() || Trigger(x.event.Name) == precompute) {
		if x.skipsSummary() {
			x.reply.Add(protocol.Action{Type: protocol.Skip})
		}
		return nil
	}
	c, err := x.beginCompaction()
	switch {
	case err != nil: // it cannot be answered
	case x.reply.Has(protocol.Consult):
		return nil
	case c.Block:
		return nil // the hook is asked next, and vetoes it
	case x.usesFullCheckpoint() && !x.partial && (!c.summarised || x.HostSettings.PutsAfterSummary):
		err = x.offerCheckpoint(&c)
	}
	switch {
	case x.reply.Has(protocol.Conversation):
		return nil
	case c.ours && c.state.Requested.Optional && x.HostSettings.CallsOff:
		err = cmp.Or(err, errors.New("it could not be given a checkpoint"))
		x.reply.Add(protocol.Action{Type: protocol.Skip})
		x.notifyFault("A compaction was called off, as %v. The client keeps its own timing.", err)
		return errors.Join(err, x.update(func(state *store.State) { state.CallOff() }))
	case !hasHooks:
		return errors.Join(err, x.instructSummary(c.Judgement, c.origin))
	}
	return err
}

// beginCompaction judges the moment, and works out whose compaction it is.
func (x *exchange) beginCompaction() (c compaction, err error) {
	c.started = x.Process.Now()
	request := CompactRequest{Trigger: Trigger(x.event.Name), Turn: x.event.Turn, Instructions: x.event.Text}
	tail, readErr := x.completeTail()
	c.tail, c.automatic = tail.Tail, request.Trigger == Automatic
	_, err = x.takeOpinion(c.tail) // the host's request needs an answer, even if the opinion has come too late
	x.logError(err)
	c.state, err = x.state()
	x.reportedModel().saveTo(&c.state)
	c.ours = x.pending(&c.state, c.tail) && (c.automatic || originMarked(request.Instructions) != store.ByUser)
	if err != nil || readErr != nil {
		return c, errors.Join(err, readErr)
	}
	if x.HostSettings.Veto == nil {
		c.Judgement, c.origin = x.judge(c.tail, &c.state), c.originWithoutVeto(request)
	} else {
		var asked circumstances
		c.Judgement, asked = x.Gate().decide(request, tail, false, &c.state)
		c.origin = x.Gate().originOf(c.Judgement, request, asked)
		x.consultAboutVeto(c.Judgement, asked, c.tail)
	}
	// Instructions from the user are for a summary, so they get one.
	c.summarised = x.Settings.Summary || c.origin == store.ByUser && strings.TrimSpace(request.Instructions) != "" ||
		x.HostSettings.Hooks != nil && x.HostSettings.Hooks.HasUnheardHook()
	// A host that compacts well short of its threshold, unasked, is recovering from a refusal that it
	// has yet to record. The provider's limit is then somewhere above the last size that it accepted.
	early := !seam.Reaches(c.Moment.Size, cmp.Or(c.state.CompactsAt, c.state.Window))
	c.overflowed = c.overflowed || c.automatic && early && !c.ours && !c.armed
	if reply := c.tail.LastReply(); c.overflowed && reply != nil {
		c.state.Overflowed = reply.Tokens
	}
	return c, nil
}

// originWithoutVeto says whose compaction it is, or returns "" where that only shows once it is done.
func (c *compaction) originWithoutVeto(request CompactRequest) store.Origin {
	switch {
	case c.ours:
		return c.state.Requested.Origin
	case request.Trigger == "" || request.Trigger == Automatic:
		return ""
	}
	return store.ByUser
}

// completeTail waits until the transcript holds all that the conversation does.
func (x *exchange) completeTail() (tail host.Tail, err error) {
	if !x.HostSettings.WritesLate {
		return x.tail()
	}
	// Something that the user typed during the step can follow the last message, so also wait for one more write.
	x.waiter().awaitWrite(disk.Size(x.Transcript), time.Now().Add(usualLag))
	caughtUp := false
	x.waiter().await(func() bool {
		tail, err = x.tail()
		caughtUp = (x.event.Last == "" || slices.Contains(tail.Records, x.event.Last)) &&
			(x.event.LastCall == "" || hasResult(tail.Tail, x.event.LastCall))
		return err != nil || caughtUp
	})
	if err == nil && !caughtUp {
		err = errors.New("the transcript has not caught up with the conversation")
	}
	return tail, err
}

// offerCheckpoint builds the checkpoint for a compaction, and notes that it is on its way.
func (x *exchange) offerCheckpoint(c *compaction) error {
	switch {
	case c.tail.LastReply() == nil:
		return errors.New("there has been no reply since the last compaction")
	case c.tail.Gaps != nil:
		return errors.New("the transcript is damaged: " + c.tail.Gaps[0])
	}
	r, err := x.Checkpoints().readInFull(sameModel)
	if err != nil {
		return err
	}
	const leastKeep = 2000
	keep, options := x.optionsFor(c, r)
	text, inventory := x.Checkpoints().writeFull(r, keep, options)
	kept, size := r.Tokens(text), c.Moment.Size
	switch {
	case text == "", keep < leastKeep:
		return fmt.Errorf("a checkpoint would have room for only %s tokens", tokens.Short(keep))
	case size > 0 && kept+newPromptTokens(c.tail) > size*3/4:
		return fmt.Errorf("a checkpoint would not make a context of %s tokens much smaller", tokens.Short(size))
	case x.Process.Now().Sub(c.started) > install.CompactionTimeout*time.Millisecond*9/10:
		return errors.New("the checkpoint took longer than the plugin waits")
	}
	_, err = x.files.TakeHookRuns(x.Agent) // those of a compaction that was vetoed
	x.logError(err)
	lists := r.lists()
	x.logError(x.Facts().remember(lists.Facts()))
	offer := x.offerFor(c.Judgement, c.origin)
	offer.At, offer.Kept, offer.Messages = c.started, kept, lists.Messages
	offer.Inventory = &inventory
	offer.Summarised, offer.RunsHooks = c.summarised, !c.summarised && x.event.HasAbility(protocol.CanRunHooks)
	note := x.noteRequest(c)
	err = x.update(func(state *store.State) {
		x.reportedModel().saveTo(state)
		state.Overflowed = c.state.Overflowed
		state.Offer(offer)
		state.Note = note.Name
	})
	if err != nil {
		return err
	}
	conversation := protocol.Action{Type: protocol.Conversation, Text: text, AfterSummary: c.summarised}
	if options.HostKeepsUnread {
		conversation.HandBack = r.FirstUnreadCall()
	}
	x.reply.Add(conversation)
	if note.Type != "" {
		x.reply.Add(note)
	}
	if c.summarised {
		return nil
	}
	x.notify("Compacted from %s tokens to a checkpoint of %s. Nothing was summarised.",
		tokens.ShortOr(size, "an unknown number of"), tokens.Short(kept))
	// The gate will not judge it, so record its answer, unless we recorded a decision when we started this.
	if x.HostSettings.Veto != nil && (!c.ours || !c.automatic) {
		x.journal().recordDecision(c.Judgement, "pass", c.Decision.Rule, c.state.Compacted.At)
	}
	return nil
}

// optionsFor sizes a compaction's checkpoint, and says what it can leave to the host.
func (x *exchange) optionsFor(c *compaction, r reading) (keep int, options checkpoint.Options) {
	free, unread := freeRoom(r, &c.state), r.UnreadTokens()
	keep = withinFreeRoom(withinShareOfContext(x.checkpointLimit(c.Moment.Limits), c.Moment.Size), free)
	options.IncludeHostInstructions = c.automatic && !c.summarised
	// Every plugin keeps a prompt that has had no reply. A step that is too large to keep is cut, in the checkpoint.
	keepsStep := x.event.HasAbility(protocol.CanHandBack) && c.hasRoomFor(unread, r)
	options.HostKeepsUnread = options.IncludeHostInstructions && (r.FirstUnreadCall() == "" || keepsStep)
	if options.HostKeepsUnread {
		keep = min(keep, max(keep-unread, keep/2, summaryTokens))
	}
	return keep, options
}

// hasRoomFor reports whether a request could hold the last step whole, after the smallest of checkpoints.
func (c *compaction) hasRoomFor(step int, r reading) bool {
	limit := hostLimit(&c.state)
	if c.overflowed { // the refused request had this step in it, so the next must be clearly smaller than that
		limit = min(limit, c.Moment.Size*9/10)
	}
	return min(r.Overhead(), cmp.Or(c.state.Overhead, math.MaxInt32))+summaryTokens+step < limit
}

// newPromptTokens returns the size of a new prompt, which stays in the conversation.
func newPromptTokens(tail session.Tail) int {
	if last := tail.Steps[len(tail.Steps)-1]; last.Kind == session.Prompt {
		return last.Added
	}
	return 0
}
