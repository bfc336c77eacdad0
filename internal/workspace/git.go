package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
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
	// Commits have the oldest first, each as its short hash and its subject.
	Commits []string
	// Uncommitted has a line of git's short status for each file.
	Uncommitted []string
}

func readGit(dir string, since time.Time) *Git {
	ctx, cancel := context.WithTimeout(context.Background(), gitTime)
	defer cancel()
	commits := make(chan []string, 1)
	go func() { commits <- commitsSince(ctx, dir, since) }()
	status, err := runGit(ctx, dir, filterSettings(ctx, dir),
		"status", "--porcelain", "--branch", "--no-renames", "--ignore-submodules=dirty", "--untracked-files=normal")
	if err != nil || len(status) == 0 {
		return nil
	}
	return &Git{Branch: strings.TrimPrefix(status[0], "## "), Uncommitted: status[1:], Commits: <-commits}
}

func commitsSince(ctx context.Context, dir string, since time.Time) []string {
	if since.IsZero() {
		return nil
	}
	// A repository with no commit has no log.
	commits, _ := runGit(ctx, dir, nil, "log", "--no-show-signature", "--first-parent", "--reverse", "--format=%h %s",
		fmt.Sprint("--max-count=", maxCommits), "--since="+since.UTC().Format(time.RFC3339))
	return commits
}

// filterSettings names the settings of each filter, which git would run on a file that may have changed.
func filterSettings(ctx context.Context, dir string) []string {
	keys, _ := runGit(ctx, dir, nil, "config", "--name-only", "--get-regexp", `^filter\.`) // it fails if there is none
	return keys
}

// runGit returns the lines that git prints, with some of its settings emptied.
func runGit(ctx context.Context, dir string, emptied []string, args ...string) ([]string, error) {
	fixed := []string{
		"--no-optional-locks", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "core.quotePath=false", "-c", "protocol.allow=never",
	}
	for _, setting := range emptied {
		// This form takes a name with an equals sign in it, as -c does not.
		fixed = append(fixed, "--config-env="+setting+"="+emptyVariable)
	}
	command := exec.CommandContext(ctx, "git", append(fixed, args...)...)
	command.Dir, command.WaitDelay = dir, gitTime/10
	// These would have git look at another repository than the folder's.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, name)
	})
	command.Env = append(command.Env, emptyVariable+"=", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "LC_ALL=C")
	output, err := command.Output()
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' }), err
}

const emptyVariable = "SHOULD_COMPACT_EMPTY"
