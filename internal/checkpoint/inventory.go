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
	// Files counts the latest calls that read or wrote one.
	Files Tally `json:"files"`
	// Calls counts a call as shortened if it has a line, but not all of its result.
	Calls Tally `json:"calls"`
}

// A Tally sorts some things by how much of each was kept.
type Tally struct {
	Whole     int `json:"whole"`
	Shortened int `json:"shortened"`
	LeftOut   int `json:"left_out"`
	// Altered counts those that had room, but lost a secret or had characters escaped.
	Altered int `json:"altered,omitzero"`
}

func (t *Tally) add(x *piece) {
	isBareCall := x.kind == toolCall && x.room == 0
	switch {
	case !x.shown, x.isFolded():
		t.LeftOut++
	case x.room < x.weight, len(x.text) < x.size, isBareCall && x.size > 0:
		t.Shortened++
	case x.isAltered:
		t.Altered++
	default:
		t.Whole++
	}
}

// inventory counts what the page was last laid out with.
func (p *page) inventory() (v Inventory) {
	for _, x := range slices.Concat(p.pins, p.rules) {
		v.Rules.add(x)
	}
	for _, x := range p.conversation {
		switch {
		case x.kind == request:
			v.Requests.add(x)
		case x.kind == conclusion, x.kind == plan, x.kind == ownNote:
			v.Answers.add(x)
		case x.kind == report:
			v.Reports.add(x)
		case x.kind == toolCall && x.call.fileName == "":
			v.Calls.add(x)
		case x.tier == latestResults:
			v.Files.add(x)
		}
		v.Requests.LeftOut += x.omitted.requests
		v.Calls.LeftOut += x.omitted.calls
	}
	return v
}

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
	rows := [][2]string{
		{"kept whole", list(func(t Tally) int { return t.Whole })},
		{"shortened", list(func(t Tally) int { return t.Shortened })},
		{"left out", list(func(t Tally) int { return t.LeftOut })},
	}
	if altered := list(func(t Tally) int { return t.Altered }); altered != "nothing" {
		rows = slices.Insert(rows, 1, [2]string{"altered", altered})
	}
	return rows
}
