package checkpoint

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"should-compact/internal/plain"
)

// This file finds the part of an agent's message without which the user's answer would mean nothing.

// answeredBy returns the list or the question, in the agent's closing message, that a short prompt refers to.
func answeredBy(prompt, closing string) string {
	return cmp.Or(listFor(prompt, closing), questionFor(prompt, closing))
}

func wordsIn(text string) []string {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.FieldsFunc(strings.ToLower(text), separates)
}

// questionFor returns the question that a bare prompt answers, with the option that it picks by number or letter.
func questionFor(prompt, closing string) string {
	const barePrompt = 32 // characters
	if utf8.RuneCountInString(prompt) > barePrompt || strings.HasPrefix(prompt, "/") {
		return ""
	}
	var question, option string
	picked := wordsIn(prompt)
	for line := range strings.Lines(plain.Foot(closing, 3000)) {
		if strings.ContainsAny(line, "?？؟") {
			question = line
		}
		label := strings.TrimPrefix(strings.ToLower(strings.TrimLeft(line, " -*#(")), "option ")
		if len(label) > 2 && strings.IndexByte(".):", label[1]) >= 0 && slices.Contains(picked, label[:1]) {
			option = line
		}
	}
	if question == "" && option == "" && len(picked) == 1 && utf8.RuneCountInString(prompt) <= 4 {
		question = closing // an offer need not end in a question mark
	}
	question, option = stored.end(question, 240), stored.line(option, 200)
	if strings.Contains(question, option) {
		return question
	}
	return strings.TrimSpace(option + " " + question)
}

// listFor returns the numbered list that a prompt picks several items from, or answers point by point.
func listFor(prompt, closing string) string {
	const shortPrompt, itemLength, listLength = 400, 110, 1200
	if len(prompt) > shortPrompt && len(numberedLines(prompt)) < 2 || !strings.ContainsAny(prompt, "0123456789") {
		return ""
	}
	// A number may be written as in "Q3".
	numbers := strings.FieldsFunc(prompt, func(r rune) bool { return !unicode.IsDigit(r) })
	var items []string
	picked := 0
	for _, line := range numberedLines(plain.Foot(closing, 24_000)) {
		items = append(items, stored.line(line, itemLength))
		if slices.Contains(numbers, line[:len(line)-len(strings.TrimLeft(line, "0123456789"))]) {
			picked++
		}
	}
	if len(items) < 2 || picked == 0 || len(wordsIn(prompt)) == 1 {
		return "" // a single choice is given with its question
	}
	return "list: " + plain.Clip(strings.Join(items, " "), listLength)
}

// numberedLines returns the items of a text's lists, each from its number on.
func numberedLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(line, " -*#(|"), "Question "), "Qq")
		rest := strings.TrimLeft(line, "0123456789")
		if rest != line && strings.IndexAny(strings.TrimLeft(rest, " *"), ".):|-–—、．") == 0 {
			lines = append(lines, line)
		}
	}
	return lines
}
