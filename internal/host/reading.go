package host

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/session"
)

// This file holds what the hosts' readers have in common.

// Decode reads a client's JSON. It accepts half of a surrogate pair, which JavaScript writes when it has cut a text.
func Decode(data []byte, into any) error {
	return json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// DecodeAs returns what can be read of a value that may have another shape, as after a model's mistake.
func DecodeAs[T any](data []byte) (value T) {
	_ = Decode(data, &value)
	return value
}

// ReadError says that a file, which its client calls by a noun, cannot be read. It names the file only once.
func ReadError(noun, path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot read the %s %s: %w", noun, path, err)
}

// IDs keeps identifiers unique in a session whose gateway repeats them.
type IDs struct{ seen map[uint64]bool }

// Hash stands for an identifier in a set, in less memory.
func Hash(id string) uint64 {
	digest := fnv.New64a()
	_, _ = digest.Write([]byte(id)) // a hash cannot fail
	return digest.Sum64()
}

// Add notes an identifier, and reports whether it is new.
func (ids *IDs) Add(id string) bool {
	if ids.seen == nil {
		ids.seen = map[uint64]bool{}
	}
	before := len(ids.seen)
	ids.seen[Hash(id)] = true
	return len(ids.seen) > before
}

// Has reports whether an identifier has been noted.
func (ids *IDs) Has(id string) bool { return ids.seen[Hash(id)] }

// Unique returns an identifier as it is the first time, and after that with its line.
func (ids *IDs) Unique(id string, line int) string {
	unique := id
	for n := 0; !ids.Add(unique); n++ {
		unique = id + session.RepeatMark + strconv.Itoa(line) + strings.Repeat("+", n)
	}
	return unique
}

// A Span is some lines of a session, from First to Last.
type Span struct{ First, Last int }

// Spans are the parts of a session that were taken back.
type Spans []Span

// Has reports whether a line is in one of them.
func (spans Spans) Has(line int) bool {
	return slices.ContainsFunc(spans, func(s Span) bool { return s.First <= line && line <= s.Last })
}

// NumberedLines returns the first run of consecutively numbered lines in a read's
// result, without the numbers, and the first of those.
func NumberedLines(output string) (text string, first int) {
	var out strings.Builder
	next := 0
	for line := range strings.Lines(output) {
		number, rest, found := cutLineNumber(line)
		if next > 0 && (!found || number != next) {
			break
		}
		if found {
			first, next = cmp.Or(first, number), number+1
			out.WriteString(rest)
		}
	}
	return out.String(), first
}

func cutLineNumber(line string) (number int, rest string, found bool) {
	line = strings.TrimLeft(line, " ")
	rest = strings.TrimLeft(line, "0123456789")
	number, err := strconv.Atoi(line[:len(line)-len(rest)])
	for _, separator := range [...]string{"\t", "→", ": ", "| "} {
		if text, ok := strings.CutPrefix(rest, separator); ok && err == nil {
			return number, text, true
		}
	}
	return 0, "", false
}

// Answers returns the user's half of a result that lists "question"="answer" pairs.
func Answers(result string) string {
	result, _, _ = strings.Cut(result, ". You can now continue")
	var answers []string
	for _, pair := range strings.Split(result, `"="`)[1:] {
		answer, _, _ := strings.Cut(pair, `", "`)
		answers = append(answers, strings.TrimSuffix(answer, `"`))
	}
	return strings.Join(answers, "; ")
}

// ReminderTag names the tag in which clients speak to the model. A model trusts it, whichever client it runs in.
const ReminderTag = "system-reminder"

// WithoutReminder drops what a client has added at the end of a result, which would pass for a part of it.
func WithoutReminder(result string) string {
	if !strings.HasSuffix(strings.TrimSpace(result), "reminder>") {
		return result
	}
	if at := strings.LastIndex(result, "\n<"+ReminderTag+">"); at >= 0 {
		return result[:at]
	}
	return result
}
