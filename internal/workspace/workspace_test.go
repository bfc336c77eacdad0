//go:build unix

package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"should-compact/internal/process"
	tt "should-compact/internal/transcripttest"
)

// newRepository runs a script in a new one, which has a commit from long ago.
func newRepository(t *testing.T, script string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("HOME", t.TempDir())
	const start = `git init -q -b main; git config user.name dev; git config user.email dev@example.com; echo one > a.txt; git add .
		GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -qm old; `
	command := exec.Command("sh", "-ec", start+script)
	command.Dir = t.TempDir()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return command.Dir
}

func TestWhatGitSays(t *testing.T) {
	const diverge = `git checkout -qb other; echo A > a.txt; git commit -qam A; git checkout -q main; echo B > a.txt; git commit -qam B; `
	const submodule = `git clone -q . .git/library; git -c protocol.file.allow=always submodule -q add "$PWD/.git/library" lib; git commit -qm lib; `
	const filter = `git config filter.up.clean 'tr a-z A-Z'; echo '*.up filter=up' > .git/info/attributes; echo abc > b.up; touch -t 202001010000 b.up
		git add b.up; git commit -qm up; `
	for name, test := range map[string]struct {
		script, folder string
		want           Git
	}{
		"changes":           {script: "echo two > a.txt; echo x > 'é b.txt'", want: Git{Uncommitted: []string{" M a.txt", "?? é b.txt"}}},
		"from a subfolder":  {"mkdir -p web/new; echo x > web/b; git add web; echo x > web/new/c; echo two > a.txt", "web", Git{Uncommitted: []string{" M ../a.txt", "A  b", "?? new/"}}},
		"a dirty submodule": {script: submodule + "echo two > lib/a.txt", want: Git{Uncommitted: []string{" M lib"}}},
		"a clean submodule": {script: submodule},
		"untracked hidden":  {script: "git config status.showUntrackedFiles no; echo x > private", want: Git{HidesUntracked: true}},
		"untracked in full": {script: "git config status.showUntrackedFiles all; mkdir d; echo x > d/e", want: Git{Uncommitted: []string{"?? d/e"}}},
		"a filter, touched": {script: filter + "touch b.up; echo two > a.txt", want: Git{Uncommitted: []string{" M a.txt"}, Uncompared: 1}},
		"a filter, changed": {script: filter + "echo more >> b.up", want: Git{Uncommitted: []string{" M b.up"}}},
		"a resolved merge":  {script: diverge + "git merge other || git checkout -q --ours a.txt; git add a.txt", want: Git{UnderWay: "merge"}},
		"a cherry-pick":     {script: diverge + "git cherry-pick other || true", want: Git{UnderWay: "cherry-pick", Uncommitted: []string{"UU a.txt"}}},
		"a rebase":          {script: diverge + "git rebase other || true", want: Git{Branch: "HEAD (no branch)", UnderWay: "rebase", Uncommitted: []string{"UU a.txt"}}},
	} {
		t.Run(name, func(t *testing.T) {
			if test.want.Branch == "" {
				test.want.Branch = "main"
			}
			got := Read(process.Current(), filepath.Join(newRepository(t, test.script), test.folder), time.Time{})
			if diff := cmp.Diff(&test.want, got.Git); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOnlyTheSessionsCommitsAreListed(t *testing.T) {
	dir := newRepository(t, `git commit -q --allow-empty -m 'Sum the items'`)
	if git := Read(process.Current(), dir, time.Now().Add(-time.Hour)).Git; len(git.Commits) != 1 || !strings.HasSuffix(git.Commits[0], " Sum the items") {
		t.Errorf("%+v", git)
	}
	if Read(process.Current(), filepath.Join(dir, "gone"), time.Time{}) != nil {
		t.Error("a folder that is gone was read")
	}
}

func TestWhetherAFileStillHasAText(t *testing.T) {
	project := Read(process.Current(), newRepository(t, `printf 'one\r\ntwo' > b.txt; mkfifo pipe; echo x > ~/notes.md`), time.Time{})
	for _, test := range []struct {
		path, text string
		want       bool
	}{
		{"b.txt", "one\ntwo\n", true}, {"b.txt", "on\n", false}, {"~/notes.md", "x\n", true}, {"gone", "", false}, {"pipe", "", false},
	} {
		if project.Has(test.path, test.text) != test.want {
			t.Errorf("%+v", test)
		}
	}
	if !project.ChangedSince("b.txt", time.Now().Add(-time.Hour)) || project.ChangedSince("b.txt", time.Now().Add(time.Hour)) {
		t.Error("the file's time is misread")
	}
}

func TestNoProgramOfTheRepositorysIsRun(t *testing.T) {
	dir := newRepository(t, `printf '#!/bin/sh\ntouch ran\ncat\n' > .git/run; chmod +x .git/run; cp .git/run .git/hooks/post-index-change
		echo 'a.txt filter=x=y' > .git/info/attributes; touch -t 203001010000 a.txt
		for key in core.fsmonitor filter.x=y.clean filter.x=y.process gpg.program; do git config "$key" "$PWD/.git/run"; done
		git config filter.x=y.required true; git config log.showSignature true
		git init -q inner; cd inner; echo one > b.txt; git add .; git -c user.name=dev -c user.email=dev@example.com commit -qm inner
		echo 'b.txt filter=own' > .git/info/attributes; touch -t 203001010000 b.txt; git config filter.own.clean 'touch ../ran; cat'
		cd ..; git -c core.fsmonitor= -c core.hooksPath=none update-index --add --cacheinfo "160000,$(git -C inner rev-parse HEAD),inner"; rm -f ran`)
	index, _ := os.ReadFile(filepath.Join(dir, ".git/index"))
	got := Read(process.Current(), dir, time.Unix(1, 0))
	after, _ := os.ReadFile(filepath.Join(dir, ".git/index"))
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil || got.Git == nil || string(index) != string(after) {
		t.Errorf("a program ran: %t; git said %+v", err == nil, got.Git)
	}
}

func TestFilesAreComparedWhenGitIsMissingOrSlow(t *testing.T) {
	dir, slow := t.TempDir(), t.TempDir()
	tt.Write(t, filepath.Join(dir, "a.txt"), "one\n")
	if err := os.Chmod(tt.Write(t, filepath.Join(slow, "git"), "#!/bin/sh\nexec sleep 600\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{slow + ":" + os.Getenv("PATH"), t.TempDir()} {
		t.Setenv("PATH", path)
		if got := Read(process.Current(), dir, time.Now()); got.Git != nil || !got.Has("a.txt", "one\n") {
			t.Errorf("%+v", got)
		}
	}
}
