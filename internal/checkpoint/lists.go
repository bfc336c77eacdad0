package checkpoint

import (
	"slices"
	"strings"

	"should-compact/internal/sessionlog"
	"should-compact/session"
)

// This file sorts a record into the lists of a [Checkpoint].

// Lists returns the state after the last step, together with the facts of
// the session log: its pins, and what is not in this transcript.
func (r *Record) Lists(logged sessionlog.Facts) Checkpoint {
	c := Checkpoint{Messages: r.messages, Answered: r.turnEnded(), Breadcrumb: r.breadcrumb()}
	for _, fact := range r.notInTranscript(logged) {
		item := Item{Text: stored.text(fact.Text), Line: fact.Line, Source: fact.Source, Inherited: true}
		switch {
		case fact.Source == "":
			c.Pins = append(c.Pins, Item{Text: fact.Kind + ": " + item.Text})
		case fact.Kind == sessionlog.Rejected:
			c.Rejected = append(c.Rejected, item)
		case fact.Kind == sessionlog.Identifier:
			c.Identifiers = append(c.Identifiers, item)
		default:
			words := Words{Item: item, Correction: fact.Kind == sessionlog.Correction, Old: true}
			words.Text, words.About, _ = strings.Cut(item.Text, aboutMark)
			c.Words = append(c.Words, words)
		}
	}
	r.listRequests(&c)
	r.listWork(&c)
	r.listState(&c)
	retracted := logged.RetractedSources()
	gone := func(item Item) bool { return retracted[item.Source] }
	c.Words = slices.DeleteFunc(c.Words, func(words Words) bool { return gone(words.Item) })
	c.Rejected, c.Identifiers = slices.DeleteFunc(c.Rejected, gone), slices.DeleteFunc(c.Identifiers, gone)
	c.Request = slices.IndexFunc(c.Words, func(w Words) bool { return w.Line == r.requestLine && !w.Inherited })
	return c
}

// notInTranscript returns the pins, and the facts from a transcript that this one was forked from.
func (r *Record) notInTranscript(logged sessionlog.Facts) sessionlog.Facts {
	isInTranscript := func(f sessionlog.Fact) bool { return f.Source != "" && r.sources.Has(f.Source) }
	return slices.DeleteFunc(logged.Standing(), isInTranscript)
}

// listRequests keeps only the last of a repeated request, as it overrides what came between.
func (r *Record) listRequests(c *Checkpoint) {
	earlier, seen := len(c.Words), map[[2]string]bool{}
	for _, e := range slices.Backward(r.entries) {
		key := [2]string{e.text, e.title}
		if e.words != nil {
			key[1] = e.words.About
		}
		if e.kind != request || strings.TrimSpace(e.text) == "" || seen[key] {
			continue
		}
		seen[key] = true
		if e.words == nil {
			c.Others = append(c.Others, e.item(e.title+": "+quoted(stored.line(e.text, 700))))
			continue
		}
		said := *e.words
		said.Item, said.About = e.item(stored.text(e.text)), stored.line(said.About, 1300)
		said.Old = e.line < r.contextStart
		c.Words = append(c.Words, said)
	}
	slices.Reverse(c.Words[earlier:])
	slices.Reverse(c.Others)
}

func (e *entry) item(text string) Item { return Item{Text: text, Line: e.line, Source: e.id} }

func (r *Record) listWork(c *Checkpoint) {
	// largeResult is the length from which a result is worth naming.
	const maxResults, maxOutward, largeResult = 4, 40, 12_000
	var outward []Item
	quote := func(text string, limit int) string { return quoted(stored.line(text, limit)) }
	for i, e := range r.entries {
		switch next := r.entries[min(i+1, len(r.entries)-1)]; {
		case e.givesUp:
			c.Rejected = append(c.Rejected, e.item("the agent said: "+quote(e.text, 320)))
		case e.kind == plan && r.entries[max(i-1, 0)].succeeded():
			c.Plan = []Item{e.item("approved at this line: " + quote(e.text, 700))}
		case e.kind == plan && next.words != nil && next.size > 0:
			item := e.item("the user turned down the plan " + quote(e.text, 100) + ": " + quote(next.text, 200))
			item.Source += sessionlog.PlanSuffix
			c.Rejected = append(c.Rejected, item)
		case e.kind == request && e.size == 0 && e.words != nil && e.words.Correction && e.words.About != "":
			c.Rejected = append(c.Rejected, e.item("the user refused the call "+stored.line(e.words.About, maxTarget)))
		case !e.succeeded(): // the rest is about calls that worked
		case e.call.outward:
			text := stored.line(e.call.tool, 60) + " " + quote(e.call.target, 70) + e.call.gist(stored, e.text, e.size)
			outward = appendCapped(outward, e.item(text), maxOutward)
		case (e.size > largeResult || e.call.action == session.Delegate) && !e.call.isFolded:
			c.Results = appendCapped(c.Results, e.item(e.id+": "+e.call.heading(stored, r.state.dir)), maxResults)
		}
	}
	for _, commit := range r.state.commits {
		commit.Text = "commit " + commit.Text
		outward = append(outward, commit)
	}
	slices.SortStableFunc(outward, func(a, b Item) int { return a.Line - b.Line })
	c.Identifiers = append(c.Identifiers, outward...)
}

func (e *entry) succeeded() bool { return e.kind == toolCall && e.call.outcome == session.Done }

func (r *Record) listState(c *Checkpoint) {
	s := &r.state
	add := func(list *[]Item, lead, text string, line int) {
		if text != "" {
			*list = append(*list, Item{Text: lead + stored.line(text, 600), Line: line})
		}
	}
	add(&c.Plan, "on disk at ", s.planFile.Text, s.planFile.Line)
	add(&c.Identifiers, "branch ", s.branch.Text, s.branch.Line)
	for _, t := range s.tasks {
		add(&c.Tasks, t.label()+": ", strings.TrimSuffix(t.Title+": "+t.Description, ": "), t.line)
	}
	for _, j := range s.jobs {
		add(&c.Running, "", j.describe(stored), j.line)
	}
	for _, file := range s.edited.list() {
		add(&c.Edited, "", file.Text, file.Line)
	}
	for _, file := range s.read {
		add(&c.Examined, "", file.path, file.line)
	}
	for i, check := range r.checks {
		if outcome := check.describe(stored, s.lastEdit); check.broke {
			c.Errors = append(c.Errors, check.call.item(outcome))
		} else if i == len(r.checks)-1 {
			c.Results = append(c.Results, check.call.item(check.call.id+": "+outcome))
		}
	}
}

// breadcrumb gives the last call, the agent's last words, and how the transcript ends.
func (r *Record) breadcrumb() (items []Item) {
	var call, words *entry
	for _, e := range r.entries {
		if e.kind == toolCall && e.call.action != session.Checklist {
			call = e
		} else if e.kind == remark || e.kind == conclusion {
			words = e
		}
	}
	if call != nil {
		c := call.call
		text := stored.line(describe(c.tool, c.target, c.action), maxTarget) + outcomeNotes[c.outcome]
		items = append(items, Item{Text: "Last call: " + text, Line: call.line})
	}
	if words != nil {
		text := "The agent last said: " + quoted(stored.line(words.text, 520))
		items = append(items, Item{Text: text, Line: words.line})
	}
	last := r.lastSaid()
	endings := map[kind]string{
		conclusion: "The turn ended with those words.", event: last.title,
		request: "The agent has not replied since this request.",
	}
	if ending := endings[last.kind]; ending != "" {
		items = append(items, Item{Text: ending, Line: last.line})
	}
	return items
}
