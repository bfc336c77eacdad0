// Package compaction is the state machine of a compaction. [Next] is all of it: a state and an event go in,
// and a new state and some actions come out. It does no I/O and keeps no clock.
//
// The engine saves the new state before it carries out any action. So if the binary dies, either nothing has changed,
// or the state is ahead of the host. A plugin that gets no reply to [HostCompacting] then raises [Failed].
// If that is lost too, the phase lapses by itself, as [State.asOf] says.
package compaction

import (
	"time"

	"should-compact/internal/inventory"
)

// A Phase says how far a compaction has come.
type Phase string

// The phases.
const (
	Idle        Phase = "idle"        // nothing is under way
	Waiting     Phase = "waiting"     // a turn has ended, and the plugin's timer is running
	Requested   Phase = "requested"   // the plugin has been told to start one
	Answering   Phase = "answering"   // the plugin has a checkpoint to put in place of the conversation
	Summarising Phase = "summarising" // the host is writing its summary
)

// An Origin says who chose the moment of a compaction.
type Origin string

// The origins.
const (
	ByGate    Origin = "gate"    // we did, between two steps
	ByCold    Origin = "cold"    // we did, as the prompt cache had expired
	ByIdle    Origin = "idle"    // we did, while the user was away
	ByCommand Origin = "command" // the user did, with /compact-now
	ByUser    Origin = "user"    // the user did, with the host's own command
	ByHost    Origin = "host"
)

const (
	// MaxStartTime is the longest that a host takes to begin a compaction that we have asked for.
	MaxStartTime = 10 * time.Second
	// MaxSummaryTime is the longest that it takes to finish one.
	MaxSummaryTime = 20 * time.Minute
	// maxHookDelay is the longest that it takes to call its hook, once the plugin has had its answer.
	maxHookDelay = time.Minute
	// maxBeginnings is how many of them a state remembers.
	maxBeginnings = 50
)

// State is where the compactions of one session, or of one subagent, stand. It is stored under these names.
type State struct {
	Phase Phase `json:"phase,omitzero"`
	// Request is the last that we asked for, Current the one that has begun, and Last the last that landed.
	Request Request `json:"requested,omitzero"`
	Current Begun   `json:"expected,omitzero"`
	Last    Landed  `json:"compacted,omitzero"`
	// CalledOffAt is the size at which one of ours failed, since the last that landed. The engine does not try again
	// until the context has grown well past that.
	CalledOffAt int `json:"called_off_at,omitzero"`
	// Note names the note that the model was asked for at the latest compaction, until it comes.
	Note string `json:"note,omitzero"`
	// Beginnings are the times at which the latest began, by which doctor finds those that we did not see.
	Beginnings []time.Time `json:"passes,omitempty"`
}

// A Request is a compaction that we have asked a host for.
type Request struct {
	At     time.Time `json:"at,omitzero"`
	Origin Origin    `json:"origin,omitzero"`
	ID     string    `json:"id,omitzero"`
	// After is the model's last reply before it, and Tokens the size of the context.
	After  string `json:"after,omitzero"`
	Tokens int    `json:"tokens,omitzero"`
	// Optional marks one that is better called off than answered with a summary. With the default settings, those
	// are all that the user did not ask for and that the host does not need yet.
	Optional bool `json:"optional,omitzero"`
}

// Begun is a compaction that a host has begun. After and Tokens are as in a [Request].
type Begun struct {
	At     time.Time `json:"at,omitzero"`
	Origin Origin    `json:"origin,omitzero"`
	After  string    `json:"after,omitzero"`
	Tokens int       `json:"tokens,omitzero"`
	Score  int       `json:"score,omitzero"`
	Model  string    `json:"model,omitzero"`
	// Kept is the size of its full checkpoint, or zero if it has none. Summarised is set if that follows a summary.
	Kept       int  `json:"kept,omitzero"`
	Summarised bool `json:"summarised,omitzero"`
	// Messages counts those that the checkpoint stands for, and Inventory what it kept of them.
	Messages  int                  `json:"messages,omitzero"`
	Inventory *inventory.Inventory `json:"inventory,omitzero"`
}

// Landed is a compaction that is done.
type Landed struct {
	// Begun describes it, but its At is the time of the landing.
	Begun
	// NoSummary is set when a checkpoint was all that it got.
	NoSummary bool `json:"no_summary,omitzero"`
	// AwaitedReport is the second of a host's two reports of it, until that comes.
	AwaitedReport string `json:"awaits,omitzero"`
	// Offset is the size of the transcript then. Base is that of the context at the next reply, once that is known.
	Offset int64 `json:"offset,omitzero"`
	Base   int   `json:"base,omitzero"`
}

// asOf ends a phase that has outlived its compaction, so that no lost event leaves a session stuck. A request lapses
// after [MaxStartTime], and a compaction that has begun after [MaxSummaryTime]. Either lapses once the model has
// replied again. lastReply is empty where that is not known.
func (s State) asOf(now time.Time, lastReply string) State {
	if s.Phase == "" {
		s.Phase = s.phaseBeforePhasesWereStored()
	}
	hasRepliedSince := func(reply string) bool { return lastReply != "" && lastReply != reply }
	if now.Sub(s.Current.At).Abs() >= MaxSummaryTime || s.Phase == Answering && hasRepliedSince(s.Current.After) {
		s.Current = Begun{}
	}
	switch s.Phase {
	case Requested:
		if now.Sub(s.Request.At).Abs() >= MaxStartTime || hasRepliedSince(s.Request.After) {
			s.Phase = Idle
		}
	case Answering, Summarising:
		// A summary stays Current while the work goes on, as a host may have prepared it ahead of need.
		if s.Current.At.IsZero() || hasRepliedSince(s.Current.After) {
			s.Phase = Idle
		}
	case Idle, Waiting:
	}
	return s
}

func (s State) phaseBeforePhasesWereStored() Phase {
	switch {
	case s.IsUnanswered() && s.Request.At.After(s.Current.At):
		return Requested
	case s.Current.Kept > 0 && !s.Current.Summarised:
		return Answering
	case !s.Current.At.IsZero():
		return Summarising
	}
	return Waiting // a timer may be running
}

func (s State) isUnderWay() bool { return s.Phase != Idle && s.Phase != Waiting }

// IsUnanswered reports whether no compaction has landed since our last request.
func (s State) IsUnanswered() bool { return s.Request.At.After(s.Last.At) }

// IsPending reports whether our last request may yet land.
func (s State) IsPending(now time.Time, lastReply string) bool {
	return s.asOf(now, lastReply).isUnderWay() && s.IsUnanswered() && s.Request.After == lastReply
}

// HasJustGivenCheckpoint reports whether a hook that is called now is for a compaction that has its checkpoint.
func (s State) HasJustGivenCheckpoint(now time.Time, phase Phase) bool {
	return s.asOf(now, "").Phase == phase && s.Current.Kept > 0 && now.Sub(s.Current.At).Abs() < maxHookDelay
}

// HasForgotten reports whether a compaction that began at that time would no longer be among the Beginnings.
func (s State) HasForgotten(when time.Time) bool {
	return len(s.Beginnings) == maxBeginnings && when.Before(s.Beginnings[0])
}
