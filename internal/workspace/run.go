package workspace

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// This file runs git so that it takes no lock, reaches no network and starts no other program.

const emptyVariable = "SHOULD_COMPACT_EMPTY"

// A repository is a folder to ask git about.
type repository struct {
	dir string
	// emptied are settings that git is to take as empty.
	emptied []string
}

// ask returns the parts of what git prints, between separators.
func (r repository) ask(ctx context.Context, separator rune, args ...string) ([]string, error) {
	fixed := []string{
		"--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "protocol.allow=never",
	}
	for _, setting := range r.emptied {
		// This form takes a name with an equals sign in it, as -c does not.
		fixed = append(fixed, "--config-env="+setting+"="+emptyVariable)
	}
	command := exec.CommandContext(ctx, "git", append(fixed, args...)...)
	command.Dir, command.WaitDelay = r.dir, gitTime/10
	// These would have git look at another repository than the folder's.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, name)
	})
	command.Env = append(command.Env, emptyVariable+"=", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "LC_ALL=C")
	output, err := command.Output()
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == separator }), err
}
