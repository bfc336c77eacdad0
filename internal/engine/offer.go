package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"should-compact/internal/checkpoint"
	"should-compact/internal/install"
	"should-compact/internal/inventory"
	"should-compact/internal/protocol"
	"should-compact/internal/tokens"
	"should-compact/session"
)

// An offer is a full checkpoint that is ready for the plugin. The zero value is none.
type offer struct {
	conversation, note protocol.Action
	tokens, messages   int
	inventory          *inventory.Inventory
}

// buildOffer builds the checkpoint for a compaction.
func (x *exchange) buildOffer(c *beginning) (o offer, err error) {
	switch {
	case c.tail.LastReply() == nil:
		return o, errors.New("there has been no reply since the last compaction")
	case c.tail.Gaps != nil:
		return o, errors.New("the transcript is damaged: " + c.tail.Gaps[0])
	}
	r, err := x.readInFull(sameModel)
	if err != nil {
		return o, err
	}
	const leastKeep = 2000
	keep, options := x.optionsFor(c, r)
	text, counts := x.writeFull(r, keep, options)
	kept, size := r.Tokens(text), c.Moment.Size
	switch {
	case text == "", keep < leastKeep:
		return o, fmt.Errorf("a checkpoint would have room for only %s tokens", tokens.Short(keep))
	case size > 0 && kept+newPromptTokens(c.tail) > size*3/4:
		return o, fmt.Errorf("a checkpoint would not make a context of %s tokens much smaller", tokens.Short(size))
	case x.Process.Now().Sub(c.started) > install.CompactionTimeout*time.Millisecond*9/10:
		return o, errors.New("the checkpoint took longer than the plugin waits")
	}
	_, err = x.files.TakeHookRuns(x.Agent) // those of a compaction that was vetoed
	x.logError(err)
	lists := r.lists()
	x.logError(x.remember(lists.Facts()))
	o = offer{tokens: kept, messages: lists.Messages, inventory: &counts, note: x.noteRequest(c)}
	o.conversation = protocol.Action{Type: protocol.Conversation, Text: text, AfterSummary: c.summarised}
	if options.HostKeepsUnread {
		o.conversation.HandBack = r.FirstUnreadCall()
	}
	return o, nil
}

// optionsFor sizes a compaction's checkpoint, and says what it can leave to the host.
func (x *exchange) optionsFor(c *beginning, r reading) (keep int, options checkpoint.Options) {
	free, unread := freeRoom(r, &c.state), r.UnreadTokens()
	keep = withinFreeRoom(withinShareOfContext(x.checkpointLimit(c.Moment.Limits), c.Moment.Size), free)
	isMidTurn := c.automatic && !c.summarised
	// A host does not give a subagent again what it was started with.
	options.IncludeHostInstructions = isMidTurn || x.isSubagent()
	// Every plugin keeps a prompt that has had no reply. A step that is too large to keep is cut, in the checkpoint.
	keepsStep := x.HostSettings.HandsBack && c.hasRoomFor(unread, r)
	options.HostKeepsUnread = isMidTurn && (r.FirstUnreadCall() == "" || keepsStep)
	if options.HostKeepsUnread {
		keep = min(keep, max(keep-unread, keep/2, summaryTokens))
	}
	return keep, options
}

// hasRoomFor reports whether a request could hold the last step whole, after the smallest of checkpoints.
func (c *beginning) hasRoomFor(step int, r reading) bool {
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
