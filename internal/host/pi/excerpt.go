package pi

import (
	"cmp"

	"github.com/go-json-experiment/json"

	"should-compact/internal/host"
)

// unjudged are members that are large or private, and that no judgement reads.
var unjudged = []string{
	"thinking", "thinkingSignature", "data", "systemMessage", "sections", "toolsAdded", "parentSession",
}

// Excerpt implements [host.Excerpter]. It keeps the header.
func (Host) Excerpt(path string, want host.Excerpt) (name string, excerpt []byte, err error) {
	number := 0
	readErr := eachLine(path, func(line []byte) bool {
		number++
		var members map[string]any
		if number > 1 && number < want.Lines.First || host.Decode(line, &members) != nil {
			return number < want.Lines.Last
		}
		message, _ := members["message"].(map[string]any)
		if usage, counted := message["usage"].(map[string]any); counted && number == want.Counted {
			input, _ := usage["input"].(float64)
			usage["input"] = input + float64(want.AddTokens)
		}
		line, err = json.Marshal(want.CleanJSON(members, unjudged), json.Deterministic(true))
		excerpt = append(append(excerpt, line...), '\n')
		return err == nil && number < want.Lines.Last
	})
	return "session.jsonl", excerpt, cmp.Or(readErr, err)
}
