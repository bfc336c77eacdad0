package checkpoint

import (
	"slices"
	"strings"
	"unicode"

	"should-compact/internal/outline"
)

// This file cuts a file's text into blocks, which are given whole or not at all: a function
// with its comment, a type, a few paragraphs. It goes by the layout, and not by the language.

// Sizes in bytes.
const (
	// smallFile is one block.
	smallFile = 4000
	// Once it has leastBlock, a block ends before the next thing at the top level or the next
	// definition. Once it has longBlock it ends at any blank line, and at longestBlock anywhere.
	leastBlock, longBlock, longestBlock = 400, 1500, 4000
	// tellingLine is the length from which a line is seldom found in two places.
	tellingLine = 20
)

// unseenMark is [unseen] in a form that survives the removal of control characters.
const unseenMark = "\uFFFF\n"

// A quotedFile is a file's text as it may be shown.
type quotedFile struct {
	blocks []block
	// blockWith gives the index of the block that has a telling line, or -1 if several have it.
	blockWith map[string]int
}

// A block is the lines from first to last, counting from 1.
type block struct {
	first, last int
	text        string
	declares    []string
}

func quoteFile(text string) quotedFile {
	text = exact(strings.ReplaceAll(text, unseen, unseenMark))
	q := quotedFile{blockWith: map[string]int{}}
	lines := linesOf(text)
	declared := outline.Of(lines)
	for from, to := 0, 1; from < len(lines); from, to = to, to+1 {
		if lines[from] == unseenMark {
			continue
		}
		for size := len(lines[from]); to < len(lines) && lines[to] != unseenMark; to++ {
			startsSomething := !unicode.IsSpace(rune(lines[to][0])) || declared[to] != nil
			if len(text) > smallFile && endsBlock(size, lines[to-1], startsSomething) {
				break
			}
			size += len(lines[to])
		}
		if slices.ContainsFunc(lines[from:to], hasWord) {
			q.addBlock(from+1, lines[from:to], slices.Concat(declared[from:to]...))
		} else if last := len(q.blocks) - 1; last >= 0 && q.blocks[last].last == from {
			q.blocks[last].last = to
			q.blocks[last].text += strings.Join(lines[from:to], "")
		}
	}
	return q
}

func hasWord(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// endsBlock reports whether a block that has reached some size ends with a line.
func endsBlock(size int, line string, nextStartsSomething bool) bool {
	if size < leastBlock || strings.TrimSpace(line) != "" {
		return size >= longestBlock
	}
	return size >= longBlock || nextStartsSomething
}

func (q *quotedFile) addBlock(first int, lines, declares []string) {
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if other, found := q.blockWith[line]; found && other != len(q.blocks) {
			q.blockWith[line] = -1
		} else if len(line) >= tellingLine {
			q.blockWith[line] = len(q.blocks)
		}
	}
	q.blocks = append(q.blocks, block{first, first + len(lines) - 1, strings.Join(lines, ""), declares})
}

// blocksAt returns the indexes of the blocks that a spot is in. What was written is
// looked for line by line, as a formatter or a later edit may have changed some of it.
func (q quotedFile) blocksAt(s spot) (found []int) {
	if len(q.blocks) == 1 {
		return []int{0}
	}
	for line := range strings.Lines(s.written) {
		if i, known := q.blockWith[strings.TrimSpace(line)]; known && i >= 0 && !slices.Contains(found, i) {
			found = append(found, i)
		}
	}
	if found != nil {
		return found
	}
	for i, b := range q.blocks {
		if s.written != "" && strings.Contains(b.text, s.written) {
			return []int{i}
		}
		if b.first <= s.last && s.first <= b.last {
			found = append(found, i)
		}
	}
	return found
}
