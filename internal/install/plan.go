package install

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"should-compact/internal/disk"
)

// A Plan is a list of changes and the report to give once they are made.
type Plan struct {
	Steps  []Step
	Report string
	// Vacated is a folder of ours that goes if it ends up empty.
	Vacated string
}

// A Step is a change to one file.
type Step struct {
	disk.Change
	// Summary stands in for the diff of a file that is wholly ours.
	Summary    string
	executable bool
}

// Apply makes the changes in order.
func (p Plan) Apply() error {
	for _, step := range p.Steps {
		if err := step.Apply(); err != nil {
			return err
		}
		if step.executable {
			if err := os.Chmod(step.Path, 0o700); err != nil {
				return err
			}
		}
	}
	if p.Vacated != "" {
		removeEmpty(p.Vacated)
		removeIfEmpty(filepath.Dir(p.Vacated))
	}
	return nil
}

func removeEmpty(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			removeEmpty(filepath.Join(dir, entry.Name()))
		}
	}
	removeIfEmpty(dir)
}

func removeIfEmpty(dir string) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		_ = os.Remove(dir) // which fails, as it should, if the user has anything there
	}
}

// Empty reports whether there is nothing to change.
func (p Plan) Empty() bool {
	return !slices.ContainsFunc(p.Steps, func(s Step) bool { return !s.Empty() })
}

// ReportInstall gives its report to a plan that installs a plugin in a folder, unless that changes nothing.
func (p *Plan) ReportInstall(dir, binary, report string) {
	p.Report = report
	if p.Empty() {
		p.Report = "Already installed in " + dir + "; nothing was changed.\n"
	} else if binary == Product {
		p.Report += WarnIfNotOnPath()
	}
}

// write plans to give a file of ours this content, or with nil to remove it.
func (p *Plan) write(path string, content []byte) error {
	change, err := disk.Begin(path, 1<<30)
	change.After = content
	step := Step{Change: change, Summary: "write"}
	if content == nil {
		step.Summary = "remove"
	}
	p.Steps = append(p.Steps, step)
	return err
}

// WriteAll plans to write a plugin's files.
func (p *Plan) WriteAll(dir string, files Files) (err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err = errors.Join(err, p.write(filepath.Join(dir, name), files[name]))
	}
	return err
}

// RemoveAll plans to remove a plugin's files, and no others.
func (p *Plan) RemoveAll(dir string, files Files) error {
	for name := range files {
		files[name] = nil
	}
	p.Vacated = dir
	return p.WriteAll(dir, files)
}
