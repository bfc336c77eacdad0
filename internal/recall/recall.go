// Package recall finds what a session once held, before and after its
// compactions, and returns the best of it within a budget of tokens. Its index
// is a cache: it is brought up to date by each search, and rebuilt when it is
// missing or damaged. Start at [Search].
package recall

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"should-compact/internal/tokens"
	"should-compact/session"
)

// A Source is a session that can be searched.
type Source struct {
	// Session names it in excerpts; it is empty for the session that is asking.
	Session string
	// Index is the path of its index file.
	Index string
	// Parts are its conversations: its own, and then those of its subagents.
	Parts []Part
	// Asker is the agent that is asking, if this is its session.
	Asker string
	// Expand returns the whole of a result that a stub stands for, and any other text as it is.
	Expand func(string) string
}

// A Part is one agent's conversation.
type Part struct {
	// Agent is empty for the session's own.
	Agent, Transcript string
	// Each reads it from a byte offset, and describes what it could not read.
	Each func(offset int64, visit func(session.Step) bool) (gaps []string, err error)
	// IsWithdrawn reports whether a rewind has taken a subagent back.
	// It is only asked just after the session's own part has been read from its start.
	IsWithdrawn func() bool
}

// A Query is a request for a bundle.
type Query struct {
	// Text is any text. Without any, the current task is the query.
	Text      string
	MaxTokens int
	// Tail is the end of the session that is asking, which shows its current task.
	Tail session.Tail
}

// Search returns the best excerpts from some sessions, of which the first is the one asking.
func Search(sources []Source, q Query) (Bundle, error) {
	task := taskOf(q.Tail)
	var found []*candidate
	indexes := make([]index, 0, len(sources))
	for i, source := range sources {
		x, more, err := gather(source, q.Text, task)
		if err != nil && i == 0 {
			return Bundle{}, err
		} else if err != nil {
			continue // another session's trouble should not spoil this one's answer
		}
		defer x.close()
		indexes, found = append(indexes, x), append(found, more...)
	}
	notes := indexes[0].notes(4 * q.MaxTokens / 3)
	chosen := choose(found, task, q.MaxTokens-tokens.Estimate(len(strings.Join(notes, "\n"))+2*len(notes)))
	for _, x := range indexes {
		x.noteRetrieval(chosen)
	}
	bundle := bundleOf(chosen, notes)
	bundle.matched = len(found) > 0
	return bundle, nil
}

// gather searches one session: by its index, by a new one if that is damaged,
// and in memory if there is nowhere to keep one.
func gather(source Source, text string, task task) (x index, found []*candidate, err error) {
	for attempt, path := range [...]string{source.Index, source.Index, ":memory:"} {
		if attempt == 1 && errors.Is(err, sqlite3.BUSY) {
			continue // it has been waited for once
		} else if attempt == 1 {
			_, _ = os.Remove(path), os.Remove(path+"-journal") // if they stay, the last attempt does without
		}
		x, err = open(source, path)
		if err != nil {
			continue
		}
		err = x.update()
		if err == nil {
			found = x.candidates(text, task)
			err = x.err
		}
		if err == nil {
			return x, found, nil
		}
		x.close()
		if fault, ok := errors.AsType[transcriptError](err); ok {
			return x, nil, fault.error
		}
	}
	return x, nil, err
}

func open(source Source, path string) (index, error) {
	if path != ":memory:" {
		// SQLite would create it readable by all.
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return index{}, err
		}
		file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
		if err != nil {
			return index{}, err
		}
		_ = file.Close() // nothing was written
	}
	db, err := openDatabase(path)
	return index{db, source}, err
}
