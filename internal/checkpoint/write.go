package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/cut"
	"should-compact/internal/plain"
	"should-compact/internal/redact"
	"should-compact/session"
)

// This file writes pieces as text. Only our own headings stand outside the fences, so
// nothing that is quoted can pass for one. Calls and remarks share a fence, a line for each.

// prepare works out a piece's text, and what it costs.
func (p *page) prepare(x *piece) {
	const fenceBytes, omissionBytes = 20, 60
	if x.prepared {
		return
	}
	x.prepared, x.heading = true, x.place()+x.title
	if x.about != "" {
		x.heading += " (" + escapeTags(p.line(withoutFolder(x.about, p.record.state.dir), 600)) + ")"
	}
	switch {
	case x.sameAs > 0:
		x.heading += ", in the same words as at " + lineID(x.sameAs)
	case x.kind == toolCall:
		p.prepareCall(x)
	default:
		x.body = p.text(x.text)
		x.isAltered = x.body != plain.TrimBlankLines(x.text) || strings.Contains(x.body, redact.Mark)
	}
	x.weight, x.overhead = p.weigh(x.body), len(cmp.Or(x.summary, x.heading)+": \n")
	switch {
	case p.isShort && x.words != nil:
		x.overhead = p.weigh(p.quoteWords(x)) - p.weigh(x.shownText())
	case p.isShort, x.kind == listItem: // no line stands before it for what is left out
	case x.isFolded():
		x.overhead = omissionBytes / 2 // it shares a line with its like
	case x.tier != trail && x.tier != latestResults:
		x.overhead += fenceBytes + omissionBytes
	}
}

func (e *entry) place() string {
	if e.line <= 0 {
		return ""
	}
	return lineID(e.line) + " "
}

// shownText returns as much of a piece's text as it has room for.
func (x *piece) shownText() string {
	if x.room >= x.weight {
		return x.body
	}
	if x.room == 0 {
		return ""
	}
	body, id := x.body, x.id
	// A line can have several calls, but only a line fetches a call's input.
	if x.line > 0 && (x.kind != toolCall || !x.call.isFetchedBy(id, body)) {
		id = lineID(x.line)
	}
	if x.kind == request {
		body = cut.Pastes(body, id)
	}
	return cut.Middle(body, max(x.size, len(x.body)), x.room*len(x.body)/x.weight, id)
}

func (x *piece) isFolded() bool {
	return x.kind == toolCall && x.call.isFolded && x.room == 0 && x.tier != unread
}

// write returns some pieces in order, with a line in place of each run of those that are left out.
func (p *page) write(pieces []*piece) string {
	var out, lines strings.Builder
	var left omission
	addLine := func(line string) {
		lines.WriteString(left.describe(p.quoter) + line)
		left = omission{}
	}
	endLines := func() {
		addLine("")
		if lines.Len() > 0 {
			out.WriteString(fenced(lines.String()))
		}
		lines.Reset()
	}
	for _, x := range pieces {
		switch text := x.shownText(); {
		case !x.shown && x.kind == document && x.about != "":
			addLine(fmt.Sprintf("%s[left out: %s, %s]\n", x.place(), p.line(x.about, 80), cut.Size(x.size)))
		case !x.shown, x.kind == gap, x.isFolded():
			left.add(x.entry)
		case x.kind < report, x.kind == report && text != "":
			endLines()
			out.WriteString("### " + x.heading + "\n")
			if text != "" {
				out.WriteString(fenced(text))
			}
		case x.kind == toolCall && text == "":
			addLine(x.summary + "\n")
		case x.kind == toolCall:
			addLine(x.heading + " →\n" + text + "\n")
		case x.kind == listItem && strings.HasPrefix(text, " "):
			addLine(x.heading + ":\n" + text + "\n")
		default:
			addLine(strings.TrimSuffix(x.heading+": "+text, ": ") + "\n")
		}
	}
	endLines()
	return out.String()
}

func section(title, body string) string {
	if body == "" {
		return ""
	}
	return "\n## " + title + "\n" + body
}

// maxNamedFiles is how many files one line of the trail names.
const maxNamedFiles = 10

// An omission sums up a run of entries: the files that they read and changed, and how much else there was.
type omission struct {
	first, last   int
	read, changed []string
	// requests, texts and calls count the rest, whose texts had so many bytes.
	requests, texts, calls, bytes int
}

func (o *omission) add(e *entry) {
	one := omission{first: e.line, last: e.line}
	switch {
	case e.kind == gap:
		one = e.omitted
	case e.kind == toolCall && e.call.isFolded && e.call.action == session.Read:
		one.read = []string{e.call.fileName}
	case e.kind == toolCall && e.call.isFolded && e.call.fileName != "":
		one.changed = []string{e.call.fileName}
	case e.kind == toolCall && e.call.isFolded: // the open tasks, or the answer to it, say what came of it
		return
	case e.kind == toolCall:
		one.calls, one.bytes = 1, e.size
	case e.kind == request:
		one.requests, one.bytes = 1, e.size
	default:
		one.texts, one.bytes = 1, max(e.size, len(e.text))
	}
	o.first, o.last = cmp.Or(o.first, one.first), max(o.last, one.last)
	o.read, o.changed = withNames(o.read, one.read), withNames(o.changed, one.changed)
	o.requests += one.requests
	o.texts += one.texts
	o.calls += one.calls
	o.bytes += one.bytes
}

// withNames adds the names that a list lacks, until it has one more than can be shown.
func withNames(list, more []string) []string {
	for _, name := range more {
		if len(list) <= maxNamedFiles && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

func (o *omission) describe(q quoter) string {
	var clauses, counts []string
	wasChanged := func(name string) bool { return slices.Contains(o.changed, name) }
	onlyRead := slices.DeleteFunc(slices.Clone(o.read), wasChanged)
	for i, names := range [...][]string{onlyRead, o.changed} {
		list := strings.Join(names[:min(len(names), maxNamedFiles)], ", ")
		if len(names) > maxNamedFiles {
			list += " and others"
		}
		if list != "" {
			clauses = append(clauses, [...]string{"Read ", "Edited "}[i]+q.line(list, 500))
		}
	}
	for i, count := range [...]int{o.requests, o.texts, o.calls} {
		if count > 0 {
			counts = append(counts, plain.Count(count, [...]string{"request", "text", "call"}[i]))
		}
	}
	if counts != nil {
		clauses = append(clauses, fmt.Sprintf("[left out: %s, %s]", strings.Join(counts, ", "), cut.Size(o.bytes)))
	}
	switch text := strings.Join(clauses, "; "); {
	case text == "":
		return ""
	case o.last > o.first:
		return lineID(o.first) + "-" + lineID(o.last) + " " + text + "\n"
	default:
		return (&entry{line: o.first}).place() + text + "\n"
	}
}
