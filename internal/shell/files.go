package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// This file finds the files that a command line prints or writes.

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

// addPrinter notes what a simple command can add to the output. direct is set when that is all that it prints.
func (s *script) addPrinter(words []string, direct bool) {
	if changesFolder(words) {
		return
	}
	s.printers++
	name, args := program(words[0]), words[1:]
	if !slices.Contains(quoters, name) {
		return
	}
	files := filesAmong(name, args)
	for _, file := range files {
		if path := Join(s.dir, file); !isScratch(file) && !strings.ContainsAny(path, "$*?{") {
			s.shown = append(s.shown, path)
		}
	}
	if direct && len(files) == 1 {
		s.firstLine = firstLinePrinted(name, args)
	}
}

// filesAmong returns the arguments that may name a file: not a flag, a count, or a script or pattern that comes first.
func filesAmong(name string, args []string) []string {
	files := slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return strings.HasPrefix(arg, "-") || strings.Trim(arg, "+0123456789") == ""
	})
	if len(files) > 0 && (slices.Contains(filters, name) || slices.Contains(scripted, name)) {
		return files[1:]
	}
	return files
}

// firstLinePrinted returns where a command starts that prints one run of a file's lines as they are, or else zero.
func firstLinePrinted(name string, args []string) int {
	switch {
	case (name == "cat" || name == "get-content") && len(args) == 1,
		name == "head" && len(args) == 2 && strings.Trim(args[0], "-0123456789") == "",
		name == "head" && len(args) == 3 && args[0] == "-n":
		return 1
	case name == "sed" && len(args) == 3 && args[0] == "-n":
		from, to, _ := strings.Cut(strings.TrimSuffix(args[1], "p"), ",")
		if first, err := strconv.Atoi(from); err == nil && strings.Trim(to, "$0123456789") == "" {
			return max(first, 0)
		}
	}
	return 0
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
