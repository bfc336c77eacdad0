package checkpoint

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"should-compact/internal/plain"
)

// The short checkpoint has no room for the agent's messages, so this file finds the
// part of one without which a short answer would mean nothing.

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
	question, option = endOf(question, 240), oneLine(option, 200)
	if strings.Contains(question, option) {
		return question
	}
	return strings.TrimSpace(option + " " + question)
}

// listFor returns the numbered list that a short prompt picks several items from, or answers point by point.
func listFor(prompt, closing string) string {
	const shortPrompt, itemLength, listLength = 400, 110, 1200
	if len(prompt) > shortPrompt || !strings.ContainsAny(prompt, "0123456789") {
		return ""
	}
	numbers := wordsIn(prompt)
	var items []string
	picked := 0
	for line := range strings.Lines(plain.Foot(closing, 24_000)) {
		line = strings.TrimLeft(line, " -*#(|")
		rest := strings.TrimLeft(line, "0123456789")
		number := line[:len(line)-len(rest)]
		if number == "" || strings.IndexAny(strings.TrimLeft(rest, " *"), ".):|") != 0 {
			continue
		}
		items = append(items, oneLine(line, itemLength))
		if slices.Contains(numbers, number) {
			picked++
		}
	}
	if len(items) < 2 || picked == 0 || picked == 1 && len(numbers) == 1 {
		return "" // a single choice is given with its question
	}
	return "list: " + plain.Clip(strings.Join(items, " "), listLength)
}
