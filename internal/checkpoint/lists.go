package checkpoint

import (
	"slices"
	"strings"

	"should-compact/session"
)

// This file sorts a record into the lists of a [Checkpoint].

// How many of the less durable things are listed.
const (
	maxExamined, maxResults, maxOutward = 8, 4, 40
	// largeResult is the length from which a result is worth naming.
	largeResult = 12_000
)

// Short returns the state after the last step, together with the facts of
// the session log: its pins, and what is not in this transcript.
func (r *Record) Short(logged Facts) Checkpoint {
	c := r.inherited(logged)
	c.Messages, c.Answered, c.Breadcrumb = r.messages, r.turnEnded(), r.breadcrumb()
	r.listRequests(&c)
	r.listWork(&c)
	r.state.list(&c)
	for _, f := range r.files {
		if !f.edited {
			path := escapeTags(oneLine(f.path, 260))
			c.Examined = appendCapped(c.Examined, Item{Text: path, Line: f.line}, maxExamined)
		}
	}
	retracted := logged.retractedSources()
	gone := func(item Item) bool { return retracted[item.Source] }
	c.Words = slices.DeleteFunc(c.Words, func(words Words) bool { return gone(words.Item) })
	c.Rejected, c.Identifiers = slices.DeleteFunc(c.Rejected, gone), slices.DeleteFunc(c.Identifiers, gone)
	c.Request = -1
	for i, words := range c.Words {
		if words.Line == c.requestLine && words.startsTurn {
			c.Request = i
		}
	}
	return c
}

// inherited returns the pins, and the facts from a transcript that this one was forked from.
func (r *Record) inherited(logged Facts) (c Checkpoint) {
	for _, fact := range logged.Standing() {
		item := Item{Text: safe(fact.Text), Line: fact.Line, Source: fact.Source, Inherited: true}
		switch {
		case fact.Source == "":
			c.Pins = append(c.Pins, Item{Text: fact.Kind + ": " + item.Text})
		case r.sources.Has(fact.Source): // the transcript has the last word on it
		case fact.Kind == Rejected:
			c.Rejected = append(c.Rejected, item)
		case fact.Kind == Identifier:
			c.Identifiers = append(c.Identifiers, item)
		default:
			words := Words{Item: item, Correction: fact.Kind == Correction, Old: true}
			words.Text, words.About, _ = strings.Cut(item.Text, aboutMark)
			c.Words = append(c.Words, words)
		}
	}
	return c
}

// listRequests keeps only the last of a repeated request, as it overrides what came between.
func (r *Record) listRequests(c *Checkpoint) {
	var words []Words
	seen := map[[2]string]bool{}
	for _, e := range slices.Backward(r.entries) {
		c.overflow += e.omitted.requests
		if e.startsTurn && c.requestLine == 0 {
			c.requestLine = e.line
		}
		key := [2]string{e.text, e.title}
		if e.words != nil {
			key[1] = e.words.About
		}
		if e.kind != request || strings.TrimSpace(e.text) == "" || seen[key] {
			continue
		}
		seen[key] = true
		item := Item{Text: safe(e.text), Line: e.line, Source: e.id}
		if e.words == nil {
			item.Text = e.title + ": " + quoted(escapeTags(oneLine(e.text, 700)))
			c.Others = append(c.Others, item)
			continue
		}
		said := *e.words
		said.Item, said.Old, said.startsTurn = item, e.line < r.contextStart, e.startsTurn
		words = append(words, said)
	}
	slices.Reverse(words)
	slices.Reverse(c.Others)
	c.Words = append(c.Words, words...)
}

func (r *Record) listWork(c *Checkpoint) {
	var outward []Item
	for i, e := range r.entries {
		item := Item{Line: e.line, Source: e.id}
		switch {
		case e.givesUp:
			item.Text = "the agent said: " + quoted(escapeTags(oneLine(e.text, 320)))
			c.Rejected = append(c.Rejected, item)
		case e.kind == plan && r.entries[max(i-1, 0)].succeeded():
			item.Text = "approved at this line: " + quoted(oneLine(e.text, 700))
			c.Plan = []Item{item}
		case e.kind == plan && i+1 < len(r.entries) && r.entries[i+1].words != nil && r.entries[i+1].size > 0:
			item.Text = "the user turned down the plan " + quoted(oneLine(e.text, 100)) + ": " +
				quoted(oneLine(r.entries[i+1].text, 200))
			item.Source += PlanSuffix
			c.Rejected = append(c.Rejected, item)
		case e.kind == request && e.size == 0 && e.words != nil && e.words.Correction && e.words.About != "":
			item.Text = "the user refused the call " + e.words.About
			c.Rejected = append(c.Rejected, item)
		case e.kind != toolCall: // the rest is about calls
		case e.call.outward && e.succeeded():
			item.Text = escapeTags(oneLine(e.call.tool+" "+quoted(oneLine(e.call.target, 70)), 140) +
				oneLine(e.call.gist(e.text, e.size), 240))
			outward = appendCapped(outward, item, maxOutward)
		case e.succeeded() && (e.size > largeResult || e.call.action == session.Delegate) && !e.call.touchesFile():
			item.Text = e.id + ": " + escapeTags(oneLine(e.call.heading(r.state.dir), 120))
			c.Results = appendCapped(c.Results, item, maxResults)
		}
	}
	for _, commit := range r.state.commits {
		commit.Text = "commit " + escapeTags(commit.Text)
		outward = append(outward, commit)
	}
	slices.SortStableFunc(outward, func(a, b Item) int { return a.Line - b.Line })
	c.Identifiers = append(c.Identifiers, outward...)
}

func (e *entry) succeeded() bool { return e.kind == toolCall && e.call.outcome == session.Done }

func (s *state) list(c *Checkpoint) {
	if s.planFile.Text != "" {
		c.Plan = append(c.Plan, Item{Text: "on disk at " + oneLine(s.planFile.Text, 200), Line: s.planFile.Line})
	}
	if s.branch.Text != "" {
		name := escapeTags(oneLine(s.branch.Text, 120))
		c.Identifiers = append(c.Identifiers, Item{Text: "branch " + name, Line: s.branch.Line})
	}
	for _, t := range s.tasks {
		text := strings.TrimSuffix(t.Title+": "+t.Description, ": ")
		c.Tasks = append(c.Tasks, Item{Text: t.label() + ": " + escapeTags(oneLine(text, 240)), Line: t.line})
	}
	for _, j := range s.jobs {
		c.Running = append(c.Running, Item{Text: escapeTags(j.String()), Line: j.line})
	}
	for i, check := range s.checks {
		item := Item{Text: s.outcomeOf(check), Line: check.Line, Source: check.Source}
		if check.failure != "" {
			c.Errors = append(c.Errors, item)
		} else if i == len(s.checks)-1 {
			item.Text = check.Source + ": " + item.Text
			c.Results = append(c.Results, item)
		}
	}
	for _, file := range s.edited.list() {
		c.Edited = append(c.Edited, Item{Text: escapeTags(oneLine(file.Text, 260)), Line: file.Line})
	}
}

// breadcrumb gives the last call, the agent's last words, and how the transcript ends.
func (r *Record) breadcrumb() (items []Item) {
	last := func(wanted func(*entry) bool) *entry {
		for _, e := range slices.Backward(r.entries) {
			if wanted(e) {
				return e
			}
		}
		return nil
	}
	if e := last(func(e *entry) bool { return e.kind == toolCall && e.call.action != session.Checklist }); e != nil {
		call := session.Call{Tool: e.call.tool, Target: e.call.target, Action: e.call.action}
		items = append(items, Item{Text: "Last call: " + describe(&call) + outcomeNotes[e.call.outcome], Line: e.line})
	}
	if e := last(func(e *entry) bool { return e.kind == remark || e.kind == conclusion }); e != nil {
		said := strings.Join(strings.Fields(cutMiddle(safe(e.text), e.size, 520, lineID(e.line))), " ")
		items = append(items, Item{Text: "The agent last said: " + quoted(escapeTags(said)), Line: e.line})
	}
	switch e := last(func(e *entry) bool { return e.kind != report && e.kind != hostMessage }); {
	case e == nil:
	case e.kind == conclusion:
		items = append(items, Item{Text: "The turn ended with those words.", Line: e.line})
	case e.kind == event:
		items = append(items, Item{Text: e.title, Line: e.line})
	case e.kind == request:
		items = append(items, Item{Text: "The agent has not replied since this request.", Line: e.line})
	}
	return items
}
