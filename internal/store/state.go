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
	// Running counts the background tasks at the end of the last turn.
	Running int `json:"running,omitzero"`
	// Routed is the model that the latest turn was given.
	Routed Routed `json:"routed,omitzero"`
	// Overhead is the host's count of its system prompt and tools.
	Overhead int `json:"overhead,omitzero"`
	// Overflowed is the last size that the provider accepted before it refused one, until it accepts a larger.
	Overflowed int `json:"overflowed,omitzero"`
	// Opinions are the scorer's.
	Opinions Opinions `json:"opinions,omitzero"`
	Progress
}

// Heard is an event, the time of the first call for it, and the number of calls.
type Heard struct {
	Event string    `json:"event,omitzero"`
	At    time.Time `json:"at,omitzero"`
	Calls int       `json:"calls,omitzero"`
}

// Routed is the choice of model for one turn. An empty Model is the session's own.
type Routed struct {
	Turn  string `json:"turn,omitzero"`
	Model string `json:"model,omitzero"`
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
