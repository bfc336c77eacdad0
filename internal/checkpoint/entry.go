package checkpoint

import (
	"slices"
	"strconv"
	"strings"

	"should-compact/internal/cut"
)

// This file has the unit that a checkpoint is made of, and bounds the memory that a long session takes.

type kind uint8

// Those before report have a heading of their own.
const (
	request    kind = iota // whatever started or steered a turn
	conclusion             // a message with which the agent ended one
	plan
	ownNote  // what the agent wrote to itself at a compaction
	document // a text outside the conversation, such as a skill
	report   // what a subagent or background work had to say
	remark   // what the agent said between calls
	toolCall
	event       // something that its title says in full
	hostMessage // anything else that the host showed the model
	listItem
	gap // entries that are no longer held
)

// An entry is one thing that was said or done.
type entry struct {
	kind kind
	line int
	// id is that of its step or call.
	id string
	// title says whose it is, in our words. about goes with that, and is not ours.
	title, about string
	// text is all that is held of it, and size the bytes that it had.
	text string
	size int
	// reply is how many replies the model had given when this was added.
	reply int

	// words is set for what the user said.
	words *Words
	// startsTurn marks a request that does, and givesUp the agent's words about dropping an approach.
	// isAnswered marks a message of the agent's without which the next prompt means nothing.
	startsTurn, givesUp, isAnswered bool
	// isBrief marks the request that a subagent was launched with.
	isBrief bool
	call    *callSummary
	// omitted is what a gap stands for.
	omitted omission
}

func lineID(line int) string { return "L" + strconv.Itoa(line) }

// How much of a session is held while it is read. All are far above what a checkpoint shows.
const (
	maxHeldText  = 1 << 20
	maxHeldBytes = 12 << 20
	// maxHeldResult is for a call that is no longer among the latest, and has not failed.
	maxHeldResult = 3000
	// Of more than maxEntries, only the newest recentEntries keep their routine calls.
	maxEntries, recentEntries = 8000, 2000
	// Of the first openingEntries only routine ones are dropped, as a session's rules are often among them.
	openingEntries = 200
)

// shorten lets the middle of a long text go, and returns how many bytes that frees.
func (e *entry) shorten(limit int) (freed int) {
	before := len(e.text)
	if before > limit {
		e.text = strings.Clone(cut.Middle(e.text, e.size, limit, lineID(e.line)))
	}
	return before - len(e.text)
}

// ageCalls lets go of most of the input and the result of all but some of the latest calls.
func (r *Record) ageCalls(keep int) {
	old := max(len(r.latest)-keep, 0)
	for _, e := range r.latest[:old] {
		e.call.isLatest, e.call.sighting.parts, e.call.sighting.edits = false, nil, nil
		switch {
		case e.call.failure != "":
			r.setText(e, strings.Clone(cut.AroundFailures(e.text, maxFailure, lineID(e.line))))
		case e.call.isFolded:
			r.heldBytes -= len(e.text)
			e.text, e.call.input = "", ""
		default:
			r.heldBytes -= e.shorten(maxHeldResult)
			e.call.input = ""
		}
	}
	r.latest = slices.Delete(r.latest, 0, old)
}

// evictIfFull frees half of what may be held: routine calls first, then the middles of long texts, then old words.
func (r *Record) evictIfFull() {
	if len(r.entries) < maxEntries && r.heldBytes < maxHeldBytes {
		return
	}
	old := max(len(r.entries)-recentEntries, 0)
	r.omit(0, old, (*entry).isRoutine)
	if excess := len(r.entries) - maxEntries/2; excess > 0 {
		r.omit(openingEntries, openingEntries+excess, func(*entry) bool { return true })
	}
	for limit := maxHeldText / 2; r.heldBytes > maxHeldBytes/2 && limit > leastText; limit /= 2 {
		for _, e := range r.entries {
			if e.reply < r.replies && r.heldBytes > maxHeldBytes/2 {
				r.heldBytes -= e.shorten(limit)
			}
		}
	}
}

// isRoutine reports whether an entry belongs to the ordinary run of the work.
func (e *entry) isRoutine() bool {
	return e.kind == remark && !e.givesUp || e.kind == hostMessage || e.kind == gap ||
		e.kind == toolCall && !e.call.isLandmark && e.call.failure == ""
}

// omit puts gaps in place of the unwanted entries between two indexes.
func (r *Record) omit(from, to int, unwanted func(*entry) bool) {
	kept := slices.Clone(r.entries[:from])
	for _, e := range r.entries[from:to] {
		if !unwanted(e) {
			kept = append(kept, e)
			continue
		}
		if len(kept) == 0 || kept[len(kept)-1].kind != gap {
			kept = append(kept, &entry{kind: gap, line: e.line, reply: e.reply})
		}
		kept[len(kept)-1].omitted.add(e)
		r.heldBytes -= len(e.text)
	}
	r.entries = append(kept, r.entries[to:]...)
}

// isUnread reports whether an entry is of a step whose results the model has yet to read, or came after the last reply.
func (r *Record) isUnread(e *entry) bool {
	return e.reply == r.replies && e.kind != conclusion && (r.replies > 0 || e.kind == request)
}

// FirstUnreadCall returns the host's ID of the last reply's first call, or "" if it made none.
func (r *Record) FirstUnreadCall() string {
	if len(r.lastReply.Calls) == 0 {
		return ""
	}
	return r.lastReply.Calls[0].HostID()
}

// UnreadTokens estimates the size of what the model has yet to read.
func (r *Record) UnreadTokens() (tokens int) {
	for _, e := range slices.Backward(r.entries) {
		if !r.isUnread(e) {
			break
		}
		tokens += r.Tokens(e.text) + r.TokensIn(e.size-len(e.text))
		if e.call != nil {
			tokens += r.Tokens(e.call.input)
		}
	}
	return tokens
}
