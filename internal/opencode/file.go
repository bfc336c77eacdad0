package opencode

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/disk"
	"should-compact/internal/plain"
	"should-compact/internal/redact"
	"should-compact/internal/store"
	"should-compact/session"
)

// maxExport is the largest exported session that is read; it is held in memory whole.
const maxExport = 256 << 20

// IsSession reports whether a file holds an OpenCode session: our copy of one, or an export.
func IsSession(path string) bool {
	if extension := filepath.Ext(path); extension == ".jsonl" || extension == ".gz" {
		return filepath.Base(path) == store.CopyName
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 4096)) // what cannot be read is no session
	head = plain.Decode(head)
	return bytes.Contains(head, []byte(`"ses_`)) && bytes.Contains(head, []byte(`"info"`)) || bytes.Contains(head, []byte(`"msg_`)) && bytes.Contains(head, []byte(`"created"`))
}

// ExportsIn lists the exported sessions in a folder.
func ExportsIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed has none
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); filepath.Ext(path) == ".json" && IsSession(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Each reads a session's file until visit returns false, and describes what it could not read.
func Each(path string, charsPerToken float64, visit func(session.Step) bool) (gaps []string, err error) {
	reader, place, skipped := Reader{CharsPerToken: charsPerToken}, 0, 0
	emit := func(m Message) bool {
		for _, step := range reader.Steps(m, place) {
			if !visit(step) {
				return false
			}
		}
		return true
	}
	if filepath.Base(path) == store.CopyName {
		err = store.ReadCopy(path, func(line []byte) bool {
			var copied struct {
				Message Message `json:"message"`
			}
			if place++; decode(line, &copied) != nil {
				skipped++
				return true
			}
			return emit(copied.Message)
		})
	} else {
		var data []byte
		var messages []Message
		if data, err = disk.Read(path, maxExport); err == nil {
			messages, skipped, err = ParseMessages(data)
		}
		for place = 1; place <= len(messages) && emit(messages[place-1]); {
			place++
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the session %s: %w", path, err)
	}
	if skipped > 0 {
		gaps = []string{fmt.Sprintf("%d of its messages could not be read", skipped)}
	}
	return gaps, nil
}

// Redacted returns a message that is fit to be stored.
func (m Message) Redacted() Message {
	m.Text, m.Error, m.Tools = redact.Text(m.Text), redact.Text(m.Error), append([]Tool(nil), m.Tools...)
	for i := range m.Tools {
		tool := &m.Tools[i]
		tool.Output = redact.Text(tool.Output)
		// Replacing within the JSON text can break it, and then the input is better lost.
		if tool.Input = jsontext.Value(redact.Text(string(tool.Input))); !tool.Input.IsValid() || strings.TrimSpace(string(tool.Input)) == "" {
			tool.Input = nil
		}
	}
	return m
}
