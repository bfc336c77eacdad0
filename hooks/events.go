package hooks

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/engine"
	"should-compact/internal/host/claude"
	"should-compact/internal/summary"
)

// handlerFor returns nil for an event that we are not registered for.
func handlerFor(event claude.Event) func(*engine.Session, Payload) (Reply, error) {
	switch event {
	case claude.PreCompact:
		return preCompact
	case claude.PostCompact:
		return postCompact
	case claude.SessionStart:
		return sessionStart
	case claude.Stop:
		return stop
	case claude.PostToolUse:
		return postToolUse
	case claude.PostToolBatch:
		return postToolBatch
	case claude.PostModelSwitch:
		return func(s *engine.Session, p Payload) (Reply, error) { return Reply{}, s.ModelChanged(p.ToModel) }
	}
	return nil
}

func preCompact(s *engine.Session, payload Payload) (Reply, error) {
	j, err := s.AnswerRequest(payload.compactRequest())
	if j == nil {
		return Reply{}, err
	}
	reply := Reply{Judgement: j}
	switch {
	case j.Block:
		reason := "should-compact: " + j.String() + "; " + j.Decision.Reason
		reply.Output = encode(map[string]string{"decision": "block", "reason": reason})
	// After /compact the host also shows the user what a hook printed.
	case s.Settings.Enabled && !s.Settings.DryRun && payload.compactRequest().Trigger == engine.Automatic:
		// Anything but a veto goes into the summary prompt word for word, so this is not JSON.
		reply.Output = summary.Instructions(j.Assessment) + "\n"
	}
	return reply, nil
}

func postCompact(s *engine.Session, payload Payload) (Reply, error) {
	_, err := s.Compacted(payload.compactionReport(claude.SessionStart), payload.Summary)
	return Reply{}, err
}

func sessionStart(s *engine.Session, payload Payload) (Reply, error) {
	if payload.Source == "compact" {
		restoration, err := s.Compacted(payload.compactionReport(claude.PostCompact), payload.Summary)
		if restoration == "" {
			return Reply{}, err
		}
		return Reply{Output: forEvent(claude.SessionStart, "additionalContext", restoration)}, err
	}
	hint, err := s.Started(engine.Start(payload.Source))
	if hint == "" {
		return Reply{}, err
	}
	return Reply{Output: tell(hint)}, err
}

// stop never blocks.
func stop(s *engine.Session, payload Payload) (Reply, error) {
	j, advice, err := s.Stopped(payload.turnEnd(), payload.model())
	reply := Reply{Judgement: &j}
	if advice != "" {
		reply.Output = tell(advice)
	}
	return reply, err
}

// postToolUse swaps a large result for a stub. The host keeps no other copy, so
// the stub is sent only once the result is safely stored. Of several hooks the
// last rewrite wins, so an unchanged result is never sent back.
func postToolUse(s *engine.Session, payload Payload) (Reply, error) {
	if !s.Settings.Archive {
		return Reply{}, nil
	}
	response := claude.ParseResponse(payload.ToolUseID, payload.ToolName, payload.ToolInput, payload.ToolResponse)
	stub, err := s.Archive(&response.Call)
	if stub == "" {
		return Reply{}, err
	}
	return Reply{Output: forEvent(claude.PostToolUse, "updatedToolOutput", jsontext.Value(response.With(stub)))}, nil
}

func postToolBatch(s *engine.Session, payload Payload) (Reply, error) {
	var calls []string
	for _, call := range payload.ToolCalls {
		if call.ID != "" {
			calls = append(calls, call.ID)
		}
	}
	return Reply{}, s.StepEnded(payload.PromptID, calls, payload.model())
}

// tell returns a reply that shows the user a line which the model does not get.
func tell(line string) string {
	return encode(map[string]string{"systemMessage": "should-compact: " + line})
}

// forEvent returns a reply with a member that only one event has.
func forEvent(event claude.Event, member string, value any) string {
	return encode(map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": event, member: value}})
}

func encode(reply any) string {
	data, _ := json.Marshal(reply, jsontext.AllowInvalidUTF8(true), json.Deterministic(true)) // strings always encode
	return string(data) + "\n"
}
