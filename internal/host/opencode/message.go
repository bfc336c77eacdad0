package opencode

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/host"
	"should-compact/session"
)

// The kinds of message that bear on a session.
const (
	fromUser       = "user"
	fromAssistant  = "assistant"
	compactionKind = "compaction"
	synthetic      = "synthetic"
	undo           = "undo" // only in our copy
)

// A message is what we use of a message of either version. OpenCode keeps its
// own in a database, so this is also the form in which we keep a copy.
type message struct {
	ID      string `json:"id"`
	Kind    string `json:"kind"`
	Created int64  `json:"created,omitzero"`
	Text    string `json:"text,omitzero"`
	Model   string `json:"model,omitzero"`
	Agent   string `json:"agent,omitzero"`
	// Input and Output are the provider's counts.
	Input  int       `json:"input,omitzero"`
	Output int       `json:"output,omitzero"`
	Tools  []toolUse `json:"tools,omitempty"`
	// Files are the paths or names of those that came with a prompt.
	Files []string `json:"files,omitempty"`
	// CutOff marks a reply that the limit on output has ended.
	CutOff bool `json:"cut_off,omitzero"`
	// Error names what ended a reply early.
	Error string `json:"error,omitzero"`
	// Auto marks a compaction that the host, or a turn in progress, started.
	Auto bool `json:"auto,omitzero"`
	// From is the line of the copy from which an undo takes the session back.
	From int `json:"from,omitzero"`
	// Settled is unset while the message can still change.
	Settled bool `json:"-"`
}

// A toolUse is a call and its result.
type toolUse struct {
	ID     string         `json:"id"`
	Name   string         `json:"name"`
	Status string         `json:"status"`
	Input  jsontext.Value `json:"input,omitzero"`
	Output string         `json:"output,omitzero"`
	Exit   int            `json:"exit,omitzero"`
	Media  bool           `json:"media,omitzero"`
	Saved  bool           `json:"saved,omitzero"`
	// Child is the session of a subagent that the call started.
	Child string `json:"child,omitzero"`
	// Inner are the calls that a script has made. Failed marks a script that threw, which the host calls completed.
	Inner  []toolUse `json:"inner,omitempty"`
	Failed bool      `json:"failed,omitzero"`
}

// wire is a message as either version sends it: version 2 has these members at
// the top, and version 1 under info, with its parts beside.
type wire struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Role string `json:"role"`
	Time struct {
		Created   float64 `json:"created"`
		Completed float64 `json:"completed"`
	} `json:"time"`
	Text       string         `json:"text"`
	Summary    jsontext.Value `json:"summary"`
	Status     string         `json:"status"`
	Reason     string         `json:"reason"`
	Agent      string         `json:"agent"`
	ModelID    string         `json:"modelID"`
	ProviderID string         `json:"providerID"`
	Model      struct {
		ID         string `json:"id"`
		ProviderID string `json:"providerID"`
	} `json:"model"`
	Tokens struct {
		Input     int `json:"input"`
		Output    int `json:"output"`
		Reasoning int `json:"reasoning"`
		Cache     struct {
			Read  int `json:"read"`
			Write int `json:"write"`
		} `json:"cache"`
	} `json:"tokens"`
	Error   jsontext.Value `json:"error"`
	Finish  string         `json:"finish"`
	Files   []part         `json:"files"`
	Content []part         `json:"content"`
	Info    *wire          `json:"info"`
	Parts   []part         `json:"parts"`
}

type part struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	Synthetic bool   `json:"synthetic"`
	Ignored   bool   `json:"ignored"`
	Auto      bool   `json:"auto"`
	ID        string `json:"id"`
	CallID    string `json:"callID"`
	Name      string `json:"name"`
	Tool      string `json:"tool"`
	// These are a file's.
	Filename string `json:"filename"`
	URL      string `json:"url"`
	URI      string `json:"uri"`
	Source   struct {
		Path string `json:"path"`
		URI  string `json:"uri"`
	} `json:"source"`
	// What the provider sent with a part is in Metadata in version 1, and in Native in version 2.
	Metadata jsontext.Value `json:"metadata"`
	Native   jsontext.Value `json:"native"`
	State    struct {
		Status      string           `json:"status"`
		Input       jsontext.Value   `json:"input"`
		Output      string           `json:"output"`
		Content     []part           `json:"content"`
		Error       jsontext.Value   `json:"error"`
		Attachments []jsontext.Value `json:"attachments"`
		Metadata    map[string]any   `json:"metadata"`
	} `json:"state"`
}

func (w *wire) asMessage() message {
	parts := w.Content
	if w.Info != nil {
		parts, w = w.Parts, w.Info
	}
	m := message{
		ID: w.ID, Kind: cmp.Or(w.Role, w.Type), Created: int64(w.Time.Created), Text: w.Text, Agent: w.Agent,
		Error:  errorText(w.Error),
		Model:  strings.Trim(cmp.Or(w.ProviderID, w.Model.ProviderID)+"/"+cmp.Or(w.ModelID, w.Model.ID), "/"),
		Input:  w.Tokens.Input + w.Tokens.Cache.Read + w.Tokens.Cache.Write,
		Output: w.Tokens.Output + w.Tokens.Reasoning,
	}
	m.Settled = m.Kind != fromAssistant || w.Time.Completed > 0
	m.CutOff = w.Finish == "length"
	for _, file := range w.Files {
		m.Files = append(m.Files, file.place())
	}
	machine := ""
	for _, p := range parts {
		switch {
		case p.Type == "tool":
			m.Tools = append(m.Tools, p.asTool())
		case p.Type == "file" && m.Kind == fromUser:
			m.Files = append(m.Files, p.place())
		case p.Type == compactionKind:
			m.Kind, m.Auto = compactionKind, p.Auto
		case p.Type != "text" && !p.isNarration(), p.Ignored: // it is private thinking, or the model does not get it
		case p.Synthetic:
			machine += p.Text
		default:
			m.Text = strings.TrimPrefix(m.Text+"\n"+p.Text, "\n")
		}
	}
	switch {
	case w.Type == compactionKind:
		m.Auto, m.Settled = w.Reason == "auto", w.Status == "completed"
		_ = host.Decode(w.Summary, &m.Text) // a compaction counts without its summary too
	case string(w.Summary) == "true":
		m.Kind = compactionKind
	case m.Kind == fromUser && m.Text == "" && m.Files == nil:
		m.Kind, m.Text = synthetic, machine
	case m.Kind != fromUser && m.Kind != fromAssistant && m.Kind != compactionKind && m.Kind != synthetic:
		m.Kind = ""
	}
	return m
}

// place returns the path of an attached file, or failing that its name.
func (p *part) place() string {
	if link, err := url.Parse(cmp.Or(p.Source.URI, p.URI, p.URL)); err == nil && link.Scheme == "file" {
		return link.Path
	}
	return cmp.Or(p.Source.Path, p.Filename, p.Name, "(it has no name)")
}

func (p *part) isNarration() bool {
	if p.Type != "reasoning" || p.Text == "" {
		return false
	}
	type signed struct {
		Signature string `json:"signature"`
	}
	native := host.DecodeAs[signed](p.Native) // in another shape it stays private
	for _, metadata := range host.DecodeAs[map[string]signed](p.Metadata) {
		native.Signature = cmp.Or(native.Signature, metadata.Signature)
	}
	return host.IsNarration(native.Signature)
}

func (p *part) asTool() toolUse {
	state := &p.State
	t := toolUse{ID: cmp.Or(p.CallID, p.ID), Name: cmp.Or(p.Tool, p.Name), Status: state.Status, Input: state.Input,
		Media: len(state.Attachments) > 0}
	texts := []string{}
	for _, content := range state.Content {
		if content.Type == "text" {
			texts = append(texts, content.Text)
		} else {
			t.Media = true
		}
	}
	t.Output = cmp.Or(state.Output, strings.Join(texts, "\n"), errorText(state.Error))
	exit, _ := state.Metadata["exit"].(float64)
	t.Exit = int(exit)
	t.Saved, _ = state.Metadata["truncated"].(bool)
	for _, key := range [...]string{"sessionId", "sessionID"} {
		if child, ok := state.Metadata[key].(string); ok {
			t.Child = child
		}
	}
	t.Failed, _ = state.Metadata["error"].(bool)
	inner, _ := state.Metadata["toolCalls"].([]any)
	for _, item := range inner {
		members, _ := item.(map[string]any)
		call := toolUse{}
		call.Name, _ = members["tool"].(string)
		call.Status, _ = members["status"].(string)
		call.Input, _ = json.Marshal(members["input"], jsontext.AllowInvalidUTF8(true)) // it has just been decoded
		t.Inner = append(t.Inner, call)
	}
	return t
}

// errorText reads an error, which is a string or an object with a name and a message.
func errorText(raw jsontext.Value) (text string) {
	var object struct {
		Type    string `json:"type"`
		Name    string `json:"name"`
		Message string `json:"message"`
	}
	if len(raw) == 0 || host.Decode(raw, &text) == nil || host.Decode(raw, &object) != nil {
		return text
	}
	return strings.TrimSuffix(cmp.Or(object.Name, object.Type)+": "+object.Message, ": ")
}

// finish puts a result that the host has yet to store in its place among the
// messages. raw is the tool's part as it will be stored.
func finish(messages []message, raw []byte) (session.Call, error) {
	var p part
	if err := host.Decode(raw, &p); err != nil {
		return session.Call{}, err
	}
	finished := p.asTool()
	for _, m := range slices.Backward(messages) {
		if at := slices.IndexFunc(m.Tools, func(t toolUse) bool { return t.ID == finished.ID }); at >= 0 && !m.Settled {
			m.Tools[at] = finished
			break
		}
	}
	return callOf(finished), nil
}
