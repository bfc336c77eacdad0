package pi

import (
	"bytes"
)

// This file reads what extensions have masked or withheld, so that every reader gets what the model does.

// A contextEdit is a line that changes what the model is sent of an earlier entry.
type contextEdit struct {
	// index is that of its own line.
	index    int
	Type     string `json:"type"`
	TargetID string `json:"targetId"`
	// Replacement is nil when the entry is taken out.
	Replacement *struct {
		Content content `json:"content"`
	} `json:"replacement"`
}

func contextEditIn(line []byte, index int) (edit contextEdit, found bool) {
	if !bytes.Contains(line, []byte(`"context_edit"`)) {
		return edit, false
	}
	_ = decode(line, &edit) // one that cannot be read takes its entry out
	edit.index = index
	return edit, edit.Type == "context_edit"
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

// withheld stands for a result that has been taken out.
const withheld = "[withheld by an extension]"

// apply gives an entry the content that the model gets.
func (edit contextEdit) apply(e *entry) {
	e.Content, e.Message.Content = nil, nil
	// These may repeat what is withheld.
	e.Message.Details = nil
	switch {
	case edit.Replacement != nil:
		e.Message.Content = edit.Replacement.Content
	case e.Message.Role == "toolResult", e.Message.Role == "user":
		e.Message.Content = content{{Type: "text", Text: withheld}}
	}
}
