// Package names finds code names in text. They stand in for the working state
// of a session, since they look the same in every human language.
package names

import "iter"

const shortest = 6

// In yields each identifier of six or more characters that ordinary prose would
// not contain: one with an underscore, a digit or an inner capital.
func In(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(text); i++ {
			if class[text[i]]&opens == 0 {
				continue
			}
			start, marks := i, byte(0)
			if text[i] == '_' {
				marks = odd
			}
			for i++; i < len(text) && class[text[i]] != 0; i++ {
				marks |= class[text[i]]
			}
			if i-start >= shortest && marks&odd != 0 && !yield(text[start:i]) {
				return
			}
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
