package store

import (
	"os"
	"slices"
	"strings"
	"testing"

	"should-compact/internal/disk"
)

func TestNoTextIsStoredWithItsSecret(t *testing.T) {
	const text = "DB_PASSWORD=swordfish make"
	for name, write := range map[string]func(Session) error{
		"a line of the log": func(s Session) error { return s.Locked(func() error { return s.AddLogLine(text) }) },
		"a hook's command":  func(s Session) error { return s.AddHookRun("", HookRun{Command: text}) },
		"a hook's output":   func(s Session) error { return s.AddHookRun("", HookRun{Output: text}) },
	} {
		s, stored := newSession(t), ""
		if err := write(s); err != nil {
			t.Fatal(err)
		}
		for path := range disk.Files(s.Store.Dir) {
			content, _ := os.ReadFile(path)
			stored += string(content)
		}
		if strings.Contains(stored, "swordfish") || !strings.Contains(stored, "DB_PASSWORD=[REDACTED] make") {
			t.Errorf("%s:\n%s", name, stored)
		}
	}
}

func TestHookRunsAreGivenBackOnceAndInOrder(t *testing.T) {
	s, want := newSession(t), []HookRun{{Command: "lint", Output: "ok"}, {Command: "save", Output: "no room", Failed: true}}
	for _, run := range want {
		if err := s.AddHookRun("", run); err != nil {
			t.Fatal(err)
		}
	}
	for _, want := range [][]HookRun{want, nil} {
		if got, err := s.TakeHookRuns(""); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}
