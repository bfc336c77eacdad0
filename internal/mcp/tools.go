// Package mcp is the tools that the agent itself can call, and a server for them.
// A host without MCP reaches the same [Tools] through its plugin.
package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/archive"
	"should-compact/internal/engine"
	"should-compact/internal/host"
	"should-compact/internal/tokens"
	"should-compact/schema"
)

// DefaultBudget is the size of a bundle, in tokens, unless another is asked for.
const DefaultBudget = 2000

// A Tool is one thing that the agent can call.
type Tool struct {
	Name, Description string
	ReadOnly          bool
	arguments         any
	run               func(*engine.Session, jsontext.Value) (string, error)
}

// Schema returns the JSON Schema of the tool's arguments.
func (t Tool) Schema() jsontext.Value {
	data, _ := schema.Reflect("", t.arguments, true) // the types are fixed, and a test lists them
	return data
}

// Call runs the tool for a session.
func (t Tool) Call(s *engine.Session, input jsontext.Value) (string, error) {
	if !s.Settings.Enabled {
		return "", errors.New("should-compact is disabled")
	}
	return t.run(s, input)
}

// Target is the argument that every tool has.
type Target struct {
	Session string `json:"session,omitempty" jsonschema_description:"Leave empty for this session."`
}

// SessionIn returns the session that a call's arguments name, or "".
func SessionIn(input jsontext.Value) string {
	var target Target
	_ = json.Unmarshal(input, &target) // the tool itself reports bad arguments
	return strings.TrimSpace(target.Session)
}

func define[A any](name, description string, readOnly bool, run func(*engine.Session, A) (string, error)) Tool {
	return Tool{name, description, readOnly, *new(A), func(s *engine.Session, input jsontext.Value) (string, error) {
		var arguments A
		if len(input) > 0 {
			err := json.Unmarshal(input, &arguments, jsontext.AllowInvalidUTF8(true))
			if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
				return "", fmt.Errorf("the argument %q has the wrong type", wrong.JSONPointer.LastToken())
			} else if err != nil {
				return "", err
			}
		}
		return run(s, arguments)
	}}
}

// Tools returns the tools.
func Tools() []Tool {
	return []Tool{
		define(host.AssessTool, "Say whether this is a good moment to compact the conversation, with a score "+
			"from 0 to 10 and the reasoning.", true, assess),
		define(host.RecallTool, "Search everything this session and its subagents have held, including what a "+
			"compaction dropped: the user's words, files read, command output. "+
			"Use it before redoing work or asking the user again.", true, search),
		define(host.FetchTool, "Get back a tool result that was archived, pruned or compacted away, whole or by "+
			"lines, by its id.", true, fetch),
		define(host.PinTool, "Pin a fact that must survive every compaction, such as a rule from the user or an "+
			"exact identifier.", false, pin),
		define(host.PruneTool, "Drop tool results that are no longer needed from the context, after finishing a "+
			"piece of work. They can still be recalled.", false, pruneNow),
	}
}

func assess(s *engine.Session, _ Target) (string, error) {
	status, err := s.Status(engine.ModelReport{})
	if err != nil {
		return "", err
	}
	data, err := json.Marshal(status.Assessment, jsontext.AllowInvalidUTF8(true))
	return string(data), err
}

type searchArguments struct {
	Query     string `json:"query,omitempty" jsonschema_description:"Names, paths or a description. Empty for what bears on the current task."`
	MaxTokens int    `json:"max_tokens,omitempty" jsonschema_description:"The size of the answer; 0 for the default of 2000."`
	Project   bool   `json:"project,omitempty" jsonschema_description:"Also search this folder's other sessions."`
	Target
}

func search(s *engine.Session, a searchArguments) (string, error) {
	if a.MaxTokens < 0 || a.MaxTokens > tokens.Max {
		return "", errors.New("max_tokens is out of range")
	}
	bundle, err := s.Recall(a.Query, cmp.Or(a.MaxTokens, DefaultBudget), a.Project)
	return cmp.Or(bundle.String(), bundle.WhyEmpty()), err
}

type fetchArguments struct {
	ID    string `json:"id"`
	Range string `json:"range,omitempty" jsonschema_description:"Lines such as 100-250. Empty for all of it."`
	Target
}

func fetch(s *engine.Session, a fetchArguments) (string, error) {
	content, err := s.Fetch(a.ID)
	if err != nil {
		return "", err
	}
	return archive.Lines(content, a.Range)
}

type pinArguments struct {
	Text   string `json:"text" jsonschema_description:"One fact. It may start with CONSTRAINT:, CORRECTION:, REJECTED: or ID:."`
	Remove bool   `json:"remove,omitempty" jsonschema_description:"Retract the fact that contains this text."`
	Target
}

func pin(s *engine.Session, a pinArguments) (string, error) {
	if a.Remove {
		fact, err := s.Retract(a.Text)
		return "Retracted: " + fact.Text, err
	}
	fact, err := s.Pin(a.Text)
	return "Pinned: " + fact.Text, err
}

type pruneArguments struct {
	Reason string `json:"reason,omitempty" jsonschema_description:"What has just been finished."`
	Target
}

func pruneNow(s *engine.Session, _ pruneArguments) (string, error) { return s.Prune() }
