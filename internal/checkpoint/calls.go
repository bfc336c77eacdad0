package checkpoint

import (
	"cmp"
	"fmt"
	"strings"

	"should-compact/internal/plain"
	"should-compact/internal/shell"
	"should-compact/session"
)

// This file writes a tool call as one line.

const (
	// The most that a call's line has of its target and of its result, in characters.
	maxTarget, maxGist = 160, 160
	// maxInput is the most that is shown of an input once its result is read, in bytes.
	maxInput = 2000
)

// A callSummary is what is kept of a call besides its result.
type callSummary struct {
	tool, target string
	// fileName is the short name of a target that is a file.
	fileName string
	// input is a command line, or another tool's parameters, and had inputSize bytes.
	input     string
	inputSize int
	// sort is the same for calls of one tool, or of one program and subcommand.
	sort    string
	action  session.Action
	outcome session.Outcome
	// failure is the line of output that says what broke, and commit the one that gives a new commit.
	failure, commit string
	// landmark marks a failure, a refusal, a question with no answer, a commit, or an act outside the project.
	landmark bool
	// readOnly marks a call that only shows things. resultShownElsewhere marks one whose result has its own entry.
	readOnly, resultShownElsewhere bool
	media, outward, stopsJobs      bool
	// isExample marks the last call of its sort that worked, which shows how that is done in this project.
	isExample bool
}

func summarise(call *session.Call, effect shell.Effect, dir string) *callSummary {
	c := &callSummary{
		tool: call.Tool, input: call.Input, action: call.Action, outcome: call.Outcome, media: call.Media,
		// Enough is taken that a secret at the end of what is shown can still be recognised.
		target:  strings.Clone(plain.Head(cmp.Or(call.Target, strings.TrimPrefix(call.Input, "{}")), 8*maxTarget)),
		failure: strings.Clone(effect.Failure), commit: strings.Clone(effect.Commit),
		sort: call.Tool + " " + effect.Purpose, outward: call.Outward || effect.Outward, stopsJobs: call.Stops != nil,
	}
	switch {
	case call.Action == session.OfferPlan:
		c.target, c.input = "", ""
	case effect.OnlyView:
		c.action, c.target = session.Read, effect.Views[0].Path
	case call.Action == session.Shell:
		c.input = call.Target
	}
	c.inputSize = len(c.input)
	if c.isAboutFile() {
		c.fileName = withFolder(withoutFolder(c.target, dir))
	}
	c.readOnly = call.Action == session.Search || call.Action == session.Own ||
		effect.Tried == shell.Look && !effect.Outward
	c.resultShownElsewhere = call.Said != "" || call.RefusedByUser || call.Outcome == session.Done &&
		(call.Action == session.Delegate || call.Action == session.OfferPlan || call.Starts.Kind != "")
	// A mistyped path, or an edit that missed, says nothing about the work.
	slips := c.readOnly || call.Action == session.Read || call.Changes()
	c.landmark = call.Outcome == session.Denied || call.Outcome == session.Failed && !slips || effect.Broke != 0 ||
		call.Action == session.Question && call.Said == "" || c.outward || effect.Did&(shell.Commit|shell.Discard) != 0
	return c
}

// age lets go of the middle of an input, or of all of one that the files, the tasks, a brief or a commit will show.
func (c *callSummary) age(id string) {
	const parameterName = 40 // with its punctuation, and perhaps a flag
	switch {
	case c.isAboutFile(), c.action == session.Checklist, c.action == session.Delegate, c.commit != "" && !c.outward:
		c.input = ""
	case c.action != session.Shell && len(c.input) <= len(c.target)+parameterName:
		c.input, c.inputSize = c.target, len(c.target)
	default:
		c.input = cutMiddle(c.input, c.inputSize, 2*maxInput, id)
	}
}

func (c *callSummary) isAboutFile() bool {
	return c.action == session.Read || c.action == session.Edit || c.action == session.Write ||
		c.action == session.DraftPlan
}

// touchesFile reports whether the call read or changed a file.
func (c *callSummary) touchesFile() bool { return c.isAboutFile() && c.outcome == session.Done }

// isFolded reports whether the call needs no line of its own. The open
// tasks are listed elsewhere, and a question is in the heading of its answer.
func (c *callSummary) isFolded() bool {
	return c.touchesFile() || c.action == session.Checklist && c.outcome == session.Done && !c.stopsJobs ||
		c.action == session.Question && !c.landmark
}

// heading gives the tool, its target and how the call ended.
func (c *callSummary) heading(dir string) string {
	limit := maxTarget
	switch {
	case c.outward, c.outcome == session.Denied:
		limit *= 2
	case c.commit != "": // its result gives the subject
		limit /= 4
	}
	text := oneLine(c.tool, 80)
	if c.target != "" {
		text += ": " + oneLine(withoutFolder(c.target, dir), limit)
	}
	return text + outcomeNotes[c.outcome]
}

// headingWithInput is [callSummary.heading] with the input in place of the target, after the id of its line.
func (c *callSummary) headingWithInput(dir, id string) string {
	input := cutMiddle(safe(withoutFolder(c.input, dir)), c.inputSize, maxInput, id)
	return id + " " + oneLine(c.tool, 80) + ": " + input + outcomeNotes[c.outcome]
}

var outcomeNotes = map[session.Outcome]string{
	session.Open: " (no result yet)", session.Failed: " (failed)",
	session.Denied: " (refused)", session.Cancelled: " (cancelled)",
}

// withoutFolder writes the paths in a text from the working folder, and drops a move to that folder.
func withoutFolder(text, dir string) string {
	if len(dir) < 2 {
		return text
	}
	for _, move := range [...]string{"cd ", "Set-Location "} {
		for _, then := range [...]string{" && ", "; ", "\n"} {
			text = strings.TrimPrefix(text, move+dir+then)
		}
	}
	if strings.Contains(" "+text, " cd ") { // a path from the working folder would not hold after that
		return text
	}
	for _, before := range [...]string{" ", `"`, "'"} {
		text = strings.ReplaceAll(text, before+dir+"/", before)
	}
	return strings.TrimPrefix(strings.TrimPrefix(text, dir+"/"), dir+`\`)
}

// gist returns what a result came to: a commit, a failure, all of a short one, or else an end of it.
func (c *callSummary) gist(result string, size int) string {
	result = strings.TrimSpace(result)
	limit := maxGist
	if c.landmark {
		limit *= 2
	}
	switch {
	case result == "", c.resultShownElsewhere, c.outcome == session.Done && c.action == session.Checklist:
		return ""
	case c.outcome == session.Done && c.readOnly && len(result) > limit/2:
		return " → " + bytesOf(size)
	case c.commit != "" && c.failure == "":
		return " → " + oneLine(c.commit, limit)
	case len(result) <= limit:
		return " → " + oneLine(result, limit)
	case c.failure != "" && !strings.HasSuffix(result, c.failure):
		return fmt.Sprintf(" → %s, with: %s", bytesOf(size), oneLine(c.failure, limit))
	case c.action == session.Shell && c.landmark:
		return fmt.Sprintf(" → %s, ending: %s", bytesOf(size), endOf(result, limit))
	case c.action == session.Shell:
		lastLine := result[strings.LastIndexByte(result, '\n')+1:]
		return fmt.Sprintf(" → %s, ending: %s", bytesOf(size), endOf(lastLine, limit))
	}
	return fmt.Sprintf(" → %s, starting: %s", bytesOf(size), oneLine(result, limit))
}

// describe names a call in a list, outside any fence.
func describe(call *session.Call) string {
	target := call.Target
	if call.Changes() || call.Action == session.Read || call.Action == session.DraftPlan {
		target = plain.Base(target)
	}
	if target == "" {
		return escapeTags(oneLine(call.Tool, 60))
	}
	return escapeTags(oneLine(call.Tool, 60) + " " + quoted(oneLine(target, 90)))
}
