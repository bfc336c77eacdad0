package engine

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"should-compact/internal/compaction"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
	"should-compact/session"
)

// This file raises the event of a compaction that a plugin has seen begin, with the full checkpoint if it can be built.

// precompute is the trigger of a summary that a host prepares ahead of need.
const precompute Trigger = "precompute"

// usesFullCheckpoint reports whether compactions get the full checkpoint.
func (x *exchange) usesFullCheckpoint() bool {
	return x.HostSettings.Replaces && x.Settings.Keep > 0 && !x.Settings.DryRun
}

// skipsSummary reports whether a compaction takes no summary.
func (x *exchange) skipsSummary() bool { return x.usesFullCheckpoint() && !x.Settings.Summary }

// A beginning is what is gathered about a compaction that a host has begun.
type beginning struct {
	Judgement
	tail    session.Tail
	state   store.State
	started time.Time
	origin  compaction.Origin
	// summarised is set when the host is to write a summary too. automatic is set when the turn goes on with a
	// model call, and unset for /compact.
	summarised, automatic bool
	// ours is set when it is the one that we asked for.
	ours bool
}

// compacting answers the start of a compaction, in any host.
func (x *exchange) compacting() error {
	if x.HostSettings.HookFollows && (!x.usesFullCheckpoint() || Trigger(x.event.Name) == precompute) {
		if x.skipsSummary() {
			x.reply.Add(protocol.Action{Type: protocol.Skip})
		}
		return nil
	}
	c, err := x.beginCompaction()
	if x.reply.Has(protocol.Consult) {
		return nil
	}
	var o offer
	takesCheckpoint := x.usesFullCheckpoint() && !x.partial && (!c.summarised || x.HostSettings.PutsAfterSummary)
	if err == nil && !c.Block && takesCheckpoint {
		o, err = x.buildOffer(&c)
	}
	t, saveErr := x.raise(x.HostSettings.Abilities, func(state *store.State) compaction.Event {
		x.reportedModel().saveTo(state)
		begun := x.begun(c.Judgement, c.origin)
		if o.tokens > 0 {
			state.Overflowed = c.state.Overflowed
			begun.At, begun.Summarised = c.started, c.summarised
			begun.Kept, begun.Messages, begun.Inventory = o.tokens, o.messages, o.inventory
		}
		return compaction.Event{
			Kind: compaction.HostCompacting, LastReply: lastReplyID(c.tail),
			Begun: begun, IsOurs: c.ours, IsIllTimed: c.Block, Note: o.note.Name,
		}
	})
	switch {
	case t.has(compaction.Replace):
		x.replace(&c, o)
	case t.has(compaction.CallOff):
		err = cmp.Or(err, errors.New("it could not be given a checkpoint"))
		x.reply.Add(protocol.Action{Type: protocol.Skip})
		x.notifyFault("A compaction was called off, as %v. The client keeps its own timing.", err)
	case t.has(compaction.Summarise):
		err = errors.Join(err, x.instructSummary(c.Judgement))
	}
	return errors.Join(err, saveErr)
}

// replace gives the plugin a checkpoint.
func (x *exchange) replace(c *beginning, o offer) {
	x.reply.Add(o.conversation)
	if c.summarised {
		return
	}
	if o.note.Type != "" {
		x.reply.Add(o.note)
	}
	x.notify("Compacted from %s tokens to a checkpoint of %s. Nothing was summarised.",
		tokens.ShortOr(c.Moment.Size, "an unknown number of"), tokens.Short(o.tokens))
	// No hook will judge it, so record its answer, unless we recorded a decision when we started it.
	if x.HostSettings.HookFollows && (!c.ours || !c.automatic) {
		x.recordDecision(c.Judgement, "pass", c.Decision.Rule, c.state.Last.At)
	}
}

// beginCompaction judges the moment, and works out whose compaction it is.
func (x *exchange) beginCompaction() (c beginning, err error) {
	c.started = x.Process.Now()
	request := CompactRequest{Trigger: Trigger(x.event.Name), Turn: x.event.Turn, Instructions: x.event.Text}
	tail, readErr := x.completeTail()
	c.tail, c.automatic = tail.Tail, request.Trigger == Automatic
	_, err = x.takeOpinion(c.tail) // the host's request needs an answer, even if the opinion has come too late
	x.logError(err)
	c.state, err = x.state()
	x.reportedModel().saveTo(&c.state)
	c.ours = c.state.IsPending(x.Process.Now(), lastReplyID(c.tail)) &&
		(c.automatic || originMarked(request.Instructions) != compaction.ByUser)
	if err != nil || readErr != nil {
		return c, errors.Join(err, readErr)
	}
	if x.HostSettings.Veto == nil {
		c.Judgement, c.origin = x.judge(c.tail, &c.state), c.originWithoutVeto(request)
	} else {
		var asked circumstances
		c.Judgement, asked = x.judgeRequest(request, tail, false, &c.state)
		c.origin = x.originOf(c.Judgement, request, asked)
		x.consultAboutVeto(c.Judgement, asked, c.tail)
	}
	// Instructions from the user are for a summary, so they get one.
	isInstructed := c.origin == compaction.ByUser && strings.TrimSpace(request.Instructions) != ""
	c.summarised = x.Settings.Summary || isInstructed ||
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
func (c *beginning) originWithoutVeto(request CompactRequest) compaction.Origin {
	switch {
	case c.ours:
		return c.state.Request.Origin
	case request.Trigger == "" || request.Trigger == Automatic:
		return ""
	}
	return compaction.ByUser
}

// completeTail waits until the transcript holds all that the conversation does.
func (x *exchange) completeTail() (tail host.Tail, err error) {
	if !x.HostSettings.WritesLate {
		return x.tail()
	}
	// Something that the user typed during the step can follow the last message, so also wait for one more write.
	x.awaitWrite(disk.Size(x.Transcript), time.Now().Add(usualLag))
	caughtUp := false
	x.await(func() bool {
		tail, err = x.tail()
		caughtUp = x.event.LastCall == "" || hasResult(tail.Tail, x.event.LastCall)
		return err != nil || caughtUp
	})
	if err == nil && !caughtUp {
		err = errors.New("the transcript has not caught up with the conversation")
	}
	return tail, err
}
