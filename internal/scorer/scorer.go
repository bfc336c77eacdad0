// Package scorer gets a second opinion on a score. It writes the question, which a command
// of the user's or a small model answers, and checks the reply.
package scorer

import (
	"context"
	_ "embed" // for the rubric
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/jsonc"
	"should-compact/internal/plain"
	"should-compact/internal/process"
	"should-compact/internal/redact"
	"should-compact/schema"
	"should-compact/seam"
	"should-compact/session"
)

//go:embed rubric.txt
var rubric string

// Nested is set for a scorer and all that it starts. The scorer may be an agent
// with our hooks, which must not ask a scorer in turn.
const Nested = "SHOULD_COMPACT_IN_SCORER"

const (
	shownSteps = 10
	shownBytes = 600
	logBytes   = 2000
	maxReply   = 1 << 20
)

// A Question is what a command reads on stdin, and what a model is sent.
type Question struct {
	Rubric     string          `json:"rubric"`
	Payload    any             `json:"payload"`
	Steps      []step          `json:"steps"`
	Log        string          `json:"log"`
	Assessment seam.Assessment `json:"assessment"`
}

type step struct {
	Line  int    `json:"line"`
	From  string `json:"from"`
	Text  string `json:"text,omitzero"`
	Calls []call `json:"calls,omitempty"`
}

type call struct {
	Tool   string `json:"tool"`
	Input  string `json:"input"`
	Output string `json:"output"`
	Failed bool   `json:"failed,omitzero"`
}

// NewQuestion describes a moment, without secrets.
func NewQuestion(payload any, tail session.Tail, log string, ours seam.Assessment) Question {
	q := Question{Rubric: rubric, Payload: payload, Log: plain.Foot(redact.Text(log), logBytes), Assessment: ours}
	for _, s := range tail.Steps[max(len(tail.Steps)-shownSteps, 0):] {
		shown := step{Line: s.Line, From: "host", Text: excerpt(s.Text)}
		switch s.Kind {
		case session.Reply:
			shown.From = "agent"
		case session.Prompt, session.Aside, session.Interrupt:
			shown.From = "user"
		}
		for _, c := range s.Calls {
			shown.Calls = append(shown.Calls,
				call{c.Tool, excerpt(c.Input), excerpt(c.Output), c.Outcome != session.Done})
		}
		q.Steps = append(q.Steps, shown)
	}
	return q
}

func excerpt(text string) string {
	text = redact.Text(text)
	if len(text) > 2*shownBytes {
		return plain.Head(text, shownBytes) + " […] " + plain.Foot(text, shownBytes)
	}
	return text
}

// String returns the question as JSON.
func (q Question) String() string {
	data, _ := json.Marshal(q, jsontext.AllowInvalidUTF8(true)) // its payload was itself read from JSON
	return string(data)
}

// An Opinion is what came of a question.
type Opinion struct {
	// Said is the reply, if it was an assessment at all.
	Said *seam.Assessment
	// Err says why it cannot be used.
	Err error
}

// Check reads a reply, and tests it against what was measured.
func Check(ours seam.Assessment, reply string) Opinion {
	if strings.TrimSpace(reply) == "" {
		return Opinion{Err: errors.New("it did not answer")}
	}
	theirs, err := parse([]byte(reply))
	if err != nil {
		return Opinion{Err: err}
	}
	_, err = ours.Adopt(theirs)
	return Opinion{Said: &theirs, Err: err}
}

// Consult puts a question to a command line.
func Consult(commandLine string, timeout time.Duration, q Question) Opinion {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	var output capped
	command := process.Shell(ctx, commandLine)
	command.Stdin = strings.NewReader(q.String())
	command.Stdout = &output
	command.Env = append(os.Environ(), Nested+"=1")
	switch err := command.Run(); {
	case ctx.Err() != nil:
		return Opinion{Err: fmt.Errorf("it timed out after %s", timeout)}
	case err != nil:
		return Opinion{Err: fmt.Errorf("it failed: %w", err)}
	}
	return Check(q.Assessment, string(output.data))
}

// Fault says in one line why the opinion cannot be used, or returns "".
func (o Opinion) Fault() string {
	if o.Err == nil {
		return ""
	}
	return plain.Line(redact.Text(o.Err.Error()), 300)
}

// parse reads a reply and checks it against the schema.
func parse(reply []byte) (a seam.Assessment, err error) {
	var members map[string]jsontext.Value
	if !jsonc.ReadAnswer(reply, &members) {
		return a, errors.New("its reply is not a JSON object")
	}
	// These two are ours to work out, whatever the reply says.
	members["block"] = jsontext.Value("false")
	members["context"] = jsontext.Value(`{"tokens":null,"wall":null,"wall_source":"unknown","budget":null}`)
	whole, err := json.Marshal(members)
	if err != nil {
		return a, err
	}
	if err := schema.Validate("assessment", whole); err != nil {
		return a, fmt.Errorf("its reply %w", err)
	}
	err = json.Unmarshal(whole, &a)
	a.Reasoning = redact.Text(a.Reasoning)
	return a, err
}

// capped collects output up to a limit.
type capped struct{ data []byte }

func (c *capped) Write(p []byte) (int, error) {
	if len(c.data)+len(p) > maxReply {
		return 0, errors.New("its reply is too long")
	}
	c.data = append(c.data, p...)
	return len(p), nil
}
