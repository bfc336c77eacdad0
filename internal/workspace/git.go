package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// gitTime is how long git is given for all that it is asked.
	gitTime    = time.Second
	maxCommits = 100
)

// Git is what git says of a repository.
type Git struct {
	// Branch names it, with its upstream and how far they are apart.
	Branch string
	// UnderWay is the operation that has been begun and not finished, such as "merge", or "".
	UnderWay string
	// Commits have the oldest first, each as its short hash and its subject.
	Commits []string
	// Uncommitted has a line of git's short status for each file, with its path from the folder that was asked about.
	Uncommitted []string
	// Uncompared counts the files that may have changed, which only their filter could tell.
	Uncompared int
	// HidesUntracked is set when the user has told git not to list such files.
	HidesUntracked bool
}

func inBackground[T any](work func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- work() }()
	return result
}

func readGit(dir string, since time.Time) *Git {
	ctx, cancel := context.WithTimeout(context.Background(), gitTime)
	defer cancel()
	here := repository{dir: dir}
	commits := inBackground(func() []string { return here.commitsSince(ctx, since) })
	hidesUntracked := inBackground(func() bool { return here.hidesUntracked(ctx) })
	places, err := here.ask(ctx, '\n', "rev-parse", "--absolute-git-dir", "--show-toplevel", "--show-prefix")
	if err != nil || len(places) < 2 {
		return nil
	}
	gitDir, top, subfolder := places[0], repository{dir: places[1]}, strings.Join(places[2:], "")
	top.emptied, err = filterSettings(ctx, top.dir)
	if err != nil {
		return nil
	}
	status, err := top.ask(ctx, 0, "status", "--porcelain", "-z", "--branch", "--no-renames")
	if err != nil || len(status) == 0 {
		return nil
	}
	git := &Git{
		Branch: strings.TrimPrefix(status[0], "## "), UnderWay: operationIn(gitDir),
		Commits: <-commits, HidesUntracked: <-hidesUntracked,
	}
	var modified []string
	for _, line := range status[1:] {
		if line[1] == 'M' {
			modified = append(modified, line[3:])
		}
	}
	uncompared := top.uncompared(ctx, modified)
	git.Uncompared = len(uncompared)
	for _, line := range status[1:] {
		staged, unstaged, path := line[:1], line[1:2], line[3:]
		if slices.Contains(uncompared, path) {
			unstaged = " "
		}
		if staged+unstaged != "  " {
			git.Uncommitted = append(git.Uncommitted, staged+unstaged+" "+pathFrom(subfolder, path))
		}
	}
	return git
}

// pathFrom rewrites a path from the top of a repository as one from a folder in it.
func pathFrom(subfolder, path string) string {
	relative, _ := filepath.Rel("/"+subfolder, "/"+path) // two absolute paths always have one
	if strings.HasSuffix(path, "/") {
		relative += "/"
	}
	return filepath.ToSlash(relative)
}

// operations are known by what they leave in git's folder. A rebase can itself be at a merge or a cherry-pick.
var operations = [...]struct{ path, name string }{
	{"rebase-apply/applying", "git am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"},
	{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	{"sequencer/todo", "cherry-pick or revert of several commits"}, {"BISECT_LOG", "bisect"},
}

func operationIn(gitDir string) string {
	for _, operation := range operations {
		if _, err := os.Stat(filepath.Join(gitDir, operation.path)); err == nil {
			return operation.name
		}
	}
	return ""
}

func (r repository) commitsSince(ctx context.Context, since time.Time) []string {
	if since.IsZero() {
		return nil
	}
	// A repository with no commit has no log.
	commits, _ := r.ask(ctx, '\n', "log", "--no-show-signature", "--first-parent", "--reverse", "--format=%h %s",
		fmt.Sprint("--max-count=", maxCommits), "--since="+since.UTC().Format(time.RFC3339))
	return commits
}

func (r repository) hidesUntracked(ctx context.Context) bool {
	setting, _ := r.ask(ctx, '\n', "config", "status.showUntrackedFiles") // it fails if that is not set
	return slices.Contains([]string{"no", "false", "off", "0"}, strings.ToLower(strings.Join(setting, "")))
}
