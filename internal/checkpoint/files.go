package checkpoint

import (
	"slices"
	"strings"
	"time"

	"should-compact/internal/cut"
	"should-compact/internal/shell"
	"should-compact/internal/workspace"
	"should-compact/session"
)

// This file leaves out a file's text that no longer holds. The disk is only ever asked whether it does.

// A sighting is what one call showed or wrote of some files.
type sighting struct {
	paths []string
	when  time.Time
	// parts are runs of text from its one file, the first of them from firstLine if that is known.
	// There are none if the files' text cannot be told from the rest of the result.
	parts     []string
	firstLine int
	// edits are those that the agent has made since. isDoubted is set once the files may have changed in another way.
	edits     []session.Replacement
	isDoubted bool
}

func sightingOf(call *session.Call, effect shell.Effect, result string, when time.Time) sighting {
	s := sighting{paths: []string{call.Target}, when: when}
	switch {
	case effect.FirstLine > 0 && !call.Saved:
		s.paths, s.parts, s.firstLine = effect.Shown, []string{result}, effect.FirstLine
	case call.Action == session.Shell:
		s.paths = effect.Shown
	case call.Outcome != session.Done, !isAboutFile(call.Action):
		s.paths = nil
	case call.Content != "":
		s.parts, s.firstLine = []string{call.Content}, call.FirstLine
	default:
		for _, replacement := range call.Replacements {
			s.parts = append(s.parts, replacement.New)
		}
	}
	return s
}

func (r *Record) noteChanges(call *session.Call, effect shell.Effect) {
	if call.Outcome == session.Done && call.Action != session.Read && isAboutFile(call.Action) {
		effect.Files = append([]string{call.Target}, call.Files...)
	}
	if effect.ChangesTree || effect.Tried&shell.Write != 0 && effect.Files == nil {
		r.noteChange(anyFile, nil)
	}
	for _, path := range effect.Files {
		r.noteChange(path, call.Replacements)
	}
}

// noteChange tells the latest calls that a file has changed: by some edits, or with none, in a way that is not known.
func (r *Record) noteChange(path string, edits []session.Replacement) {
	isIt := func(seen string) bool { return path == anyFile || seen == path || endsInPath(seen, path) }
	for _, e := range r.latest {
		if s := &e.call.sighting; slices.ContainsFunc(s.paths, isIt) {
			s.edits = append(s.edits, edits...)
			s.isDoubted = s.isDoubted || edits == nil || s.parts == nil
		}
	}
}

const anyFile = "*"

// isOutdated reports whether a result may have text that its files no longer do.
func (s *sighting) isOutdated(project *workspace.Project) bool {
	hasChanged := func(path string) bool { return project != nil && project.ChangedSince(path, s.when) }
	return s.isDoubted || slices.ContainsFunc(s.paths, hasChanged)
}

// stillHeld returns the lines of its parts that the file has now, or "" if that cannot be said.
func (s *sighting) stillHeld(project *workspace.Project) string {
	const edited = "\x00edited\x00"
	var texts []string
	for _, seen := range s.parts {
		now, marked := seen, seen
		for _, edit := range s.edits {
			count := 1
			if edit.All {
				count = -1
			}
			now = strings.Replace(now, edit.Old, edit.New, count)
			marked = strings.Replace(marked, edit.Old, edited, count)
		}
		if s.firstLine > 0 { // a line that has since grown is another line
			now = strings.TrimSuffix(now, "\n") + "\n"
		}
		if project == nil && s.isDoubted || project != nil && !project.Has(s.paths[0], now) {
			return ""
		}
		lines := strings.Split(marked, "\n")
		isHeld := func(i int) bool { return s.edits == nil || strings.Contains(now, lines[i]) }
		texts = append(texts, cut.Lines(lines, isHeld, func(int) string { return "[edited since]" }))
	}
	return strings.Join(texts, partsMark)
}

const partsMark = "\n[and elsewhere]\n"

// endsInPath reports whether a full path could be the file that a shell names by a relative one.
func endsInPath(full, relative string) bool {
	return strings.HasSuffix(strings.ReplaceAll(full, `\`, "/"), "/"+strings.TrimPrefix(relative, "./"))
}

// withoutFolder writes the paths in a text from the working folder, and drops a move to that folder.
func withoutFolder(text, dir string) string {
	if len(dir) < 2 {
		return text
	}
	for _, move := range [...]string{"cd ", "Set-Location "} {
		for _, then := range [...]string{" && ", "; ", "\n"} {
			text = strings.TrimPrefix(text, move+dir+then)
		}
	}
	if strings.Contains(" "+text, " cd ") { // a path from the working folder would not hold after that
		return text
	}
	for _, before := range [...]string{" ", `"`, "'"} {
		text = strings.ReplaceAll(text, before+dir+"/", before)
	}
	return strings.TrimPrefix(strings.TrimPrefix(text, dir+"/"), dir+`\`)
}

// withFolder returns a file's name and that of its folder, which is enough to tell most files apart.
func withFolder(path string) string {
	folder := max(strings.LastIndexAny(path, `/\`), 0)
	return path[strings.LastIndexAny(path[:folder], `/\`)+1:]
}
