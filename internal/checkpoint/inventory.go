package checkpoint

import (
	"cmp"
	"slices"
	"strings"

	"should-compact/internal/plain"
)

// An Inventory counts what a full checkpoint kept of a session. It holds nothing of the conversation.
type Inventory struct {
	Requests Tally `json:"requests"`
	// Answers are the agent's plans, its note, and the messages with which it ended turns.
	Answers Tally `json:"answers"`
	// Reports are those of subagents and background work.
	Reports Tally `json:"reports"`
	// Rules are pins, skills and the rules of folders.
	Rules Tally `json:"rules"`
	// Files are those that the agent has lately read or edited.
	Files Tally `json:"files"`
	// Calls counts a call as shortened if it has a line, but not all of its result.
	Calls Tally `json:"calls"`
}

// A Tally sorts some things by how much of each was kept.
type Tally struct {
	Whole     int `json:"whole"`
	Shortened int `json:"shortened"`
	LeftOut   int `json:"left_out"`
}

func (t *Tally) add(shown, whole bool) {
	switch {
	case !shown:
		t.LeftOut++
	case whole:
		t.Whole++
	default:
		t.Shortened++
	}
}

// inventory counts what the page was last laid out with.
func (p *page) inventory() (v Inventory) {
	for _, x := range slices.Concat(p.pins, p.rules) {
		v.Rules.add(x.shown, x.isWhole())
	}
	for _, x := range p.conversation {
		switch x.kind {
		case request:
			v.Requests.add(x.shown, x.isWhole())
		case conclusion, plan, ownNote:
			v.Answers.add(x.shown, x.isWhole())
		case report:
			v.Reports.add(x.shown, x.isWhole())
		case toolCall:
			v.Calls.add(x.shown, x.size == 0 || x.room > 0 && x.isWhole())
		case gap:
			v.Requests.LeftOut += x.omitted.requests
			v.Calls.LeftOut += x.omitted.calls
		}
	}
	for _, x := range p.excerpts {
		isLeftOut := func(c *candidate) bool { return !c.chosen }
		v.Files.add(slices.ContainsFunc(x.candidates, isChosen), !slices.ContainsFunc(x.candidates, isLeftOut))
	}
	return v
}

// isWhole reports whether a part has room for all of its text, and none of that went while it was held.
func (x *part) isWhole() bool { return x.room >= x.weight && len(x.text) >= x.size }

// Rows says in labelled lines what was kept whole, what was shortened, and what was left out.
func (v Inventory) Rows() [][2]string {
	list := func(count func(Tally) int) string {
		var items []string
		for _, row := range [...]struct {
			tally Tally
			noun  string
		}{
			{v.Requests, "request"}, {v.Answers, "answer"}, {v.Reports, "report"}, {v.Rules, "rule"},
			{v.Files, "file"}, {v.Calls, "tool call"},
		} {
			if n := count(row.tally); n > 0 {
				items = append(items, plain.Count(n, row.noun))
			}
		}
		return cmp.Or(strings.Join(items, ", "), "nothing")
	}
	return [][2]string{
		{"kept whole", list(func(t Tally) int { return t.Whole })},
		{"shortened", list(func(t Tally) int { return t.Shortened })},
		{"left out", list(func(t Tally) int { return t.LeftOut })},
	}
}
