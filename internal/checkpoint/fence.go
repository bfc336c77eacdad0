package checkpoint

import (
	"fmt"
	"strings"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/redact"
)

// This file makes text fit to quote: without secrets, unable to close its fence
// or the frame around a checkpoint, and with any cut marked.

const frameEnd = "</checkpoint>"

// fenced returns a text between two runs of backticks that are longer than any in it.
func fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence[:len(fence)/2]
	}
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence + "\n"
}

// safe returns a text with its lines and indentation, and without secrets.
func safe(text string) string {
	return escapeFrame(plain.TrimBlankLines(redact.Text(plain.Text(text))))
}

// withheldLine stands for a line of code that could only be given altered.
const withheldLine = "[a line is left out here, as it cannot be quoted safely]\n"

// exact is [safe] for code, which the agent may write back. Each line is as it was, or is left out.
func exact(text string) string {
	text = plain.Text(text)
	cleaned := escapeFrame(redact.Text(text))
	if cleaned == text && !strings.Contains(text, redact.Mark) {
		return text
	}
	unaltered := map[string]bool{}
	for line := range strings.Lines(cleaned) {
		unaltered[line] = !strings.Contains(line, redact.Mark)
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		if !unaltered[line] {
			line = withheldLine
		}
		out.WriteString(line)
	}
	return out.String()
}

// oneLine returns the start of a text as one line without secrets, of limit characters at most.
func oneLine(text string, limit int) string {
	return escapeFrame(plain.Line(redact.Text(plain.Head(text, 8*limit+100)), limit))
}

// endOf is [oneLine] for the end of a text.
func endOf(text string, limit int) string {
	line := strings.Join(strings.Fields(safe(plain.Foot(text, 8*limit))), " ")
	return plain.Foot(line, limit)
}

// cutMiddle shortens a text to about limit bytes, as people and programs put the point first or
// last. size is that of the whole, which id fetches.
func cutMiddle(text string, size, limit int, id string) string {
	if len(text) <= limit {
		return text
	}
	const markBytes = 40
	keep := max(limit-markBytes-len(id), 0)
	head, foot := plain.Head(text, keep*2/3), plain.Foot(text, keep/3)
	if end := strings.LastIndexByte(head, '\n'); end > len(head)/2 {
		head = head[:end]
	} else if end := strings.LastIndexByte(head, ' '); end > len(head)/2 {
		head = head[:end]
	}
	if start := strings.IndexByte(foot, '\n'); start >= 0 && start < len(foot)/2 {
		foot = foot[start+1:]
	} else if start := strings.IndexByte(foot, ' '); start >= 0 && start < len(foot)/2 {
		foot = foot[start+1:]
	}
	left := bytesOf(max(size, len(text)) - len(head) - len(foot))
	return fmt.Sprintf("%s\n[%s left out here: id %s]\n%s", head, left, oneLine(id, 80), foot)
}

func bytesOf(size int) string {
	if size < 1000 {
		return plain.Count(size, "byte")
	}
	return fmt.Sprintf("%.1f KB", float64(size)/1000)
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

// A memo holds what was last made of a text. A replay writes many checkpoints of one session.
type memo[T any] struct {
	source string
	made   *T
}

func (m *memo[T]) of(source string, build func(string) T) T {
	if m.made == nil || m.source != source {
		m.source, m.made = source, new(build(source))
	}
	return *m.made
}
