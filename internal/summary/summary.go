// Package summary guides the model that writes a host's summary, and counts what it has dropped.
package summary

import (
	"strings"
	"unicode"

	"should-compact/internal/checkpoint"
	"should-compact/internal/plain"
	"should-compact/seam"
)

// Instructions returns what to ask of whoever writes the summary. It quotes
// nothing from the session, since the summariser takes it for the user's word.
func Instructions(a seam.Assessment) string {
	text := "Keep the user's current request, and every rule, correction and decision of theirs, in their own words. " +
		"Keep exact file paths, commands, commit hashes and error messages. Keep approaches that were rejected, " +
		"with the reason."
	switch s := a.Signals; {
	case s.UnsavedEdit || s.OpenToolChain:
		text += " A change is part-way done: say which edits are made and which remain."
	case a.Verdict == seam.Compact:
		text += " A piece of work has just closed: give its outcome briefly, and what comes next."
	}
	if a.Signals.ActiveError {
		text += " A failure is being debugged: quote it, and say what has been tried and ruled out."
	}
	return text
}

// A Share is a part of a count.
type Share struct {
	Count int `json:"count"`
	Of    int `json:"of"`
}

// Dropped counts, by kind, what a summary leaves out. A file or a commit is
// kept if it is named. A sentence is kept if half of its longer words recur,
// which is lenient, as a summary may reword it.
func Dropped(c checkpoint.Checkpoint, summary string) map[string]Share {
	summary = strings.ToLower(summary)
	dropped := map[string]Share{}
	count := func(kind string, kept bool) {
		share := dropped[kind]
		share.Of++
		if !kept {
			share.Count++
		}
		dropped[kind] = share
	}
	for _, words := range c.Words {
		if !words.Old && len(words.Text) >= 16 {
			count("user_messages", recurs(words.Text, summary))
		}
	}
	for _, file := range c.Edited {
		count("edited_files", strings.Contains(summary, strings.ToLower(plain.Base(file.Text))))
	}
	for kind, items := range map[string][]checkpoint.Item{"pins": c.Pins, "open_tasks": c.Tasks, "errors": c.Errors,
		"rejected": c.Rejected} {
		for _, item := range items {
			_, text, _ := strings.Cut(item.Text, " ") // without our label
			count(kind, recurs(text, summary))
		}
	}
	for _, item := range c.Identifiers {
		if head, _, found := strings.Cut(item.Text, "] "); found && strings.HasPrefix(head, "commit ") {
			count("commits", strings.Contains(summary, head[strings.LastIndexByte(head, ' ')+1:]))
		}
	}
	return dropped
}

func recurs(text, summary string) bool {
	found, all := 0, 0
	for word := range strings.FieldsFuncSeq(strings.ToLower(plain.Head(text, 600)),
		func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		// Scripts without spaces give one long word for a phrase; its start stands for it.
		word = plain.Head(word, 9)
		if len(word) > 3 {
			all++
			if strings.Contains(summary, word) {
				found++
			}
		}
	}
	return 2*found >= all
}
