package recall

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/prune"
	"should-compact/internal/redact"
	"should-compact/session"
)

const (
	// chunkBytes is the size of an excerpt: a few lines, so that a small budget holds many.
	chunkBytes = 480
	// maxIndexed is how much of one text is searchable. All of it can be fetched by its ID.
	maxIndexed = 2 << 20
)

const fromUser = "the user"

// A chunk is a piece of something that was said, done or shown.
type chunk struct {
	// source is the ID of its step or call, and line the place of that in the transcript.
	source string
	line   int
	// label says who or what it came from.
	label string
	file  string
	text  string
}

// chunks cuts a step into pieces. expand returns the whole of a result that a stub stands for.
func chunks(step *session.Step, expand func(string) string, add func(chunk)) {
	cut := func(c chunk, text string) {
		text = plain.Text(redact.Text(plain.Head(text, maxIndexed)))
		for text != "" {
			piece := plain.Head(text, chunkBytes)
			if end := strings.LastIndexByte(piece, '\n'); len(piece) < len(text) && end > chunkBytes/4 {
				piece = piece[:end+1]
			} else if end := strings.LastIndexAny(piece, " ,"); len(piece) < len(text) && end > chunkBytes/4 {
				piece = piece[:end+1]
			}
			text, c.text = text[len(piece):], strings.Trim(piece, "\n")
			if strings.TrimSpace(piece) != "" {
				add(c)
			}
		}
	}
	switch whose := (chunk{source: step.ID, line: step.Line}); step.Kind {
	case session.Prompt, session.Aside:
		whose.label = fromUser
		cut(whose, step.Text)
	case session.Directive:
		whose.label = "a request that the user did not type"
		cut(whose, step.Text)
	case session.Reply:
		whose.label = "the agent"
		cut(whose, step.Text)
	}
	for _, attachment := range step.Attachments {
		if attachment.Kind == session.Standing {
			continue // the host sends it again
		}
		if strings.HasPrefix(attachment.Text, host.EarlierStart) {
			continue // that session is searched itself
		}
		cut(chunk{source: fmt.Sprint("L", step.Line), line: step.Line, label: "attached"}, attachment.Text)
	}
	for i := range step.Calls {
		call := &step.Calls[i]
		c := chunk{source: call.ID, line: call.Line, label: fromUser}
		cut(c, call.Said)
		if call.Action == session.Own {
			continue // or each recall would find the ones before it
		}
		tool := plain.Line(call.Tool, 40)
		if call.Action == session.Read || call.Changes() {
			c.file = fileOf(call)
		}
		c.label = tool + " input"
		if call.Action != session.Read {
			cut(c, stringsOf(call.Input, c.file))
		}
		c.label = tool + " result"
		if !prune.IsPlaceholder(call.Output) && call.Said == "" && (!call.Changes() || call.Outcome == session.Failed) {
			cut(c, expand(call.Output))
		}
	}
}

// fileOf returns the name under which a call's file is indexed, for chunks and edits alike.
func fileOf(call *session.Call) string { return plain.Line(redact.Text(call.Target), 300) }

// stringsOf returns the string values in a JSON text, one after another, but for one.
func stringsOf(input, except string) string {
	var out strings.Builder
	decoder := jsontext.NewDecoder(strings.NewReader(input), jsontext.AllowInvalidUTF8(true),
		jsontext.AllowDuplicateNames(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return out.String()
		}
		container, count := decoder.StackIndex(decoder.StackDepth())
		if token.Kind() == '"' && (container != '{' || count%2 == 0) && token.String() != except {
			out.WriteString(token.String() + "\n")
		}
	}
}
