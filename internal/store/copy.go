package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"should-compact/internal/disk"
)

// CopyName is the file that holds a copy of a session's messages, for a host
// that has no transcript file. Each line is {"version":1,"id":…,"message":…}.
const CopyName = "messages.jsonl"

// A Copied is one message of a copy.
type Copied struct {
	Versioned
	ID      string `json:"id"`
	Message any    `json:"message"`
}

// ReadCopy calls visit with each line of a copy, until it returns false.
func ReadCopy(path string, visit func(line []byte) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 256<<10), 2*maxDocument)
	for lines.Scan() {
		if line := lines.Bytes(); isNewer(string(line[:min(len(line), 32)]), lineHeader) {
			return fmt.Errorf("%s was %w", path, ErrNewer)
		} else if !visit(line) {
			break
		}
	}
	return lines.Err()
}

// Copy appends to the session's copy the messages that choose returns, given the
// line of each message that is already there. It returns the lines of them all,
// and how many there are.
func (s Session) Copy(choose func(lines map[string]int) []Copied) (lines map[string]int, count int, err error) {
	path, lines := s.Path(CopyName), map[string]int{}
	err = s.Locked(func() error {
		err := ReadCopy(path, func(line []byte) bool {
			_, rest, _ := bytes.Cut(line[:min(len(line), 64)], []byte(`,"id":"`))
			id, _, _ := bytes.Cut(line[min(len(line), 64)-len(rest):], []byte(`"`))
			// A line that a full disk cut short does not count, so its message is copied again.
			if count++; bytes.HasSuffix(line, []byte("}}")) {
				lines[string(id)] = count
			}
			return true
		})
		if err != nil && !disk.Missing(err) {
			return err
		}
		var added []byte
		for _, message := range choose(lines) {
			line, err := encode(&message)
			if err != nil {
				return err
			}
			count++
			added, lines[message.ID] = append(added, line...), count
		}
		if len(added) == 0 {
			return nil
		}
		if err = appendLine(path, "", added); errors.Is(err, errUnstarted) {
			err = disk.Replace(path, added, 0o600, false)
		}
		return err
	})
	return lines, count, err
}

// OwnerOf returns the ID of the session whose copy a file is, or "".
func OwnerOf(path string) string {
	if filepath.Base(path) != CopyName {
		return ""
	}
	return filepath.Base(filepath.Dir(path))
}

// restoration is the checkpoint as it stood at the last compaction, for a host
// that has to be given it with every request. It must not change in between,
// or each request would miss the prompt cache.
type restoration struct {
	Versioned
	Text string `json:"text"`
}

// Restoration returns the saved checkpoint, or "".
func (s Session) Restoration() string {
	saved, _ := read[restoration](s.Path("restoration.json")) // without it the summary has to do
	return saved.Text
}

// SaveRestoration replaces the saved checkpoint.
func (s Session) SaveRestoration(text string) error {
	return s.Locked(func() error {
		return update(s.Store, s.Path("restoration.json"), func(r *restoration) error {
			r.Text = text
			return nil
		})
	})
}
