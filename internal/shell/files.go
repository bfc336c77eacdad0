package shell

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// This file finds the files that a command line prints or writes.

// A View is some lines of a file that a command prints, counting from 1.
type View struct {
	Path        string
	First, Last int
}

// ToEnd is the Last of a view that goes on to the end of its file.
const ToEnd = math.MaxInt32

// addFile notes a file as written, unless it is a device or a scratch file.
func (s *script) addFile(name string) {
	if isScratch(name) || strings.HasPrefix(name, "/tmp/") {
		return
	}
	s.kind |= Write
	if !strings.Contains(s.dir, "$") {
		name = Join(s.dir, name)
	}
	if !slices.Contains(s.files, name) {
		s.files = append(s.files, name)
	}
}

func isScratch(name string) bool {
	return name == "" || name[0] == '$' || strings.EqualFold(name, "nul") ||
		strings.HasPrefix(name, "/dev/") || strings.HasSuffix(name, ".log")
}

// addViews notes what a command prints, if that is lines of files as they are.
func (s *script) addViews(words []string) {
	ranges, operands := printedBy(program(words[0]), words[1:])
	if slices.ContainsFunc(operands, func(operand string) bool { return strings.HasPrefix(operand, "-") }) {
		return
	}
	for _, operand := range operands {
		name := Join(s.dir, operand)
		if isScratch(name) || strings.ContainsAny(name, "$*?{") {
			s.printers++ // its text is among the output, but is no view
			continue
		}
		for _, view := range ranges {
			view.Path = name
			s.views = append(s.views, view)
		}
	}
}

// printedBy returns the lines that a program prints of its files, and the arguments that name those.
func printedBy(name string, args []string) (ranges []View, operands []string) {
	switch {
	case name == "cat", name == "get-content":
		return []View{{First: 1, Last: ToEnd}}, args
	case name == "head" && len(args) == 2 && strings.HasPrefix(args[0], "-"):
		return printedRanges("1," + args[0][1:] + "p"), args[1:]
	case name == "head" && len(args) == 3 && args[0] == "-n":
		return printedRanges("1," + args[1] + "p"), args[2:]
	case name == "sed" && len(args) == 3 && args[0] == "-n":
		return printedRanges(args[1]), args[2:]
	}
	return nil, nil
}

// printedRanges reads a sed script such as "1,20p;60,80p". It returns nothing for one that does anything else.
func printedRanges(script string) (ranges []View) {
	for command := range strings.SplitSeq(script, ";") {
		command, prints := strings.CutSuffix(strings.TrimSpace(command), "p")
		from, to, isRange := strings.Cut(command, ",")
		if !isRange {
			to = from
		}
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		if to == "$" {
			last = ToEnd
		}
		if !prints || first < 1 || last < first || last > ToEnd {
			return nil
		}
		ranges = append(ranges, View{First: first, Last: last})
	}
	return ranges
}

// Join returns the path of a file that is named from a folder, written as that folder is. Either
// may be a path of any operating system, or relative, and the folder may be "".
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	onWindows := hasDrive(dir)
	if onWindows && len(name) > 2 && name[0] == '/' && name[2] == '/' {
		name = strings.ToUpper(name[1:2]) + ":" + name[2:] // as Git Bash writes a drive
	}
	if !hasDrive(name) && strings.IndexAny(name, `/\~$`) != 0 {
		name = dir + "/" + name
	}
	if onWindows && hasDrive(name) {
		return strings.ReplaceAll(path.Clean(strings.ReplaceAll(name, `\`, "/")), "/", `\`)
	}
	return path.Clean(name)
}

func hasDrive(name string) bool { return len(name) > 2 && name[1] == ':' }
