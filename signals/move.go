package signals

import (
	"slices"
	"strings"

	"should-compact/internal/plain"
	"should-compact/internal/redact"
	"should-compact/internal/shell"
	"should-compact/session"
)

// A move is a step together with what is costly to work out about it.
type move struct {
	session.Step
	// effects has an entry for each call, filled in for shell commands.
	effects []shell.Effect
	wording wording
	// failure is a program's error report that the user pasted into a prompt.
	failure  string
	mentions []mention
}

func newMove(step session.Step, earlier []move) move {
	m := move{Step: step}
	switch step.Kind {
	case session.Reply:
		m.wording = readReply(step.Text, len(step.Calls) == 0)
		m.effects = make([]shell.Effect, len(step.Calls))
		for i := range step.Calls {
			call := &step.Calls[i]
			if call.Action == session.Shell && call.Background == "" &&
				(call.Outcome == session.Done || call.Outcome == session.Failed) {
				m.effects[i] = shell.Read(call.Target, call.Output, call.Outcome == session.Failed)
			}
		}
	case session.Prompt, session.Aside:
		if !step.Plan {
			m.wording = readPrompt(step.Text)
			m.failure = shell.FailureIn(step.Text)
			m.mentions = mentionsIn(step.Text, earlier)
		}
	}
	return m
}

// A clue is a finding that has not been put into words. Most are overtaken by
// a later step, so the cost of quoting is put off.
type clue struct {
	what   string
	move   *move
	call   *session.Call
	output string
}

func (c clue) found() bool { return c.move != nil }

func (c clue) finding() *Finding {
	if !c.found() {
		return nil
	}
	f := &Finding{What: c.what, Line: c.move.Line, StepID: c.move.ID}
	if c.call != nil {
		f.Line, f.Detail = c.call.Line, describe(c.call)
	}
	if c.output != "" {
		f.Detail = strings.TrimSpace(f.Detail + " “" + quote(c.output, 100) + "”")
	}
	return f
}

// quote returns the start of a text, fit to be shown and stored.
func quote(text string, limit int) string {
	// Take enough beyond the limit that a secret which straddles it is still recognised.
	return plain.Line(redact.Text(plain.Head(text, 4*limit)), limit)
}

func describe(call *session.Call) string {
	switch call.Action {
	case session.Shell:
		return "`" + quote(call.Target, 80) + "`"
	case session.Read, session.Edit, session.Write, session.DraftPlan:
		return plain.Line(call.Tool+" "+plain.Base(call.Target), 80)
	}
	return plain.Line(call.Tool, 80)
}

// isProse reports whether a path holds documentation or notes, which no test covers.
func isProse(path string) bool {
	extension := strings.ToLower(path[strings.LastIndexByte(path, '.')+1:])
	return slices.Contains([]string{"md", "mdx", "txt", "rst", "adoc"}, extension)
}

// isPlan reports whether a path names a plan or a design kept in the project.
func isPlan(path string) bool {
	name := strings.ToLower(plain.Base(path))
	return isProse(path) && (strings.Contains(name, "plan") || strings.Contains(name, "design") ||
		strings.Contains(strings.ReplaceAll(path, `\`, "/"), "/plans/"))
}

func (m *move) onlyLooks() bool {
	for i := range m.Calls {
		action := m.Calls[i].Action
		viewing := action == session.Shell && m.effects[i].Tried&^(shell.Look|shell.Tidy) == 0
		if !viewing && action != session.Read && action != session.Search && action != session.Script {
			return false
		}
	}
	return true
}
