package engine

import (
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/archive"
	"should-compact/internal/host"
	"should-compact/internal/recall"
	"should-compact/internal/store"
	"should-compact/session"
)

// maxSessions is how many of a folder's other sessions are searched, the newest first.
const maxSessions = 20

// Recall searches the session, its subagents and those that it comes from, and with project set the
// folder's others too. A query that only names a line, such as L70, fetches that.
func (s *Session) Recall(query string, maxTokens int, project bool) (recall.Bundle, error) {
	tail, err := s.tailWithLatestStep()
	if err != nil {
		return recall.Bundle{}, err
	}
	if line := strings.TrimSpace(query); host.IsLineID(line) {
		if text, err := s.Fetch(line); err == nil {
			return recall.BundleOfLine(line, text, maxTokens), nil
		}
	}
	sources := []recall.Source{s.recallSource("")}
	var others []*Session
	if project {
		others = s.main().otherSessions(maxSessions)
	}
	for generation, ancestor := range s.ancestors() {
		if slices.ContainsFunc(others, func(other *Session) bool { return other.ID == ancestor.ID }) {
			continue // all of it is searched below
		}
		source := ancestor.recallSource(ancestor.ID)
		if ancestor.endsAt > 0 { // that session's own index has what it went on to do
			source.Index = s.files.Path(fmt.Sprintf("ancestor-%d.sqlite", generation+1))
		}
		sources = append(sources, source)
	}
	for _, other := range others {
		sources = append(sources, other.recallSource(other.ID))
	}
	return recall.Search(sources, recall.Query{Text: query, MaxTokens: maxTokens, Tail: tail.Tail})
}

func (s *Session) recallSource(name string) recall.Source {
	source := recall.Source{Session: name, Index: s.files.Path("index-1.sqlite"), Asker: s.Agent}
	var gone rewound
	agents := []*Session{s.main()}
	if s.options.Line == 0 && s.endsAt == 0 {
		agents = append(agents, s.subagents()...)
	}
	for _, agent := range agents {
		part := recall.Part{Agent: agent.Agent, Transcript: agent.Transcript}
		part.Each = func(offset int64, visit func(session.Step) bool) ([]string, error) {
			options := agent.ReadOptions()
			options.Offset, options.Contents, options.Withdrawn = offset, true, gone.add
			return agent.read(options, visit)
		}
		part.IsWithdrawn = func() bool { return gone.started(s.Host.(host.Delegator), agent.Transcript) }
		source.Parts = append(source.Parts, part)
	}
	// This empty update stores the transcript's path, so that the index is deleted once the transcript is gone.
	if err := s.main().update(func(*store.State) {}); err != nil {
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
