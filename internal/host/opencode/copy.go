package opencode

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/redact"
	"should-compact/session"
)

// OpenCode keeps its messages in a database, so we keep a copy that we can read:
// one [copied] to a line, in the order of the session.
const (
	copyName    = "messages.jsonl"
	copyVersion = 1
	maxCopyLine = 128 << 20
)

type copied struct {
	Version int     `json:"version"`
	ID      string  `json:"id"`
	Message message `json:"message"`
}

// CopyName implements [host.Mirror].
func (Host) CopyName() string { return copyName }

func isCopy(path string) bool { return filepath.Base(path) == copyName }

// eachLine calls visit with each line of a copy and its number, until it returns false.
func eachLine(path string, visit func(line []byte, place int) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 256<<10), maxCopyLine)
	for place := 1; lines.Scan(); place++ {
		line := lines.Bytes()
		if disk.IsNewer(string(line[:min(len(line), 32)]), `{"version":`, copyVersion) {
			return fmt.Errorf("%s was %w", path, disk.ErrNewer)
		}
		if !visit(line, place) {
			break
		}
	}
	return lines.Err()
}

func readCopy(path string, visit func(m message, place int) bool) (skipped int, err error) {
	err = eachLine(path, func(line []byte, place int) bool {
		var c copied
		if host.Decode(line, &c) != nil {
			skipped++
			return true
		}
		return visit(c.Message, place)
	})
	return skipped, err
}

// A copyIndex says where the messages of a copy are.
type copyIndex struct {
	// places has the line of each message that still stands, and count is the number of lines.
	places      map[string]int
	count       int
	withdrawn   host.Spans
	compactions []int
}

func indexOf(path string) (copyIndex, error) {
	index := copyIndex{places: map[string]int{}}
	err := eachLine(path, func(line []byte, place int) bool {
		_, rest, _ := bytes.Cut(line, []byte(`,"id":"`))
		id, rest, _ := bytes.Cut(rest, []byte(`"`))
		index.count = place
		var marker copied
		switch {
		case !bytes.HasSuffix(line, []byte("}}")):
			// A line that a full disk cut short does not count, so its message is copied again.
		case len(id) == 0 && host.Decode(line, &marker) == nil && marker.Message.Kind == undo:
			index.withdraw(marker.Message.From)
		default:
			index.places[string(id)] = place
			if bytes.Contains(rest[:min(len(rest), len(id)+50)], []byte(`"kind":"`+compactionKind)) {
				index.compactions = append(index.compactions, place)
			}
		}
		return true
	})
	if disk.Missing(err) {
		err = nil
	}
	return index, err
}

func (x *copyIndex) withdraw(from int) {
	x.withdrawn = append(x.withdrawn, host.Span{First: from, Last: x.count})
	maps.DeleteFunc(x.places, func(_ string, place int) bool { return place >= from })
	x.compactions = slices.DeleteFunc(x.compactions, func(place int) bool { return place >= from })
}

// undoneFrom returns the first line whose message the host no longer has, or zero.
// What a plugin sends is the end of the session, with nothing missing from its middle.
func (x *copyIndex) undoneFrom(messages []message, whole bool) (from int) {
	start, sent := 0, map[string]bool{}
	for _, m := range messages {
		start = cmp.Or(start, x.places[m.ID])
		sent[m.ID] = true
	}
	if start == 0 && !whole {
		return 0
	}
	for id, place := range x.places {
		if place > start && !sent[id] && (from == 0 || place < from) {
			from = place
		}
	}
	return from
}

// isWhole reports whether a plugin has sent a session from its start. It sends all that
// there is, up to a limit, except that version 2 starts at the last compaction.
func isWhole(messages []message) bool {
	return len(messages) == 0 || messages[0].Kind == fromUser && len(messages) < install.RecentMessages/4 &&
		!slices.ContainsFunc(messages, func(m message) bool { return m.Kind == compactionKind })
}

func encodeLine(m message) []byte {
	line, _ := json.Marshal(copied{copyVersion, m.ID, m}, jsontext.AllowInvalidUTF8(true)) // plain data always encodes
	return append(line, '\n')
}

// Receive copies the messages that can no longer change, without their secrets, and notes an undo.
func (h Host) Receive(path string, sent host.Delivery, options host.ReadOptions) (got host.Received, err error) {
	messages, err := parseMessages(sent.Messages)
	if err == nil && sent.Result != nil {
		got.Finished, err = finish(messages, sent.Result)
	}
	index, readErr := indexOf(path)
	if err := errors.Join(err, readErr); err != nil {
		return got, err
	}
	var lines []byte
	if from := index.undoneFrom(messages, isWhole(messages)); from > 0 {
		got.Undone = slices.ContainsFunc(index.compactions, func(place int) bool { return place >= from })
		lines = encodeLine(message{Kind: undo, From: from})
		index.count++
		index.withdraw(from)
	}
	steps := stepReader{ReadOptions: options}
	final := countFinal(messages)
	got.Partial = final < len(messages)
	for i, m := range messages {
		fresh := index.places[m.ID] == 0
		if fresh {
			index.count++
			index.places[m.ID] = index.count
		}
		if fresh && i < final {
			lines = append(lines, encodeLine(m.redacted())...)
		}
		for _, step := range steps.of(m, index.places[m.ID]) {
			got.Tail.Push(step)
			if step.Kind == session.Compaction && fresh && i < final {
				got.Compactions = append(got.Compactions, step)
			}
		}
	}
	if lines != nil {
		err = disk.AppendLines(path, lines)
	}
	counted := slices.ContainsFunc(messages, func(m message) bool { return m.Input > 0 })
	if !counted && len(index.places) > len(messages) {
		h.sizeFromCopy(path, options, got.Tail.Steps)
	}
	return got, err
}

// countFinal returns how many of the first messages can no longer change. One that
// never settled, as after a crash, is final once a later reply has.
func countFinal(messages []message) int {
	for i, m := range messages {
		if !m.Settled &&
			!slices.ContainsFunc(messages[i+1:], func(m message) bool { return m.Settled && m.Input > 0 }) {
			return i
		}
	}
	return len(messages)
}

// sizeFromCopy corrects estimated sizes, which have to add up every message and not only the newest.
func (h Host) sizeFromCopy(path string, options host.ReadOptions, steps []session.Step) {
	whole, missing := map[string]int{}, 0
	_, _ = h.Read(path, options, func(step session.Step) bool { // what cannot be read is not counted
		whole[step.ID] = step.Tokens
		return true
	})
	for i := range steps {
		if step := &steps[i]; step.Kind == session.Reply {
			if size, copied := whole[step.ID]; copied {
				missing = size - step.Tokens
			}
			step.Tokens += missing
		}
	}
}

// redacted returns a message that is fit to be stored.
func (m message) redacted() message {
	m.Text, m.Error = redact.Text(m.Text), redact.Text(m.Error)
	m.Files = slices.Clone(m.Files)
	for i := range m.Files {
		m.Files[i] = redact.Text(m.Files[i])
	}
	m.Tools = redactedTools(m.Tools)
	return m
}

func redactedTools(tools []toolUse) []toolUse {
	tools = slices.Clone(tools)
	for i := range tools {
		t := &tools[i]
		t.Output, t.Inner = redact.Text(t.Output), redactedTools(t.Inner)
		t.Input = jsontext.Value(redact.Text(string(t.Input)))
		// Replacing within the JSON text can break it, and then the input is better lost.
		if !t.Input.IsValid() {
			t.Input = nil
		}
	}
	return tools
}
