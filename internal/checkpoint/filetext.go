package checkpoint

import (
	"slices"
	"strings"

	"should-compact/internal/host"
	"should-compact/session"
)

// This file follows what a session has shown of a file's text.

// unseen stands for a line of a file that the session has not shown.
const unseen = "\x00\n"

// show takes in some lines, in place of what was known of them, or of all the file.
func (f *file) show(text string, first int, replacesAll bool) {
	if text == "" {
		return
	}
	shown := linesOf(text)
	f.addSpot(spot{first: first, last: first + len(shown) - 1, isWrite: f.writtenWhole})
	lines := linesOf(f.text)
	if replacesAll || f.unplacedEdits > 0 || disagree(lines[min(max(first-1, 0), len(lines)):], shown) {
		lines = nil // what was known is out of date, or out of place
	}
	f.text, f.unplacedEdits = "", 0
	if first > (maxFileBytes-len(text))/len(unseen) {
		return
	}
	lines = append(lines, slices.Repeat([]string{unseen}, max(first-1+len(shown)-len(lines), 0))...)
	copy(lines[max(first-1, 0):], shown)
	f.text = strings.Join(lines, "")
}

// disagree reports whether a line that has been seen is not the one that is now shown in its place.
func disagree(known, shown []string) bool {
	for i, line := range known {
		if i < len(shown) && line != unseen && line != shown[i] {
			return true
		}
	}
	return false
}

func (f *file) change(call *session.Call) {
	f.edited, f.opened, f.writtenWhole = true, true, call.FirstLine > 0
	if call.FirstLine > 0 {
		f.show(call.Content, call.FirstLine, true)
	} else if call.Replacements == nil {
		f.text = ""
	}
	for _, r := range call.Replacements {
		f.addSpot(writing(r.New))
		switch {
		case !strings.Contains(f.text, r.Old):
			f.addUnplaced(r)
		case r.All:
			f.text = strings.ReplaceAll(f.text, r.Old, r.New)
		default:
			f.text = strings.Replace(f.text, r.Old, r.New, 1)
		}
	}
}

// addUnplaced takes in an edit of lines that were not seen, whose new text can only be put at the end.
func (f *file) addUnplaced(r session.Replacement) {
	if f.unplacedEdits >= maxSpots { // the earliest would not be given
		f.text, f.unplacedEdits = "", 0
	}
	f.forgetLines(r.Old)
	f.text += unseen + r.New + "\n"
	f.unplacedEdits++
}

// forgetLines drops the lines that an edit may have changed, when it was made somewhere that was not seen whole.
func (f *file) forgetLines(old string) {
	const telling = 12 // a shorter line is found in many places
	lines := linesOf(f.text)
	for i, line := range lines {
		if line = strings.TrimSpace(line); len(line) >= telling && strings.Contains(old, line) {
			lines[i] = unseen
		}
	}
	f.text = strings.Join(lines, "")
}

// linesOf returns the lines of a text, each with a newline.
func linesOf(text string) []string {
	lines := slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
	if last := len(lines) - 1; last >= 0 && !strings.HasSuffix(text, "\n") {
		lines[last] += "\n"
	}
	return lines
}

// notePrinted remembers the lines of a command, or of its output, that may be the file's.
func (f *file) notePrinted(text string) {
	if f.opened {
		return // all of it may be given
	}
	if f.printed.Len() > maxPrintedLines {
		f.printed = host.IDs{}
	}
	for line := range strings.Lines(text) {
		f.printed.Add(strings.TrimSpace(line))
	}
}

// quotable returns what may be given of a file's text on the disk. A command that names a file may not have run, or
// have been let in, or have shown all of it. So unless the file was surely opened, only lines that were seen are given.
func (f *file) quotable(onDisk string) string {
	if f.opened {
		return onDisk
	}
	lines := linesOf(onDisk)
	for i, line := range lines {
		if !f.printed.Has(strings.TrimSpace(line)) {
			lines[i] = unseen
		}
	}
	return strings.Join(lines, "")
}
