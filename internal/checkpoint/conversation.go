package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/plain"
	"should-compact/session"
)

// This file writes entries as text. Only our own headings stand outside the fences, so
// nothing that is quoted can pass for one. Calls and remarks share a fence, a line for each.

const (
	// leastText is the least of a text that is worth showing, and maxResult the most of a result once it is read.
	leastText, maxResult = 300, 2500
	// maxNamedFiles is how many files one line of the trail names.
	maxNamedFiles = 10
)

// A part is an entry in one checkpoint, with the room that it has been given.
type part struct {
	*entry
	shown bool
	// room is for its text, by weight. A call whose result has none gives only the gist of that.
	room int
	// withInput takes the place of a call's heading when there is room for its input.
	withInput string
	// unread marks what the model has yet to read, and sameAs the line of a later entry with the same text.
	unread bool
	sameAs int

	// These are worked out when it is first considered. weight is that of body.
	prepared         bool
	heading, body    string
	overhead, weight int
}

// inOwnFence reports whether a part has a heading of its own, and is not a line among others.
func (x *part) inOwnFence() bool {
	return x.kind <= brief || x.kind == document || x.kind == report && x.text != ""
}

func (p *page) prepare(x *part) {
	if x.prepared {
		return
	}
	x.prepared, x.heading = true, x.title
	if x.about != "" {
		x.heading += " (" + escapeTags(oneLine(withoutFolder(x.about, p.dir), 600)) + ")"
	}
	switch {
	case x.sameAs > 0:
		x.heading += ", in the same words as at " + lineID(x.sameAs)
	case x.kind == toolCall:
		x.heading = x.callHeading.of(p.dir, x.call.heading)
		x.overhead = len(x.gist())
	default:
		x.body = x.safeText.of(x.text, safe)
	}
	if x.line > 0 {
		x.heading = lineID(x.line) + " " + x.heading
	}
	x.weight = p.weigh(x.body)
	x.overhead += len(x.heading) + len(": \n")
	if x.inOwnFence() {
		x.overhead += len("### ```\n```\n```\n```\n")
	}
}

func (x *part) gist() string {
	return x.callGist.of(x.text, func(result string) string { return x.call.gist(result, x.size) })
}

// includeResult makes a call's result a text that can be given room.
func (p *page) includeResult(x *part) {
	p.prepare(x)
	c := x.call
	switch {
	case c.resultShownElsewhere, x.body != "": // it stands elsewhere, or has been included
	case c.action == session.Read:
		x.body = exact(x.text)
	default:
		x.body = x.safeText.of(x.text, safe)
	}
	if x.unread && c.media {
		x.body += "\n[its image or document is not kept; make the call again to see it]"
	}
	if x.unread && (len(c.target) > maxTarget || c.action == session.Edit) && !c.touchesFile() {
		x.body = "Its input: " + safe(c.input) + "\nIts result:\n" + x.body
	}
	x.weight = p.weigh(x.body)
}

// shownText returns as much of a part's text as it has room for.
func (x *part) shownText() string {
	if x.room >= x.weight {
		return x.body
	}
	return cutMiddle(x.body, x.size, x.room*len(x.body)/x.weight, x.id)
}

// write returns some parts in order, with a line in place of each run of those that are left out.
func (p *page) write(parts []*part) string {
	var out, lines strings.Builder
	size := 0
	for _, x := range parts {
		if x.shown {
			size += x.overhead + x.room
		}
	}
	out.Grow(size)
	var left omission
	endOmission := func() {
		lines.WriteString(left.String())
		left = omission{}
	}
	endLines := func() {
		endOmission()
		if lines.Len() > 0 {
			out.WriteString(fenced(lines.String()))
		}
		lines.Reset()
	}
	for _, x := range parts {
		text := x.shownText()
		switch {
		case !x.shown && x.kind == brief: // its call stands for it
		case !x.shown && x.kind == document && x.about != "":
			endOmission()
			fmt.Fprintf(&lines, "%s [left out: %s, %s]\n", lineID(x.line), oneLine(x.about, 80), bytesOf(x.size))
		case !x.shown, x.kind == gap, x.kind == toolCall && x.call.isFolded() && !x.unread && x.withInput == "":
			left.add(x.entry)
		case x.inOwnFence():
			endLines()
			out.WriteString("### " + x.heading + "\n")
			if text != "" {
				out.WriteString(fenced(text))
			}
		case x.kind == toolCall && x.room > 0 && text != "":
			endOmission()
			lines.WriteString(cmp.Or(x.withInput, x.heading) + " →\n" + strings.TrimSuffix(text, "\n") + "\n")
		case x.kind == toolCall:
			endOmission()
			lines.WriteString(cmp.Or(x.withInput, x.heading) + x.gist() + "\n")
		default:
			endOmission()
			lines.WriteString(strings.TrimSuffix(x.heading+": "+text, ": ") + "\n")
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

// An omission sums up a run of entries: the files that they read and changed, and how much else there was.
type omission struct {
	first, last   int
	read, changed []string
	checklist     bool
	// requests, texts and calls count the rest, whose texts had so many bytes.
	requests, texts, calls, bytes int
}

func (o *omission) add(e *entry) {
	one := omission{first: e.line, last: e.line}
	switch {
	case e.kind == gap:
		one = e.omitted
	case e.kind == toolCall && e.call.touchesFile() && e.call.action == session.Read:
		one.read = []string{e.call.fileName}
	case e.kind == toolCall && e.call.touchesFile():
		one.changed = []string{e.call.fileName}
	case e.kind == toolCall && e.call.isFolded():
		one.checklist = e.call.action == session.Checklist
	case e.kind == toolCall:
		one.calls, one.bytes = 1, e.size
	case e.kind == request:
		one.requests, one.bytes = 1, e.size
	default:
		one.texts, one.bytes = 1, e.size
	}
	o.first, o.last = cmp.Or(o.first, one.first), max(o.last, one.last)
	o.read, o.changed = withNames(o.read, one.read), withNames(o.changed, one.changed)
	o.checklist = o.checklist || one.checklist
	o.requests += one.requests
	o.texts += one.texts
	o.calls += one.calls
	o.bytes += one.bytes
}

// withFolder returns a file's name and that of its folder, which is enough to tell most files apart.
func withFolder(path string) string {
	folder := max(strings.LastIndexAny(path, `/\`), 0)
	return path[strings.LastIndexAny(path[:folder], `/\`)+1:]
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

func (o *omission) String() string {
	var clauses, counts []string
	wasChanged := func(name string) bool { return slices.Contains(o.changed, name) }
	onlyRead := slices.DeleteFunc(slices.Clone(o.read), wasChanged)
	for i, names := range [...][]string{onlyRead, o.changed} {
		list := strings.Join(names[:min(len(names), maxNamedFiles)], ", ")
		if len(names) > maxNamedFiles {
			list += " and others"
		}
		if list != "" {
			clauses = append(clauses, [...]string{"Read ", "Edited "}[i]+oneLine(list, 500))
		}
	}
	if o.checklist {
		clauses = append(clauses, "Updated its tasks")
	}
	for i, count := range [...]int{o.requests, o.texts, o.calls} {
		if count > 0 {
			counts = append(counts, plain.Count(count, [...]string{"request", "text", "call"}[i]))
		}
	}
	if counts != nil {
		clauses = append(clauses, fmt.Sprintf("[left out: %s, %s]", strings.Join(counts, ", "), bytesOf(o.bytes)))
	}
	place := ""
	switch {
	case clauses == nil:
		return ""
	case o.last > o.first:
		place = lineID(o.first) + "-" + lineID(o.last) + " "
	case o.first > 0:
		place = lineID(o.first) + " "
	}
	return place + strings.Join(clauses, "; ") + "\n"
}
