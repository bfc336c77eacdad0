package shell

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxLine bounds the parser's time and recursion. Longer lines are mostly
	// here-documents, whose head says what they do.
	maxLine = 32 << 10
	// maxDepth bounds wrappers within wrappers, such as `sudo bash -c "…"`.
	maxDepth = 6
)

// A script sums up the simple commands of one command line.
type script struct {
	kind  Kind
	files []string
	// shown are the files that viewers are given. printers counts the commands that can add
	// to the output, and firstLine is where one of them starts to print a file as it is.
	shown               []string
	printers, firstLine int
	changesTree         bool
	// deciding are the statements that have worked if the line has, and hidesExitCode is set if a check is not one.
	deciding      []*syntax.Stmt
	hidesExitCode bool
	// diverted are the commands, loops and groups whose output goes into a pipe or a file.
	diverted []*syntax.Stmt
	// filtered is set when the last command is a filter, whose exit code
	// reports an empty match and not a failure.
	filtered bool
	// watched names a program that counts as nothing, and sighted says that it is run.
	watched  string
	sighted  bool
	rewrites Rewrite
	// checks are the commands that test, build or lint, and repeats is set when the last is a rerun of all before it.
	checks  []string
	repeats bool
	// piped are the commands that read from a pipe. printsFiles is set when a viewer is not among
	// them, so that the output may hold a file or a log as well as what was run.
	piped       []*syntax.Stmt
	printsFiles bool
	// wholeSuite is set when a run of tests picks out no file, folder or name.
	wholeSuite bool
	// commands are those that can fail, dir is where the line has moved to, and outward is set if one acts outside.
	commands []command
	dir      string
	outward  bool
	// neverEnds is set if the line ends in a server or a watcher. That is only worked out with followsLasting.
	followsLasting, neverEnds bool
}

// parsers keeps the buffers of parsers that are not in use.
var parsers sync.Pool

func (s *script) addLine(line string, depth int) {
	parser, _ := parsers.Get().(*syntax.Parser)
	if parser == nil {
		parser = syntax.NewParser()
	}
	file, err := parser.Parse(strings.NewReader(withoutHereDocuments(withoutHereStrings(line))), "")
	parsers.Put(parser)
	if err != nil {
		s.addLoosely(line, depth)
		return
	}
	s.noteDeciding(file.Stmts)
	s.addTree(file, line, depth)
}

// noteDeciding finds the statements of a list whose failure would be the list's.
func (s *script) noteDeciding(list []*syntax.Stmt) {
	if len(list) == 0 {
		return
	}
	last := list[len(list)-1]
	if last.Background || last.Negated {
		return
	}
	s.deciding = append(s.deciding, last)
	switch command := last.Cmd.(type) {
	case *syntax.Subshell:
		s.noteDeciding(command.Stmts)
	case *syntax.Block:
		s.noteDeciding(command.Stmts)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			s.noteDeciding([]*syntax.Stmt{command.Stmt})
		}
	case *syntax.BinaryCmd:
		if command.Op == syntax.AndStmt {
			s.noteDeciding([]*syntax.Stmt{command.X})
		}
		if command.Op != syntax.OrStmt {
			s.noteDeciding([]*syntax.Stmt{command.Y})
		}
	}
}

func (s *script) addTree(tree syntax.Node, line string, depth int) {
	syntax.Walk(tree, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			outerDir := s.dir
			for _, statement := range node.Stmts {
				s.addTree(statement, line, depth)
			}
			s.dir = outerDir
			return false
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				s.piped, s.diverted = append(s.piped, node.Y), append(s.diverted, node.X)
			}
		case *syntax.Stmt:
			if slices.ContainsFunc(node.Redirs, divertsOutput) {
				s.diverted = append(s.diverted, node)
			}
			s.addStatement(node, line, depth)
		case *syntax.Word, *syntax.FuncDecl:
			// A substitution feeds another command, and a function has yet to run.
			return false
		}
		return true
	})
}

func (s *script) addStatement(statement *syntax.Stmt, line string, depth int) {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = literal(word.Parts)
	}
	before := len(s.commands)
	kind := s.addCommand(words, depth)
	s.printsFiles = s.printsFiles || kind == Look && !slices.Contains(s.piped, statement)
	s.addPrinter(words, depth == 0 && s.reachesTheScreen(statement))
	checks := slices.ContainsFunc(s.commands[before:], func(c command) bool { return c.kind&Check != 0 })
	if checks && !slices.Contains(s.deciding, statement) {
		s.hidesExitCode = true
	}
	if kind&Check != 0 {
		s.checks = append(s.checks, strings.Join(words, " "))
		s.repeats = len(s.checks) > 1 && len(slices.Compact(slices.Clone(s.checks))) == 1
	}
	if kind&Test != 0 && runsAllTests(words) {
		s.wholeSuite = true
	}
	if program(words[0]) == "git" {
		s.rewrites = max(s.rewrites, rewriteOf(words[1:]))
		s.changesTree = s.changesTree || replacesFiles(words[1:])
	}
	for _, redirect := range statement.Redirs {
		switch {
		case (redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc) && kind == Run && writesFiles(line):
			s.kind |= Write
		case kind&^Look == 0 && redirect.N == nil && (redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut):
			s.addFile(literal(redirect.Word.Parts))
		}
	}
}

// reachesTheScreen reports whether a command's output goes neither into a pipe nor into a file.
func (s *script) reachesTheScreen(statement *syntax.Stmt) bool {
	return !slices.ContainsFunc(s.diverted, func(outer *syntax.Stmt) bool {
		return !outer.Pos().After(statement.Pos()) && !statement.End().After(outer.End())
	})
}

// divertsOutput reports whether a redirection is of anything but the errors.
func divertsOutput(redirect *syntax.Redirect) bool {
	return redirect.N == nil || redirect.N.Value != "2"
}

// addLoosely reads PowerShell, cmd and broken syntax, by separators alone.
func (s *script) addLoosely(line string, depth int) {
	s.hidesExitCode = s.hidesExitCode || strings.ContainsAny(line, "|;")
	line = withoutHereStrings(line)
	if head, body, found := strings.Cut(line, "<<"); found {
		rest, _, _ := strings.Cut(body, "\n")
		line = head + rest
	}
	var words []string
	var word strings.Builder
	quote := rune(0)
	for _, r := range line + "\n" {
		separates := strings.ContainsRune(";|&\n{}()", r)
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 || !separates && r != ' ' && r != '\t' && r != '\r':
			word.WriteRune(r)
		default:
			if word.Len() > 0 {
				words = append(words, word.String())
				word.Reset()
			}
			if separates && len(words) > 0 {
				if first := words[0][0]; first != '$' && (first < '0' || first > '9') {
					kind := s.addCommand(words, depth)
					s.printsFiles = s.printsFiles || kind == Look
					s.addPrinter(words, false)
				}
				words = nil
			}
		}
	}
}

// literal returns a word's text, with "$" standing for whatever is expanded.
func literal(parts []syntax.WordPart) string {
	text := ""
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			text += literal(part.Parts)
		default:
			text += "$"
		}
	}
	return text
}

// withoutHereStrings blanks PowerShell's @'…'@ strings, which hold any text.
func withoutHereStrings(line string) string {
	for _, quote := range [...]string{"'", `"`} {
		head, rest, opened := strings.Cut(line, "@"+quote+"\n")
		if _, tail, closed := strings.Cut(rest, "\n"+quote+"@"); opened && closed {
			return head + "''" + withoutHereStrings(tail)
		}
	}
	return line
}

// withoutHereDocuments empties here-documents, which are most of a long command
// line and most of the parser's time.
func withoutHereDocuments(line string) string {
	_, rest, found := strings.Cut(line, "<<")
	opening, body, _ := strings.Cut(rest, "\n")
	delimiter := strings.TrimLeft(opening, `-'" `)
	if end := strings.IndexAny(delimiter, `'" ;|&)>`); end >= 0 {
		delimiter = delimiter[:end]
	}
	end := strings.Index(body+"\n", "\n"+delimiter+"\n")
	if !found || delimiter == "" || end < 0 {
		return line
	}
	return line[:len(line)-len(body)] + withoutHereDocuments(body[end+1:])
}

// writesFiles reports whether a script fed to an interpreter saves a file.
func writesFiles(source string) bool {
	calls := words{".write_text(", ".writelines(", "writeFileSync(", "File.write(", `, "w")`,
		`, 'w')`, `,"w")`, `,'w')`, `,'w',`, `, 'w',`, `, "w",`}
	return slices.ContainsFunc(calls, func(call string) bool { return strings.Contains(source, call) })
}
