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
	// Text is those lines, if they can be told from the rest of the output.
	Text string
}

// A printing is a part of a line's output: a view, a label that is echoed, or, with neither, anything else.
type printing struct {
	view  View
	label string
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

// addPrintings notes what a simple command adds to the output.
func (s *script) addPrintings(words []string) {
	name, args := program(words[0]), words[1:]
	ranges, operands := printedBy(name, args)
	switch {
	case changesFolder(words):
	case name == "echo":
		s.printings = append(s.printings, printing{label: strings.Join(args, " ")})
	case ranges == nil, slices.ContainsFunc(operands, s.isUnfollowed):
		s.printings = append(s.printings, printing{})
	default:
		for _, operand := range operands {
			for _, view := range ranges {
				view.Path = Join(s.dir, operand)
				s.printings = append(s.printings, printing{view: view})
			}
		}
	}
}

// isUnfollowed reports whether an argument is a flag, no lasting file, or a name that the shell has yet to expand.
func (s *script) isUnfollowed(arg string) bool {
	name := Join(s.dir, arg)
	isLive := strings.HasPrefix(name, "/proc/") || strings.HasPrefix(name, "/sys/")
	isEscaped := strings.Contains(name, `\ `) || strings.Contains(name, `\[`) || strings.Contains(name, `\(`)
	return strings.HasPrefix(arg, "-") || isScratch(arg) || isLive || isEscaped || strings.ContainsAny(name, "$*?{")
}

// viewsIn returns the views among some printings. One gets its text if it stands alone between labels.
func viewsIn(printings []printing, output string) (views []View) {
	if !slices.ContainsFunc(printings, func(p printing) bool { return p.view.Path != "" }) {
		return nil // most lines have none, and their output need not be read
	}
	sections := splitAtLabels(printings, output)
	isLabel := func(i int) bool { return i < 0 || i == len(printings) || printings[i].label != "" }
	labelsPassed := 0
	for i, p := range printings {
		if p.label != "" {
			labelsPassed++
		}
		if p.view.Path == "" {
			continue
		}
		if sections != nil && isLabel(i-1) && isLabel(i+1) && !isComplaint(sections[labelsPassed], p.view.Path) {
			p.view.Text = sections[labelsPassed]
		}
		views = append(views, p.view)
	}
	return views
}

// splitAtLabels returns the output before, between and after the labels. It returns
// nil if one is missing, or if a line of a file could be taken for one.
func splitAtLabels(printings []printing, output string) (sections []string) {
	var labels []string
	for _, p := range printings {
		if p.label != "" {
			labels = append(labels, p.label)
		}
	}
	start, end := 0, 0
	for line := range strings.Lines(output) {
		text := strings.TrimRight(line, "\r\n")
		if slices.Contains(labels, text) {
			if len(sections) == len(labels) || labels[len(sections)] != text {
				return nil
			}
			sections = append(sections, strings.TrimSuffix(output[start:end], "\n"))
			start = end + len(line)
		}
		end += len(line)
	}
	if len(sections) < len(labels) {
		return nil
	}
	return append(sections, output[start:])
}

// isComplaint reports whether a text is a program's one line about a file, as in "cat: a: Permission denied".
func isComplaint(text, file string) bool {
	return strings.Contains(text, ": ") && strings.Contains(text, path.Base(file)) && strings.Count(text, "\n") == 0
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
	if strings.Contains(name, "$") || strings.HasPrefix(name, "~/..") {
		return name // a ".." must not cancel what is not known
	}
	if onWindows && hasDrive(name) {
		return strings.ReplaceAll(path.Clean(strings.ReplaceAll(name, `\`, "/")), "/", `\`)
	}
	return path.Clean(name)
}

func hasDrive(name string) bool { return len(name) > 2 && name[1] == ':' }
