package checkpoint

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode"

	"should-compact/internal/plain"
)

// This file fits the user's words into the short checkpoint.

const wordsHeading = "\n## The user, oldest first (where two disagree, the later one stands)\n"

// renderWords returns them within room, and how many messages it left out. Long messages are all cut
// to one length, the greatest that fits, so short ones stay whole. Only when that is not enough do messages go.
func (c Checkpoint) renderWords(room int) (text string, left int) {
	const least = 200 // bytes
	room -= length(wordsHeading)
	var shown []int
	prose, spare := map[int]string{}, room
	for _, i := range c.wordsByRank() {
		if spare < len("- L1 “”\n") {
			break
		}
		prose[i] = withoutPastes(c.Words[i].Text, lineID(c.Words[i].Line))
		if size := length(c.wordsLine(i, prose[i], least)); size <= spare {
			shown = append(shown, i)
			spare -= size
		}
	}
	slices.Sort(shown)
	render := func(limit int) string {
		var out strings.Builder
		for _, i := range shown {
			out.WriteString(c.wordsLine(i, prose[i], limit))
		}
		return out.String()
	}
	if shown == nil {
		return "", len(c.Words)
	}
	more := sort.Search(8*room, func(more int) bool { return length(render(least+more+1)) > room })
	return wordsHeading + render(least+more), len(c.Words) - len(shown)
}

// wordsLine writes a message in about limit bytes. prose is its text without what was pasted into it.
func (c Checkpoint) wordsLine(i int, prose string, limit int) string {
	words, label := c.Words[i], ""
	switch {
	case i == c.Request:
		label, limit = "CURRENT REQUEST ", 3*limit
	case words.Old && i != 0:
		limit = max(limit/2, 200) // it has been through a summary
	}
	if words.Occasion != "" {
		label += "(" + words.Occasion + ") "
	}
	text, id := words.Text, lineID(words.Line)
	if words.Inherited {
		id = words.Source
	}
	if len(text) > limit {
		text = cutMiddle(prose, len(words.Text), limit, id)
	}
	// Every line but the first is indented, so that none can pass for a heading or for another message.
	line := "- " + cite(words.Item) + label + quoted(strings.ReplaceAll(text, "\n", "\n  "))
	if words.About != "" {
		line += " (answering the agent's " + escapeTags(plain.Clip(words.About, 2*limit)) + ")"
	}
	return line + "\n"
}

// wordsByRank orders messages by their claim to room: the current request and
// what followed it, the opening one, then those of this context, corrections,
// and the rest. A message too short to hold a rule comes last.
func (c Checkpoint) wordsByRank() []int {
	rank := func(i int) int {
		switch words := c.Words[i]; {
		case i == c.Request:
			return 0
		case i == 0, c.Request >= 0 && i > c.Request:
			return 1
		case len(words.Text) < 16 && words.About == "":
			return 5
		case !words.Old:
			return 2
		case words.Correction:
			return 3
		}
		return 4
	}
	order := make([]int, len(c.Words))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(rank(a)-rank(b), b-a) })
	return order
}

// withoutPastes shortens the runs of logs and code in a long message, so that
// a cut falls on them and not on the sentences around them. id fetches the whole.
func withoutPastes(text, id string) string {
	const long, shown = 1200, 3
	if len(text) < long {
		return text
	}
	var out strings.Builder
	run, inFence := 0, false
	endRun := func() {
		if run > shown {
			out.WriteString("[" + plain.Count(run-shown, "pasted line") + " left out here: id " + id + "]\n")
		}
		run = 0
	}
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case strings.HasPrefix(trimmed, "```"):
			inFence = !inFence
		case trimmed == "":
			continue
		case !inFence && isProse(trimmed):
			endRun()
		default:
			run++
			if run > shown {
				continue
			}
		}
		out.WriteString(line)
	}
	endRun()
	return strings.TrimSpace(out.String())
}

// isProse reports whether a line is mostly letters and spaces, in any script.
func isProse(line string) bool {
	letters, all := 0, 0
	for _, r := range line {
		all++
		if unicode.IsLetter(r) || r == ' ' || r > unicode.MaxLatin1 && !unicode.IsSymbol(r) {
			letters++
		}
	}
	return letters*100 >= all*84 || strings.HasPrefix(line, "- ") && letters*100 >= all*70
}
