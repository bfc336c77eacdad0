// Package workspace asks the disk and git how a project stands. It changes nothing, runs no
// program that a repository's settings name, and does not wait long. Start at [Read].
package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"should-compact/internal/disk"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

// maxFile is the size of the largest file that is read.
const maxFile = 1 << 20

// A Snapshot is a project as it was when asked.
type Snapshot struct {
	Dir string
	// Git is nil when the folder is not a repository, or git is missing or slow.
	Git *Git
	// Files has an entry for each path that was asked for.
	Files map[string]File
}

// A File has either its text, or the reason why there is none.
type File struct{ Text, Problem string }

// Read returns some files of a folder and what git says of it, with the commits since a time.
// It returns nil if there is no such folder. A path may start from home, as ~/a does.
func Read(p process.Process, dir string, paths []string, since time.Time) *Snapshot {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return nil
	}
	snapshot := &Snapshot{Dir: dir, Git: readGit(dir, since), Files: map[string]File{}}
	p.Dir = dir
	for _, path := range paths {
		snapshot.Files[path] = readFile(p.Path(path))
	}
	return snapshot
}

func readFile(path string) File {
	// A link may have come to point at something that the agent never read.
	info, err := os.Lstat(path)
	switch {
	case disk.Missing(err):
		return File{Problem: "no longer on the disk"}
	case err == nil && !info.Mode().IsRegular():
		return File{Problem: "not given, as it is not a regular file"}
	case err == nil && info.Size() > maxFile:
		return File{Problem: "not given, as it is very large"}
	}
	data, err := disk.Read(path, maxFile)
	text := string(plain.Decode(data))
	switch {
	case err != nil:
		return File{Problem: "not given, as it could not be read"}
	case strings.ContainsAny(text, "\x00\uFFFD") || !utf8.ValidString(text):
		return File{Problem: "not given, as it is not Unicode text"}
	}
	return File{Text: text}
}
