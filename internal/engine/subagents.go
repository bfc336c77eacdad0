package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"should-compact/internal/checkpoint"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/recall"
	"should-compact/internal/sessionlog"
	"should-compact/session"
)

// This file finds a session's subagents, and what one of them was given.

func (s *Session) isSubagent() bool { return s.Agent != "" || s.parent != "" }

// historyKey returns the session and the subagent under which the history has this conversation.
func (s *Session) historyKey() (session, agent string) {
	if s.parent != "" {
		return s.parent, s.ID
	}
	return s.ID, s.Agent
}

// asAgent returns another of the session's conversations. That of the agent "" is the session's own.
func (s *Session) asAgent(agent, transcript string) *Session {
	other := &Session{
		Project: s.Project, ID: s.ID, Agent: agent, Transcript: transcript, mainTranscript: s.mainTranscript,
		files: s.files,
	}
	other.files.Agent = agent
	return other
}

// main returns the session's own conversation.
func (s *Session) main() *Session {
	if s.Agent == "" {
		return s
	}
	return s.asAgent("", s.mainTranscript)
}

func (s *Session) subagents() (agents []*Session) {
	if delegator, ok := s.Host.(host.Delegator); ok {
		for _, transcript := range delegator.Subagents(s.mainTranscript) {
			agents = append(agents, s.asAgent(delegator.AgentID(transcript), transcript))
		}
	}
	return agents
}

// makerOf waits for a call to reach a transcript, and returns the agent that has made it, or else the session.
func (s *Session) makerOf(call string) *Session {
	const stillAtWork = time.Hour // a call can wait for the user's permission
	isIt := func(made session.Call) bool { return made.HostID() == call }
	sizes := map[string]int64{}
	for deadline := time.Now().Add(maxLag); time.Now().Before(deadline); time.Sleep(4 * lagPoll) {
		agents := map[string]*Session{s.Transcript: s}
		for _, agent := range s.subagents() {
			agents[agent.Transcript] = agent
		}
		for _, file := range disk.NewestFirst(slices.Collect(maps.Keys(agents))) {
			size := disk.Size(file.Path)
			if sizes[file.Path] == size || time.Since(file.Changed) > stillAtWork {
				continue
			}
			sizes[file.Path] = size
			if tail, _ := agents[file.Path].tail(); slices.ContainsFunc(latestCalls(tail.Tail), isIt) {
				return agents[file.Path]
			}
		}
	}
	return s
}

// forkedFrom returns the conversation that a subagent has inherited, up to the fork, or nil if it is no fork.
func (s *Session) forkedFrom() (*Session, error) {
	inspector, ok := s.Host.(host.SubagentInspector)
	if !ok || s.Agent == "" {
		return nil, nil
	}
	transcript, line, err := inspector.ForkPoint(s.mainTranscript, s.Transcript)
	if transcript == "" || transcript == s.Transcript {
		return nil, err
	}
	from := s.asAgent("", transcript)
	if delegator, ok := s.Host.(host.Delegator); ok && transcript != s.mainTranscript {
		from = s.asAgent(delegator.AgentID(transcript), transcript)
	}
	from.endsAt, from.isInherited = line+1, true
	return from, nil
}

// inheritFromFork gives a fork's reading what its transcript lacks.
func (s *Session) inheritFromFork(r reading, to audience) error {
	from, err := s.forkedFrom()
	if from == nil {
		return err
	}
	theirs, err := from.readInFull(to)
	if err != nil {
		return err
	}
	isLater := func(f sessionlog.Fact) bool { return f.Time.After(r.Began()) }
	logged := slices.DeleteFunc(theirs.logged.Standing().Pins(), isLater)
	text, _ := theirs.Full(int(s.Settings.Keep), checkpoint.Options{Logged: logged})
	r.Inherit(cmp.Or(from.Agent, recall.MainAgent), text)
	return nil
}

// canRecall reports whether the agent has our recall tool, which a subagent's definition can leave out.
func (s *Session) canRecall() bool {
	inspector, ok := s.Host.(host.SubagentInspector)
	if !ok || s.Agent == "" {
		return s.parent == "" || s.hasRecall
	}
	if from, _ := s.forkedFrom(); from != nil { // a fault has come up already
		return from.canRecall()
	}
	return inspector.HasTool(s.Transcript, s.HostSettings.ToolPrefix+host.RecallTool)
}
