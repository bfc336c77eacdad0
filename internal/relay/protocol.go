// Package relay is the binary's side of the plugins. A plugin sends one [Event]
// and carries out the [Action]s that come back; every rule and number is in
// the engine. Start at [Handle].
package relay

import (
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/engine"
)

// Protocol is the version of [Event] and [Reply].
const Protocol = 1

// MaxEvent is the largest event that is read. Its messages are held in memory several times over.
const MaxEvent = 24 << 20

// An Exchange pairs the two halves of the protocol, for its schema.
type Exchange struct {
	Event Event `json:"event,omitzero"`
	Reply Reply `json:"reply,omitzero"`
}

// An Event is something that happened in a host, with what the host knows of the session.
type Event struct {
	Protocol int              `json:"protocol" jsonschema:"enum=1"`
	Host     string           `json:"host" jsonschema_description:"The host's name, as --host takes it."`
	Type     engine.EventType `json:"type" jsonschema:"enum=start,enum=step,enum=turn_end,enum=timer,enum=answer,enum=declined,enum=compacting,enum=compacted,enum=command,enum=status,enum=prompt,enum=tool,enum=result,enum=deleted,enum=rewound"`
	Session  string           `json:"session,omitempty"`
	Cwd      string           `json:"cwd,omitempty"`

	Transcript string         `json:"transcript,omitempty" jsonschema_description:"The session's file, for a host that keeps one."`
	Messages   jsontext.Value `json:"messages,omitempty" jsonschema_description:"The session's messages, for a host that does not."`
	Turn       string         `json:"turn,omitempty" jsonschema_description:"Identifies the current turn."`

	Model     string         `json:"model,omitempty"`
	Window    int            `json:"window,omitempty" jsonschema_description:"The model's window."`
	Threshold int            `json:"threshold,omitempty" jsonschema_description:"The size at which the host would compact."`
	Overhead  int            `json:"overhead,omitempty" jsonschema_description:"The size of the host's system prompt and tools."`
	Windows   map[string]int `json:"windows,omitempty" jsonschema_description:"The windows of the models that could be chosen."`

	Cold        bool `json:"cold,omitempty" jsonschema_description:"The prompt cache is known to have expired."`
	Interactive bool `json:"interactive,omitempty" jsonschema_description:"A person is at a terminal."`
	Subagent    bool `json:"subagent,omitempty"`
	Occupied    bool `json:"occupied,omitempty" jsonschema_description:"A draft is typed, or the host is busy, waiting for the user or running background work."`
	Unfinished  bool `json:"unfinished,omitempty" jsonschema_description:"turn_end: the turn was interrupted or failed."`
	Restricted  bool `json:"restricted,omitempty" jsonschema_description:"The plugin has not seen that the host lets it replace a conversation."`

	Can      []engine.Ability `json:"can,omitempty" jsonschema_description:"What the plugin can do: replace a conversation, start a compaction mid-turn, hand_back the last step, run_hooks of other tools."`
	Last     string           `json:"last,omitempty" jsonschema_description:"compacting: the ID of the conversation's last record, which the transcript must have."`
	LastCall string           `json:"last_call,omitempty" jsonschema_description:"compacting: the ID of the last call, whose result the transcript must have. rewound: the last call before the compaction."`
	Thinking int              `json:"thinking,omitempty" jsonschema_description:"step, compacting: the signed thinking blocks in the request."`

	Name  string         `json:"name,omitempty" jsonschema_description:"The command or tool; the name of the ask that is answered; the trigger of a compaction; why one is declined, if it failed or was vetoed."`
	Input jsontext.Value `json:"input,omitempty" jsonschema_description:"tool: its arguments. result: the call, as the host will store it."`
	Text  string         `json:"text,omitempty" jsonschema_description:"The prompt, the answer, or a compaction's instructions."`
}

// A Reply lists what the plugin should do, in order.
type Reply struct {
	Actions []Action `json:"actions"`
}

// An Action is one thing for a plugin to do. It ignores a type that it does not know.
type Action struct {
	Type string `json:"type" jsonschema:"enum=listen,enum=status,enum=toast,enum=text,enum=timer,enum=compact,enum=model,enum=ask,enum=replace,enum=instruct,enum=restore,enum=tool,enum=conversation,enum=skip"`
	// Text is shown (status, toast), returned (text), or given to a model (compact, ask, instruct, restore,
	// conversation).
	Text string `json:"text,omitempty"`
	// Events are the optional events that are wanted from now on (listen).
	Events []engine.EventType `json:"events,omitempty"`
	// From is the size of context under which no result is wanted (listen).
	From int `json:"from,omitzero"`
	// Milliseconds is the delay of a timer, or the time allowed for an ask.
	Milliseconds int64 `json:"ms,omitzero"`
	// Name is the model to use, a compaction's ID, a tool, or what to call the answer to an ask.
	Name string `json:"name,omitempty"`
	// Models are tried in order until one answers (ask).
	Models []string `json:"models,omitempty"`
	// Results maps tool calls to the text to send in place of their results (replace).
	Results map[string]string `json:"results,omitempty"`
	// DropThinking is how many of the request's first signed thinking blocks must go too (replace).
	DropThinking int `json:"drop_thinking,omitzero"`
	// AfterSummary has the host write its summary first (conversation).
	AfterSummary bool `json:"after_summary,omitzero"`
	// HandBack has the plugin keep the step that this call is the first of, and all after it (conversation).
	HandBack string `json:"hand_back,omitzero"`
	// Schema describes a tool's arguments.
	Schema jsontext.Value `json:"schema,omitempty"`
	// Idle marks a compaction to be dropped if the session is no longer idle,
	// and MidTurn one after which the turn must carry on.
	Idle    bool `json:"idle,omitzero"`
	MidTurn bool `json:"mid_turn,omitzero"`
	// Optional marks one to be called off if no conversation comes for it.
	Optional bool `json:"optional,omitzero"`
}
