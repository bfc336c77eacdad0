package claude

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/host"
)

// unjudged are the members of a record that no judgement reads, and that are large or say who the user is.
var unjudged = []string{
	"thinking", "signature", "data", "base64", "originalFile", "structuredPatch", "snapshot", "cwd", "gitBranch",
	"sessionId", "session_id", "requestId", "slug", "userType", "entrypoint", "normalizedMessages",
}

// Excerpt implements [host.Excerpter].
func (Host) Excerpt(path string, want host.Excerpt) (name string, excerpt []byte, err error) {
	file, err := openTranscript(path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	source, err := file.stream(0)
	lines := forward{reader: bufio.NewReaderSize(source, chunkSize)}
	for number := 1; number <= want.Lines.Last && err == nil; number++ {
		var line []byte
		line, err = lines.next()
		var members map[string]any
		if number < want.Lines.First || json.Unmarshal(line, &members, jsontext.AllowInvalidUTF8(true)) != nil ||
			!slices.Contains([]any{"user", "assistant", "system", "attachment"}, members["type"]) {
			continue
		}
		if number >= want.Counted {
			addTokens(members["message"], want.AddTokens)
		}
		cleaned, _ := json.Marshal(want.CleanJSON(members, unjudged), json.Deterministic(true)) // it was JSON
		excerpt = append(append(excerpt, cleaned...), '\n')
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return "", nil, file.describe(err)
	}
	return "transcript.jsonl", excerpt, nil
}

func addTokens(message any, tokens int) {
	members, _ := message.(map[string]any)
	usage, _ := members["usage"].(map[string]any)
	iterations, _ := usage["iterations"].([]any)
	for _, counts := range append(iterations, usage) {
		if counts, _ := counts.(map[string]any); counts != nil {
			input, _ := counts["input_tokens"].(float64)
			counts["input_tokens"] = input + float64(tokens)
		}
	}
}
