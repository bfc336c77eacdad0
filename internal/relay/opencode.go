package relay

import (
	"errors"
	"slices"
	"strings"
	"time"

	"should-compact/internal/checkpoint"
	"should-compact/internal/live"
	"should-compact/internal/opencode"
	"should-compact/internal/process"
	"should-compact/internal/prune"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/internal/tools"
	"should-compact/seam"
	"should-compact/session"
)

// This file does for OpenCode what command hooks do for Claude Code. Its
// compactions cannot be vetoed, so we start ours before it starts its own.

// claimWindow is how soon after our request a compaction must start to count as ours.
const claimWindow = 10 * time.Second

// offerTools answers the start of the plugin, which belongs to no session.
func offerTools(p process.Process, event Event) (Reply, error) {
	project, err := live.OpenProject(p, event.Cwd, live.Options{Quick: true, OpenCode: true})
	if err != nil || !project.Settings.Enabled {
		return Reply{}, err
	}
	var reply Reply
	for _, tool := range tools.All() {
		reply.Actions = append(reply.Actions, Action{Type: "tool", Name: tool.Name, Text: tool.Description, Schema: tool.Schema()})
	}
	return reply, project.Store.CollectNowAndThen()
}

// openCode notes the messages that came with an event, and then answers it.
func (x *exchange) openCode() error {
	if x.event.Type == "deleted" {
		return x.Files.Remove()
	}
	if x.event.Subagent && x.event.Type != "tool" {
		return nil
	}
	finished, err := x.receive()
	if err != nil {
		return err
	}
	switch x.event.Type {
	case "prompt":
		return x.prompt()
	case "step":
		return x.rewrite()
	case "result":
		return errors.Join(x.shelve(finished), x.compactIfDue(nil))
	case "compacting":
		return errors.Join(x.instruct(), x.hide())
	case "tool":
		x.callTool()
	case "status", "compacted":
		return x.start()
	case "turn_end":
		return errors.Join(x.narrate(), x.turnEnd())
	}
	return x.anyHost()
}

// receive returns the call whose result the event brings, if any.
func (x *exchange) receive() (finished opencode.Tool, err error) {
	if len(x.event.Messages) == 0 || string(x.event.Messages) == "null" {
		return finished, nil
	}
	messages, _, err := opencode.ParseMessages(x.event.Messages)
	if err == nil && x.event.Type == "result" {
		finished, err = opencode.Finish(messages, x.event.Input)
	}
	if err != nil {
		return finished, err
	}
	compactions, err := x.Receive(messages)
	if err == nil && len(compactions) > 0 {
		err = x.landed(compactions[len(compactions)-1])
	}
	if err != nil {
		return finished, err
	}
	return finished, x.Update(func(state *store.State) error {
		x.report(state)
		return nil
	})
}

// landed records a compaction that has appeared among the messages, and fixes
// the checkpoint that requests will carry from now on.
func (x *exchange) landed(step session.Step) error {
	c, err := x.Checkpoint()
	if err == nil {
		err = errors.Join(x.Remember(c.Facts()), x.Files.SaveRestoration(x.Restoration(c)))
	}
	if err != nil || x.Process.Now().Sub(step.Time) > store.Landing {
		return err // it was part of the session before we were
	}
	origin := store.ByHost
	if step.Manual {
		origin = store.ByUser
	}
	ours := false
	err = x.Update(func(state *store.State) error {
		request := state.Requested
		if delay := step.Time.Sub(request.At); request.At.After(state.Compacted.At) && (step.ID == request.ID || delay > -time.Second && delay < claimWindow) {
			origin, ours = request.Origin, true
		}
		state.Expected.Origin, state.Compacted.Awaits = origin, ""
		return nil
	})
	if err == nil {
		err = x.Landed("compacted", "", step.Manual, c.Messages)
	}
	if state, _ := x.State(); ours {
		x.toast("Compacted from %s to about %s tokens, plus the system prompt.", tokens.Short(state.Compacted.Tokens), tokens.Short(tokens.Estimate(len(step.Text))))
	}
	if err == nil && x.Settings.History {
		err = x.Store.Audit(x.ID, c.Dropped(step.Text))
	}
	return err
}

func (x *exchange) prompt() (err error) {
	if !x.event.Occupied {
		err = x.compactIfDue(x.newPrompt())
	}
	if x.Settings.Routes() {
		err = errors.Join(err, x.route())
	}
	return err
}

// compactIfDue starts a compaction between two steps, where the gate would have
// let one through. next is a step that the host has yet to store.
func (x *exchange) compactIfDue(next *session.Step) error {
	tail, err := x.Tail()
	if err != nil {
		return err
	}
	if tail.Steps = slices.Clone(tail.Steps); next != nil {
		tail.Push(*next)
	}
	return x.Update(func(state *store.State) error {
		j := x.Judge(tail.Tail, state)
		if j.Signals.OpenToolChain {
			return nil // the last of these parallel calls will ask again
		}
		x.Narrate(j, state)
		trigger := seam.MidTurn(j.Moment, j.Score, int(x.Settings.Threshold), x.Lull(j, tail.Tail, state))
		if x.pull(j, trigger, store.ByGate, state) {
			x.actions[len(x.actions)-1].MidTurn = true
		}
		return nil
	})
}

func (x *exchange) narrate() error {
	tail, err := x.Tail()
	if err != nil {
		return err
	}
	if last := len(tail.Steps) - 1; last >= 0 && tail.Steps[last].Kind != session.Reply {
		x.event.Unfinished = true
	}
	return x.Update(func(state *store.State) error {
		x.Narrate(x.Judge(tail.Tail, state), state)
		return nil
	})
}

// rewrite says how to change an outgoing request. The stored messages stay whole.
func (x *exchange) rewrite() error {
	if text := x.Files.Restoration(); text != "" && !x.Settings.DryRun {
		x.do(Action{Type: "restore", Text: text})
	}
	return errors.Join(x.hide(), x.start())
}

// hide replaces the results that have been marked. Marks are only added in
// batches, so the start of the request, and its cache, seldom changes.
func (x *exchange) hide() error {
	pruned, err := x.Files.Pruned()
	if err != nil || !x.Settings.Prune || x.Settings.DryRun || len(pruned.Calls) == 0 {
		return err
	}
	results := map[string]string{}
	for id := range pruned.Calls {
		results[id] = prune.Placeholder(id)
	}
	x.do(Action{Type: "replace", Results: results})
	return x.Files.UpdatePruned(func(pruned *store.Pruned) { pruned.Apply(results) })
}

// instruct adds the checkpoint to the summary prompt.
func (x *exchange) instruct() error {
	tail, err := x.Tail()
	if err != nil {
		return err
	}
	var j live.Judgement
	err = x.Update(func(state *store.State) error {
		j = x.Judge(tail.Tail, state)
		x.Expect(j, "", state)
		return nil
	})
	c, unread := x.Checkpoint()
	if !x.Settings.DryRun {
		x.do(Action{Type: "instruct", Text: strings.TrimSpace(checkpoint.Instructions(j.Assessment) + "\n\n" + x.Restoration(c))})
	}
	return errors.Join(err, unread)
}

func (x *exchange) shelve(finished opencode.Tool) error {
	call := opencode.CallOf(finished)
	stub, err := x.Shelve(&call)
	if stub != "" {
		x.do(Action{Type: "replace", Results: map[string]string{call.ID: stub}})
	}
	return err
}

func (x *exchange) callTool() {
	text, err := "", errors.New("there is no tool "+x.event.Name)
	s, named := x.Session, tools.SessionIn(x.event.Input)
	for _, tool := range tools.All() {
		if tool.Name != x.event.Name {
			continue
		}
		if err = nil; named != "" {
			s, err = x.Project.Session(live.Ref{ID: named})
		}
		if err == nil {
			text, err = tool.Call(s, x.event.Input)
		}
	}
	if err != nil {
		text = "Error: " + err.Error()
	}
	x.do(Action{Type: "text", Text: text})
}
