package store

import (
	"time"

	"should-compact/internal/checkpoint"
)

// Progress is how far a session's compactions have come. Each goes through some of these, in order:
//
//	Request  we request the host for it; the host and the user start theirs without this
//	Offer    it has begun, and the host has been given our checkpoint or our leave to write a summary
//	Land     the host reports that it is done
//
// Before it lands, [Progress.CancelPending] or [Progress.CallOff] can end it.
type Progress struct {
	Requested Requested `json:"requested,omitzero"`
	Offered   Offered   `json:"expected,omitzero"`
	Compacted Compacted `json:"compacted,omitzero"`
	// CalledOffAt is the size at which one of ours was called off, since the last that landed.
	CalledOffAt int `json:"called_off_at,omitzero"`
	// Note names the note that was asked for at the latest compaction, until it comes.
	Note string `json:"note,omitzero"`
	// OfferTimes are the times of the latest offers.
	OfferTimes []time.Time `json:"passes,omitempty"`
}

const (
	// MaxSummaryTime is the longest that a summary takes. An older offer explains no compaction.
	MaxSummaryTime = 20 * time.Minute
	// MaxStartTime is the longest that a host takes to begin a compaction that we have asked for.
	MaxStartTime = 10 * time.Second
	// maxPasses is how many passes are remembered.
	maxPasses = 50
)

// Request notes that we have asked for a compaction.
func (p *Progress) Request(request Requested) { p.Requested = request }

// Offer notes that one has begun.
func (p *Progress) Offer(expected Offered) {
	p.Offered, p.Note = expected, ""
	p.Compacted.AwaitedEvent = ""
	p.OfferTimes = append(p.OfferTimes[max(len(p.OfferTimes)+1-maxPasses, 0):], expected.At)
}

// Land notes that one is done.
func (p *Progress) Land(compacted Compacted) {
	p.Compacted, p.Offered, p.CalledOffAt = compacted, Offered{}, 0
}

// CancelPending forgets a request or an offer that came to nothing, so that it holds no other up.
func (p *Progress) CancelPending() {
	if p.Requested.At.After(p.Compacted.At) {
		p.Requested = Requested{}
	}
	p.Offered = Offered{}
}

// CallOff is [Progress.CancelPending] for one that failed or was vetoed, and would be again if it were tried at once.
func (p *Progress) CallOff() {
	if p.Requested.At.After(p.Compacted.At) {
		p.CalledOffAt = p.Requested.Tokens
	}
	p.CancelPending()
}

// Undo forgets the last compaction, which the user has taken back.
func (p *Progress) Undo() { p.Compacted = Compacted{} }

// Pending reports whether our request may yet land. It cannot once the model has given a reply after it.
func (p *Progress) Pending(now time.Time, lastReply string) bool {
	request := p.Requested
	if !request.At.After(p.Compacted.At) || request.After != lastReply {
		return false
	}
	return now.Sub(request.At).Abs() < MaxStartTime || !p.Offered.At.Before(request.At) && p.UnderWay(now)
}

// UnderWay reports whether a compaction has begun and may yet land.
func (p *Progress) UnderWay(now time.Time) bool { return now.Sub(p.Offered.At).Abs() < MaxSummaryTime }

// Forgot reports whether a pass at that time would no longer be remembered.
func (p *Progress) Forgot(when time.Time) bool {
	return len(p.OfferTimes) == maxPasses && when.Before(p.OfferTimes[0])
}

// Requested is a compaction that we asked a host for.
type Requested struct {
	At     time.Time `json:"at,omitzero"`
	Origin Origin    `json:"origin,omitzero"`
	ID     string    `json:"id,omitzero"`
	// After is the last reply before it, and Tokens the size then.
	After  string `json:"after,omitzero"`
	Tokens int    `json:"tokens,omitzero"`
	// Optional marks one that is better called off than answered with a summary.
	Optional bool `json:"optional,omitzero"`
}

// Offered describes a compaction that has begun and is not yet done. The host has either our
// checkpoint, or our leave to write its summary.
type Offered struct {
	At     time.Time `json:"at,omitzero"`
	Origin Origin    `json:"origin,omitzero"`
	Tokens int       `json:"tokens,omitzero"`
	Score  int       `json:"score,omitzero"`
	Model  string    `json:"model,omitzero"`
	// Kept is the size of the full checkpoint that the plugin was given, and
	// Summarised is set if that goes after the host's summary.
	Kept       int  `json:"kept,omitzero"`
	Summarised bool `json:"summarised,omitzero"`
	// Inventory counts what the full checkpoint kept and cut.
	Inventory *checkpoint.Inventory `json:"inventory,omitzero"`
	// Messages counts those that the checkpoint stands for.
	Messages int `json:"messages,omitzero"`
	// RunsHooks is set when the plugin will run the host's hooks, and then call the summary off.
	RunsHooks bool `json:"runs_hooks,omitzero"`
}

// Compacted is where a session stood at a compaction.
type Compacted struct {
	At     time.Time `json:"at,omitzero"`
	Origin Origin    `json:"origin,omitzero"`
	Tokens int       `json:"tokens,omitzero"`
	Kept   int       `json:"kept,omitzero"`
	// NoSummary is set when a checkpoint was all that it got.
	NoSummary bool `json:"no_summary,omitzero"`
	// Inventory counts what the full checkpoint kept and cut.
	Inventory *checkpoint.Inventory `json:"inventory,omitzero"`
	// AwaitedEvent is the second of the two events that report it, until that arrives.
	AwaitedEvent string `json:"awaits,omitzero"`
	// Offset is the size of the transcript then, and Base the size of the
	// context at the first reply after it, once that has been looked up.
	Offset int64 `json:"offset,omitzero"`
	Base   int   `json:"base,omitzero"`
}
