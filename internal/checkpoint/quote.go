package checkpoint

import (
	"strings"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/redact"
	"should-compact/session"
)

// This file makes text fit to quote: unable to close its fence or the checkpoint, or to drive a terminal.

const frameEnd = "</checkpoint>"

// A quoter removes secrets too, unless the text is live: on its way back to the model that has seen it.
type quoter struct{ live bool }

// stored quotes what goes into a file or is printed.
var stored quoter

func (q quoter) withoutSecrets(text string) string {
	if q.live {
		return text
	}
	return redact.Text(text)
}

// text keeps a text's lines and indentation.
func (q quoter) text(text string) string {
	return escapeFrame(plain.TrimBlankLines(plain.Escape(q.withoutSecrets(text))))
}

// line returns the start of a text as one line, of limit characters at most.
func (q quoter) line(text string, limit int) string {
	return escapeFrame(plain.Line(q.withoutSecrets(plain.Head(text, 8*limit+100)), limit))
}

// end is [quoter.line] for the end of a text.
func (q quoter) end(text string, limit int) string {
	return plain.Foot(q.line(plain.Foot(text, 8*limit), 8*limit), limit)
}

// fenced returns a text between two runs of backticks that are longer than any in it.
func fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence[:len(fence)/2]
	}
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence + "\n"
}

func quoted(text string) string { return "“" + text + "”" }

// escapeTags keeps text that stands outside a fence from forming a tag, and leaves Vec<T> and a < b as they are.
func escapeTags(text string) string {
	letter := func(i int) bool { return i >= 0 && i < len(text) && text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z' }
	var out strings.Builder
	for i := range len(text) {
		if text[i] == '<' && (strings.HasPrefix(text[i+1:], "/") || letter(i+1) && !letter(i-1)) {
			out.WriteString("‹")
		} else {
			out.WriteByte(text[i])
		}
	}
	return out.String()
}

// escapeFrame keeps any text from closing the frame around a checkpoint, ours or
// the host's, and leaves other tags as they were written.
func escapeFrame(text string) string {
	for _, tag := range [...]string{host.ReminderTag, "checkpoint"} {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "<"+tag, "‹"+tag), "</"+tag, "‹/"+tag)
	}
	return text
}

// recoverSecrets takes the user's own words from a live checkpoint, where they have been read from a redacted copy.
func (r *Record) recoverSecrets(compaction *session.Step) {
	for _, e := range r.entries {
		if !r.Live || !compaction.Checkpoint || e.words == nil || !strings.Contains(e.text, redact.Mark) {
			continue
		}
		_, rest, _ := strings.Cut(compaction.Text, "\n### "+e.place()+e.title)
		_, rest, _ = strings.Cut(rest, "\n")
		fence, rest, _ := strings.Cut(rest, "\n")
		if words, _, _ := strings.Cut(rest, "\n"+fence+"\n"); redact.Text(words) == stored.text(e.text) {
			r.setText(e, words)
			e.size = len(words)
		}
	}
}
