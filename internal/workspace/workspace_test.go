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

// repository runs a script in a new one, which has a commit from long ago.
func repository(t *testing.T, script string) string {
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

func TestHowAProjectStands(t *testing.T) {
	dir := repository(t, `git checkout -qb cents; git commit -q --allow-empty -m 'Sum the items'; echo two > a.txt; echo x > é.txt
		printf 'a\0b' > binary; mkfifo pipe; ln -s a.txt link; printf 'binary\npipe\nlink\n' > .git/info/exclude`)
	got := Read(process.Current(), dir, []string{"a.txt", "gone", "binary", "pipe", "link"}, time.Now().Add(-time.Hour))
	const irregular = "not given, as it is not a regular file"
	want := map[string]File{
		"a.txt": {Text: "two\n"}, "gone": {Problem: "no longer on the disk"}, "binary": {Problem: "not given, as it is not Unicode text"},
		"pipe": {Problem: irregular}, "link": {Problem: irregular},
	}
	if diff := cmp.Diff(want, got.Files) + cmp.Diff([]string{" M a.txt", "?? é.txt"}, got.Git.Uncommitted); diff != "" {
		t.Error(diff)
	}
	if git := got.Git; git.Branch != "cents" || len(git.Commits) != 1 || !strings.HasSuffix(git.Commits[0], " Sum the items") {
		t.Errorf("%+v", git)
	}
	if Read(process.Current(), filepath.Join(dir, "gone"), nil, time.Time{}) != nil {
		t.Error("a folder that is gone was read")
	}
}

func TestNoProgramOfTheRepositorysIsRun(t *testing.T) {
	dir := repository(t, `printf '#!/bin/sh\ntouch ran\ncat\n' > .git/run; chmod +x .git/run; cp .git/run .git/hooks/post-index-change
		echo 'a.txt filter=x=y' > .git/info/attributes; touch -t 203001010000 a.txt
		for key in core.fsmonitor filter.x=y.clean filter.x=y.process gpg.program; do git config "$key" "$PWD/.git/run"; done
		git config filter.x=y.required true; git config log.showSignature true`)
	index, _ := os.ReadFile(filepath.Join(dir, ".git/index"))
	got := Read(process.Current(), dir, nil, time.Unix(1, 0))
	after, _ := os.ReadFile(filepath.Join(dir, ".git/index"))
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil || got.Git == nil || string(index) != string(after) {
		t.Errorf("a program ran: %t; git said %+v", err == nil, got.Git)
	}
}

func TestFilesAreReadWhenGitIsMissingOrSlow(t *testing.T) {
	dir, slow := t.TempDir(), t.TempDir()
	tt.Write(t, filepath.Join(dir, "a.txt"), "one\n")
	if err := os.Chmod(tt.Write(t, filepath.Join(slow, "git"), "#!/bin/sh\nexec sleep 600\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{slow + ":" + os.Getenv("PATH"), t.TempDir()} {
		t.Setenv("PATH", path)
		if got := Read(process.Current(), dir, []string{"a.txt"}, time.Now()); got.Git != nil || got.Files["a.txt"].Text != "one\n" {
			t.Errorf("%+v", got)
		}
	}
}

func TestAPathMayStartFromHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	tt.Write(t, filepath.Join(home, "notes.md"), "one\n")
	if got := Read(process.Current(), t.TempDir(), []string{"~/notes.md"}, time.Time{}); got.Files["~/notes.md"].Text != "one\n" {
		t.Errorf("%+v", got)
	}
}
