// Package relay is the plugins' way in. It gives an event to the engine, and runs the agent's tools
// for a host that has no MCP.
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
	"should-compact/internal/protocol"
)

// Handle answers an event. Its actions are safe to carry out even with an error.
func Handle(p process.Process, event protocol.Event) (reply protocol.Reply, err error) {
	if event.Protocol != protocol.Version {
		return reply, fmt.Errorf("the plugin speaks protocol %d and this binary %d; run `should-compact install`",
			event.Protocol, protocol.Version)
	}
	h, err := hosts.Named(event.Host)
	options := engine.Options{Host: h, Quick: true}
	_, keepsFiles := h.(host.Locator)
	switch {
	case err == nil && event.Type == protocol.OnStart && event.Session == "":
		return offerTools(p, event, options)
	case err != nil, event.Session == "", keepsFiles && event.Transcript == "":
		return reply, errors.New("the event names no session of a known host")
	}
	ref := engine.Ref{
		ID: event.Session, Agent: event.Agent, Transcript: event.Transcript, Cwd: event.Cwd, Leaf: event.Leaf,
	}
	s, err := engine.Open(p, ref, options)
	if err != nil {
		if event.Type == protocol.OnCommand {
			reply.AddText(protocol.Text, "should-compact: "+err.Error())
		}
		return reply, err
	}
	reply, err = s.Handle(event)
	if err == nil && event.Type == protocol.OnTool && !s.IsOutdated(event) {
		reply.AddText(protocol.Text, callTool(s, event))
	}
	return reply, err
}

// offerTools answers the start of a plugin that serves the agent's tools itself, and belongs to no session.
func offerTools(p process.Process, event protocol.Event, options engine.Options) (reply protocol.Reply, err error) {
	project, err := engine.OpenProject(p, event.Cwd, options)
	if err != nil || !project.Settings.Enabled || project.IsOutdated(event) {
		return reply, err
	}
	for _, tool := range mcp.Tools() {
		reply.Add(protocol.Action{
			Type: protocol.OfferTool, Name: tool.Name, Text: tool.Description, Schema: tool.Schema(),
		})
	}
	return reply, project.Tidy()
}

func callTool(s *engine.Session, event protocol.Event) (text string) {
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
