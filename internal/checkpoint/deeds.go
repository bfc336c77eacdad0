package checkpoint

import (
	"cmp"
	"slices"
	"strings"

	"should-compact/internal/plain"
	"should-compact/internal/shell"
	"should-compact/session"
	"should-compact/signals"
)

// How many of the less durable things are held.
const (
	mostExamined = 8
	mostResults  = 5
)

// deeds gathers what the agent did.
type deeds struct {
	edited, examined, rejected, identifiers, results []Item

	plan, planFile, branch Item
	lastCall, lastSaid     Item
	lastCheck              Item
	tasks                  []task
	failures               []failure
}

type task struct {
	session.Task
	line int
}

type failure struct {
	Item
	kind shell.Kind
}

func (d *deeds) watch(step *session.Step, seam *signals.Seam) {
	if step.Branch != "" && step.Branch != "HEAD" && "branch "+step.Branch != d.branch.Text {
		d.branch = Item{Text: "branch " + step.Branch, Line: step.Line}
	}
	if step.Kind != session.Reply {
		return
	}
	if strings.TrimSpace(step.Text) != "" {
		d.lastSaid = Item{Text: step.Text, Line: step.Line}
	}
	for i := range step.Calls {
		d.call(&step.Calls[i])
	}
	if seam != nil && seam.Boundary == signals.Abandoned && seam.Line == step.Line {
		d.rejected = held(d.rejected, Item{Text: "the agent dropped an approach: " + quoted(clean(step.Text, 320)), Line: step.Line, Source: step.ID}, mostHeld)
		d.failures = nil
	}
}

func (d *deeds) call(call *session.Call) {
	at := func(text string) Item { return Item{Text: text, Line: call.Line, Source: call.ID} }
	if call.Action != session.Checklist {
		d.lastCall = at(describe(call) + [...]string{session.Open: ", no result yet", session.Done: "", session.Failed: ", failed", session.Denied: ", refused", session.Cancelled: ", cancelled"}[call.Outcome])
	}
	switch {
	case call.Action == session.OfferPlan && call.Outcome == session.Denied && call.Said != "":
		rejection := at("the user turned down the plan " + quoted(clean(plain.Head(call.Target, 100), 100)) + ": " + quoted(clean(call.Said, 200)))
		rejection.Source += "/plan" // the call's own ID stands for the user's words
		d.rejected = held(d.rejected, rejection, mostHeld)
	case call.Action == session.Shell && call.Background == "" && (call.Outcome == session.Done || call.Outcome == session.Failed):
		d.command(call, at)
	case call.Outcome != session.Done:
	case call.Changes():
		d.edited = latest(d.edited, at(call.Target), mostHeld)
	case call.Action == session.Read:
		d.examined = latest(d.examined, at(call.Target), 4*mostExamined)
	case call.Action == session.DraftPlan:
		d.planFile = at("on disk at " + clean(call.Target, 200))
	case call.Action == session.OfferPlan:
		d.plan = at("approved: " + quoted(plain.Clip(clean(plain.Head(call.Target, 4000), longest), 700)))
	case call.Action == session.Checklist:
		d.checklist(call)
	case call.Action == session.Delegate && call.Background == "", call.Action != session.Collect && len(call.Output) > 12_000:
		d.results = held(d.results, at(call.ID+": "+describe(call)), mostResults-1)
	}
}

func (d *deeds) command(call *session.Call, at func(string) Item) {
	effect := shell.Read(call.Target, call.Output, call.Outcome == session.Failed)
	for _, file := range effect.Files {
		// The shell names by a relative path what a tool may have named in full.
		known := func(e Item) bool { return strings.HasSuffix(strings.ReplaceAll(e.Text, `\`, "/"), "/"+file) }
		if effect.Did&shell.Write != 0 && !slices.ContainsFunc(d.edited, known) {
			d.edited = latest(d.edited, at(file), mostHeld)
		}
	}
	if effect.Tried&shell.Check != 0 {
		d.lastCheck = at(call.ID + ": " + describe(call))
	}
	// A passing run vouches for its own kind of check, and tests for the build too.
	vouched := effect.Did&(shell.Check|shell.Run) | effect.Broke
	if vouched&shell.Test != 0 {
		vouched |= shell.Build | shell.Run
	}
	d.failures = slices.DeleteFunc(d.failures, func(f failure) bool { return f.kind&vouched != 0 || effect.Did&shell.Commit != 0 })
	if effect.Broke != 0 {
		d.failures = append(d.failures, failure{at(describe(call) + " printed " + quoted(inert(clean(effect.Failure, 200)))), effect.Broke})
	}
	switch address := createdAddress(call.Output); {
	case effect.Did&shell.Commit != 0:
		d.identifiers = held(d.identifiers, at("commit "+cmp.Or(inert(clean(cmp.Or(effect.Commit, loggedCommit(call.Output)), 130)), "made by "+describe(call))), mostHeld)
	case effect.Did&shell.Publish != 0 && address != "":
		d.identifiers = held(d.identifiers, at("published "+inert(clean(address, 160))), mostHeld)
	}
}

// loggedCommit returns the first "hash subject" line, which is how a git log
// after a quiet commit shows it.
func loggedCommit(output string) string {
	for line := range strings.Lines(plain.Head(output, 4000)) {
		if hash, _, found := strings.Cut(line, " "); found && len(hash) >= 7 && strings.Trim(hash, "0123456789abcdef") == "" {
			return line
		}
	}
	return ""
}

// createdAddress returns an output's last line if that is a URL, as code hosts print one.
func createdAddress(output string) string {
	output = strings.TrimSpace(output)
	if line := output[strings.LastIndexByte(output, '\n')+1:]; strings.HasPrefix(line, "https://") && !strings.Contains(line, " ") {
		return line
	}
	return ""
}

func (d *deeds) checklist(call *session.Call) {
	if call.AllTasks {
		d.tasks = nil
	}
	for _, update := range call.Tasks {
		switch at := slices.IndexFunc(d.tasks, func(t task) bool { return t.ID == update.ID }); {
		case at >= 0:
			d.tasks[at] = task{session.Task{ID: update.ID, Title: cmp.Or(update.Title, d.tasks[at].Title), State: update.State}, call.Line}
		case update.Title != "":
			d.tasks = held(d.tasks, task{update, call.Line}, mostHeld)
		}
	}
	d.tasks = slices.DeleteFunc(d.tasks, func(t task) bool { return t.State == session.Closed })
}

// nextTask returns the task that has been started, or else the first.
func (d *deeds) nextTask() (Item, bool) {
	if len(d.tasks) == 0 {
		return Item{}, false
	}
	next := d.tasks[max(slices.IndexFunc(d.tasks, func(t task) bool { return t.State == session.Started }), 0)]
	return Item{Text: clean(next.Title, 140), Line: next.line}, true
}

func (d *deeds) fill(c *Checkpoint) {
	present := func(items ...Item) []Item { return slices.DeleteFunc(items, func(i Item) bool { return i.Text == "" }) }
	c.Plan, c.Rejected = present(d.plan, d.planFile), slices.Clone(d.rejected)
	c.Identifiers = append(slices.Clone(d.identifiers), present(Item{Text: clean(d.branch.Text, 120), Line: d.branch.Line})...)
	c.Results = append(slices.Clone(d.results), present(d.lastCheck)...)
	for _, t := range d.tasks {
		c.Tasks = append(c.Tasks, Item{Text: [...]string{session.Pending: "to do: ", session.Started: "started: "}[t.State] + clean(t.Title, 140), Line: t.line})
	}
	for _, f := range d.failures {
		c.Errors = append(c.Errors, f.Item)
	}
	for _, file := range d.edited {
		c.Edited = append(c.Edited, Item{Text: inert(clean(file.Text, 260)), Line: file.Line})
	}
	for _, file := range d.examined {
		if !slices.ContainsFunc(d.edited, func(e Item) bool { return e.Text == file.Text }) {
			c.Examined = held(c.Examined, Item{Text: inert(clean(file.Text, 260)), Line: file.Line}, mostExamined)
		}
	}
}

// latest moves an item to the end of a list, or adds it there.
func latest(list []Item, item Item, most int) []Item {
	if item.Text == "" {
		return list
	}
	return held(slices.DeleteFunc(list, func(old Item) bool { return old.Text == item.Text }), item, most)
}

func describe(call *session.Call) string {
	target := call.Target
	if call.Changes() || call.Action == session.Read || call.Action == session.DraftPlan {
		target = plain.Base(target)
	}
	if target == "" {
		return inert(plain.Line(call.Tool, 60))
	}
	return inert(plain.Line(call.Tool, 60) + " " + quoted(plain.Clip(clean(plain.Head(target, 400), 400), 90)))
}
