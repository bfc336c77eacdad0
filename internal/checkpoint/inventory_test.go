package checkpoint

import (
	"strings"
	"testing"

	"should-compact/internal/inventory"
	"should-compact/session"
)

func TestTheInventoryCountsWhatTheTextHas(t *testing.T) {
	var r Record
	for line, step := range []session.Step{
		{Kind: session.Prompt, Text: "Read this log: " + strings.Repeat("a line of it\n", 5000)},
		{Kind: session.Reply, Text: "I have read it."},
		{Kind: session.Prompt, Text: "Fix it."},
		{Kind: session.Reply, Text: "Fixed."},
	} {
		step.Line = line + 1
		r.Add(step)
	}
	for tokens, want := range map[int]inventory.Inventory{
		50_000: {Requests: inventory.Tally{Whole: 2}, Answers: inventory.Tally{Whole: 2}},
		3000:   {Requests: inventory.Tally{Whole: 1, Shortened: 1}, Answers: inventory.Tally{Whole: 2}},
	} {
		text, got := r.Full(tokens, Options{})
		if got != want || strings.Count(text, "left out here") != want.Requests.Shortened {
			t.Errorf("in %d tokens: %+v", tokens, got)
		}
	}
}
