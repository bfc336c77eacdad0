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

// Search finds what a session has held, by its words or by an ID.
type Search struct{ *Session }

// maxSessions is how many of a folder's other sessions are searched, the newest first.
const maxSessions = 20

// Recall searches the session and those that it was forked from, and with project set the
// folder's others too. A query that only names a line, such as L70, fetches that.
func (s Search) Recall(query string, maxTokens int, project bool) (recall.Bundle, error) {
	tail, err := s.waiter().tailWithLatestStep()
	if err != nil {
		return recall.Bundle{}, err
	}
	if line := strings.TrimSpace(query); IsLineID(line) {
		if text, err := s.Fetch(line); err == nil {
			return recall.BundleOfLine(line, text, maxTokens), nil
		}
	}
	sources := []recall.Source{s.source("")}
	for generation, ancestor := range s.relatives().ancestors() {
		if project && slices.ContainsFunc(s.relatives().others(maxSessions), func(o *Session) bool { return o.ID == ancestor.ID }) {
			continue // all of it is searched below
		}
		source := ancestor.Search().source(ancestor.ID)
		// That session's own index has what it went on to do.
		source.Index = s.files.Path(fmt.Sprintf("ancestor-%d.sqlite", generation+1))
		sources = append(sources, source)
	}
	if project {
		for _, other := range s.relatives().others(maxSessions) {
			sources = append(sources, other.Search().source(other.ID))
		}
	}
	return recall.Search(sources, recall.Query{Text: query, MaxTokens: maxTokens, Tail: tail.Tail})
}

func (s Search) source(name string) recall.Source {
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
func (rel relatives) others(most int) (others []*Session) {
	var paths []string
	if locator, ok := rel.Host.(host.Locator); ok {
		paths = locator.Siblings(rel.Transcript)
	} else {
		paths = rel.copiesIn(rel.Client.Dir)
	}
	files := slices.DeleteFunc(disk.NewestFirst(paths), func(file disk.Dated) bool { return file.Path == rel.Transcript })
	for _, file := range files[:min(len(files), most)] {
		if other, err := rel.Project.Session(Ref{Transcript: file.Path}); err == nil {
			others = append(others, other)
		}
	}
	return others
}

// Archive stores a call's result if the settings and the result allow it, and
// returns the stub to send in its place, or "".
func (res Results) Archive(call *session.Call) (string, error) {
	if !res.Settings.Archive || res.Settings.DryRun || !archive.Suits(call, int(res.Settings.ArchiveOver)) {
		return "", nil
	}
	// A subagent's results are kept with its parent's, whose tools it shares.
	err := res.files.Update("", func(state *store.State) {
		if res.Agent == "" {
			state.Transcript = res.Transcript
		}
	})
	if err == nil {
		err = res.files.Archive(call.ID, call.Output, int64(res.Settings.ArchiveMegabytes)<<20)
	}
	if err != nil {
		return "", err
	}
	return archive.Stub(call.Output), nil
}

// claimStubs keeps the results that a fork's copied stubs stand for from going with its parent.
func (rel relatives) claimStubs() (err error) {
	readErr := rel.each(func(step session.Step) bool {
		for _, call := range step.Calls {
			if id := archive.IDIn(call.Output); id != "" && err == nil {
				err = rel.files.Claim(id, call.ID)
			}
		}
		return err == nil
	})
	return cmp.Or(readErr, err)
}
