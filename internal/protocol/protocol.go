// Package protocol is what a plugin and the binary say to each other. A plugin sends
// one [Event] and carries out the [Action]s of the [Reply]. Their schema is schema/relay.json.
package protocol

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Version is that of [Event] and [Reply].
const Version = 1

// Revision is that of the plugins. Raise it when the last release's would do harm with this binary's actions.
const Revision = 4

// MaxEvent is the largest event that is read. Its messages are held in memory several times over.
const MaxEvent = 24 << 20

// An Exchange pairs the two halves of the protocol, for its schema.
type Exchange struct {
	Event Event `json:"event,omitzero"`
	Reply Reply `json:"reply,omitzero"`
}

// An EventType says what happened in a host.
type EventType string

// The events that a plugin sends.
const (
	OnStart      EventType = "start"
	OnPrompt     EventType = "prompt"     // the user has typed one, and the host has yet to store it
	OnStep       EventType = "step"       // a model call is about to be made
	OnResult     EventType = "result"     // a tool call has ended, or all those of a step
	OnOutput     EventType = "output"     // the host is about to store a result, in one that reports whole steps
	OnMoved      EventType = "moved"      // the user has gone to another point of the session
	OnTurnEnd    EventType = "turn_end"   // the agent has stopped
	OnTimer      EventType = "timer"      // a [Timer] has run out
	OnAnswer     EventType = "answer"     // a model has answered a [CallModel]
	OnNote       EventType = "note"       // a model has answered a [WriteNote], or has failed to
	OnDeclined   EventType = "declined"   // the plugin dropped a [Compact] or a [Conversation]
	OnRewound    EventType = "rewound"    // the user has rewound to a checkpoint, which takes it away
	OnRestoring  EventType = "restoring"  // the plugin wants the live form of a [Restore] that has a name
	OnCompacting EventType = "compacting" // a compaction is starting
	OnHooked     EventType = "hooked"     // other tools' hooks have let it through
	OnWrite      EventType = "write"      // the agent is about to replace a file, after a [Conversation]
	OnCompacted  EventType = "compacted"  // it is over
	OnCommand    EventType = "command"    // the user ran one of ours
	OnTool       EventType = "tool"       // the agent is calling one of ours
	OnStatus     EventType = "status"     // the terminal wants a line to draw
	OnDeleted    EventType = "deleted"
)

// An Event is something that happened in a host, with what the host knows of the session.
type Event struct {
	Protocol int       `json:"protocol" jsonschema:"enum=1"`
	Host     string    `json:"host" jsonschema_description:"The host's name, as --host takes it."`
	Revision int       `json:"revision,omitzero" jsonschema_description:"The plugin's own. One that differs from the binary's gets no actions."`
	Major    int       `json:"major,omitzero" jsonschema_description:"The host's major version, where its plugins differ by that."`
	Type     EventType `json:"type" jsonschema:"enum=start,enum=step,enum=turn_end,enum=timer,enum=answer,enum=declined,enum=compacting,enum=compacted,enum=command,enum=status,enum=prompt,enum=tool,enum=result,enum=deleted,enum=rewound,enum=note,enum=output,enum=moved,enum=restoring,enum=hooked,enum=write"`
	Session  string    `json:"session,omitempty"`
	Cwd      string    `json:"cwd,omitempty"`

	Agent    string   `json:"agent,omitempty" jsonschema_description:"The session's subagent that the event is about."`
	Parent   string   `json:"parent,omitempty" jsonschema_description:"The session that launched this one, where a subagent is a session."`
	Previous string   `json:"previous,omitempty" jsonschema_description:"start: the transcript of the session that the process has left for this new one."`
	Running  []string `json:"running,omitempty" jsonschema_description:"turn_end: the command line of each background job, or an empty text for one that has none."`

	Transcript string         `json:"transcript,omitempty" jsonschema_description:"The session's file, for a host that keeps one."`
	Messages   jsontext.Value `json:"messages,omitempty" jsonschema_description:"The session's messages, for a host that does not."`
	Earlier    jsontext.Value `json:"earlier,omitempty" jsonschema_description:"compacting, restoring: the prompts and compactions that the plugin has seen before those messages."`
	Leaf       string         `json:"leaf,omitempty" jsonschema_description:"The record that the conversation ends at, where that need not be the file's last."`
	Turn       string         `json:"turn,omitempty" jsonschema_description:"Identifies the current turn."`

	Model     string         `json:"model,omitempty"`
	Window    int            `json:"window,omitempty" jsonschema_description:"The model's window."`
	Threshold int            `json:"threshold,omitempty" jsonschema_description:"The size at which the host would compact."`
	Overhead  int            `json:"overhead,omitempty" jsonschema_description:"The size of the host's system prompt and tools."`
	Windows   map[string]int `json:"windows,omitempty" jsonschema_description:"The windows of the models that could be chosen."`

	Cold        bool `json:"cold,omitempty" jsonschema_description:"The prompt cache is known to have expired."`
	Interactive bool `json:"interactive,omitempty" jsonschema_description:"A person is at a terminal."`
	HasRecall   bool `json:"has_recall,omitempty" jsonschema_description:"A subagent that is a session has our recall tool."`
	Occupied    bool `json:"occupied,omitempty" jsonschema_description:"A draft is typed, or the host is busy, waiting for the user or running background work."`
	Unfinished  bool `json:"unfinished,omitempty" jsonschema_description:"turn_end: the turn was interrupted or failed."`
	Restricted  bool `json:"restricted,omitempty" jsonschema_description:"The plugin has not seen that the host lets it replace a conversation."`

	Can []string `json:"can,omitempty" jsonschema_description:"Only a plugin that is out of date sends this."`

	LastCall string `json:"last_call,omitempty" jsonschema_description:"compacting: the ID of the last call, whose result the transcript must have. rewound: the last call before the compaction."`

	Signed        []string `json:"signed,omitempty" jsonschema_description:"step, compacting: a name for each of the request's thinking blocks that Anthropic's API has signed, but for those that it needs."`
	NeedsThinking bool     `json:"needs_thinking,omitempty" jsonschema_description:"step, compacting: the request ends in the results of a reply that has such blocks."`

	Name  string         `json:"name,omitempty" jsonschema_description:"The command or tool; the name of the model call that is answered; the trigger of a compaction; why one is declined, if it failed or was vetoed; how a session starts: new, resume or fork."`
	Input jsontext.Value `json:"input,omitempty" jsonschema_description:"tool: its arguments. result, output: the call, as the host will store it."`
	Text  string         `json:"text,omitempty" jsonschema_description:"The prompt, the answer, what follows a command, or a compaction's instructions. hooked: the checkpoint. write: the file."`

	Consulted string `json:"consulted,omitempty" jsonschema_description:"The name of the consult action for which this event is sent again."`
	Opinion   string `json:"opinion,omitempty" jsonschema_description:"What a model answered to that action."`
	Usage     Usage  `json:"usage,omitzero" jsonschema_description:"note: the tokens that it took."`
}

// Usage is what one request to a model took, in tokens.
type Usage struct {
	Input      int `json:"input_tokens,omitzero"`
	CacheRead  int `json:"cache_read_input_tokens,omitzero"`
	CacheWrite int `json:"cache_creation_input_tokens,omitzero"`
	Output     int `json:"output_tokens,omitzero"`
}

// A Reply lists what the plugin should do.
type Reply struct {
	Actions []Action `json:"actions"`
}

// An ActionType says what a plugin is to do.
type ActionType string

// The types of action.
const (
	Text           ActionType = "text"         // answer a command or a tool
	Restore        ActionType = "restore"      // add a checkpoint, or a note, to the conversation
	Instruct       ActionType = "instruct"     // guide whoever writes a summary
	ReplaceResults ActionType = "replace"      // send other text in place of some results
	Skip           ActionType = "skip"         // call a compaction off
	Conversation   ActionType = "conversation" // answer a compaction with a checkpoint
	Toast          ActionType = "toast"        // show a notice once
	Log            ActionType = "log"          // show a notice that stays
	Refuse         ActionType = "refuse"       // give the agent an error in place of a call's result
	Listen         ActionType = "listen"       // send these optional events from now on
	Status         ActionType = "status"       // keep a line on show
	Timer          ActionType = "timer"        // send a timer event later
	Compact        ActionType = "compact"      // start a compaction
	UseModel       ActionType = "model"        // run the turn on another model
	CallModel      ActionType = "ask"          // put a prompt to a model, through the host's login
	Consult        ActionType = "consult"      // the same, if there are models, and then send the event again
	WriteNote      ActionType = "note"         // put a prompt to the session's own model, after the conversation
	OfferTool      ActionType = "tool"         // give the agent a tool
)

// Add appends an action. It replaces an earlier one of its type, unless it is a notice or a tool.
func (r *Reply) Add(action Action) {
	if action.Type != Toast && action.Type != Log && action.Type != OfferTool {
		r.Actions = slices.DeleteFunc(r.Actions, func(a Action) bool { return a.Type == action.Type })
	}
	r.Actions = append(r.Actions, action)
}

// AddText adds an action that is only a text, unless that is empty.
func (r *Reply) AddText(kind ActionType, text string) {
	if text != "" {
		r.Add(Action{Type: kind, Text: text})
	}
}

// Has reports whether there is an action of a type.
func (r *Reply) Has(kind ActionType) bool {
	return slices.ContainsFunc(r.Actions, func(a Action) bool { return a.Type == kind })
}

// An Action is one thing for a plugin to do. It ignores a type that it does not know.
type Action struct {
	Type ActionType `json:"type" jsonschema:"enum=listen,enum=status,enum=toast,enum=text,enum=timer,enum=compact,enum=model,enum=ask,enum=replace,enum=instruct,enum=restore,enum=tool,enum=conversation,enum=skip,enum=consult,enum=note,enum=log,enum=refuse"`
	// Text is shown (status, toast), returned (text), or given to a model (compact, ask, consult, instruct,
	// restore, conversation).
	Text string `json:"text,omitempty"`
	// Events are the optional events that are wanted from now on (listen).
	Events []EventType `json:"events,omitempty"`
	// From is the size of context under which no result is wanted (listen).
	From int `json:"from,omitzero"`
	// Milliseconds is the delay of a timer, or the time allowed for a model or a scorer.
	Milliseconds int64 `json:"ms,omitzero"`
	// MaxTokens caps a note, with any thinking that goes before it.
	MaxTokens int `json:"max_tokens,omitzero"`
	// Name is the model to use, a compaction's ID, a tool, a checkpoint that has lost secrets,
	// or what to call the answer of a model.
	Name string `json:"name,omitempty"`
	// Models are tried in order until one answers (ask, consult).
	Models []string `json:"models,omitempty"`
	// Results maps tool calls to the text to send in place of their results (replace).
	Results map[string]string `json:"results,omitempty"`
	// Drop names the signed thinking blocks that must go too (replace).
	Drop []string `json:"drop,omitempty"`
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
