package shell

import (
	"slices"
	"strings"
)

// This file tells which tests a run takes in, so that a failure can be matched with a later pass.

var (
	// plainLaunchers run a tool in the same place as it would run without them.
	plainLaunchers = words{"python", "python3", "-m", "npx", "bunx", "uv", "poetry", "run", "bundle", "exec", "time"}
	// nameFilters choose tests by their names.
	nameFilters = words{"-run", "-k", "-t", "--grep", "--filter", "--testNamePattern"}
	// searchers find all of a project's tests when they are given no path.
	searchers = words{"pytest", "unittest", "jest", "vitest", "rspec", "mix", "bun"}
	// pathlessFlags take no value, so a path after one is still something to run.
	pathlessFlags = words{"--", "-race", "-short", "-cover", "--run", "--runInBand", "--no-cov", "--no-coverage"}
)

// fromRunner drops what only launches a known tool, as "python -m" does.
func fromRunner(command []string) []string {
	at := slices.IndexFunc(command, func(word string) bool { return !slices.Contains(plainLaunchers, program(word)) })
	if at > 0 && known(program(command[at])) {
		return command[at:]
	}
	return command
}

// A run is a check's command in parts.
type run struct {
	// base is the tool with its options, and filter picks tests by their names.
	base, paths, filter []string
}

func runOf(command []string) (r run) {
	for i, word := range command {
		flag, _, hasValue := strings.Cut(word, "=")
		previous := command[max(i-1, 0)]
		switch {
		case i > 0 && slices.Contains(nameFilters, previous), slices.Contains(nameFilters, flag):
			r.filter = append(r.filter, word)
		case i > 0 && !hasValue && isPath(word) && !takesValue(previous):
			r.paths = append(r.paths, word)
		case word != "--" && len(r.filter) > 0 && slices.Contains(r.filter, previous) && !strings.HasPrefix(word, "-"):
			r.filter = append(r.filter, word) // the rest of a pattern with spaces
		case word != "--":
			r.base = append(r.base, word)
		}
	}
	return r
}

func isPath(word string) bool {
	return !strings.HasPrefix(word, "-") && !known(program(word)) &&
		(strings.ContainsAny(word, `/\.`) && !isDigit(word[0]) || word == "tests")
}

func takesValue(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.Contains(word, "=") &&
		!slices.Contains(reportingFlags, word) && !slices.Contains(pathlessFlags, word)
}

// oneForEachPath splits a command that is given several paths into the commands that would each take one.
func oneForEachPath(command []string) (parts [][]string) {
	paths := runOf(command).paths
	if len(paths) < 2 {
		return [][]string{command}
	}
	for _, path := range paths {
		isAnother := func(word string) bool { return word != path && slices.Contains(paths, word) }
		parts = append(parts, slices.DeleteFunc(slices.Clone(command), isAnother))
	}
	return parts
}

// blamedChecks returns the checks whose path the lines of a failure name, or all of them if those name none.
func blamedChecks(checks, failures []string) []string {
	report := strings.Join(failures, "\n")
	isCleared := func(check string) bool {
		command, _, _ := strings.Cut(check, InFolder)
		paths := runOf(strings.Fields(command)).paths
		if len(paths) != 1 {
			return false
		}
		file, _, _ := strings.Cut(strings.Trim(paths[0], "./"), "::")
		return !strings.Contains(report, file)
	}
	if blamed := slices.DeleteFunc(slices.Clone(checks), isCleared); len(blamed) > 0 {
		return blamed
	}
	return checks
}

// Covers reports whether one of [Effect.Checks] runs all that another does: the other
// is the same but for naming a test in its file, a file in its folder, or a filter.
func Covers(wider, narrower string) bool {
	wider, folder, _ := strings.Cut(wider, InFolder)
	narrower, otherFolder, _ := strings.Cut(narrower, InFolder)
	w, n := runOf(strings.Fields(wider)), runOf(strings.Fields(narrower))
	switch {
	case folder != otherFolder, len(w.base) == 0, !slices.Equal(w.base, n.base),
		w.filter != nil && !slices.Equal(w.filter, n.filter):
		return false
	case w.paths == nil:
		return n.paths == nil || slices.Contains(searchers, program(w.base[0]))
	}
	return n.paths != nil && includes(w.paths[0], n.paths[0], program(w.base[0]) == "go")
}

// includes reports whether the tests at one path take in those at another. A folder of Go's has only its own.
func includes(outer, inner string, isGo bool) bool {
	outer, isTree := strings.CutSuffix(outer, "...")
	outer = strings.TrimSuffix(strings.TrimPrefix(outer, "./"), "/")
	inner = strings.TrimSuffix(strings.TrimPrefix(inner, "./"), "/")
	if isGo && !isTree {
		return outer == inner
	}
	rest, within := strings.CutPrefix(inner, outer)
	return outer == "" || outer == "." || within && (rest == "" || strings.IndexAny(rest, `/\:.[`) == 0)
}
