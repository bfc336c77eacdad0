package host

import (
	"slices"

	"should-compact/internal/redact"
)

// An Excerpter can cut part of a transcript out, as a transcript of its own.
type Excerpter interface {
	// Excerpt also returns what its file must be called for the client's reader to recognise it.
	Excerpt(path string, want Excerpt) (name string, excerpt []byte, err error)
}

// An Excerpt says what to cut out.
type Excerpt struct {
	// Lines are the first and the last.
	Lines Span
	// Clean rewrites each text.
	Clean func(string) string
	// AddTokens goes onto the count of the model call at the line Counted, to make up for what
	// Clean took from its results.
	Counted, AddTokens int
}

// CleanJSON rewrites each text in a decoded JSON value, and removes the members with some names.
func (e Excerpt) CleanJSON(value any, dropped []string) any {
	switch value := value.(type) {
	case string:
		return e.Clean(value)
	case []any:
		for i := range value {
			value[i] = e.CleanJSON(value[i], dropped)
		}
	case map[string]any:
		if isNarration(value) { // it is kept as the text that it is, though thinking is not
			return map[string]any{"type": "text", "text": e.CleanJSON(value["thinking"], nil)}
		}
		cleaned := map[string]any{}
		for name, member := range value {
			if text, isText := member.(string); isText && isSecretByName(name, text) {
				member = redact.Mark
			}
			if !slices.Contains(dropped, name) {
				cleaned[e.Clean(name)] = e.CleanJSON(member, dropped)
			}
		}
		return cleaned
	}
	return value
}

func isNarration(block map[string]any) bool {
	return slices.ContainsFunc([]string{"signature", "thinkingSignature"}, func(name string) bool {
		signature, _ := block[name].(string)
		return IsNarration(signature)
	})
}

// isSecretByName reports whether a value is a secret that only its name gives away.
func isSecretByName(name, text string) bool {
	return len(text) < 200 && !redact.Has(text) && redact.Has(`"`+name+`": "`+text+`"`)
}
