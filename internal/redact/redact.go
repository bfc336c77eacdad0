// Package redact removes keys, tokens and passwords from text before it is
// stored, restored or sent anywhere. It knows the common shapes of secret, not
// all of them. Each rule is found by a literal, so there is nothing to compile.
package redact

import (
	"slices"
	"strings"
)

// Mark stands where a secret was.
const Mark = "[REDACTED]"

type span struct{ start, end int }

// Has reports whether a text holds a secret.
func Has(text string) bool { return len(find(text)) > 0 }

// Text returns a text with each secret replaced by [Mark].
func Text(text string) string {
	spans := find(text)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			out.WriteString(text[done:s.start] + Mark)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}

func find(text string) []span {
	spans, at := findAsWritten(text), 0
	for line := range strings.Lines(text) {
		// Within a string of JSON, an escape hides where a line of a file starts and ends.
		if strings.Contains(line, `":`) && (strings.Contains(line, `\n`) || strings.Contains(line, `\t`)) {
			for _, s := range findAsWritten(withLinesRestored(line)) {
				spans = append(spans, span{at + s.start, at + s.end})
			}
		}
		at += len(line)
	}
	return spans
}

// withLinesRestored gives each line within JSON's strings a line of its own, and keeps every other byte in its place.
func withLinesRestored(json string) string {
	return strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\n`, "\r\n", `\r`, "\r\n", `\t`, "  ", `"`, "\n").Replace(json)
}

func findAsWritten(text string) (spans []span) {
	// Each rule returns the secret after a match, and scanning resumes behind it.
	lower := lowerASCII(text)
	var triples tripleSet
	triples.fill(text)
	search := func(in, literal string, rule func(at, after int) span) {
		for from := 0; triples.allow(literal); {
			at := strings.Index(in[from:], literal)
			if at < 0 {
				return
			}
			at += from
			s := rule(at, at+len(literal))
			if s.end > s.start && text[s.start:s.end] != Mark {
				spans = append(spans, s)
			}
			from = max(at+len(literal), s.end)
		}
	}
	for _, prefix := range prefixes {
		search(text, prefix.text, func(at, after int) span { return prefixed(text, at, after, prefix.rest) })
	}
	for _, stem := range stems {
		search(lower, stem, func(at, after int) span { return named(text, at, after) })
	}
	for _, option := range options {
		search(text, option.flag, func(at, after int) span { return option.secret(text, at, after) })
	}
	search(lower, "identified by ", func(_, after int) span { return quotedAt(text, after) })
	for _, scheme := range [...]string{"bearer ", "authorization: basic ", "authorization: token "} {
		search(lower, scheme, func(_, after int) span { return opaque(text, after) })
	}
	search(text, "://", func(_, after int) span { return inURL(text, after) })
	search(text, "PRIVATE KEY", func(at, after int) span { return privateKey(text, at, after) })
	return spans
}

// A tripleSet holds the runs of three bytes in a text, roughly and without
// case. One pass to fill it rules out most literals, each of which would take a pass.
type tripleSet [256]uint64

// tripleBit hashes the three low bytes of recent to a bit of the set.
func tripleBit(recent uint32) (word uint8, mask uint64) {
	hash := (recent | 0x202020) << 8 * 0x9e3779b1
	return uint8(hash >> 24), 1 << (hash >> 18 & 63)
}

func (s *tripleSet) fill(text string) {
	recent := uint32(0)
	for i := range len(text) {
		recent = recent<<8 | uint32(text[i])
		word, mask := tripleBit(recent)
		s[word] |= mask
	}
}

func (s *tripleSet) allow(literal string) bool {
	recent := uint32(0)
	for i := range len(literal) {
		recent = recent<<8 | uint32(literal[i])
		if word, mask := tripleBit(recent); i >= 2 && s[word]&mask == 0 {
			return false
		}
	}
	return true
}

func runEnd(text string, from int, in func(byte) bool) int {
	for from < len(text) && in(text[from]) {
		from++
	}
	return from
}

func runStart(text string, from int, in func(byte) bool) int {
	for limit := max(from-64, 0); from > limit && in(text[from-1]); {
		from--
	}
	return from
}

func isWord(b byte) bool   { return b == '_' || isDigit(b) || isLetter(b) }
func isDigit(b byte) bool  { return b >= '0' && b <= '9' }
func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

// lowerASCII keeps every byte at its offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if b >= 'A' && b <= 'Z' {
			lower[i] = b | 0x20
		}
	}
	return string(lower)
}
