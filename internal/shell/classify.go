package shell

import (
	"slices"
	"strings"

	"should-compact/internal/plain"
)

// addCommand classifies one simple command, adds it to the script and returns its kind.
func (s *script) addCommand(words []string, depth int) Kind {
	kind := s.classify(words, depth)
	if kind == Test && hasAny(words, listingFlags...) {
		kind = Run
	}
	s.kind |= kind
	s.noteCommand(words, kind)
	if s.followsLasting {
		s.noteLasting(words, kind)
	}
	if kind != 0 {
		s.filtered = slices.Contains(filters, program(words[0]))
	}
	return kind
}

func (s *script) classify(words []string, depth int) Kind {
	if len(words) == 0 || depth > maxDepth {
		return 0
	}
	name, args := program(words[0]), words[1:]
	switch {
	case name == s.watched && name != "":
		s.sighted = true
		return 0
	case slices.Contains(silent, name):
		return 0
	case hasAny(args, "--help", "--version", "--dry-run"):
		return Look
	case name == "git":
		return classifyGit(args)
	case slices.Contains(handlers, name), name == "command" && slices.Contains(args, "-v"):
		return Run
	case slices.Contains(shells, name):
		if at := slices.IndexFunc(args, isInlineFlag); at >= 0 {
			outerDir := s.dir
			s.addLine(strings.Join(args[at+1:], " "), depth+1)
			s.dir = outerDir
			return 0
		}
		return s.wrapped(name, args, depth)
	case (name == "sed" || name == "perl") && slices.ContainsFunc(args, isInPlaceFlag), name == "tee" && len(args) > 0:
		s.addFile(args[len(args)-1])
		return 0
	}
	operands := operandsOf(args)
	if kind, found := lookUp(name, args, operands); found {
		if kind == Format && hasAny(args, checkFlags...) {
			return Lint
		}
		return kind
	}
	if slices.Contains(runners, name) {
		if kind := classifyTargets(operands); kind != 0 {
			return kind
		}
	} else if strings.ContainsAny(words[0], `/\.`) && len(operands) == 0 {
		// A project's own script, such as ./scripts/test.sh.
		if kind := classifyTarget(name); kind != 0 {
			return kind
		}
	}
	return s.wrapped(name, args, depth)
}

// wrapped looks among the first arguments for a command that says something
// about the work. That covers timeout, env, npx, `uv run`, `python -m`,
// `docker compose exec` and whatever proxy a user puts in front, with no list.
func (s *script) wrapped(wrapper string, args []string, depth int) Kind {
	skipped := 0
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") || strings.Contains(arg, "=") {
			continue
		}
		name := program(arg)
		if slices.Contains(installs, name) || slices.Contains(handlers, name) || skipped > 3 {
			break
		}
		isScript := skipped == 0 && i == len(args)-1 && strings.Contains(arg, ".") && launches(wrapper)
		if isScript || known(name) && (skipped == 0 || !slices.Contains(viewers, name)) {
			return s.classify(args[i:], depth+1)
		}
		skipped++
	}
	return Run
}

// launches also knows a program by its name without a version, as in python3.12.
func launches(name string) bool {
	return slices.Contains(launchers, strings.TrimRight(name, "0123456789."))
}

func classifyGit(args []string) Kind {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if (args[0] == "-C" || args[0] == "-c") && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return Tidy
	}
	has := func(word string) bool { return slices.Contains(args[1:], word) }
	switch verb := args[0]; {
	case verb == "commit":
		return Commit
	case verb == "push":
		return Publish
	case verb == "revert", verb == "restore" && !has("--staged"), verb == "reset" && has("--hard"),
		verb == "checkout" && (has("--") || has(".") || len(args) == 2 && hasExtension(args[1])):
		return Discard
	case verb == "apply", verb == "mv", verb == "rm":
		return Write
	case slices.Contains([]string{"diff", "show", "grep", "blame", "ls-files", "ls-tree", "cat-file"}, verb):
		return Look
	case slices.Contains([]string{"stash", "merge", "rebase", "cherry-pick", "pull", "bisect", "clone"}, verb):
		return Run
	}
	return Tidy
}

// hasAny reports whether a command has one of some words.
func hasAny(command []string, wanted ...string) bool {
	return slices.ContainsFunc(command, func(word string) bool { return slices.Contains(wanted, word) })
}

func hasExtension(path string) bool {
	dot := strings.LastIndexByte(path, '.')
	return dot > 0 && dot < len(path)-1 && path[dot+1] >= 'a'
}

// lookUp finds the first row of the table that the command starts with.
func lookUp(name string, args, operands []string) (Kind, bool) {
	if slices.Contains(viewers, name) {
		return Look, true
	}
	for _, row := range tools {
		if slices.Contains(row.programs, name) &&
			(row.verbs == nil || startsWithVerb(row.verbs, operands) || hasFlag(row.verbs, args)) {
			return row.kind, true
		}
	}
	return 0, false
}

// startsWithVerb matches one operand, or two that the table joins with "+".
func startsWithVerb(verbs []string, operands []string) bool {
	return len(operands) > 0 && slices.Contains(verbs, operands[0]) ||
		len(operands) > 1 && slices.Contains(verbs, operands[0]+"+"+operands[1])
}

func hasFlag(verbs []string, args []string) bool {
	return slices.ContainsFunc(args,
		func(arg string) bool { return strings.HasPrefix(arg, "--") && slices.Contains(verbs, arg) })
}

func known(name string) bool {
	return name == "git" || slices.Contains(shells, name) || slices.Contains(runners, name) ||
		slices.Contains(viewers, name) ||
		slices.ContainsFunc(tools[:], func(row tool) bool { return slices.Contains(row.programs, name) })
}

// classifyTargets reads the names that a project gave to its own tasks.
func classifyTargets(operands []string) Kind {
	var kind Kind
	for _, operand := range operands[:min(len(operands), 4)] {
		if slices.Contains(installs, operand) && kind == 0 {
			break
		}
		if !strings.ContainsAny(operand, `/\`) {
			kind |= classifyTarget(operand)
		}
	}
	return kind
}

func classifyTarget(name string) Kind {
	var kind Kind
	for _, word := range plain.Words(name) {
		for _, row := range targets {
			if slices.Contains(row.names, word) {
				kind |= row.kind
			}
		}
	}
	switch {
	case kind&Format != 0 && kind&Test != 0:
		return Lint // fmt-check
	case kind&Format != 0:
		return Format // lint:fix
	case kind&Lint != 0:
		return Lint // lint:ci
	}
	return kind
}

// program reduces a command word to the name that the tables use.
func program(word string) string {
	name := strings.ToLower(plain.Base(word))
	for _, suffix := range [...]string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, suffix)
	}
	if at := strings.IndexByte(name, '@'); at > 0 {
		name = name[:at]
	}
	return name
}

// operandsOf drops flags, assignments and rustup's +toolchain.
func operandsOf(args []string) []string {
	var operands []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains([]string{"-C", "--cwd", "--dir", "--prefix", "--filter", "--workspace", "--manifest-path"},
			arg):
			i++
		case arg != "" && arg[0] != '-' && arg[0] != '+' && !strings.Contains(arg, "="):
			operands = append(operands, arg)
		}
	}
	return operands
}

func isInlineFlag(arg string) bool {
	return slices.Contains([]string{"-c", "-lc", "-ic", "-ec", "-command", "/c"}, strings.ToLower(arg))
}

func isInPlaceFlag(arg string) bool {
	return plain.StartsWith(arg, "-i", "-pi") || arg == "-0pi" || arg == "-Ei" || arg == "--in-place"
}

// rewriteOf says which commits a git command replaces. Moving back to HEAD, or unstaging a file, replaces none.
func rewriteOf(args []string) Rewrite {
	operands := operandsOf(args)
	switch {
	case len(operands) == 0, hasAny(args, "--abort", "--help"):
		return Nothing
	case operands[0] == "commit" && hasAny(args, "--amend"):
		return LastCommit
	case operands[0] == "rebase", strings.HasPrefix(operands[0], "filter-"),
		operands[0] == "pull" && hasAny(args, "--rebase"):
		return History
	case operands[0] == "reset" && len(operands) > 1 && operands[1] != "HEAD" &&
		(hasAny(args, "--hard", "--soft", "--mixed", "--keep") || strings.HasPrefix(operands[1], "HEAD")):
		return History
	}
	return Nothing
}

// replacesFiles reports whether a git command can put other versions of files in the folder.
func replacesFiles(args []string) bool {
	operands := operandsOf(args)
	verbs := []string{"checkout", "switch", "merge", "rebase", "pull", "stash", "cherry-pick", "apply", "am", "bisect"}
	startsBranch := hasAny(args, "-b", "-c")
	return len(operands) > 0 && slices.Contains(verbs, operands[0]) && (!startsBranch || len(operands) > 2)
}

// runsAllTests looks at what follows the runner, which may itself follow a wrapper such as timeout.
func runsAllTests(words []string) bool {
	runner := slices.IndexFunc(words, func(word string) bool { return known(program(word)) })
	return !slices.ContainsFunc(words[max(runner, 0)+1:], selectsTests)
}

// selectsTests reports whether an argument of a test runner may narrow the run. Any word
// does that is not the name of a program or a task, a number, or the whole project.
func selectsTests(arg string) bool {
	name, _, assigns := strings.Cut(arg, "=")
	if strings.HasPrefix(name, "-") {
		return slices.Contains(selectingFlags, name)
	}
	name = strings.Trim(name, "./")
	isTask := !strings.ContainsAny(name, "/_.") && classifyTarget(name) != 0 && !strings.Contains(name, "::")
	return !assigns && name != "" && !isDigit(name[0]) && !known(name) && !isTask && name != "run" && name != "exec"
}
