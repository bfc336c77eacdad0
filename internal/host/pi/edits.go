package pi

import (
	"bytes"

	"should-compact/internal/host"
	"should-compact/internal/install"
)

// This file reads what extensions have masked or withheld, so that every reader gets what the model does.
// A mask is either pi's own context_edit, or our extension's record of how a request differed from the session.

// A contextEdit changes what the model is sent of an earlier entry.
type contextEdit struct {
	// index is that of its own line.
	index    int
	TargetID string `json:"targetId"`
	// Replacement is nil when the entry is taken out. Lifted is set when it is sent as it was stored again.
	Replacement *message `json:"replacement"`
	Lifted      bool     `json:"lifted"`
}

// masksType is the type of our extension's records.
const masksType = install.Product + "-masks"

func contextEditsIn(line []byte, index int) []contextEdit {
	if !bytes.Contains(line, []byte(`"context_edit"`)) && !bytes.Contains(line, []byte(`"`+masksType+`"`)) {
		return nil
	}
	var record struct {
		contextEdit
		Type       string `json:"type"`
		CustomType string `json:"customType"`
		Data       struct {
			Masks []contextEdit `json:"masks"`
		} `json:"data"`
	}
	_ = host.Decode(line, &record) // one that cannot be read takes its entry out
	var edits []contextEdit
	if record.Type == "context_edit" {
		edits = []contextEdit{record.contextEdit}
	} else if record.CustomType == masksType {
		edits = record.Data.Masks
	}
	for i := range edits {
		edits[i].index = index
	}
	return edits
}

// editsOn returns the latest edit of each entry on a branch, by the entry's ID.
func (t *tree) editsOn(branch []bool) map[string]contextEdit {
	latest := map[string]contextEdit{}
	for _, edit := range t.edits {
		if branch[edit.index] {
			latest[edit.TargetID] = edit
		}
	}
	return latest
}

// withheld stands for a text that has been taken out.
const withheld = "[withheld by an extension]"

// apply gives an entry the content that the model gets.
func (edit contextEdit) apply(e *entry) {
	m, sent := &e.Message, edit.Replacement
	switch {
	case edit.Lifted:
		return
	case sent != nil:
		m.Content, m.Command, m.Output = sent.Content, sent.Command, sent.Output
	case m.Role == "toolResult", m.Role == "user":
		m.Content = content{{Type: "text", Text: withheld}}
	default:
		m.Content, m.ExcludeFromContext = nil, true
	}
	e.Content = nil
}
