package shape

import (
	"cmp"
	"slices"
	"strings"

	"should-compact/internal/plain"
	"should-compact/session"
)

// briefs returns what a call asks of subagents, if it names any.
func (u use) briefs() (briefs []string) {
	several, _ := u.input.list("tasks", "chain", "agents")
	for _, o := range append(several, u.input) {
		namesAgent := o.has("agent", "subagenttype", "agenttype") ||
			u.isNamed("subagent", "subagents", "agent", "delegate")
		if brief := o.text("task", "prompt", "instructions"); brief != "" && namesAgent {
			briefs = append(briefs, brief)
		}
	}
	return briefs
}

func (u use) delegates() bool { return u.briefs() != nil }

// asDelegation recognises a call that starts subagents, or that asks after one which is running.
func (r *Reader) asDelegation(u use) bool {
	briefs := u.briefs()
	if briefs == nil && !u.details.has("asyncid") {
		return r.asFollowUp(u)
	}
	u.Action, u.Brief = session.Delegate, strings.Join(briefs, "\n\n")
	u.Target = cmp.Or(u.input.text("description"), plain.Line(u.Brief, 160))
	inBackground := u.input.isSet("async", "background", "runinbackground") ||
		u.details.has("asyncid") || u.details.text("status") == "background"
	if id := u.runID(); inBackground && id != "" && u.Outcome == session.Done {
		u.Starts, u.Background = session.Job{Kind: session.AgentJob, ID: id, About: u.Target}, id
		r.running = append(r.running, id)
	}
	return true
}

// runID returns the ID that a result gives to the work which it has started, or "".
func (u use) runID() string {
	const shortest = 4
	head := plain.Head(u.Output, 2000)
	_, labelled, _ := strings.Cut(strings.ReplaceAll(head, " id: ", " ID: "), " ID: ")
	labelled, _, _ = strings.Cut(strings.ReplaceAll(labelled, "\n", " "), " ")
	stored := u.details.text("asyncid", "runid", "agentid", "taskid", "jobid", "id")
	for _, id := range [...]string{stored, strings.TrimRight(labelled, ".,)"), plain.Between(head, "[", "]")} {
		if len(id) >= shortest && !strings.Contains(id, " ") && strings.Contains(u.Output, id) {
			return id
		}
	}
	return ""
}

// asFollowUp takes the result of a call that names a running subagent for that one's report.
func (r *Reader) asFollowUp(u use) bool {
	isNamed := func(id string) bool { return strings.Contains(u.Input, `"`+id+`"`) }
	if !slices.ContainsFunc(r.running, isNamed) {
		return false
	}
	u.Action, u.Stops = session.Delegate, r.Ended(u.Input, u.Output)
	return true
}

// Ended returns the running subagents that a record names, if the text that goes with it says that they are over.
func (r *Reader) Ended(record, text string) (ids []string) {
	words := use{words: plain.Words(plain.Head(text, 400))}
	isOver := words.isNamed("completed", "complete", "finished", "done", "failed", "stopped", "aborted", "cancelled")
	r.running = slices.DeleteFunc(r.running, func(id string) bool {
		if isOver && !words.isNamed("running") && strings.Contains(record, id) {
			ids = append(ids, id)
		}
		return slices.Contains(ids, id)
	})
	return ids
}

// IsReport reports whether an extension's message of some type is, by that name, what other work had to say.
func IsReport(messageType string) bool {
	return use{words: plain.Words(messageType)}.isNamed("subagent", "subagents", "agent", "task", "workflow", "job",
		"result", "report", "notify", "notification")
}
