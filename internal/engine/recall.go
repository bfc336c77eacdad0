package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/archive"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/recall"
	"should-compact/internal/store"
	"should-compact/session"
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
	sources := []recall.Source{s.source("")}
	for generation, ancestor := range s.ancestors() {
		if project && slices.ContainsFunc(s.others(maxSessions), func(o *Session) bool { return o.ID == ancestor.ID }) {
			continue // all of it is searched below
		}
		source := ancestor.source(ancestor.ID)
		// That session's own index has what it went on to do.
		source.Index = s.files.Path(fmt.Sprintf("ancestor-%d.sqlite", generation+1))
		sources = append(sources, source)
	}
	if project {
		for _, other := range s.others(maxSessions) {
			sources = append(sources, other.source(other.ID))
		}
	}
	return recall.Search(sources, recall.Query{Text: query, MaxTokens: maxTokens, Tail: tail.Tail})
}

func (s *Session) source(name string) recall.Source {
	source := recall.Source{Session: name, Transcript: s.Transcript, Index: s.files.Path("index-1.sqlite"),
		Each: s.eachFrom}
	// The state names the transcript, which lets the index go when that does.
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

// others returns the newest of the folder's other sessions.
func (s *Session) others(most int) (others []*Session) {
	var paths []string
	if locator, ok := s.Host.(host.Locator); ok {
		paths = locator.Siblings(s.Transcript)
	} else {
		paths = s.copiesIn(s.Client.Dir)
	}
	files := slices.DeleteFunc(disk.NewestFirst(paths), func(file disk.Dated) bool { return file.Path == s.Transcript })
	for _, file := range files[:min(len(files), most)] {
		if other, err := s.Session(Ref{Transcript: file.Path}); err == nil {
			others = append(others, other)
		}
	}
	return others
}

// Archive stores a call's result if the settings and the result allow it, and
// returns the stub to send in its place, or "".
func (s *Session) Archive(call *session.Call) (string, error) {
	if !s.Settings.Archive || s.Settings.DryRun || !archive.Suits(call, int(s.Settings.ArchiveOver)) {
		return "", nil
	}
	// A subagent's results are kept with its parent's, whose tools it shares.
	err := s.files.Update("", func(state *store.State) {
		if s.Agent == "" {
			state.Transcript = s.Transcript
		}
	})
	if err == nil {
		err = s.files.Archive(call.ID, call.Output, int64(s.Settings.ArchiveMegabytes)<<20)
	}
	if err != nil {
		return "", err
	}
	return archive.Stub(call.Output), nil
}

// claimStubs keeps the results that a fork's copied stubs stand for from going with its parent.
func (s *Session) claimStubs() (err error) {
	readErr := s.each(func(step session.Step) bool {
		for _, call := range step.Calls {
			if id := archive.IDIn(call.Output); id != "" && err == nil {
				err = s.files.Claim(id, call.ID)
			}
		}
		return err == nil
	})
	return cmp.Or(readErr, err)
}
