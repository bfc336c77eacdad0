package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"should-compact/internal/disk"
	"should-compact/internal/prune"
	"should-compact/internal/sessionlog"
	tt "should-compact/internal/transcripttest"
)

func newSession(t *testing.T) Session {
	t.Helper()
	return Store{Dir: filepath.Join(t.TempDir(), "state"), Now: time.Now}.Session("s1")
}

func pin(s Session, text string) error {
	return s.AddFacts(func(sessionlog.Facts) (sessionlog.Facts, error) {
		return sessionlog.Facts{sessionlog.NewFact(sessionlog.Constraint, text)}, nil
	})
}

// writeAll changes each kind of file once.
func writeAll(s Session, text string) error {
	return errors.Join(
		s.Update("", func(state *State) { state.BackgroundTasks++; _ = s.AddLogLine(text) }),
		pin(s, text), s.Store.Record(Entry{Kind: Decision, Session: s.ID}))
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	s := newSession(t)
	var writers sync.WaitGroup
	for i := range 32 {
		writers.Go(func() {
			if err := writeAll(s, fmt.Sprint("note ", i)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	state, _ := s.State("")
	log, _ := s.Log()
	entries, _ := s.Store.History()
	if state.BackgroundTasks != 32 || len(log.Facts()) != 32 || strings.Count(log.Text, "note ") != 64 || len(entries) != 32 {
		t.Errorf("%d updates, %d entries, and the log\n%s", state.BackgroundTasks, len(entries), log.Text)
	}
	for path := range disk.Files(s.Store.Dir) {
		file, _ := os.Stat(path)
		folder, _ := os.Stat(filepath.Dir(path))
		if runtime.GOOS != "windows" && (file.Mode().Perm() != 0o600 || folder.Mode().Perm() != 0o700) {
			t.Errorf("%s has mode %v in a folder of mode %v", path, file.Mode(), folder.Mode())
		}
	}
}

func files(s Session) []string { return []string{s.statePath(""), s.logPath(), s.Store.historyPath()} }

func TestACorruptFileIsSetAsideAndRebuilt(t *testing.T) {
	s := newSession(t)
	const damaged = "\x00\x00junk\n- CONSTRAINT: still readable\n"
	for _, path := range files(s) {
		tt.Write(t, path, damaged)
	}
	if err := writeAll(s, "new"); err != nil {
		t.Fatal(err)
	}
	for _, path := range files(s) {
		copies, _ := filepath.Glob(path + ".corrupt-*")
		if len(copies) != 1 {
			t.Fatalf("copies of %s: %q", path, copies)
		}
		if kept, _ := os.ReadFile(copies[0]); string(kept) != damaged {
			t.Errorf("%s holds %q", copies[0], kept)
		}
	}
	if log, _ := s.Log(); len(log.Facts()) != 2 || !log.intact {
		t.Error(log.Text)
	}
}

func TestANewerFileIsLeftAlone(t *testing.T) {
	s := newSession(t)
	newer := []string{`{"version":2,"window":"changed type"}`, logHeader + "2 -->\n", `{"version":2}` + "\n"}
	for i, path := range files(s) {
		tt.Write(t, path, newer[i])
	}
	if err := writeAll(s, "x"); !errors.Is(err, disk.ErrNewer) {
		t.Errorf("got %v", err)
	}
	s.Store.Now = func() time.Time { return time.Now().Add(2 * Retention) }
	_, _ = s.Store.Collect(0, false)
	for i, path := range files(s) {
		if got, _ := os.ReadFile(path); string(got) != newer[i] {
			t.Errorf("%s became %q", path, got)
		}
	}
}

func TestAHeldLockIsGivenUpOn(t *testing.T) {
	s := newSession(t)
	lock := flock.New(tt.Write(t, s.Path("lock"), ""))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if err := pin(s, "x"); err == nil || !strings.Contains(err.Error(), "held by another process") {
		t.Errorf("got %v", err)
	}
}

func TestHistoryKeepsTheNewestAndSurvivesATornLine(t *testing.T) {
	s := newSession(t).Store
	var old strings.Builder
	for i := 0; old.Len() <= maxHistoryBytes; i++ {
		fmt.Fprintf(&old, `{"version":1,"kind":"decision","session":"s","tokens":%d}`+"\n", i)
	}
	tt.Write(t, s.historyPath(), old.String()+`{"version":1,"ki`)
	if err := s.Record(Entry{Kind: Compaction}); err != nil {
		t.Fatal(err)
	}
	entries, _ := s.History()
	content, _ := os.ReadFile(s.historyPath())
	if len(entries) != maxEntries || entries[maxEntries-1].Kind != Compaction || strings.Count(string(content), "\n") != maxEntries {
		t.Errorf("%d entries in %d bytes", len(entries), len(content))
	}
}

func TestCollect(t *testing.T) {
	s := newSession(t).Store
	there := tt.Write(t, filepath.Join(t.TempDir(), "there.jsonl"), "")
	for id, transcript := range map[string]string{"gone": there + ".not", "kept": there, "old": there} {
		_ = s.Session(id).Update("", func(state *State) { state.Transcript = transcript })
	}
	for path := range disk.Files(s.Session("old").Path()) {
		_ = os.Chtimes(path, time.Time{}, time.Now().Add(-Retention-day))
	}
	if err := s.CollectDaily(); err != nil || len(s.Sessions()) != 2 {
		t.Errorf("by itself it left %v (%v); want the two recent ones", s.Sessions(), err)
	}
	if removed, _ := s.Collect(0, false); len(removed) != 1 || s.Sessions()[0].ID != "kept" {
		t.Errorf("removed %v", removed)
	}
}

func FuzzFiles(f *testing.F) {
	for _, seed := range []string{"", `{"version":1,"batch":7}`, emptyLog + "- ID: x <!-- -->", "- ID: a <!-- 2026-01-01T00:00:00Z %zz -->", logHeader} {
		f.Add(seed, "a fact <!-- x -->\n## NARRATIVE")
	}
	f.Fuzz(func(t *testing.T, content, text string) {
		s := newSession(t)
		for _, path := range files(s) {
			tt.Write(t, path, content)
		}
		want := sessionlog.NewFact(sessionlog.Constraint, text)
		if err := writeAll(s, text); errors.Is(err, disk.ErrNewer) || want.Text == "" {
			return
		}
		log, _ := s.Log()
		for _, fact := range log.Facts() {
			if fact.Text == want.Text {
				return
			}
		}
		t.Errorf("%q is not in\n%s", want.Text, log.Text)
	})
}

func TestCollectLeavesWhatWeDidNotMake(t *testing.T) {
	s := newSession(t)
	_ = writeAll(s, "x")
	var theirs []string
	for _, name := range []string{"sessions/2025/state.json", "sessions/s1/notes.txt", "clients/7.json", "archive/v1/photos.gz", ".draft.tmp"} {
		theirs = append(theirs, tt.Write(t, filepath.Join(s.Store.Dir, name), "mine"))
	}
	s.Store.Now = func() time.Time { return time.Now().Add(2 * Retention) }
	if removed, err := s.Store.Collect(0, false); err != nil || len(removed) != 1 || s.HasLog() {
		t.Errorf("removed %v: %v", removed, err)
	}
	for _, path := range theirs {
		if disk.Size(path) == 0 {
			t.Errorf("%s is gone", path)
		}
	}
}

func TestAPromptThatWasStoredAsAConstraintIsShownAsAPrompt(t *testing.T) {
	const stored = "- CONSTRAINT: Fix it. <!-- 2026-12-25T09:00:00Z u1 1 -->\n- CONSTRAINT: Use cents. <!-- 2026-12-25T09:00:00Z -->\n"
	shown := Log{Text: stored}.Without(func(sessionlog.Fact) bool { return false }).Text
	if want := strings.Replace(stored, "CONSTRAINT", "PROMPT", 1); shown != want {
		t.Errorf("got\n%s", shown)
	}
}

func TestThinkingThatWasStoredAsACountStaysDropped(t *testing.T) {
	pruned := Pruned{Calls: prune.Marks{}, Hidden: []string{"c1"}, DroppedCount: 2}
	pruned.Hide([]string{"c1"}, []string{"a", "b", "c"})
	pruned.Hide([]string{"c1"}, []string{"c", "d"})
	if !slices.Equal(pruned.Dropped, []string{"a", "b"}) {
		t.Error(pruned.Dropped)
	}
}
