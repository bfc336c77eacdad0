// Package plain turns text from a transcript or a user's file into text that is
// safe to show: no terminal escapes, no control characters, a bounded length.
package plain

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text removes terminal escape sequences, control characters other than
// newline and tab, and the marks that reorder text on screen.
func Text(s string) string {
	printable := printablePrefix(s)
	if printable == len(s) {
		return s
	}
	return s[:printable] + strings.Map(func(r rune) rune {
		if isControl(r) {
			return -1
		}
		return r
	}, StripEscapes(s[printable:]))
}

// Escape writes out, as \x1b or \u202e, the characters that [Text] removes. A line may still end in CRLF.
func Escape(s string) string {
	printable := printablePrefix(s)
	if printable == len(s) {
		return s
	}
	out := append(make([]byte, 0, len(s)), s[:printable]...)
	s = s[printable:]
	for i, r := range s {
		switch {
		case !isControl(r), strings.HasPrefix(s[i:], "\r\n"):
			out = utf8.AppendRune(out, r)
		case r < utf8.RuneSelf:
			out = fmt.Appendf(out, `\x%02x`, r)
		default:
			out = fmt.Appendf(out, `\u%04x`, r)
		}
	}
	return string(out)
}

// printablePrefix returns the length of the ASCII that a text starts with, which is most often all of it.
func printablePrefix(s string) (n int) {
	for n < len(s) && (s[n] >= ' ' && s[n] <= '~' || s[n] == '\n' || s[n] == '\t') {
		n++
	}
	return n
}

func isControl(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || r >= 0x202a && unicode.Is(unicode.Bidi_Control, r))
}

// StripEscapes removes ANSI colour and cursor sequences.
func StripEscapes(s string) string {
	if !strings.Contains(s, "\x1b[") {
		return s
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, "\x1b[")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		end := strings.IndexFunc(after, func(r rune) bool { return r < ' ' || r > '?' })
		if end < 0 {
			return out.String()
		}
		if after[end] >= '@' && after[end] <= '~' {
			end++
		}
		s = after[end:]
	}
}

// Line returns s as one clean line of at most limit characters.
func Line(s string, limit int) string {
	// Runs of white space collapse, so take more than can be shown, but not all of a huge text.
	head := Head(s, 8*limit+64)
	line := strings.Join(strings.Fields(Text(head)), " ")
	if len(head) < len(s) {
		line += "…"
	}
	return Clip(line, limit)
}

// Clip shortens s to at most limit characters, marking the cut.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	count, keep := 0, 0
	for i := range s {
		if count == limit {
			return s[:keep] + "…"
		}
		count, keep = count+1, i
	}
	return s
}

// Head returns at most n bytes from the start of s, without splitting a character.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// Foot returns at most n bytes from the end of s, without splitting a character.
func Foot(s string, n int) string {
	start := max(len(s)-n, 0)
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// TrimBlankLines removes the white space around a text, but not the indentation of its first line.
func TrimBlankLines(s string) string {
	s = strings.TrimRightFunc(s, unicode.IsSpace)
	leading := len(s) - len(strings.TrimLeftFunc(s, unicode.IsSpace))
	return s[strings.LastIndexByte(s[:leading], '\n')+1:]
}

// Words cuts a name at punctuation and at inner capitals, in lower case.
func Words(name string) []string {
	var spaced strings.Builder
	for i, r := range name {
		switch {
		case r >= 'A' && r <= 'Z':
			if i > 0 && name[i-1] >= 'a' {
				spaced.WriteByte(' ')
			}
			spaced.WriteRune(r + 'a' - 'A')
		case r >= 'a' && r <= 'z', r >= '0' && r <= '9':
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

// StartsWith reports whether a text starts with any of some prefixes.
func StartsWith(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// Base returns the last element of a path written for any operating system.
func Base(path string) string {
	return path[strings.LastIndexAny(path, `/\`)+1:]
}

// Count writes a number of things in English.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Between returns what stands between the first opening and the closing after it, or else the end, trimmed.
func Between(text, opening, closing string) string {
	_, rest, _ := strings.Cut(text, opening)
	inner, _, _ := strings.Cut(rest, closing)
	return strings.TrimSpace(inner)
}
