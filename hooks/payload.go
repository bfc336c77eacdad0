package hooks

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"

	"should-compact/internal/live"
	"should-compact/internal/plain"
	"should-compact/internal/store"
	"should-compact/session"
)

// maxPayload is far above any real payload, the largest being a step's tool results.
const maxPayload = 64 << 20

// A Payload is what Claude Code sends to a hook or a status line. Only
// transcript_path is needed; members that are not listed here are ignored.
type Payload struct {
	Event          string `json:"hook_event_name,omitempty"`
	SessionID      string `json:"session_id,omitempty"`
	TranscriptPath string `json:"transcript_path"`
	Cwd            string `json:"cwd,omitempty"`
	PromptID       string `json:"prompt_id,omitempty"`
	AgentID        string `json:"agent_id,omitempty" jsonschema_description:"Set for a subagent, whose own transcript is then read."`

	Trigger string `json:"trigger,omitempty" jsonschema_description:"PreCompact: auto or manual."`
	Source  string `json:"source,omitempty" jsonschema_description:"SessionStart: startup, resume, clear, compact or fork."`
	Summary string `json:"compact_summary,omitempty" jsonschema_description:"PostCompact: the summary."`
	ToModel string `json:"to_model,omitempty" jsonschema_description:"PostModelSwitch: the new model."`

	Model         modelName `json:"model,omitempty"`
	ContextWindow struct {
		Size int `json:"context_window_size,omitempty"`
	} `json:"context_window,omitzero"`
	ToolCalls []struct {
		ID string `json:"tool_use_id"`
	} `json:"tool_calls,omitempty" jsonschema_description:"PostToolBatch: the calls of the step."`
	LastMessage     string `json:"last_assistant_message,omitempty" jsonschema_description:"Stop: the reply that ended the turn."`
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
	data, err := io.ReadAll(io.LimitReader(r, maxPayload+1))
	switch {
	case err != nil:
		return payload, fmt.Errorf("cannot read the payload: %w", err)
	case len(data) > maxPayload:
		return payload, fmt.Errorf("the payload is larger than the limit of %d MiB", maxPayload>>20)
	}
	switch data = bytes.TrimSpace(plain.Decode(data)); {
	case len(data) == 0:
		return payload, errors.New("the payload is empty: pipe a hook's JSON to stdin, or use --transcript FILE")
	case data[0] != '{':
		return payload, errors.New("the payload is not a JSON object")
	}
	err = json.Unmarshal(data, &payload, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return Payload{}, fmt.Errorf("the payload's %q has the wrong type", strings.TrimPrefix(string(wrong.JSONPointer), "/"))
	} else if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return Payload{}, fmt.Errorf("the payload is not valid JSON: %w at byte %d", broken.Err, broken.ByteOffset)
	}
	return payload, err
}

func (p Payload) report(state *store.State) {
	live.Report(state, string(p.Model), p.ContextWindow.Size)
}

// complete adds to a tail what a Stop payload knows better: the closing reply,
// if it has not reached the file, and which background work is really over.
func (p Payload) complete(tail session.Tail) session.Tail {
	if p.Event != "Stop" {
		return tail
	}
	tail.Steps = slices.Clone(tail.Steps)
	last := tail.LastReply()
	if last != nil && p.LastMessage != "" && (len(last.Calls) > 0 || last.Text == "") {
		tail.Steps = append(tail.Steps, session.Step{Kind: session.Reply, ID: last.ID, Text: p.LastMessage})
	}
	if p.BackgroundTasks == nil {
		return tail
	}
	running := map[string]bool{}
	for _, task := range p.BackgroundTasks {
		running[task.ID] = task.Status == "running" || task.Status == "pending" || task.Status == ""
	}
	for _, step := range tail.Steps {
		for _, call := range step.Calls {
			if call.Background != "" && !running[call.Background] {
				tail.Steps = append(tail.Steps, session.Step{Kind: session.Notice, Text: call.Background})
			}
		}
	}
	return tail
}
