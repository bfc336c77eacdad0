package shape

import (
	"slices"
	"strings"

	"should-compact/session"
)

// asChange recognises an edit or a write of the project's files.
func (u use) asChange() bool {
	if u.input.isSet("dryrun", "preview") || u.input.has("owner", "repo", "repository", "bucket", "host", "url") {
		return false // nothing changes, or nothing here
	}
	path := u.input.text("path", "filepath", "file", "filename", "relativepath", "targetfile")
	edits, hasEdits := u.input.list("edits", "replacements", "changes")
	replacements := replacementsIn(append(edits, u.input))
	patch := u.input.text("patch", "patchtext", "input", "diff")
	files := PatchedFiles(patch)
	switch {
	case files != nil && (strings.HasPrefix(strings.TrimSpace(patch), "***") || u.isNamed("patch", "apply", "edit")):
		u.Action, u.Target, u.Files = session.Edit, files[0], files[1:]
	case path == "":
		return false
	case replacements != nil, hasEdits, u.isNamed("edit", "patch", "replace", "insert"):
		u.Action, u.Target, u.Replacements = session.Edit, path, replacements
	case u.isNamed("write", "create") && u.input.has("content", "filetext"):
		u.Action, u.Target = session.Write, path
		u.Content, u.FirstLine = u.input.text("content", "filetext"), 1
	default:
		return false
	}
	return true
}

// Replacements returns the old and new texts in an edit's input.
func Replacements(input string) []session.Replacement {
	members := decode([]byte(input))
	edits, _ := members.list("edits")
	return replacementsIn(append(edits, members))
}

func replacementsIn(edits []object) (replacements []session.Replacement) {
	for _, edit := range edits {
		for _, pair := range [...][2]string{
			{"oldtext", "newtext"}, {"oldstring", "newstring"}, {"oldstr", "newstr"}, {"old", "new"},
			{"search", "replace"}, {"find", "replace"},
		} {
			if old := edit.text(pair[0]); old != "" && edit.has(pair[1]) {
				replacements = append(replacements,
					session.Replacement{Old: old, New: edit.text(pair[1]), All: edit.isSet("replaceall")})
			}
		}
	}
	return replacements
}

// PatchedFiles returns every file that a patch adds, changes, moves to or deletes. It can be OpenAI's kind, or a diff.
func PatchedFiles(patch string) (files []string) {
	add := func(file string) {
		file, _, _ = strings.Cut(strings.TrimSpace(file), "\t")
		if file != "/dev/null" && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	previous := ""
	for line := range strings.Lines(patch) {
		for _, lead := range [...]string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
			if file, found := strings.CutPrefix(line, lead); found {
				add(file)
			}
		}
		if strings.HasPrefix(previous, "--- ") && strings.HasPrefix(line, "+++ ") {
			add(strings.TrimPrefix(previous[len("--- "):], "a/"))
			add(strings.TrimPrefix(line[len("+++ "):], "b/"))
		}
		previous = line
	}
	return files
}
