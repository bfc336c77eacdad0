// Package cut shortens a text. Each cut says how much went, and gives the id that fetches it.
package cut

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"should-compact/internal/plain"
	"should-compact/internal/shell"
)

func markFor(amount, id string) string {
	if id == "" {
		return "[" + amount + " left out here]"
	}
	return "[" + amount + " left out here: id " + plain.Text(id) + "]"
}

// Middle shortens a text to about limit bytes, as people and programs put the point first or
// last. size is that of the whole.
func Middle(text string, size, limit int, id string) string {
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
	return head + "\n" + markFor(Size(max(size, len(text))-len(head)-len(foot)), id) + "\n" + foot
}

// Lines returns the lines of a text that are wanted, with a mark in place of each run of the others.
func Lines(lines []string, wanted func(i int) bool, mark func(count int) string) string {
	var kept []string
	left := 0
	for i, line := range lines {
		isWanted := wanted(i)
		if !isWanted {
			left++
		}
		if left > 0 && (isWanted || i == len(lines)-1) {
			kept, left = append(kept, mark(left)), 0
		}
		if isWanted {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}

// AroundFailures keeps about limit bytes of an output: its end, the lines around those that tell
// of a failure, and then as much of its start as there is room for.
func AroundFailures(output string, limit int, id string) string {
	const before, after, ending = 2, 12, 8
	if len(output) <= limit {
		return output
	}
	lines := strings.Split(output, "\n")
	kept := make([]bool, len(lines))
	keep := func(from, to int) {
		for i := max(from, 0); i < min(to, len(lines)); i++ {
			if !kept[i] && len(lines[i]) < limit {
				kept[i] = true
				limit -= len(lines[i]) + 1
			}
		}
	}
	keep(len(lines)-ending, len(lines))
	for at, line := range lines {
		if limit > 0 && shell.IsFailure(line) {
			keep(at, at+after+1)
			keep(at-before, at)
		}
	}
	keep(0, slices.IndexFunc(lines, untilLonger(limit)))
	return Lines(lines, func(i int) bool { return kept[i] },
		func(count int) string { return markFor(plain.Count(count, "line"), id) })
}

// untilLonger returns a test that holds once the lines that it has been given are longer than limit in all.
func untilLonger(limit int) func(line string) bool {
	return func(line string) bool {
		limit -= len(line) + 1
		return limit < 0
	}
}

// Pastes shortens the runs of logs and code in a long message, so that
// a cut falls on them and not on the sentences around them.
func Pastes(text, id string) string {
	const long, shown = 1200, 3
	if len(text) < long {
		return text
	}
	lines := strings.Split(text, "\n")
	run, inFence := 0, false
	return Lines(lines, func(i int) bool {
		line := strings.TrimSpace(lines[i])
		inFence = inFence != strings.HasPrefix(line, "```")
		run++
		if line != "" && !inFence && isProse(line) {
			run = 0
		}
		return run <= shown
	}, func(count int) string { return markFor(plain.Count(count, "pasted line"), id) })
}

// isProse reports whether a line is mostly letters and spaces, in any script.
func isProse(line string) bool {
	letters, count := 0, 0
	for _, r := range line {
		count++
		if unicode.IsLetter(r) || r == ' ' || r > unicode.MaxLatin1 && !unicode.IsSymbol(r) {
			letters++
		}
	}
	return letters*100 >= count*84 || strings.HasPrefix(line, "- ") && letters*100 >= count*70
}

// Size writes a size for a reader.
func Size(size int) string {
	if size < 1000 {
		return plain.Count(size, "byte")
	}
	return fmt.Sprintf("%.1f KB", float64(size)/1000)
}
