// Package checkpoint records a session for the agent that carries on after a compaction.
// It is what the model saw, with less in it: every line is the session's own text, our fixed wording, or
// git's account of the repository. The table in tiers.go says what is kept.
//
// Feed a session to a [Record]. [Record.Full] then writes what replaces the
// conversation, and [Record.Short] what follows a host's summary. [Record.Lists] gives the same as data.
package checkpoint

import (
	"strings"

	"should-compact/internal/cut"
	"should-compact/internal/sessionlog"
)

// An Item is one thing worth keeping, and where the transcript shows it.
type Item struct {
	Text string `json:"text"`
	Line int    `json:"line,omitzero"`
	// Source is the ID of the step or call.
	Source string `json:"source,omitzero"`
	// Inherited marks an item whose line is in the session that this one was forked from.
	Inherited bool `json:"inherited,omitzero"`
}

// Words are something that the user said.
type Words struct {
	Item
	// Correction marks words that stopped or redirected the agent.
	Correction bool `json:"correction,omitzero"`
	// Occasion says when they were said, if not as a prompt, and About quotes
	// the question or the call that they answer.
	Occasion string `json:"occasion,omitzero"`
	About    string `json:"about,omitzero"`
	// Old marks words from before an earlier compaction.
	Old bool `json:"-"`
}

// A Checkpoint is a session as lists, which each have the oldest first and no secrets.
type Checkpoint struct {
	// Words ends with the current request and whatever was said after it.
	Words []Words `json:"words"`
	// Request is the index in Words of the prompt that began the latest turn, or -1.
	Request int `json:"request"`
	// Answered is set when the agent has ended that turn, which does not say that the work is done.
	Answered    bool   `json:"answered"`
	Pins        []Item `json:"pins"`
	Plan        []Item `json:"plan"`
	Tasks       []Item `json:"open_tasks"`
	Rejected    []Item `json:"rejected"`
	Edited      []Item `json:"edited"`
	Examined    []Item `json:"examined"`
	Errors      []Item `json:"errors"`
	Identifiers []Item `json:"identifiers"`
	Results     []Item `json:"results"`
	Breadcrumb  []Item `json:"breadcrumb"`
	// Others are the requests that the user did not type, and Running the jobs that have not been seen to end.
	Others  []Item `json:"other_requests"`
	Running []Item `json:"running"`

	// Gaps describes what could not be read of the transcript.
	Gaps []string `json:"gaps,omitempty"`
	// Messages counts the prompts and replies since the last compaction.
	Messages int `json:"messages"`
}

// Facts returns what belongs in the session log.
func (c Checkpoint) Facts() (facts sessionlog.Facts) {
	add := func(kind string, item Item, suffix string) {
		if !item.Inherited && item.Source != "" {
			text := strings.Join(strings.Fields(shortened(item)), " ") + suffix
			facts = append(facts, sessionlog.Fact{Kind: kind, Text: text, Source: item.Source, Line: item.Line})
		}
	}
	for _, words := range c.Words {
		kind, about := sessionlog.Prompt, ""
		if words.Correction {
			kind = sessionlog.Correction
		}
		if words.About != "" {
			about = aboutMark + words.About
		}
		add(kind, words.Item, about)
	}
	for _, item := range c.Rejected {
		add(sessionlog.Rejected, item, "")
	}
	for _, item := range c.Identifiers {
		add(sessionlog.Identifier, item, "")
	}
	return facts
}

// shortened returns an item's text in the length that a fact may have.
func shortened(item Item) string {
	const maxFact = 6000 // bytes
	if len(item.Text) <= maxFact {
		return item.Text
	}
	return cut.Middle(cut.Pastes(item.Text, item.Source), len(item.Text), maxFact, item.Source)
}

// aboutMark parts the user's words from what they answer, in a fact.
const aboutMark = " ⟵ answering: "
