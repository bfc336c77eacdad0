// Package workspace asks the disk and git how a project stands. It never returns a file's text. It changes
// nothing, runs no program that a repository's settings name, and does not wait long. Start at [Read].
package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"should-compact/internal/disk"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

// maxFile is the size of the largest file that is compared.
const maxFile = 8 << 20

// A Project is a folder on the disk.
type Project struct {
	// Git is nil when the folder is not a repository, or git is missing or slow.
	Git     *Git
	process process.Process
}

// Read returns a folder with what git says of it, and its commits since a time. It returns nil if there is none.
func Read(p process.Process, dir string, since time.Time) *Project {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return nil
	}
	p.Dir = dir
	return &Project{Git: readGit(dir, since), process: p}
}

// Has reports whether a file has a text, whichever way their lines end.
func (p *Project) Has(path, text string) bool {
	data, err := disk.Read(p.process.Path(path), maxFile)
	tidy := func(text string) string { return strings.ReplaceAll(text, "\r", "") }
	now := tidy(string(plain.Decode(data))) + "\n"
	return err == nil && strings.Contains(now, tidy(strings.TrimPrefix(text, plain.BOM)))
}

// ChangedSince reports whether a path is that of a file which was written after a time.
func (p *Project) ChangedSince(path string, when time.Time) bool {
	info, err := os.Stat(p.process.Path(path))
	return err == nil && info.Mode().IsRegular() && !when.IsZero() && info.ModTime().After(when)
}
