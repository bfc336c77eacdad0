package engine

import (
	"slices"
	"strings"

	"should-compact/internal/checkpoint"
	"should-compact/internal/host"
	"should-compact/internal/jsonc"
	"should-compact/session"
)

// withdrawn is what the steps that the user took back have left outside the transcript.
type withdrawn struct {
	sources map[string]bool
	// delegations are the calls that started subagents, and ownCalls the inputs of calls to our tools.
	delegations []session.Call
	ownCalls    []string
}

func (w *withdrawn) add(step session.Step) {
	if w.sources == nil {
		w.sources = map[string]bool{}
	}
	for source := range checkpoint.Sources(step) {
		w.sources[source] = source != ""
	}
	for _, call := range step.Calls {
		switch call.Action {
		case session.Delegate:
			w.delegations = append(w.delegations, call)
		case session.Own:
			w.ownCalls = append(w.ownCalls, call.Input)
		}
	}
}

// started reports whether the subagent with this transcript was started by a step that was taken back.
func (w withdrawn) started(delegator host.Delegator, transcript string) bool {
	return slices.ContainsFunc(w.delegations,
		func(call session.Call) bool { return delegator.StartedBy(transcript, call) })
}

// isSourceOf reports whether a fact came from a step that was taken back, or was pinned by one.
func (w withdrawn) isSourceOf(fact checkpoint.Fact) bool {
	if fact.Source != "" {
		return w.sources[fact.Source]
	}
	quoted := strings.Trim(jsonc.Quote(fact.Text), `"`)
	return slices.ContainsFunc(w.ownCalls, func(input string) bool { return strings.Contains(input, quoted+`"`) })
}
