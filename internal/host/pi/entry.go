package pi

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/host"
)

// This file has the shapes of the lines of a session, as far as we use them.

// A header is the first line.
type header struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	Cwd  string `json:"cwd"`
	// ParentSession is the file that this one was forked from.
	ParentSession string `json:"parentSession"`
}

// An entry is any other line.
type entry struct {
	Type      string  `json:"type"`
	ID        string  `json:"id"`
	Timestamp string  `json:"timestamp"`
	Message   message `json:"message"`
	// Summary is that of a compaction, or of a branch that was left.
	Summary      string `json:"summary"`
	TokensBefore int    `json:"tokensBefore"`
	// CustomType and Content are those of an extension's message.
	CustomType string  `json:"customType"`
	Content    content `json:"content"`
}

type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`

	// These are a reply's.
	Provider     string `json:"provider"`
	Model        string `json:"model"`
	Usage        usage  `json:"usage"`
	StopReason   string `json:"stopReason"`
	ErrorMessage string `json:"errorMessage"`

	// These are a result's.
	ToolName   string         `json:"toolName"`
	ToolCallID string         `json:"toolCallId"`
	IsError    bool           `json:"isError"`
	Details    jsontext.Value `json:"details"`
	// NestedCalls are those that a script has made.
	NestedCalls struct {
		Calls []nestedCall `json:"calls"`
	} `json:"nestedCalls"`

	// These are for a command that the user ran with "!".
	Command            string `json:"command"`
	Output             string `json:"output"`
	ExcludeFromContext bool   `json:"excludeFromContext"`
	ExitCode           int    `json:"exitCode"`
	Cancelled          bool   `json:"cancelled"`
	Truncated          bool   `json:"truncated"`
	FullOutputPath     string `json:"fullOutputPath"`
}

type nestedCall struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	Status    string         `json:"status"`
	Error     string         `json:"error"`
}

type usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cacheRead"`
	CacheWrite int `json:"cacheWrite"`
}

type block struct {
	Type      string         `json:"type"`
	Text      string         `json:"text"`
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`

	Thinking  string `json:"thinking"`
	Signature string `json:"thinkingSignature"`
}

// content is a list of blocks, which pi may write as one string.
type content []block

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (c *content) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '"' {
		return json.UnmarshalDecode(decoder, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.UnmarshalDecode(decoder, &(*c)[0].Text)
}

// text returns the text, and how many images there are beside it.
func (c content) text() (text string, images int) {
	var texts []string
	for _, b := range c {
		switch b.Type {
		case "text":
			texts = append(texts, b.Text)
		case "thinking":
			if b.Thinking != "" && host.IsNarration(b.Signature) {
				texts = append(texts, b.Thinking)
			}
		case "image":
			images++
		}
	}
	return strings.Join(texts, "\n"), images
}
