// Package hooks answers Claude Code's command hooks: a payload in, a reply out,
// with one small handler for each event. [Payload] is the part of the host's
// JSON that is read. The functions serve the should-compact command.
package hooks

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/live"
	"should-compact/internal/process"
)

// A Reply is the outcome of one hook.
type Reply struct {
	// Output goes to the host on standard output. Empty lets it proceed.
	Output string
	// Judgement is set when the session was scored.
	Judgement *live.Judgement
}

type handler func(*live.Session, Payload) (Reply, error)

func handlerFor(event string) handler {
	switch event {
	case "PreCompact":
		return preCompact
	case "PostCompact":
		return postCompact
	case "PostToolUse":
		return postToolUse
	case "Stop":
		return stop
	case "SessionStart":
		return sessionStart
	case "PostToolBatch":
		return postToolBatch
	case "PostModelSwitch":
		return postModelSwitch
	}
	return nil
}

// Handle answers a hook, using and updating the session's state. The reply is
// safe to send even when there is an error: it is then never a veto.
func Handle(p process.Process, payload Payload, options live.Options) (Reply, error) {
	handle := handlerFor(payload.Event)
	if handle == nil {
		p.Debugf("ignoring the event %q", payload.Event)
		return Reply{}, nil
	}
	s, err := open(p, payload, options)
	switch {
	case err != nil && payload.Event == "SessionStart":
		// The host shows nothing of a hook that lets it proceed, so say it once here.
		return Reply{Output: tell("standing aside: " + err.Error())}, err
	case err != nil:
		return Reply{}, err
	case !s.Settings.Enabled && payload.Event != "PreCompact":
		return Reply{}, nil
	}
	return handle(s, payload)
}

func open(p process.Process, payload Payload, options live.Options) (*live.Session, error) {
	if payload.TranscriptPath == "" {
		return nil, errors.New("the payload has no transcript_path")
	}
	return live.Open(p, live.Ref{ID: payload.SessionID, Agent: payload.AgentID, Transcript: payload.TranscriptPath, Cwd: payload.Cwd}, options)
}

// tell returns a reply that shows the user a line which the model does not get.
func tell(line string) string {
	return encode(map[string]string{"systemMessage": "should-compact: " + line})
}

func encode(reply any) string {
	data, _ := json.Marshal(reply, jsontext.AllowInvalidUTF8(true), json.Deterministic(true)) // strings always encode
	return string(data) + "\n"
}
