package store

import "time"

// State is what the hooks of one session, or of one of its subagents, tell each other.
type State struct {
	Versioned
	// Transcript is where the session is kept; when it goes, so does the state.
	Transcript string `json:"transcript,omitzero"`
	// Dir is the project, for a session whose transcript is our own copy.
	Dir string `json:"dir,omitzero"`
	// Model and Window are as the host last reported them.
	Model  string `json:"model,omitzero"`
	Window int    `json:"window,omitzero"`
	// Threshold is the size at which the host last said that it would compact.
	Threshold int `json:"threshold,omitzero"`
	// Starts is set once a plugin that can start compactions has reported.
	Starts bool `json:"starts,omitzero"`
	// Changed is set from a resume or a model switch until the window is
	// reported, and ChangedAfter is the last reply before it.
	Changed      bool   `json:"changed,omitzero"`
	ChangedAfter string `json:"changed_after,omitzero"`
	// Peak is the largest context that PeakModel has answered at.
	Peak      int    `json:"peak,omitzero"`
	PeakModel string `json:"peak_model,omitzero"`
	// Batch lists the calls of the latest step, which belongs to the turn Prompt.
	Prompt string   `json:"prompt,omitzero"`
	Batch  []string `json:"batch,omitempty"`
	// Repeated is when that step ended, if it has a call ID of the step before, until an ask has waited for it.
	Repeated time.Time `json:"repeated,omitzero"`
	// Ended is when the last turn did.
	Ended time.Time `json:"ended,omitzero"`
	// Asked is the last reply before the latest automatic ask, and AskedIn the turn of that ask.
	Asked   string `json:"asked,omitzero"`
	AskedIn string `json:"asked_in,omitzero"`
	// Heard counts the calls for one event, when we are registered for it more than once.
	Heard Heard `json:"heard,omitzero"`
	// Announced is the step that proved the last seam shown to the user.
	Announced string `json:"announced,omitzero"`
	// Verdict is the last one written to the session log.
	Verdict string `json:"verdict,omitzero"`
	// Forked is when the session was forked from another, and Inherited is set
	// once any parent's facts have been copied.
	Forked    time.Time `json:"forked,omitzero"`
	Inherited bool      `json:"inherited,omitzero"`
	// Passes are the times of the latest asks that were let through.
	Passes []time.Time `json:"passes,omitempty"`
	// Running counts the background tasks at the end of the last turn.
	Running int `json:"running,omitzero"`
	// Requested is our latest request for a compaction.
	Requested Requested `json:"requested,omitzero"`
	// Routed is the model that the latest turn was given.
	Routed Routed `json:"routed,omitzero"`
	// Expected describes the compaction that is under way.
	Expected Expected `json:"expected,omitzero"`
	// Compacted describes the latest compaction.
	Compacted Compacted `json:"compacted,omitzero"`
}

const (
	// MaxSummaryTime is the longest that a summary takes. An older pass explains no compaction.
	MaxSummaryTime = 20 * time.Minute
	// maxPasses is how many passes are remembered.
	maxPasses = 50
)

// Passed notes that a compaction was let through.
func (s *State) Passed(when time.Time) {
	s.Passes = append(s.Passes[max(len(s.Passes)+1-maxPasses, 0):], when)
}

// Forgot reports whether a pass at that time would no longer be remembered.
func (s State) Forgot(when time.Time) bool {
	return len(s.Passes) == maxPasses && when.Before(s.Passes[0])
}

// Heard is an event, the time of the first call for it, and the number of calls.
type Heard struct {
	Event string    `json:"event,omitzero"`
	At    time.Time `json:"at,omitzero"`
	Calls int       `json:"calls,omitzero"`
}

// Requested is a compaction that we asked a host for.
type Requested struct {
	At     time.Time `json:"at,omitzero"`
	Origin Origin    `json:"origin,omitzero"`
	ID     string    `json:"id,omitzero"`
}

// Routed is the choice of model for one turn. An empty Model is the session's own.
type Routed struct {
	Turn  string `json:"turn,omitzero"`
	Model string `json:"model,omitzero"`
}

// Expected is what is known of a compaction before it lands.
type Expected struct {
	At     time.Time `json:"at,omitzero"`
	Origin Origin    `json:"origin,omitzero"`
	Tokens int       `json:"tokens,omitzero"`
	Score  int       `json:"score,omitzero"`
	Model  string    `json:"model,omitzero"`
	// Kept is the size of the full checkpoint that the plugin was given, and
	// Summarised is set if that goes after the host's summary.
	Kept       int  `json:"kept,omitzero"`
	Summarised bool `json:"summarised,omitzero"`
	// Messages counts those that the checkpoint stands for.
	Messages int `json:"messages,omitzero"`
}

// Compacted is where a session stood at a compaction.
type Compacted struct {
	At     time.Time `json:"at,omitzero"`
	Origin Origin    `json:"origin,omitzero"`
	Tokens int       `json:"tokens,omitzero"`
	Kept   int       `json:"kept,omitzero"`
	// NoSummary is set when a checkpoint was all that it got.
	NoSummary bool `json:"no_summary,omitzero"`
	// Awaits is the second of the two events that report it, until that arrives.
	Awaits string `json:"awaits,omitzero"`
	// Offset is the size of the transcript then, and Base the size of the
	// context at the first reply after it, once that has been looked up.
	Offset int64 `json:"offset,omitzero"`
	Base   int   `json:"base,omitzero"`
}

func (s Session) statePath(agent string) string {
	if agent != "" {
		return s.Path("agent-" + agent + ".json")
	}
	return s.Path("state.json")
}

// State returns the state of the session, or of a subagent if one is named.
func (s Session) State(agent string) (State, error) { return read[State](s.statePath(agent)) }

// Update changes the state while holding the session's lock.
func (s Session) Update(agent string, change func(*State)) error {
	return s.Locked(func() error { return update(s.Store, s.statePath(agent), change) })
}
