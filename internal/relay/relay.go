package relay

import (
	"errors"
	"fmt"
	"slices"

	"should-compact/internal/engine"
	"should-compact/internal/host"
	"should-compact/internal/host/hosts"
	"should-compact/internal/mcp"
	"should-compact/internal/process"
)

// Handle answers an event. Its actions are safe to carry out even with an error.
func Handle(p process.Process, event Event) (Reply, error) {
	if event.Protocol != Protocol {
		return Reply{}, fmt.Errorf("the plugin speaks protocol %d and this binary %d; run `should-compact install`",
			event.Protocol, Protocol)
	}
	h, err := hosts.Named(event.Host)
	options := engine.Options{Host: h, Quick: true}
	_, mirrored := h.(host.Mirror)
	switch {
	case mirrored && event.Type == engine.OnStart:
		return offerTools(p, event.Cwd, options)
	case err != nil, event.Session == "", !mirrored && event.Transcript == "":
		return Reply{}, errors.New("the event names no session of a known host")
	}
	s, err := engine.Open(p, engine.Ref{ID: event.Session, Transcript: event.Transcript, Cwd: event.Cwd}, options)
	if err != nil && event.Type == engine.OnCommand {
		return Reply{[]Action{{Type: "text", Text: "should-compact: " + err.Error()}}}, err
	} else if err != nil {
		return Reply{}, err
	}
	response, err := s.Handle(event.forEngine())
	if err == nil && event.Type == engine.OnTool {
		response.Text = callTool(s, event)
	}
	return Reply{actionsOf(response)}, err
}

func (e Event) forEngine() engine.Event {
	event := engine.Event{
		Type: e.Type, Turn: e.Turn, Name: e.Name, Text: e.Text, Can: e.Can, Last: e.Last, Thinking: e.Thinking,
		Model:   engine.ModelReport{Name: e.Model, Window: e.Window, Threshold: e.Threshold, Overhead: e.Overhead},
		Windows: e.Windows, LastCall: e.LastCall, Restricted: e.Restricted,
		Cold: e.Cold, Interactive: e.Interactive, Subagent: e.Subagent, Occupied: e.Occupied, Unfinished: e.Unfinished,
	}
	if string(e.Messages) != "null" && len(e.Messages) > 0 {
		event.Delivery.Messages = e.Messages
	}
	if e.Type == engine.OnResult {
		event.Delivery.Result = e.Input
	}
	return event
}

func actionsOf(r engine.Response) (actions []Action) {
	add := func(wanted bool, action Action) {
		if wanted {
			actions = append(actions, action)
		}
	}
	add(r.Text != "", Action{Type: "text", Text: r.Text})
	add(r.Restoration != "", Action{Type: "restore", Text: r.Restoration})
	add(r.Instructions != "", Action{Type: "instruct", Text: r.Instructions})
	add(r.Results != nil, Action{Type: "replace", Results: r.Results, DropThinking: r.DropThinking})
	add(r.Skip, Action{Type: "skip"})
	if c := r.Conversation; c != nil {
		add(true, Action{Type: "conversation", Text: c.Text, AfterSummary: c.AfterSummary, HandBack: c.HandBack})
	}
	for _, notice := range r.Notices {
		add(true, Action{Type: "toast", Text: notice})
	}
	add(r.Listen != nil, Action{Type: "listen", Events: r.Listen, From: r.From})
	add(r.Status != "", Action{Type: "status", Text: r.Status})
	if r.Timer != nil {
		add(true, Action{Type: "timer", Milliseconds: r.Timer.Milliseconds()})
	}
	if c := r.Compact; c != nil {
		add(true, Action{Type: "compact", Name: c.ID, Text: c.Instructions, Idle: c.Idle, MidTurn: c.MidTurn,
			Optional: c.Optional})
	}
	add(r.Model != "", Action{Type: "model", Name: r.Model})
	if q := r.Question; q != nil {
		add(true, Action{Type: "ask", Name: q.Name, Text: q.Text, Models: q.Models,
			Milliseconds: q.Timeout.Milliseconds()})
	}
	return actions
}

// offerTools answers the start of a plugin that serves the agent's tools itself, and belongs to no session.
func offerTools(p process.Process, cwd string, options engine.Options) (reply Reply, err error) {
	project, err := engine.OpenProject(p, cwd, options)
	if err != nil || !project.Settings.Enabled {
		return reply, err
	}
	for _, tool := range mcp.Tools() {
		offer := Action{Type: "tool", Name: tool.Name, Text: tool.Description, Schema: tool.Schema()}
		reply.Actions = append(reply.Actions, offer)
	}
	return reply, project.Tidy()
}

func callTool(s *engine.Session, event Event) (text string) {
	tools := mcp.Tools()
	at := slices.IndexFunc(tools, func(tool mcp.Tool) bool { return tool.Name == event.Name })
	if at < 0 {
		return "Error: there is no tool " + event.Name
	}
	var err error
	if named := mcp.SessionIn(event.Input); named != "" {
		s, err = s.Session(engine.Ref{ID: named})
	}
	if err == nil {
		text, err = tools[at].Call(s, event.Input)
	}
	if err != nil {
		return "Error: " + err.Error()
	}
	return text
}
