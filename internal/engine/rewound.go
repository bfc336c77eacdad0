package engine

import (
	"slices"
	"strings"
	"time"

	"should-compact/internal/host"
	"should-compact/internal/jsonc"
	"should-compact/internal/sessionlog"
	"should-compact/session"
)

// rewound is what the steps that the user took back have left outside the transcript.
type rewound struct {
	sources map[string]bool
	// delegations are the calls that started subagents, and pins those that pinned a fact.
	delegations []session.Call
	pins        []pinCall
}

type pinCall struct {
	input string
	at    time.Time
}

func (w *rewound) add(step session.Step) {
	if w.sources == nil {
		w.sources = map[string]bool{}
	}
	for source := range sessionlog.Sources(step) {
		w.sources[source] = source != ""
	}
	for _, call := range step.Calls {
		switch call.Action {
		case session.Delegate:
			w.delegations = append(w.delegations, call)
		case session.Own:
			if strings.HasSuffix(call.Tool, host.PinTool) || strings.Contains(call.Target, " pin ") {
				w.pins = append(w.pins, pinCall{call.Input, step.Time.Truncate(time.Second)})
			}
		}
	}
}

// started reports whether the subagent with this transcript was started by a step that was taken back.
func (w rewound) started(delegator host.Delegator, transcript string) bool {
	return slices.ContainsFunc(w.delegations,
		func(call session.Call) bool { return delegator.StartedBy(transcript, call) })
}

// factFilter returns a test, to be given the log's facts in order, of whether one came from a step that was taken
// back. Each call that pinned accounts for one fact, so that the same text can be pinned again.
func (w rewound) factFilter() func(sessionlog.Fact) bool {
	pins := slices.Clone(w.pins)
	return func(fact sessionlog.Fact) bool {
		if fact.Source != "" {
			return w.sources[fact.Source]
		}
		quoted := strings.Trim(jsonc.Quote(fact.Text), `"`)
		at := slices.IndexFunc(pins, func(call pinCall) bool {
			return !fact.Time.Before(call.at) && strings.Contains(call.input, quoted+`"`)
		})
		if at >= 0 {
			pins = slices.Delete(pins, at, at+1)
		}
		return at >= 0
	}
}
