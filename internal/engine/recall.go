package engine

import (
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/archive"
	"should-compact/internal/recall"
	"should-compact/internal/store"
)

// maxSessions is how many of a folder's other sessions are searched, the newest first.
const maxSessions = 20

// Recall searches the session and those that it was forked from, and with project set the
// folder's others too. A query that only names a line, such as L70, fetches that.
func (s *Session) Recall(query string, maxTokens int, project bool) (recall.Bundle, error) {
	tail, err := s.tailWithLatestStep()
	if err != nil {
		return recall.Bundle{}, err
	}
	if line := strings.TrimSpace(query); IsLineID(line) {
		if text, err := s.Fetch(line); err == nil {
			return recall.BundleOfLine(line, text, maxTokens), nil
		}
	}
	sources := []recall.Source{s.recallSource("")}
	var others []*Session
	if project {
		others = s.otherSessions(maxSessions)
	}
	for generation, ancestor := range s.ancestors() {
		if slices.ContainsFunc(others, func(other *Session) bool { return other.ID == ancestor.ID }) {
			continue // all of it is searched below
		}
		source := ancestor.recallSource(ancestor.ID)
		// That session's own index has what it went on to do.
		source.Index = s.files.Path(fmt.Sprintf("ancestor-%d.sqlite", generation+1))
		sources = append(sources, source)
	}
	for _, other := range others {
		sources = append(sources, other.recallSource(other.ID))
	}
	return recall.Search(sources, recall.Query{Text: query, MaxTokens: maxTokens, Tail: tail.Tail})
}

func (s *Session) recallSource(name string) recall.Source {
	source := recall.Source{Session: name, Transcript: s.Transcript, Index: s.files.Path("index-1.sqlite"),
		Each: s.eachFrom}
	// This empty update stores the transcript's path, so that the index is deleted once the transcript is gone.
	if err := s.update(func(*store.State) {}); err != nil {
		source.Index = ":memory:"
	}
	source.Expand = func(text string) string {
		if whole, err := s.store.Result(archive.IDIn(text)); err == nil {
			return whole
		}
		return text
	}
	return source
}
