// Package setup plans what install and uninstall do to a user's machine, so
// that the whole change is known, and can be shown, before any of it is made.
package setup

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"should-compact/internal/claude"
	"should-compact/internal/disk"
	"should-compact/internal/plugin"
	"should-compact/internal/process"
)

// A Request says where to install.
type Request struct {
	Host    string
	Scope   claude.Scope
	Observe bool
}

// A Plan is a list of changes and the report to give once they are made.
type Plan struct {
	Steps  []Step
	Report string
	// vacated is a folder of ours that goes if it ends up empty.
	vacated string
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
	if p.vacated != "" {
		removeEmpty(p.vacated)
		removeIfEmpty(filepath.Dir(p.vacated))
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

func (p Plan) empty() bool {
	return !slices.ContainsFunc(p.Steps, func(s Step) bool { return !s.Empty() })
}

// own plans to give a file of ours this content, or with nil to remove it.
func (p *Plan) own(path string, content []byte) error {
	change, err := disk.Begin(path, 1<<30)
	change.After = content
	step := Step{Change: change, Summary: "write"}
	if content == nil {
		step.Summary = "remove"
	}
	p.Steps = append(p.Steps, step)
	return err
}

// ownAll plans to write a plugin's files.
func (p *Plan) ownAll(dir string, files plugin.Files) (err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err = errors.Join(err, p.own(filepath.Join(dir, name), files[name]))
	}
	return err
}

// disownAll plans to remove a plugin's files, and no others.
func (p *Plan) disownAll(dir string, files plugin.Files) error {
	for name := range files {
		files[name] = nil
	}
	p.vacated = dir
	return p.ownAll(dir, files)
}

// Install plans an installation.
func Install(p process.Process, request Request) (Plan, error) {
	if err := request.check(p); err != nil {
		return Plan{}, err
	}
	if request.Host == "opencode" {
		return installOpenCode(p, request)
	}
	return installClaude(p, request)
}

// Uninstall plans the removal of an installation.
func Uninstall(p process.Process, request Request) (Plan, error) {
	if err := request.check(p); err != nil {
		return Plan{}, err
	}
	if request.Host == "opencode" {
		return uninstallOpenCode(p, request)
	}
	return uninstallClaude(p, request)
}

func (r Request) check(p process.Process) error {
	switch {
	case r.Host != "claude" && r.Host != "opencode":
		return fmt.Errorf("--host: %q is not claude or opencode", r.Host)
	case r.Scope != claude.User && r.Scope != claude.Project && r.Scope != claude.Local:
		return fmt.Errorf("--scope: %q is not user, project or local", r.Scope)
	case claude.Home(p) == "":
		return errors.New("there is no home folder; set HOME or CLAUDE_CONFIG_DIR")
	}
	return nil
}
