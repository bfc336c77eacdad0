// Package inventory counts what a compaction kept, for the state and the history.
package inventory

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
