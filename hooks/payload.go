package hooks

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"

	"should-compact/internal/compaction"
	"should-compact/internal/engine"
	"should-compact/internal/host/claude"
	"should-compact/internal/jsonc"
	"should-compact/internal/shell"
)

// A Payload is what Claude Code sends to a hook or a status line. Only
// transcript_path is needed; members that are not listed here are ignored.
type Payload struct {
	Event          string `json:"hook_event_name,omitempty"`
	SessionID      string `json:"session_id,omitempty"`
	TranscriptPath string `json:"transcript_path"`
	Cwd            string `json:"cwd,omitempty"`
	PromptID       string `json:"prompt_id,omitempty"`
	AgentID        string `json:"agent_id,omitempty" jsonschema_description:"Set for a subagent, whose own transcript is then read."`

	Trigger      string `json:"trigger,omitempty" jsonschema_description:"PreCompact: auto or manual."`
	Instructions string `json:"custom_instructions,omitempty" jsonschema:"nullable" jsonschema_description:"PreCompact: what follows /compact."`
	Source       string `json:"source,omitempty" jsonschema_description:"SessionStart: startup, resume, clear, compact or fork."`
	Summary      string `json:"compact_summary,omitempty" jsonschema_description:"PostCompact: the summary."`
	ToModel      string `json:"to_model,omitempty" jsonschema_description:"PostModelSwitch: the new model."`

	Model         modelName `json:"model,omitempty"`
	ContextWindow struct {
		Size int `json:"context_window_size,omitempty"`
	} `json:"context_window,omitzero"`
	ToolCalls []struct {
		ID string `json:"tool_use_id"`
	} `json:"tool_calls,omitempty" jsonschema_description:"PostToolBatch: the calls of the step."`
	ToolName        string         `json:"tool_name,omitempty" jsonschema_description:"PostToolUse: the tool, with its call, input and response."`
	ToolUseID       string         `json:"tool_use_id,omitempty"`
	ToolInput       jsontext.Value `json:"tool_input,omitzero"`
	ToolResponse    jsontext.Value `json:"tool_response,omitzero"`
	LastMessage     string         `json:"last_assistant_message,omitempty" jsonschema_description:"Stop: the reply that ended the turn."`
	BackgroundTasks []struct {
		ID      string `json:"id,omitempty"`
		Status  string `json:"status,omitempty"`
		Command string `json:"command,omitempty"`
	} `json:"background_tasks,omitempty" jsonschema_description:"Stop: the work that is still running."`
}

// modelName is a string in a hook's payload and an object in a status line's.
type modelName string

func (m *modelName) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*string)(m))
	}
	var object struct {
		ID string `json:"id"`
	}
	err := json.Unmarshal(data, &object)
	*m = modelName(object.ID)
	return err
}

func (modelName) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "object"}}}
}

// ReadPayload reads one payload.
func ReadPayload(r io.Reader) (Payload, error) {
	var payload Payload
	err := jsonc.ReadMessage(r, "payload", jsonc.MaxMessage, &payload)
	return payload, err
}

func (p Payload) event() claude.Event { return claude.Event(p.Event) }

func (p Payload) ref() (engine.Ref, error) {
	if p.TranscriptPath == "" {
		return engine.Ref{}, errors.New("the payload has no transcript_path")
	}
	return engine.Ref{ID: p.SessionID, Agent: p.AgentID, Transcript: p.TranscriptPath, Cwd: p.Cwd}, nil
}

func (p Payload) hook() engine.Hook {
	return engine.Hook{
		Event: p.Event, IsPreCompact: p.event() == claude.PreCompact, GateNeedsIt: p.event() == claude.PostToolBatch,
		Concurrent: p.event() == claude.PostToolUse,
	}
}

func (p Payload) model() engine.ModelReport {
	return engine.ModelReport{Name: string(p.Model), Window: p.ContextWindow.Size}
}

func (p Payload) compactRequest() engine.CompactRequest {
	return engine.CompactRequest{
		Trigger: engine.Trigger(p.Trigger), Turn: p.PromptID, Instructions: p.Instructions, Payload: p,
	}
}

// compactionReport describes one of the two events that report a compaction.
func (p Payload) compactionReport(otherEvent claude.Event) compaction.Report {
	isManual := p.Trigger != "" && engine.Trigger(p.Trigger) != engine.Automatic
	return compaction.Report{Name: p.Event, Other: string(otherEvent), IsManual: isManual}
}

func (p Payload) turnEnd() engine.TurnEnd {
	end := engine.TurnEnd{Turn: p.PromptID, LastMessage: p.LastMessage}
	if p.BackgroundTasks != nil {
		end.Running = []string{}
	}
	for _, task := range p.BackgroundTasks {
		isRunning := task.Status == "running" || task.Status == "pending" || task.Status == ""
		if isRunning && !shell.NeverEnds(task.Command) {
			end.Running = append(end.Running, task.ID)
		}
	}
	return end
}

func (p Payload) query(size int) engine.Query {
	q := engine.Query{Model: p.model(), Size: size}
	if p.event() == claude.Stop {
		q.End = new(p.turnEnd())
	}
	if p.event() == claude.PreCompact || p.Event == "" {
		q.Ask = new(p.compactRequest())
	}
	return q
}
