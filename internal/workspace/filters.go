package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// This file does without filters, the programs that git runs on a file before it compares that with a commit.

// filterSettings names the settings of each filter in a repository and in those within it, since git looks into them.
func filterSettings(ctx context.Context, top string) ([]string, error) {
	r := repository{dir: top}
	settings := inBackground(func() []string {
		// This fails if there is none.
		names, _ := r.ask(ctx, 0, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
		return names
	})
	entries, err := r.ask(ctx, 0, "ls-files", "-z", "--stage")
	names := <-settings
	for _, entry := range entries {
		if !strings.HasPrefix(entry, submoduleMode) || err != nil {
			continue
		}
		_, path, _ := strings.Cut(entry, "\t")
		if _, missing := os.Lstat(filepath.Join(top, path, ".git")); missing == nil {
			var theirs []string
			theirs, err = filterSettings(ctx, filepath.Join(top, path))
			names = append(names, theirs...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

const submoduleMode = "160000 "

// uncompared returns those of some paths that only their filter could show to be changed or not.
// Git calls a file changed, without running that, if it has another size than when it was added.
func (r repository) uncompared(ctx context.Context, paths []string) (found []string) {
	if r.emptied == nil || paths == nil {
		return nil
	}
	// Each path is followed by "filter" and the filter's name.
	attributes, err := r.ask(ctx, 0, append([]string{"check-attr", "-z", "filter", "--"}, paths...)...)
	if err != nil {
		return paths
	}
	for attribute := range slices.Chunk(attributes, 3) {
		section := "filter." + attribute[len(attribute)-1] + "."
		isItsSetting := func(name string) bool { return strings.HasPrefix(name, section) }
		if slices.ContainsFunc(r.emptied, isItsSetting) && !r.hasAnotherSize(ctx, attribute[0]) {
			found = append(found, attribute[0])
		}
	}
	return found
}

func (r repository) hasAnotherSize(ctx context.Context, path string) bool {
	info, err := os.Lstat(filepath.Join(r.dir, path))
	lines, _ := r.ask(ctx, '\n', "ls-files", "--debug", "--", path) // without an answer nothing is claimed
	for _, line := range lines {
		if rest, found := strings.CutPrefix(line, "  size: "); found && err == nil {
			digits, _, _ := strings.Cut(rest, "\t")
			added, _ := strconv.ParseInt(digits, 10, 64)
			return added > 0 && added != info.Size()
		}
	}
	return false
}
