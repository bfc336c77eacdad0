package checkpoint

import (
	"slices"
	"strings"
	"unicode"

	"should-compact/internal/names"
)

// This file finds what a file defines, so that the agent knows what is in the parts that it is not shown,
// and is shown the definitions that it has been speaking of.

var (
	modifiers = []string{
		"export", "default", "pub", "pub(crate)", "public", "private", "protected", "internal", "static", "async",
		"abstract", "final", "readonly", "override", "unsafe",
	}
	definers = []string{
		"func", "function", "fn", "fun", "def", "defp", "defmodule", "class", "struct", "enum", "interface", "trait",
		"type", "module", "protocol",
	}
	// binders define something of the whole file only at the start of a line.
	binders = []string{"const", "let", "var", "val"}
)

// definedBy returns the name of the function, type or constant that a line of code defines, or "".
func definedBy(line string) string {
	rest := strings.TrimLeft(line, " \t")
	topLevel := len(rest) == len(line)
	word, rest, _ := strings.Cut(rest, " ")
	for slices.Contains(modifiers, word) {
		word, rest, _ = strings.Cut(rest, " ")
	}
	switch {
	case word == "func" && strings.HasPrefix(rest, "("): // a method, after its receiver
		_, rest, _ = strings.Cut(rest, ") ")
	case slices.Contains(definers, word), topLevel && slices.Contains(binders, word):
	case topLevel && strings.HasPrefix(rest, "= "):
		rest = word + " ="
	default:
		return ""
	}
	end := strings.IndexFunc(rest, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	// In a sentence that starts with such a word, no bracket or sign follows.
	if end <= 0 || !strings.ContainsAny(rest[end:], "({=:<") {
		return ""
	}
	return rest[:end]
}

// outline returns a line that names what is defined outside the chosen lines, in at most limit bytes, or "".
func (x *excerpt) outline(limit int) string {
	var listed []string
	for i, name := range x.defined {
		if name == "" || x.chosen[i] || slices.Contains(listed, name) {
			continue
		}
		limit -= len(name) + len(", ")
		if limit < 0 {
			listed = append(listed, "…")
			break
		}
		listed = append(listed, name)
	}
	if len(listed) == 0 || listed[0] == "…" {
		return ""
	}
	return "Defined elsewhere in it, among others: " + strings.Join(listed, ", ") + "\n"
}

// namesInPlay returns the code names in what has lately been asked, said, run and written.
func (r *Record) namesInPlay() map[string]bool {
	const lately = 40 // replies
	inPlay := map[string]bool{}
	note := func(text string) {
		for name := range names.In(text) {
			inPlay[name] = true
		}
	}
	for _, e := range r.entries {
		switch {
		case r.replies-e.replyIndex > lately: // it is no longer in play
		case e.kind == toolCall:
			note(e.call.target)
		default:
			note(e.text)
		}
	}
	for _, f := range r.files {
		for _, s := range f.spots {
			if r.replies-f.reply <= lately {
				note(s.written)
			}
		}
	}
	return inPlay
}

// definitionsOf returns the lines that define some names, each up to the next definition.
func (x *excerpt) definitionsOf(wanted map[string]bool) (ranges []lineRange) {
	const longest = 60 // lines
	for from, name := range x.defined {
		if !wanted[name] {
			continue
		}
		to := from + 1
		for to < min(len(x.lines), from+longest) && x.defined[to] == "" {
			to++
		}
		ranges = append(ranges, lineRange{from, to})
	}
	return ranges
}
