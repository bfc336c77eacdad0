package opencode

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/host"
	"should-compact/internal/jsonc"
)

// Excerpt implements [host.Excerpter]. It has the form of our copy, even if it is cut from an export.
func (Host) Excerpt(path string, want host.Excerpt) (name string, excerpt []byte, err error) {
	read, withdrawn := readerFor(path)
	_, readErr := read(path, func(m message, place int) bool {
		if place < want.Lines.First || place > want.Lines.Last || withdrawn.Has(place) || m.Kind == undo {
			return true
		}
		if place >= want.Counted && m.Input > 0 {
			m.Input += want.AddTokens
		}
		var line []byte
		line, err = cleanLine(m, want)
		excerpt = append(append(excerpt, line...), '\n')
		return err == nil
	})
	return copyName, excerpt, cmp.Or(readErr, err)
}

// cleanLine takes a message through plain JSON values, so that no text in it is missed.
func cleanLine(m message, want host.Excerpt) ([]byte, error) {
	data, err := json.Marshal(m, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	var members any
	if err := json.Unmarshal(data, &members); err != nil {
		return nil, err
	}
	data, err = json.Marshal(want.CleanJSON(members, nil), json.Deterministic(true))
	return fmt.Appendf(nil, `{"version":%d,"id":%s,"message":%s}`, copyVersion, jsonc.Quote(m.ID), data), err
}
