package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/cut"
	"should-compact/internal/plain"
	"should-compact/internal/shell"
	"should-compact/session"
)

// This file writes a tool call: as one line, or with its input and its result.

const (
	// The most that a call's line has of its target and of its result, in characters.
	maxTarget, maxGist = 160, 160
	// The most that is shown of an input, and of the output of a check that still fails, in bytes.
	maxInput, maxFailure = 2000, 3600
	inputLabel           = "Its input:\n"
)

// A callSummary is what is kept of a call besides its result.
type callSummary struct {
	tool, target string
	// fileName is the short name of a target that is a file.
	fileName string
	// input is a command line, a brief, or another tool's parameters.
	input   string
	action  session.Action
	outcome session.Outcome
	// failure is the line of output that says what broke, and commit the one that gives a new commit.
	failure, commit string
	sighting        sighting
	// isLandmark marks a refusal, a question with no answer, a commit, a discard, or an act outside the project.
	// isFolded marks a call that needs no line of its own, and isLatest one of the last of the work in hand.
	isLandmark, isFolded, isLatest bool
	// readOnly marks a call that only shows things. resultShownElsewhere marks one whose result has its own entry.
	readOnly, resultShownElsewhere, media, outward bool
	// isUnsent marks one whose result is not held, as the model has yet to be sent it.
	isUnsent bool
}

func isAboutFile(action session.Action) bool {
	return action == session.Read || action == session.Edit || action == session.Write || action == session.DraftPlan
}

func summarise(call *session.Call, effect shell.Effect, dir string) *callSummary {
	c := &callSummary{
		tool: call.Tool, input: cmp.Or(call.Brief, call.Input), action: call.Action, outcome: call.Outcome,
		// Enough is taken that a secret at the end of what is shown can still be recognised.
		target:  strings.Clone(plain.Head(cmp.Or(call.Target, strings.TrimPrefix(call.Input, "{}")), 8*maxTarget)),
		failure: strings.Clone(effect.Failure), commit: strings.Clone(effect.Commit),
		media: call.Media, outward: call.Outward || effect.Outward,
	}
	switch {
	case call.Action == session.OfferPlan:
		c.target, c.input = "", ""
	case effect.FirstLine > 0:
		c.action, c.target, c.input = session.Read, effect.Shown[0], ""
	case call.Action == session.Shell:
		c.input = call.Target
	}
	done := call.Outcome == session.Done
	if isAboutFile(c.action) {
		c.fileName = withFolder(withoutFolder(c.target, dir))
	}
	c.readOnly = call.Action == session.Search || call.Action == session.Own ||
		effect.Tried == shell.Look && !effect.Outward
	c.resultShownElsewhere = call.Said != "" || call.RefusedByUser || done &&
		(call.Action == session.Delegate || call.Action == session.OfferPlan || call.Starts.Kind != "" || call.Repeat)
	c.isLandmark = call.Outcome == session.Denied || call.Action == session.Question && call.Said == "" ||
		c.outward || call.KeepsList || effect.Did&(shell.Commit|shell.Discard) != 0
	// The open tasks are listed elsewhere, and a question is in the heading of its answer.
	c.isFolded = done && (c.fileName != "" || call.Action == session.Checklist && call.Stops == nil) ||
		call.Action == session.Question && !c.isLandmark
	return c
}

// prepareCall gives a call its line, and in the tiers that show results, its text.
func (p *page) prepareCall(x *piece) {
	c, dir := x.call, p.record.state.dir
	result, seen := x.text, &c.sighting
	showsResult := x.tier == unread || x.tier == latestResults || x.tier == failures
	// A line of the trail may have all of a short result, and nothing follows what becomes of its files.
	if seen.parts == nil && seen.paths != nil && c.failure == "" && (!showsResult || seen.isOutdated(p.Project)) {
		result = ""
	}
	x.heading = x.place() + c.heading(p.quoter, dir)
	x.summary = x.heading + c.gist(p.quoter, result, x.size)
	switch {
	case c.isUnsent && x.size > 0:
		x.summary = fmt.Sprintf("%s → [%s that you have yet to read; id %s]",
			x.heading, cut.Size(x.size), lineID(x.line))
	case !showsResult, c.isFolded && c.fileName == "":
	case seen.parts != nil:
		x.heading += seen.describe(p.Project != nil)
		x.body = p.text(seen.stillHeld(p.Project))
		x.isAltered = x.body != plain.TrimBlankLines(strings.Join(seen.parts, partsMark))
	default:
		if x.tier == failures && c.isLatest {
			result = cut.AroundFailures(p.withoutSecrets(result), maxFailure, lineID(x.line))
		}
		if !c.resultShownElsewhere && (result != "" || !c.isFolded) {
			x.body = p.text(result)
			x.isAltered = x.body != plain.TrimBlankLines(x.text)
		}
		input := withoutFolder(c.input, dir)
		if len(input) > maxTarget && c.action != session.Read || strings.Contains(input, "\n") {
			x.heading = x.place() + p.line(c.tool, 80) + outcomeNotes[c.outcome]
			input = cut.Middle(p.text(input), len(input), maxInput, lineID(x.line))
			x.body = strings.TrimSuffix(inputLabel+input+"\nIts result:\n"+x.body, "\nIts result:\n")
		}
	}
	if c.media && x.tier == unread {
		x.body += "\n[its image or document is not kept; make the call again to see it]"
	}
}

// describe says in a heading which text of a file follows.
func (s *sighting) describe(isChecked bool) string {
	text := ", its new text"
	if s.firstLine > 0 {
		text = s.lines()
	}
	if !isChecked {
		text += " (it may have changed since)"
	}
	return text
}

func (s *sighting) lines() string {
	if s.firstLine == 0 {
		return ""
	}
	lastLine := s.firstLine + strings.Count(strings.TrimSuffix(s.parts[0], "\n"), "\n")
	return fmt.Sprintf(", lines %d-%d", s.firstLine, lastLine)
}

// isFetchedBy reports whether a call's own ID can be offered for what is cut from a body.
func (c *callSummary) isFetchedBy(id, body string) bool {
	return id != "" && !strings.HasPrefix(body, inputLabel) && c.action != session.DraftPlan &&
		!strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' || r == ']' })
}

// heading gives the tool, its target and how the call ended.
func (c *callSummary) heading(q quoter, dir string) string {
	limit := maxTarget
	switch {
	case c.outward, c.outcome == session.Denied:
		limit *= 2
	case c.commit != "": // its result gives the subject
		limit /= 4
	}
	text := q.line(c.tool, 80)
	if c.action == session.Read {
		text = "Read" // as a command may have done
	}
	if c.target != "" {
		text += ": " + q.line(withoutFolder(c.target, dir), limit)
	}
	return text + outcomeNotes[c.outcome]
}

var outcomeNotes = map[session.Outcome]string{
	session.Open: " (no result yet)", session.Failed: " (failed)",
	session.Denied: " (refused)", session.Cancelled: " (cancelled)",
}

// gist returns what a result came to: a commit, a failure, all of a short one, or else an end of it.
func (c *callSummary) gist(q quoter, result string, size int) string {
	result = strings.TrimSpace(result)
	limit := maxGist
	if c.isLandmark || c.outcome == session.Failed || c.action == session.Other {
		limit *= 2
	}
	switch {
	case size == 0, c.resultShownElsewhere, c.isFolded:
		return ""
	case c.commit != "" && c.failure == "":
		return " → " + q.line(c.commit, limit)
	case result == "", c.outcome == session.Done && c.readOnly && len(result) > limit/2:
		return " → " + cut.Size(size)
	case len(result) <= limit:
		return " → " + q.line(result, limit)
	case c.failure != "" && !strings.HasSuffix(result, c.failure):
		return fmt.Sprintf(" → %s, with: %s", cut.Size(size), q.line(c.failure, limit))
	case c.action != session.Shell:
		return fmt.Sprintf(" → %s, starting: %s", cut.Size(size), q.line(result, limit))
	case limit == maxGist:
		result = result[strings.LastIndexByte(result, '\n')+1:]
	}
	return fmt.Sprintf(" → %s, ending: %s", cut.Size(size), q.end(result, limit))
}

// describe names a call in a few words.
func describe(tool, target string, action session.Action) string {
	if isAboutFile(action) {
		target = plain.Base(target)
	}
	return strings.TrimSuffix(tool+" "+quoted(plain.Head(target, 8*maxTarget)), " “”")
}

// effectOf returns what a command did that began in a folder, and nothing for any other call.
func effectOf(call *session.Call, dir string) shell.Effect {
	finished := call.Outcome == session.Done || call.Outcome == session.Failed
	if call.Action != session.Shell || !finished || call.Background != "" || call.Starts.Kind != "" {
		return shell.Effect{}
	}
	effect := shell.Read(call.Target, call.Output, call.Outcome == session.Failed)
	for _, paths := range [...][]string{effect.Files, effect.Shown} {
		for i := range paths {
			paths[i] = shell.Join(dir, paths[i])
		}
	}
	return effect
}

// changedBy returns the files that a call is known to have changed.
func changedBy(call *session.Call, effect shell.Effect) []string {
	switch {
	case call.Changes() && call.Outcome == session.Done && call.Target != "":
		return slices.Concat([]string{call.Target}, call.Files)
	case effect.Did&shell.Write != 0:
		return effect.Files
	}
	return nil
}
