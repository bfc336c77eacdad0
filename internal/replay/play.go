package replay

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"should-compact/internal/engine"
	"should-compact/internal/tokens"
	"should-compact/seam"
)

// A play is one session's context as somebody's compactions would have left it. It
// grows as the recorded one did, and the agent is taken to do the same whatever it holds.

// What real summaries came to: the medians of their length and wait, and the share that they
// held of the names which were needed next and were not restored with them.
const (
	summaryBytes   = 13_600
	summaryWait    = 89 * time.Second
	summaryPercent = 36
)

// stillCachedPercent is how much of the system prompt and the tools was in the cache after real compactions.
const stillCachedPercent = 58

// Totals are what playing some sessions one way came to.
type Totals struct {
	Compactions int `json:"compactions"`
	// MidTask counts those that did not follow a turn, a commit or a push.
	MidTask int     `json:"mid_task"`
	Minutes float64 `json:"minutes_waited"`
	Input   int64   `json:"input_tokens"`
	// Cost is in tokens of plain input.
	Cost float64 `json:"cost"`
	// Lost counts the uses of a code name that the real context held and this one did not.
	Lost int `json:"names_lost"`
	// Rereads counts the files that had to be read again before an edit.
	Rereads int `json:"files_read_again"`
	// Notes counts those that the model wrote to itself, whose cost is included.
	Notes int `json:"notes,omitzero"`
}

func (t *Totals) add(other Totals) {
	t.Compactions += other.Compactions
	t.MidTask += other.MidTask
	t.Minutes += other.Minutes
	t.Input += other.Input
	t.Cost += other.Cost
	t.Lost += other.Lost
	t.Rereads += other.Rereads
	t.Notes += other.Notes
}

type play struct {
	Totals
	engine.Context
	budgetUsed Range
	// cached is how much of the context is in the prompt cache, and rested its size after the last compaction.
	cached, rested int
	// cuts are the latest compactions.
	cuts []cut
	// given is what the last of them left, and reread the files that have been read again since.
	given  string
	reread map[string]bool
}

// A cut is a compaction after some reply, with the names that it kept for certain.
type cut struct {
	reply      int
	kept       map[string]bool
	summarised bool
}

// summaryHas leaves it to chance, made the same from run to run.
func (c cut) summaryHas(name string) bool {
	return c.summarised && crc32.ChecksumIEEE([]byte(name+strconv.Itoa(c.reply)))%100 < summaryPercent
}

// A replacement is what a compaction puts in place of the conversation.
type replacement struct {
	text   string
	names  map[string]bool
	tokens int
	// summary is the part of that which a model wrote.
	summary int
}

// A call is one request to the model.
type call struct {
	// reply counts the calls before it, and base is what a context holds besides the conversation.
	reply, base int
	at          time.Time
	atSeam      bool
	cold        bool
	model       seam.ModelFacts
	// writeCost is that of a token written to the cache.
	writeCost float64
}

func (c call) readCost(size int) float64 {
	if c.cold {
		return c.writeCost * float64(size)
	}
	return cmp.Or(c.model.CacheRead, tokens.UsualCacheReadCost) * float64(size)
}

// compact replaces the conversation before a call.
func (p *play) compact(before call, with replacement) {
	// After this many summaries, next to nothing of a name's chance is left.
	const maxCuts = 5
	p.Compactions++
	if !before.atSeam {
		p.MidTask++
	}
	if with.summary > 0 {
		p.Minutes += summaryWait.Minutes()
		p.Input += int64(p.Size)
		p.Cost += before.readCost(p.Size) + tokens.OutputCost*float64(with.summary)
	}
	p.cuts = append(p.cuts[max(len(p.cuts)+1-maxCuts, 0):], cut{before.reply, with.names, with.summary > 0})
	p.given, p.reread = with.text, map[string]bool{}
	p.Size, p.cached = min(before.base+with.tokens, p.Size), before.base*stillCachedPercent/100
	p.Since, p.Compacted, p.rested = &seam.Progress{}, before.at, p.Size
}

// writeNote pays for the request in which the model writes a note to itself, and returns the note's size.
// What a note holds cannot be known, so it saves no name.
func (p *play) writeNote(before call) int {
	// A note of 300 words, and as much again of thinking.
	const note, thinking = 500, 500
	before.cold = false
	p.Notes++
	p.Input += int64(p.Size)
	p.Cost += before.readCost(p.Size) + tokens.OutputCost*(note+thinking)
	return note
}

// send pays for a call.
func (p *play) send(c call) {
	cached := min(p.cached, p.Size)
	p.Input += int64(p.Size)
	p.Cost += c.readCost(cached) + c.writeCost*float64(p.Size-cached)
	p.cached = p.Size
}

// grow adds a reply and all that came back before the next call.
func (p *play) grow(tokens int) {
	p.Size += tokens
	if p.Since != nil {
		p.Since = &seam.Progress{Steps: p.Since.Steps + 1, Tokens: p.Size - p.rested}
	}
}

// An edit changes a line of a file whose text the agent was last shown at some reply, and which had so many tokens.
type edit struct {
	path, line   string
	seen, tokens int
}

// rereadFor pays for one more call, which reads a file, if this context lacks the line that an edit changes.
func (p *play) rereadFor(e edit, next call) {
	if len(p.cuts) == 0 || e.seen >= p.cuts[len(p.cuts)-1].reply || p.reread[e.path] ||
		strings.Contains(p.given, e.line) {
		return
	}
	p.reread[e.path] = true
	p.Rereads++
	next.cold = false // the call that it comes before has paid for that
	p.send(next)
	p.Size += e.tokens
}

// use counts the names of a reply that this context had lost.
func (p *play) use(reused []reuse) {
	const mostForAStep = 10
	lost := 0
	for _, r := range reused {
		if !p.holds(r) {
			lost++
		}
	}
	p.Lost += min(lost, mostForAStep)
}

func (p *play) holds(r reuse) bool {
	for _, c := range slices.Backward(p.cuts) {
		switch {
		case r.seen > c.reply, c.kept[r.name]:
			return true
		case !c.summaryHas(r.name):
			return false
		}
	}
	return true
}
