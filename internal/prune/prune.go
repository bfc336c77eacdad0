// Package prune finds the tool results that a conversation no longer needs. It
// only names them: a host hides them from the model, and the transcript keeps
// them. Start at [NewContext].
package prune

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/plain"
	"should-compact/internal/tokens"
	"should-compact/session"
)

// The reasons for pruning a result.
const (
	Duplicate = "duplicate"
	Outdated  = "outdated"
	Obsolete  = "obsolete" // in a model's judgement
)

const placeholderStart = "[pruned by should-compact"

// Placeholder returns what the model gets in place of a call's result.
func Placeholder(id string) string {
	return placeholderStart + "; get_archived_result has it as " + id + "]"
}

// IsPlaceholder reports whether a result has already been replaced.
func IsPlaceholder(text string) bool { return strings.HasPrefix(text, placeholderStart) }

// Marks maps the IDs of calls, in lower case, to why their results can go.
type Marks map[string]Mark

// A Mark is one result that is to be hidden.
type Mark struct {
	Tokens int    `json:"tokens"`
	Reason string `json:"reason"`
	// Applied is set once the host has taken the result out.
	Applied bool `json:"applied,omitzero"`
}

// A Context is the tool calls that the model can currently see.
type Context struct {
	protect []string
	calls   []entry
	request string
	// batches is set once any call has had a parent.
	batches bool
	// repeated holds the IDs that the host has given to more than one call, in lower case.
	repeated map[string]bool
}

// An entry is what has to be remembered of a call.
type entry struct {
	id, key, parent string
	action          session.Action
	file            string
	// tool and input are empty for a change, which is never repeated to the letter.
	tool, input string
	// saving is the tokens that a placeholder would save.
	saving                   int
	protected, whole, failed bool
	// informs is unset for a result that cannot stand in for an earlier one.
	informs bool
	gist    string
}

// NewContext starts an empty context. protect lists the tools whose results are
// never pruned, by name, by pattern, or as subagent, todo or should-compact.
func NewContext(protect []string) *Context {
	return &Context{protect: protect, repeated: map[string]bool{}}
}

// Add follows one step. It always returns true, so that it can visit a transcript.
func (c *Context) Add(step session.Step) bool {
	switch step.Kind {
	case session.Compaction:
		c.calls = c.calls[:0]
	case session.Prompt:
		c.request = plain.Head(step.Text, 4*gistBytes)
	}
	// A host rebuilds a message to replace a result in it, which loses its images.
	media := slices.ContainsFunc(step.Calls, func(call session.Call) bool { return call.Media })
	for i := range step.Calls {
		call := &step.Calls[i]
		if call.InScript {
			continue
		}
		c.batches = c.batches || call.Parent != ""
		if id := call.HostID(); id != call.ID {
			c.repeated[strings.ToLower(id)] = true
		}
		c.calls = append(c.calls, entry{
			id: call.ID, key: strings.ToLower(call.ID), parent: strings.ToLower(call.Parent), action: call.Action,
			file:      strings.TrimSpace(strings.ReplaceAll(call.Target, `\`, "/")),
			saving:    tokens.Estimate(len(call.Output) - len(Placeholder(call.ID))),
			protected: media || c.protects(call), whole: !call.Partial, failed: call.Outcome == session.Failed,
			informs: (call.Outcome == session.Done || call.Outcome == session.Failed) && !call.Repeat &&
				call.Background == "" && !IsPlaceholder(call.Output),
			gist: gist(call),
		})
		if e := &c.calls[len(c.calls)-1]; !call.Changes() {
			e.tool, e.input = strings.ToLower(call.Tool), call.Input
		}
	}
	return true
}

func (c *Context) protects(call *session.Call) bool {
	group := ""
	switch call.Action {
	case session.Question, session.OfferPlan:
		return true // these hold the user's own words
	case session.Delegate:
		group = "subagent"
	case session.Checklist:
		group = "todo"
	case session.Own:
		group = "should-compact"
	}
	return call.Said != "" || slices.ContainsFunc(c.protect, func(pattern string) bool {
		pattern = strings.ToLower(strings.TrimSpace(pattern))
		matched, _ := path.Match(pattern, strings.ToLower(call.Tool)) // a broken pattern matches nothing
		return matched || group != "" && pattern == group
	})
}

// signature is the same for calls that differ only in how their parameters are
// written, or in those that do not bear on the result.
func (e entry) signature() string {
	var parameters map[string]any
	if json.Unmarshal([]byte(e.input), &parameters, jsontext.AllowInvalidUTF8(true)) != nil {
		return e.tool + "\x00" + e.input
	}
	for name, value := range parameters {
		if text, ok := value.(string); ok && e.action == session.Shell {
			parameters[name] = strings.TrimSpace(text)
		}
		if value == nil || e.action == session.Shell && (name == "description" || name == "timeout") {
			delete(parameters, name)
		}
	}
	// It was just decoded.
	normal, _ := json.Marshal(parameters, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return e.tool + "\x00" + string(normal)
}

// Redundant marks the results that a later call has repeated, and the reads of
// a file that has since been read or written whole.
func (c *Context) Redundant() Marks {
	marks := Marks{}
	repeated := map[string]bool{}
	renewed := map[string]bool{}
	alike := map[[2]string]int{}
	for _, e := range c.calls {
		alike[[2]string{e.tool, e.file}]++
	}
	signatures := map[[2]string]string{}
	for _, e := range slices.Backward(c.calls) {
		// Most calls are the only one of their tool on their target, and need no closer look.
		signature := e.id
		if e.tool != "" && alike[[2]string{e.tool, e.file}] > 1 {
			written := [2]string{e.tool, e.input}
			if signatures[written] == "" {
				signatures[written] = e.signature()
			}
			signature = signatures[written]
		}
		switch {
		case repeated[signature]:
			c.mark(marks, e, Duplicate)
		case e.action == session.Read && renewed[e.file]:
			c.mark(marks, e, Outdated)
		}
		// A failed command says as much as one that worked; a failed read says nothing of the file.
		if e.informs && (!e.failed || e.action != session.Read) {
			repeated[signature] = true
		}
		if e.informs && !e.failed && e.file != "" &&
			(e.action == session.Write || e.action == session.Read && e.whole) {
			renewed[e.file] = true
		}
	}
	return marks
}

// mark adds a call's result to marks, and those of the calls that it batched.
func (c *Context) mark(marks Marks, e entry, reason string) {
	if e.protected || e.key == "" {
		return
	}
	if e.saving > 0 {
		marks[e.key] = Mark{Tokens: e.saving, Reason: reason}
	}
	for i := 0; c.batches && i < len(c.calls); i++ {
		if child := &c.calls[i]; child.parent == e.key && child.key != e.key && !child.protected && child.saving > 0 {
			marks[child.key] = Mark{Tokens: child.saving, Reason: reason}
		}
	}
}

// Standing returns the marks that still hold. The call that made a result
// redundant may since have been taken back.
func (c *Context) Standing(marks Marks) Marks {
	standing, redundant := Marks{}, c.Redundant()
	for id, mark := range marks {
		_, still := redundant[id]
		// One from before a compaction cannot be checked again.
		if still || mark.Reason == Obsolete ||
			!slices.ContainsFunc(c.calls, func(e entry) bool { return e.key == id }) {
			standing[id] = mark
		}
	}
	return standing
}

// Replacements returns a placeholder for each marked result that is still in the
// context, keyed by its call's ID in lower case, and the tokens that they save. A
// host replaces results by ID, so one whose ID another call shares has to stay.
func (c *Context) Replacements(marks Marks) (results map[string]string, saved int) {
	results = map[string]string{}
	for _, e := range c.calls {
		id, _, _ := strings.Cut(e.key, session.RepeatMark)
		if _, marked := marks[e.key]; marked && e.saving > 0 && !e.protected && !c.repeated[id] {
			results[e.key] = Placeholder(e.id)
			saved += e.saving
		}
	}
	return results, saved
}
