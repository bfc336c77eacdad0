package hooks

import (
	"bytes"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"

	"should-compact/internal/jsonc"
	"should-compact/internal/live"
	"should-compact/internal/store"
	"should-compact/session"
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
		ID     string `json:"id,omitempty"`
		Status string `json:"status,omitempty"`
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
	err := jsonc.ReadMessage(r, "payload", &payload)
	return payload, err
}

func (p Payload) report(state *store.State) {
	live.Report(state, string(p.Model), p.ContextWindow.Size)
}

// running returns the background work that a Stop payload lists as unfinished.
func (p Payload) running() (ids []string) {
	for _, task := range p.BackgroundTasks {
		if task.Status == "running" || task.Status == "pending" || task.Status == "" {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

// complete adds to a tail what a Stop payload knows better: the closing reply,
// if it has not reached the file, and which background work is really over.
func (p Payload) complete(tail session.Tail) session.Tail {
	if p.Event != "Stop" {
		return tail
	}
	tail.Steps = slices.Clone(tail.Steps)
	closed := false
	for _, step := range tail.Steps {
		if step.Kind == session.Reply || step.Kind == session.Prompt {
			closed = step.Kind == session.Reply && len(step.Calls) == 0 && step.Text != ""
		}
	}
	if !closed && p.LastMessage != "" {
		tail.Steps = append(tail.Steps, session.Step{Kind: session.Reply, ID: "end of " + p.PromptID, Text: p.LastMessage})
	}
	if p.BackgroundTasks == nil {
		return tail
	}
	running := p.running()
	for _, step := range tail.Steps {
		for _, call := range step.Calls {
			if call.Background != "" && !slices.Contains(running, call.Background) {
				tail.Steps = append(tail.Steps, session.Step{Kind: session.Notice, Text: call.Background})
			}
		}
	}
	return tail
}
