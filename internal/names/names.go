// Package names finds code names in text. They stand in for the working state
// of a session, since they look the same in every human language.
package names

import (
	"iter"
	"strings"
)

const shortest = 6

// In yields each identifier of six or more characters that ordinary prose would
// not contain: one with an underscore, a digit or an inner capital.
func In(text string) iter.Seq[string] {
	return func(yield func(string) bool) { scan(text, false, yield) }
}

// InJSON is [In] for the values of a JSON text, without decoding it.
func InJSON(text string) iter.Seq[string] {
	return func(yield func(string) bool) { scan(text, true, yield) }
}

func scan(text string, json bool, yield func(string) bool) {
	for i := 0; i < len(text); {
		first := text[i]
		if class[first]&opens == 0 {
			switch {
			case first != '\\' || !json:
				i++
			case strings.HasPrefix(text[i:], `\u`):
				i += len(`\u0000`)
			default:
				i += len(`\n`)
			}
			continue
		}
		start, marks := i, byte(0)
		for i++; i < len(text) && class[text[i]] != 0; i++ {
			marks |= class[text[i]]
		}
		isName := i-start >= shortest && (marks&odd != 0 || first == '_')
		if isName && (!json || !strings.HasPrefix(text[i:], `":`)) && !yield(text[start:i]) {
			return
		}
	}
}

// Bits of the class table.
const (
	opens = 1 // may start an identifier
	odd   = 2 // does not occur inside a word of prose
)

// class gives the bits of each byte; zero ends an identifier.
var class = [256]byte{
	'0': odd, odd, odd, odd, odd, odd, odd, odd, odd, odd,
	'A': 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3,
	'_': opens | odd,
	'a': 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
}
