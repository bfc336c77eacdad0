// Package hooks answers Claude Code's command hooks: a payload in, a reply out.
// Read the host's JSON with [ReadPayload], give it to [Handle], and print the
// reply's Output. [Assess] judges the same payload without keeping any state.
package hooks

import (
	"should-compact/internal/engine"
	"should-compact/internal/host/claude"
	"should-compact/internal/process"
)

// A Process is the surroundings of a run: its variables, folder, streams and clock.
type Process = process.Process

// CurrentProcess returns the surroundings of this program.
func CurrentProcess() Process { return process.Current() }

// Options adjust the settings for one run.
type Options = engine.Options

// A Judgement is an assessment with the moment that it is of, and any decision made on it.
type Judgement = engine.Judgement

// A Reply is the outcome of one hook.
type Reply struct {
	// Output goes to the host on standard output. Empty lets it proceed.
	Output string
	// Judgement is set when the session was scored.
	Judgement *Judgement
}

// Handle answers a hook, using and updating the session's state. The reply is
// safe to send even when there is an error: it is then never a veto.
func Handle(p Process, payload Payload, options Options) (Reply, error) {
	handle := handlerFor(payload.event())
	if handle == nil {
		p.Debugf("ignoring the event %q", payload.Event)
		return Reply{}, nil
	}
	ref, err := payload.ref()
	var s *engine.Session
	if err == nil {
		s, err = engine.OpenForHook(p, ref, options, payload.hook())
	}
	switch {
	case err != nil && payload.event() == claude.SessionStart:
		// The host shows nothing of a hook that lets it proceed, so say it once here.
		return Reply{Output: tell("standing aside: " + err.Error())}, err
	case s == nil:
		return Reply{}, err
	}
	reply, handleErr := handle(s, payload)
	// Broken settings are reported, unless there is a veto to give in spite of them.
	if reply.Output == "" && err != nil {
		return Reply{}, err
	}
	return reply, handleErr
}
