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

// The most that is shown of a call's target and of its result, in characters. A landmark gets twice as much.
const maxTarget, maxGist = 160, 160

// A callSummary is what is kept of a call besides its result.
type callSummary struct {
	tool, target string
	// input is kept until the model has read the result.
	input   string
	action  session.Action
	outcome session.Outcome
	// failure is the line of output that says what broke, and commit the one that gives a new commit.
	failure, commit string
	// landmark marks a failure, a refusal, a question, a commit, or an act outside the project.
	landmark bool
	// readOnly marks a call that only shows things. resultShownElsewhere marks one whose result has its own entry.
	readOnly, resultShownElsewhere bool
	media, outward                 bool
}

func summarise(call *session.Call, effect shell.Effect) *callSummary {
	c := &callSummary{
		tool: call.Tool, input: call.Input, action: call.Action, outcome: call.Outcome, media: call.Media,
		// Enough is taken that a secret at the end of what is shown can still be recognised.
		target:  strings.Clone(plain.Head(cmp.Or(call.Target, strings.TrimPrefix(call.Input, "{}")), 8*maxTarget)),
		failure: strings.Clone(effect.Failure), commit: strings.Clone(effect.Commit),
	}
	if call.Action == session.OfferPlan {
		c.target, c.input = "", ""
	}
	c.readOnly = call.Action == session.Search || call.Action == session.Own ||
		effect.Tried == shell.Look && !effect.Outward
	c.resultShownElsewhere = call.Said != "" || call.RefusedByUser || call.Outcome == session.Done &&
		(call.Action == session.Delegate || call.Action == session.OfferPlan || call.Starts.Kind != "")
	c.outward = call.Outward || effect.Outward
	// A mistyped path, or an edit that missed, says nothing about the work.
	slips := c.readOnly || call.Action == session.Read || call.Changes()
	c.landmark = call.Outcome == session.Denied || call.Outcome == session.Failed && !slips || effect.Broke != 0 ||
		call.Action == session.Question || c.outward || effect.Did&(shell.Commit|shell.Discard) != 0
	return c
}

// touchesFile reports whether the call read or changed a file.
func (c *callSummary) touchesFile() bool {
	isFile := c.action == session.Read || c.action == session.Edit || c.action == session.Write ||
		c.action == session.DraftPlan
	return isFile && c.outcome == session.Done
}

// isFolded reports whether the call needs no line of its own. The open tasks are listed elsewhere.
func (c *callSummary) isFolded() bool {
	return c.touchesFile() || c.action == session.Checklist && c.outcome == session.Done
}

// heading gives the tool, its target and how the call ended.
func (c *callSummary) heading(dir string) string {
	limit := maxTarget
	if c.landmark && c.commit == "" {
		limit *= 2
	}
	text := oneLine(c.tool, 80)
	if c.target != "" {
		text += ": " + oneLine(withoutFolder(c.target, dir), limit)
	}
	return text + outcomeNotes[c.outcome]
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
	text = strings.TrimPrefix(text, "cd "+dir+" && ")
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
	case result == "", c.resultShownElsewhere,
		c.outcome == session.Done && (c.readOnly || c.action == session.Checklist):
		return ""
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
