package opencode

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"should-compact/internal/host"
	"should-compact/internal/plain"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"
)

// maxMessage is the largest message of an export that is read.
const maxMessage = 32 << 20

var errLargeMessage = fmt.Errorf("one of its messages is larger than the limit of %d MiB", maxMessage>>20)

func readExport(path string, visit func(m message, place int) bool) (skipped int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return eachMessage(transform.NewReader(file, plain.Decoder()), visit)
}

// parseMessages reads the messages that a plugin has sent.
func parseMessages(data []byte) (messages []message, err error) {
	_, err = eachMessage(bytes.NewReader(data), func(m message, _ int) bool {
		messages = append(messages, m)
		return true
	})
	return messages, err
}

// eachMessage reads a list of messages, or an export that holds the list, one
// message at a time. It returns how many could not be read.
func eachMessage(source io.Reader, visit func(m message, place int) bool) (skipped int, err error) {
	limited := &io.LimitedReader{R: source, N: maxMessage}
	decoder := jsontext.NewDecoder(limited, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	undoneFrom, err := findList(decoder)
	var request message // version 1 stores a compaction as a request and then a summary
	for place, wanted := 0, true; err == nil && wanted && decoder.PeekKind() != ']'; {
		limited.N = maxMessage
		var raw jsontext.Value
		var w wire
		raw, err = decoder.ReadValue()
		if host.Decode(raw, &w) != nil {
			skipped++
			continue
		}
		switch m := w.asMessage(); {
		case m.ID == undoneFrom && m.ID != "":
			wanted = false
		case m.Kind == compactionKind && w.Info != nil && w.Info.Role == fromUser:
			request = m
		case m.Kind == compactionKind && (!m.Settled || m.Error != ""), m.Kind == "", m.ID == "": // never took effect
		case m.Kind == compactionKind && w.Info != nil:
			m.Auto, m.Created = request.Auto, cmp.Or(request.Created, m.Created)
			fallthrough
		default:
			place++
			wanted = visit(m, place)
		}
	}
	if err != nil && limited.N <= 0 {
		return 0, errLargeMessage
	} else if err != nil {
		return 0, fmt.Errorf("not an OpenCode session: %w", err)
	}
	return skipped, nil
}

// findList moves into the list of messages. It returns the first message that an
// undo has taken back, which stays in the list until the next prompt.
func findList(decoder *jsontext.Decoder) (undoneFrom string, err error) {
	token, err := decoder.ReadToken()
	if err != nil || token.Kind() == '[' {
		return "", err
	}
	for decoder.PeekKind() == '"' {
		key, _ := decoder.ReadToken() // a fault comes up again at its value
		name := key.String()
		if (name == "messages" || name == "data") && decoder.PeekKind() == '[' {
			_, err = decoder.ReadToken()
			return undoneFrom, err
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return "", err
		}
		var info struct {
			Revert struct {
				MessageID string `json:"messageID"`
			} `json:"revert"`
		}
		if name == "info" && host.Decode(value, &info) == nil {
			undoneFrom = info.Revert.MessageID
		}
	}
	return "", errors.New("it has no messages")
}
