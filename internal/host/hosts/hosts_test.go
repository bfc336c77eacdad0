package hosts

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/process"
	tt "should-compact/internal/transcripttest"
	"should-compact/session"
)

// Every host must pass these. A new one also needs a recorder in transcripttest.

func eachHost(t *testing.T, test func(*testing.T, host.Host, func(...tt.Move) string)) {
	t.Helper()
	for _, h := range All() {
		t.Run(h.Name(), func(t *testing.T) {
			test(t, h, func(story ...tt.Move) string { return tt.Recorders[h.Name()](t, story) })
		})
	}
}

func stepsIn(t *testing.T, h host.Host, path string) (steps []session.Step) {
	t.Helper()
	gaps, err := h.Read(path, host.ReadOptions{}, func(step session.Step) bool {
		steps = append(steps, step)
		return true
	})
	if err != nil || gaps != nil {
		t.Fatal(gaps, err)
	}
	return steps
}

var story = []tt.Move{
	{Prompt: "Fix the total."}, {Edit: "/shop/a.go", Size: 50_000}, {Command: "go test", Output: "ok", Size: 51_000}, {Text: "Fixed.", Size: 52_000},
}

func TestAStoryIsReadAsItHappened(t *testing.T) {
	eachHost(t, func(t *testing.T, h host.Host, record func(...tt.Move) string) {
		var got []tt.Move
		for _, step := range stepsIn(t, h, record(story...)) {
			move := tt.Move{Text: step.Text, Size: step.Tokens}
			if step.Kind == session.Prompt {
				move = tt.Move{Prompt: step.Text}
			}
			for _, call := range step.Calls {
				if call.Action == session.Edit && call.Outcome == session.Done {
					move.Edit = call.Target
				} else if call.Action == session.Shell {
					move.Command, move.Output = call.Target, call.Output
				}
			}
			got = append(got, move)
		}
		if diff := cmp.Diff(story, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestItsFilesAreFoundAndTheTailIsTheirEnd(t *testing.T) {
	eachHost(t, func(t *testing.T, h host.Host, record func(...tt.Move) string) {
		path := record(slices.Repeat(story, 10)...)
		if named, _ := Named(h.Name()); named != h || ForFile(path) != h || !slices.Equal(SessionsUnder(filepath.Dir(path)), []string{path}) || h.SessionID(path) == "" {
			t.Errorf("%s is not found as its own", path)
		}
		var want session.Tail
		for _, step := range stepsIn(t, h, path) {
			want.Push(step)
		}
		got, err := host.ReadTail(h, path, host.ReadOptions{}, true)
		if diff := cmp.Diff(want, got.Tail); err != nil || diff != "" {
			t.Error(err, diff)
		}
	})
}

func TestReadingStopsWhenToldAndNamesAMissingFile(t *testing.T) {
	eachHost(t, func(t *testing.T, h host.Host, record func(...tt.Move) string) {
		path, visits := record(story...), 0
		stop := func(session.Step) bool { visits++; return false }
		if _, err := h.Read(path, host.ReadOptions{}, stop); err != nil || visits != 1 {
			t.Errorf("%d visits, %v", visits, err)
		}
		_ = os.Remove(path)
		if _, err := h.Read(path, host.ReadOptions{}, stop); !disk.Missing(err) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v", err)
		}
	})
}

func TestInstallingIsSeenRepeatableAndUndone(t *testing.T) {
	eachHost(t, func(t *testing.T, h host.Host, _ func(...tt.Move) string) {
		for _, scope := range []install.Scope{install.User, install.Project, install.Local} {
			root := t.TempDir()
			env := map[string]string{"HOME": filepath.Join(root, "home")}
			p := process.Process{Dir: filepath.Join(root, "project"), Now: time.Now, Getenv: func(name string) string { return env[name] }}
			request := install.Request{Process: p, Dir: p.Dir, StateDir: t.TempDir(), Scope: scope, Observe: true}
			apply := func(plan install.Plan, err error) (changed bool) {
				if err := errors.Join(err, plan.Apply()); err != nil {
					t.Fatal(err)
				}
				return !plan.Empty()
			}
			if h.IsInstalled(p) || !apply(h.Install(request)) || !h.IsInstalled(p) || !h.Settings(p, "").Observe || apply(h.Install(request)) {
				t.Errorf("%s: the installation is not seen, or not settled", scope)
			}
			apply(h.Uninstall(request))
			var report install.Report
			h.Check(request, &report)
			if left := slices.Collect(disk.Files(root)); left != nil || report.Healthy() {
				t.Errorf("%s: left %q, and found %+v", scope, left, report.Findings)
			}
		}
	})
}

func TestAnExcerptIsASessionOfItsOwn(t *testing.T) {
	eachHost(t, func(t *testing.T, h host.Host, record func(...tt.Move) string) {
		path := record(story...)
		whole := stepsIn(t, h, path)
		excerpter := h.(host.Excerpter)
		name, content, err := excerpter.Excerpt(path, host.Excerpt{
			Lines: host.Span{First: whole[1].Line, Last: whole[3].Line - 1}, Counted: whole[2].Line, AddTokens: 7,
			Clean: strings.NewReplacer("/shop/", "/work/").Replace,
		})
		if err != nil {
			t.Fatal(err)
		}
		cut := tt.Write(t, filepath.Join(t.TempDir(), name), string(content))
		steps := stepsIn(t, ForFile(cut), cut)
		if len(steps) != 2 || steps[0].Calls[0].Target != "/work/a.go" || steps[0].Tokens != 50_000 || steps[1].Tokens != 51_007 {
			t.Errorf("%s was read as %+v", content, steps)
		}
	})
}

func TestNarrationIsTheAgentsTextAndThinkingIsNot(t *testing.T) {
	eachHost(t, func(t *testing.T, h host.Host, record func(...tt.Move) string) {
		const said = "The fault is in the importer."
		path := record(story[0], tt.Move{Thinking: "Perhaps the moon.", Narration: said, Command: "ls", Size: 50_000})
		excerpter := h.(host.Excerpter)
		name, excerpt, _ := excerpter.Excerpt(path, host.Excerpt{Lines: host.Span{First: 1, Last: 9}, Clean: strings.Clone})
		for _, path := range []string{path, tt.Write(t, filepath.Join(t.TempDir(), name), string(excerpt))} {
			if got := stepsIn(t, h, path)[1].Text; got != said {
				t.Errorf("got %q from %s", got, path)
			}
		}
	})
}
