package checkpoint

import (
	"slices"
	"strconv"
	"strings"

	"should-compact/internal/plain"
	"should-compact/internal/redact"
)

// This file has the unit that a checkpoint is made of, and bounds the memory that a long session takes.

type kind uint8

const (
	request    kind = iota // whatever started or steered a turn
	conclusion             // a message with which the agent ended one
	plan
	ownNote // what the agent wrote to itself at a compaction
	brief   // what the agent asked of a subagent
	report  // what a subagent or background work had to say
	remark  // what the agent said between calls
	toolCall
	event       // something that its title says in full
	hostMessage // anything else that the host showed the model
	document    // a text outside the conversation, such as a skill
	listItem
	gap // entries that are no longer held
)

// An entry is one thing that was said or done.
type entry struct {
	kind kind
	line int
	// id fetches the whole of it.
	id string
	// title says whose it is, in our words. about goes with that, and is not ours.
	title, about string
	// text is all that is held of it, and size the bytes that it had.
	text string
	size int
	// replyIndex is how many replies the model had given when this was added.
	replyIndex int

	// words is set for what the user said.
	words *Words
	// startsTurn marks a request that does, and givesUp the agent's words about dropping an approach.
	startsTurn, givesUp bool
	call                *callSummary
	// omitted is what a gap stands for.
	omitted omission

	safeText, callHeading, inputHeading, callGist memo[string]
}

func lineID(line int) string { return "L" + strconv.Itoa(line) }

// How much of a session is held while it is read. All are far above what a checkpoint shows.
const (
	maxHeldText   = 1 << 20
	maxHeldBytes  = 12 << 20
	maxHeldInputs = 60
	// Of more than maxEntries, only the newest recentEntries keep their routine calls.
	maxEntries, recentEntries = 8000, 2000
	// Of the first openingEntries only routine ones are dropped, as a session's rules are often among them.
	openingEntries = 200
)

// shorten lets the middle of a long text go, and returns how many bytes that frees.
func (e *entry) shorten(limit int) (freed int) {
	before := len(e.text)
	if before <= limit {
		return 0
	}
	// A secret must be found while it is whole.
	ends := e.text
	if before > 4*limit {
		ends = plain.Head(e.text, 2*limit) + "\n" + plain.Foot(e.text, 2*limit)
	}
	e.text = strings.Clone(cutMiddle(redact.Text(ends), e.size, limit, e.id))
	return before - len(e.text)
}

// ageLatestCalls lets go of most of the results that the model has now read.
func (r *Record) ageLatestCalls() {
	for _, e := range r.latestCalls {
		r.heldBytes -= len(e.text)
		e.call.age(lineID(e.line))
		r.holdInput(e)
		if e.call.touchesFile() {
			e.text = ""
		} else {
			e.text = cutMiddle(e.text, e.size, 2*maxResult, e.id)
		}
		r.heldBytes += len(e.text)
	}
	r.latestCalls = r.latestCalls[:0]
	r.releaseInputs()
}

func (r *Record) holdInput(e *entry) {
	if e.call.input == "" {
		return
	}
	e.call.isExample = e.succeeded() && !e.call.readOnly
	for _, earlier := range r.withInputs {
		if e.call.isExample && earlier.call.sort == e.call.sort {
			earlier.call.isExample = false
		}
	}
	r.withInputs = append(r.withInputs, e)
}

// releaseInputs lets go of all inputs but those of the latest calls, and of the examples.
func (r *Record) releaseInputs() {
	held := r.withInputs[:0]
	for i, e := range r.withInputs {
		wanted := e.call.isExample || r.replies-e.replyIndex < inputsFor
		if wanted && len(r.withInputs)-i <= maxHeldInputs {
			held = append(held, e)
		} else {
			e.call.input = ""
		}
	}
	r.withInputs = held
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
			if e.replyIndex < r.replies && r.heldBytes > maxHeldBytes/2 {
				r.heldBytes -= e.shorten(limit)
			}
		}
	}
}

// isRoutine reports whether an entry belongs to the ordinary run of the work.
func (e *entry) isRoutine() bool {
	return e.kind == remark && !e.givesUp || e.kind == hostMessage || e.kind == gap ||
		e.kind == toolCall && !e.call.landmark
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
			kept = append(kept, &entry{kind: gap, line: e.line, replyIndex: e.replyIndex})
		}
		kept[len(kept)-1].omitted.add(e)
		r.heldBytes -= len(e.text)
	}
	r.entries = append(kept, r.entries[to:]...)
}
