package replay

import (
	"slices"
	"strings"

	"should-compact/internal/checkpoint"
	"should-compact/internal/config"
	"should-compact/internal/names"
	"should-compact/session"
)

// carried works out what a compaction at the latest step would carry across.
type carried struct {
	full checkpoint.Record
	// backlog holds the steps that full has yet to get. Most sessions end before any checkpoint is needed.
	backlog []session.Step
	last    session.Step
	// shown has the last reply at which each file was read or written, and the bytes that were shown then.
	shown   map[string]shownFile
	replies int
	// made holds the replacements for this moment, by their size, as several budgets can compact at it.
	made map[int]replacement
}

type shownFile struct{ reply, bytes int }

func (c *carried) add(step session.Step) {
	const maxBacklog = 200
	c.backlog = append(c.backlog, step)
	if len(c.backlog) == maxBacklog {
		c.catchUp()
	}
	if step.Kind == session.Reply {
		c.last = step
		c.replies++
	}
	clear(c.made)
	for i := range step.Calls {
		if call := &step.Calls[i]; call.Outcome == session.Done && call.Content != "" {
			c.shown[call.Target] = shownFile{c.replies - 1, len(call.Content)}
		}
	}
}

func (c *carried) catchUp() {
	c.full.Live = true // as the model would get it; only its size and its names are used
	for _, step := range c.backlog {
		c.full.Add(step)
	}
	c.backlog = slices.Delete(c.backlog, 0, len(c.backlog))
}

// byStock returns a summary with the last step. The host names a few files too, but restores no file's text.
func (c *carried) byStock() replacement {
	parts := []string{c.last.Text}
	for _, call := range c.last.Calls {
		parts = append(parts, call.Input, call.Output)
	}
	c.catchUp()
	summary := c.full.TokensIn(summaryBytes)
	return c.with(replacement{tokens: summary, summary: summary}, strings.Join(parts, "\n"))
}

// byUs returns what the settings have us do, given the size of a full checkpoint.
func (c *carried) byUs(settings config.Settings, keep int) replacement {
	r, known := c.made[keep]
	if known {
		return r
	}
	c.catchUp()
	if keep == 0 || settings.Summary {
		r = c.byStock()
	}
	if keep == 0 {
		r = c.with(r, c.full.Short(int(settings.RestoreChars), checkpoint.Options{}))
	} else {
		text, _ := c.full.Full(keep, checkpoint.Options{})
		r = c.with(r, text)
	}
	c.made[keep] = r
	return r
}

// with adds a text to a replacement.
func (c *carried) with(r replacement, text string) replacement {
	r.text += "\n" + text
	r.tokens += c.full.Tokens(text)
	r.names = map[string]bool{}
	for name := range names.In(r.text) {
		r.names[name] = true
	}
	return r
}

// editsIn returns the edits of a reply that rest on an earlier look at their file.
func (c *carried) editsIn(reply *session.Step) (edits []edit) {
	// A read shows 2,000 lines at most, and an agent that knows what it wants asks for fewer.
	const mostBytes = 20_000
	for i := range reply.Calls {
		call := &reply.Calls[i]
		if shown, known := c.shown[call.Target]; known && len(call.Replacements) > 0 {
			lines := strings.Split(call.Replacements[0].Old, "\n")
			longest := slices.MaxFunc(lines, func(a, b string) int { return len(a) - len(b) })
			tokens := c.full.TokensIn(min(shown.bytes, mostBytes))
			edits = append(edits, edit{call.Target, strings.TrimSpace(longest), shown.reply, tokens})
		}
	}
	return edits
}
