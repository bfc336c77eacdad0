package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file tells one check from another, and a command that acts outside the project from one that does not.

// A command is a simple command that can fail, named so that a rerun has the same name.
type command struct {
	name string
	kind Kind
}

func (s *script) noteCommand(words []string, kind Kind) {
	if changesFolder(words) {
		s.dir = folderAfter(words, s.dir)
	}
	s.outward = s.outward || kind == Publish || actsOutward(words)
	switch {
	case kind == Commit:
		s.commands = append(s.commands, command{"commit", kind}) // its hooks are the check
	case kind&Check != 0:
		for _, part := range oneForEachPath(fromRunner(words)) {
			s.commands = append(s.commands, command{s.nameOf(part), kind})
		}
	case kind&(Run|Format|Publish) != 0:
		s.commands = append(s.commands, command{s.nameOf(words), kind})
	}
}

// lastKind returns the kind of the last command that can fail.
func (s *script) lastKind() Kind {
	if len(s.commands) == 0 {
		return 0
	}
	return s.commands[len(s.commands)-1].kind
}

// RunIn returns a command line that does what one does when it is started in a folder, if one is given.
func RunIn(dir, line string) string {
	if dir == "" || dir == "." {
		return line
	}
	quoted, _ := syntax.Quote(dir, syntax.LangBash) // only a NUL, which no path has, is refused
	return "cd " + quoted + " && " + line
}

func changesFolder(words []string) bool {
	return len(words) > 0 && slices.Contains([]string{"cd", "pushd", "popd", "set-location"}, program(words[0]))
}

// folderAfter returns where a command moves to. As in any word, "$" stands for what is not known.
func folderAfter(words []string, dir string) string {
	if len(words) < 2 || strings.HasPrefix(words[1], "-") {
		return "$"
	}
	return Join(dir, words[1])
}

// nameOf leaves out what only changes how long a command may take, or how much it prints.
func (s *script) nameOf(words []string) string {
	if len(words) > 2 && words[0] == "timeout" {
		words = words[2:]
	}
	name := strings.Join(slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return slices.Contains(reportingFlags, flag) || strings.HasPrefix(word, "2>")
	}), " ")
	if s.dir != "" {
		name += InFolder + s.dir
	}
	return name
}

// InFolder parts a check's command from the folder that the line moved to before it.
const InFolder = " in the folder "

// checkNames returns the names of the checks, or where there is none, of the other commands that can fail.
func (s *script) checkNames() (names []string) {
	for _, c := range s.commands {
		if (c.kind&(Check|Commit) != 0 || s.kind&(Check|Commit) == 0) && !slices.Contains(names, c.name) {
			names = append(names, c.name)
		}
	}
	return names
}

var (
	reportingFlags = words{
		"-v", "-vv", "-q", "-x", "-s", "-xvs", "--verbose", "--quiet", "--silent", "--tb", "-count", "--no-color",
		"--color", "--reporter", "--nocapture", "--no-header",
	}
	// remotePrograms act on a service, and change it when one of their first operands is among remoteVerbs.
	remotePrograms = words{
		"gh", "glab", "npm", "pnpm", "yarn", "cargo", "gem", "twine", "docker", "podman", "kubectl", "helm",
		"terraform", "tofu", "pulumi", "aws", "gcloud", "az", "fly", "flyctl", "vercel", "netlify", "wrangler",
		"heroku", "firebase", "jira",
	}
	remoteVerbs = words{
		"create", "close", "reopen", "merge", "comment", "review", "edit", "delete", "rerun", "publish", "push",
		"upload", "apply", "destroy", "deploy", "rollout",
	}
	// sendingFlags make curl or a code host's api command send something.
	sendingFlags = words{
		"POST", "PUT", "PATCH", "DELETE", "-XPOST", "-d", "--data", "--data-raw", "--data-binary", "--json", "-F",
		"--form", "--field", "--raw-field", "--input",
	}
)

func actsOutward(command []string) bool {
	if len(command) == 0 {
		return false
	}
	name, args := program(command[0]), command[1:]
	switch {
	case name == "curl":
		return hasAny(args, sendingFlags...)
	case !slices.Contains(remotePrograms, name), hasAny(args, "--dry-run", "--help"):
		return false
	case slices.Contains(args, "graphql"):
		return slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "mutation") })
	case slices.Contains(args, "api"):
		return !slices.Contains(args, "GET") && (slices.Contains(args, "-f") || hasAny(args, sendingFlags...))
	}
	operands := operandsOf(args)
	return slices.ContainsFunc(operands[:min(len(operands), 3)], func(operand string) bool {
		verb, _, _ := strings.Cut(operand, "-")
		return slices.Contains(remoteVerbs, verb)
	})
}
