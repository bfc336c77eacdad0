package shape

import (
	"slices"
	"strings"

	"should-compact/internal/plain"
	"should-compact/session"
)

// asQuestion recognises a question to the user. Its result is then taken for the user's word, so
// there has to be a sign that a person answers, and not a search engine or another model.
func (u use) asQuestion() bool {
	questions, _ := u.input.list("questions")
	questions = append(questions, u.input)
	var asked []string
	for _, q := range questions {
		if text := q.text("question", "prompt", "message", "text", "questions"); text != "" {
			asked = append(asked, text)
		}
	}
	opening := plain.Words(plain.Head(u.Output, 40))
	namesUser := slices.Contains(opening[:min(len(opening), 2)], "user")
	asks := u.input.has("question", "questions") || u.isNamed("ask", "question", "confirm", "input")
	byPerson := u.isNamed("user", "human") || u.details.has("cancelled", "wascustom") ||
		slices.ContainsFunc(questions, offersAnswers) && !u.Outward ||
		namesUser && u.details.has("answer", "answers", "response")
	if len(asked) == 0 || !asks || !byPerson {
		return false
	}
	u.Action, u.Target = session.Question, strings.Join(asked, " ")
	answer, hasAnswer := u.details["answer"]
	refused := func(word string) bool { return word == "cancelled" || word == "declined" || word == "dismissed" }
	unanswered := hasAnswer && answer == nil || u.details.has("error") || u.details.isSet("cancelled") ||
		namesUser && slices.ContainsFunc(opening[:min(len(opening), 3)], refused)
	if u.Outcome == session.Done && !unanswered {
		u.Said = u.Output
	}
	return true
}

// offersAnswers reports whether a question has a list to choose from. An object of options holds a tool's settings.
func offersAnswers(question object) bool {
	_, hasOptions := question["options"].([]any)
	_, hasChoices := question["choices"].([]any)
	return hasOptions || hasChoices
}
