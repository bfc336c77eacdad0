package relay

import (
	"errors"
	"fmt"

	"should-compact/internal/live"
	"should-compact/internal/process"
	"should-compact/internal/report"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
)

// An exchange is one event being answered.
type exchange struct {
	*live.Session
	event   Event
	actions []Action
}

func (x *exchange) do(action Action) { x.actions = append(x.actions, action) }

func (x *exchange) toast(format string, args ...any) {
	x.do(Action{Type: "toast", Text: fmt.Sprintf(format, args...)})
}

// Handle answers an event. Its actions are safe to carry out even with an error.
func Handle(p process.Process, event Event) (Reply, error) {
	if event.Protocol != Protocol {
		return Reply{}, fmt.Errorf("the plugin speaks protocol %d and this binary %d; run `should-compact install`", event.Protocol, Protocol)
	}
	inOpenCode := event.Host == "opencode"
	switch {
	case inOpenCode && event.Type == "start":
		return offerTools(p, event)
	case event.Session == "", !inOpenCode && (event.Host != "claude" || event.Transcript == ""):
		return Reply{}, errors.New("the event names no session of a known host")
	}
	s, err := live.Open(p, live.Ref{ID: event.Session, Transcript: event.Transcript, Cwd: event.Cwd}, live.Options{Quick: true, OpenCode: inOpenCode})
	if err != nil && event.Type == "command" {
		return Reply{[]Action{{Type: "text", Text: "should-compact: " + err.Error()}}}, err
	} else if err != nil {
		return Reply{}, err
	}
	x := exchange{Session: s, event: event}
	switch {
	case !s.Settings.Enabled && event.Type != "command" && event.Type != "deleted":
	case inOpenCode:
		err = x.openCode()
	default:
		err = x.claude()
	}
	return Reply{x.actions}, err
}

func (x *exchange) claude() error {
	switch x.event.Type {
	case "start":
		return x.start()
	case "step":
		return x.step()
	case "turn_end":
		return x.turnEnd()
	case "compacting":
		return x.compacting()
	case "compacted":
		return x.compacted()
	}
	return x.anyHost()
}

func (x *exchange) anyHost() error {
	switch x.event.Type {
	case "timer":
		return x.timer()
	case "answer":
		return x.answer()
	case "declined":
		return x.declined()
	case "command":
		return x.command()
	}
	return nil
}

func (x *exchange) start() error {
	x.listen()
	if status, err := x.status(); err == nil { // a new session has nothing to show yet
		x.showStatus(status)
	}
	return nil
}

// listen asks for the events that hold the host up only if a setting needs them.
func (x *exchange) listen() {
	var events []string
	if x.Settings.Routes() {
		events = append(events, "step")
	}
	if x.Settings.Prune {
		events = append(events, "compacting")
	}
	x.do(Action{Type: "listen", Events: events})
}

// report notes what the event says of the model.
func (x *exchange) report(state *store.State) {
	if x.event.Window > 0 {
		live.Report(state, x.event.Model, x.event.Window)
	}
}

func (x *exchange) status() (live.Status, error) { return x.Status(x.report) }

func (x *exchange) showStatus(status live.Status) {
	// In a terminal the host's own status line may already show the same.
	if !x.event.Interactive || !x.Host.ShowsOurStatus() {
		x.do(Action{Type: "status", Text: report.StatusLine(status, false)})
	}
}

func (x *exchange) command() error {
	status, err := x.status()
	switch {
	case err != nil:
		x.do(Action{Type: "text", Text: "There is no conversation to judge yet."})
	case x.event.Name == "compact-now":
		x.do(Action{Type: "text", Text: "Compacting now, at " + status.Line + "."})
		return x.Update(func(state *store.State) error {
			x.request(status.Judgement, store.ByCommand, state)
			return nil
		})
	default:
		x.do(Action{Type: "text", Text: "this session\n" + report.Status(status)})
	}
	return err
}

// compacted tells the user of a compaction that we asked for, once it has landed.
func (x *exchange) compacted() error {
	state, err := x.State()
	if err != nil || state.Requested.At.IsZero() {
		return err
	}
	if state.Compacted.At.Before(state.Requested.At) {
		x.toast("The compaction did not happen.")
		return nil
	}
	status, err := x.Settled(x.report)
	if err != nil {
		return err
	}
	switch {
	case state.Compacted.Pruned: // announced when it was done
	case status.Left > 0:
		x.toast("Compacted from %s to about %s tokens, plus the system prompt.", tokens.Short(state.Compacted.Tokens), tokens.Short(status.Left))
	default:
		x.toast("Compacted from %s tokens.", tokens.Short(state.Compacted.Tokens))
	}
	x.showStatus(status)
	return nil
}
