package replay

import (
	"cmp"
	"slices"
	"strings"

	"should-compact/internal/checkpoint"
	"should-compact/internal/config"
	"should-compact/session"
)

// carried works out what a compaction at the latest step would carry across.
type carried struct {
	full checkpoint.Record
	// backlog holds the steps that full has yet to get. Most sessions end before any checkpoint is needed.
	backlog []session.Step
	// files are those that were touched last, the newest last.
	files []restoredFile
	last  session.Step
	// bytes counts the text of the steps so far, which is the most that a checkpoint can hold.
	bytes int
}

type restoredFile struct{ path, text string }

// After its own summary a host restores some files, unless they are large.
const restoredFiles, largestRestored = 5, 20_000

func (c *carried) add(step session.Step) {
	const maxBacklog = 200
	c.backlog = append(c.backlog, step)
	if len(c.backlog) == maxBacklog {
		c.catchUp()
	}
	if step.Kind == session.Reply {
		c.last = step
	}
	c.bytes += len(step.Text)
	for i := range step.Calls {
		call := &step.Calls[i]
		c.bytes += len(call.Input) + len(call.Output)
		if call.Outcome == session.Done && (call.Changes() || call.Action == session.Read) {
			c.touch(call)
		}
	}
}

func (c *carried) catchUp() {
	for _, step := range c.backlog {
		c.full.Add(step)
	}
	c.backlog = slices.Delete(c.backlog, 0, len(c.backlog))
}

func (c *carried) touch(call *session.Call) {
	file := restoredFile{path: call.Target}
	if at := slices.IndexFunc(c.files, func(f restoredFile) bool { return f.path == file.path }); at >= 0 {
		file = c.files[at]
		c.files = slices.Delete(c.files, at, at+1)
	}
	switch {
	case len(file.text) > largestRestored && (call.Partial || call.Content == ""): // it stays too large
	case call.Partial:
		file.text += call.Content
	default:
		file.text = cmp.Or(call.Content, file.text)
		for _, r := range call.Replacements {
			file.text = strings.Replace(file.text, r.Old, r.New, 1)
		}
	}
	c.files = append(c.files[max(len(c.files)+1-restoredFiles, 0):], file)
}

// byStock returns a summary with the latest files and the last step.
func (c *carried) byStock() replacement {
	parts := []string{c.last.Text}
	for _, file := range c.files {
		if len(file.text) <= largestRestored {
			parts = append(parts, file.path, file.text)
		}
	}
	for _, call := range c.last.Calls {
		parts = append(parts, call.Input, call.Output)
	}
	return c.with(replacement{summarised: true}, strings.Join(parts, "\n"))
}

// byUs returns what the settings have us do, given the size of a full checkpoint.
func (c *carried) byUs(settings config.Settings, keep int) replacement {
	c.catchUp()
	if keep == 0 {
		return c.with(c.byStock(), c.full.Short(nil).Render(int(settings.RestoreChars), ""))
	}
	var r replacement
	if settings.Summary {
		r = c.byStock()
	}
	return c.with(r, c.full.Full(checkpoint.Options{Tokens: keep}))
}

// sizeByUs is [carried.byUs] without the text, which takes most of the time.
func (c *carried) sizeByUs(settings config.Settings, keep int) replacement {
	const frame = 500
	r := replacement{tokens: min(keep, frame+c.full.TokensIn(c.bytes))}
	if keep == 0 || settings.Summary {
		r = replacement{tokens: r.tokens + c.byStock().tokens, summarised: true}
	}
	return r
}

// with adds a text to a replacement.
func (c *carried) with(r replacement, text string) replacement {
	r.text += "\n" + text
	r.tokens += c.full.Tokens(text)
	return r
}
