package store

import (
	"time"

	"should-compact/internal/compaction"
)

// State is what one run of the binary leaves for the next, about a session or one of its subagents.
type State struct {
	Versioned
	// Transcript is where the session is kept; when it goes, so does the state.
	Transcript string `json:"transcript,omitzero"`
	// Dir is the project, for a session whose transcript is our own copy.
	Dir string `json:"dir,omitzero"`
	// Parent is the session that launched this one, in a host whose subagents are sessions.
	Parent string `json:"parent,omitzero"`
	// Model and Window are as the host last reported them.
	Model  string `json:"model,omitzero"`
	Window int    `json:"window,omitzero"`
	// CompactsAt is the size at which the host last said that it would compact.
	CompactsAt int `json:"threshold,omitzero"`
	// PluginStarts is set once the plugin has reported, and PluginIsOutdated if one of another release has.
	PluginStarts     bool `json:"starts,omitzero"`
	PluginIsOutdated bool `json:"outdated,omitzero"`
	// ModelChanged is set from a resume or a model switch until the window is
	// reported, and ModelChangedAfter is the last reply before it.
	ModelChanged      bool   `json:"changed,omitzero"`
	ModelChangedAfter string `json:"changed_after,omitzero"`
	// Peak is the largest context that PeakModel has answered at.
	Peak      int    `json:"peak,omitzero"`
	PeakModel string `json:"peak_model,omitzero"`
	// StepCalls lists the calls of the latest step, which belongs to the turn StepTurn.
	StepTurn  string   `json:"prompt,omitzero"`
	StepCalls []string `json:"batch,omitempty"`
	// RepeatedCallAt is when that step ended, if a gateway gave one of its calls an ID from the step before.
	// The IDs then cannot show that the transcript has the step, so the next request waits by the clock.
	RepeatedCallAt time.Time `json:"repeated,omitzero"`
	// TurnEnded is when the last turn did.
	TurnEnded time.Time `json:"ended,omitzero"`
	// LastRequestAfter is the last reply before the latest automatic request, and LastRequestTurn its turn.
	LastRequestAfter string `json:"asked,omitzero"`
	LastRequestTurn  string `json:"asked_in,omitzero"`
	// LastHook counts the calls for one event, when we are registered for it more than once.
	LastHook HookCalls `json:"heard,omitzero"`
	// Announced is the step that proved the last seam shown to the user.
	Announced string `json:"announced,omitzero"`
	// Verdict is the last one written to the session log.
	Verdict string `json:"verdict,omitzero"`
	// Forked is when the session was forked from another, and Inherited is set
	// once any parent's facts have been copied.
	Forked    time.Time `json:"forked,omitzero"`
	Inherited bool      `json:"inherited,omitzero"`
	// Previous is the transcript of the session that the client's process had before this one.
	Previous string `json:"previous,omitzero"`
	// Listed are the transcripts that /compact-continue last gave numbers to.
	Listed []string `json:"listed,omitempty"`
	// Continues are the sessions whose work this one carries on, the nearest last.
	Continues []Continued `json:"continues,omitempty"`
	// Size is that of the context, for a session whose transcript is our own copy.
	Size int `json:"size,omitzero"`
	// BackgroundTasks counts the background tasks at the end of the last turn.
	BackgroundTasks int `json:"running,omitzero"`
	// Routed is the model that the latest turn was given.
	Routed Routed `json:"routed,omitzero"`
	// Overhead is the host's count of its system prompt and tools.
	Overhead int `json:"overhead,omitzero"`
	// Overflowed is the last size that the provider accepted before it refused one, until it accepts a larger.
	Overflowed int `json:"overflowed,omitzero"`
	// Opinions are the scorer's.
	Opinions Opinions `json:"opinions,omitzero"`
	compaction.State
}

// Continued is an earlier session.
type Continued struct {
	ID         string `json:"id"`
	Transcript string `json:"transcript"`
	// Brought is when its checkpoint was given to the running client. It is zero for one that came with another's.
	Brought time.Time `json:"brought,omitzero"`
}

// HookCalls is an event, the time of the first call for it, and the number of calls.
type HookCalls struct {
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
	return update(s.Store, s.statePath(agent), change)
}
