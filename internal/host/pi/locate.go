package pi

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/process"
)

// Recognises implements [host.Reader].
func (Host) Recognises(path string) bool {
	_, found := headerOf(path)
	return found
}

// SessionID implements [host.Reader].
func (Host) SessionID(path string) string {
	first, _ := headerOf(path)
	return cmp.Or(first.ID, strings.TrimSuffix(filepath.Base(path), ".jsonl"))
}

// SessionsUnder lists the sessions in and below any folder, compressed ones too.
func (h Host) SessionsUnder(root string) (paths []string) {
	for path := range disk.Files(root) {
		if strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".jsonl") && h.Recognises(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// OwnSession implements [host.Locator].
func (Host) OwnSession(p process.Process) string { return p.Getenv("PI_SESSION_ID") }

// chosenSessionDir returns the one folder for all sessions, if the user has named one.
func chosenSessionDir(p process.Process, project string) string {
	dir := cmp.Or(p.Getenv("PI_CODING_AGENT_SESSION_DIR"), setting(p, project, "sessionDir"))
	if dir == "" {
		return ""
	}
	p.Dir = project
	return p.Path(dir)
}

// Find implements [host.Locator].
func (h Host) Find(p process.Process, id string) (string, error) {
	if own := p.Getenv("PI_SESSION_FILE"); own != "" && h.SessionID(own) == id {
		return own, nil
	}
	root := cmp.Or(chosenSessionDir(p, p.Dir), filepath.Join(userDir(p), "sessions"))
	for path := range disk.Files(root) {
		if strings.HasSuffix(path, "_"+id+".jsonl") {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w has the id %s under %s", host.ErrNoSession, id, root)
}

// Transcripts implements [host.Locator].
func (Host) Transcripts(p process.Process, dir string) []string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	name := strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimLeft(dir, `/\`))
	return startedIn(dir, cmp.Or(chosenSessionDir(p, dir), filepath.Join(userDir(p), "sessions", "--"+name+"--")))
}

// Siblings implements [host.Locator].
func (Host) Siblings(transcript string) []string {
	first, _ := headerOf(transcript)
	return startedIn(first.Cwd, filepath.Dir(transcript))
}

// startedIn lists a project's sessions in a folder, which other projects can share.
func startedIn(project, folder string) (paths []string) {
	files, _ := os.ReadDir(folder) // a folder that cannot be listed has no sessions
	for _, file := range files {
		paths = append(paths, filepath.Join(folder, file.Name()))
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		first, found := headerOf(path)
		return !found || first.Cwd != project
	})
}

// Parent implements [host.ParentNamer].
func (Host) Parent(transcript string) string {
	first, _ := headerOf(transcript)
	return first.ParentSession
}

// MayBeForkOf implements [host.Forker].
func (h Host) MayBeForkOf(transcript, parent string) bool {
	named := h.Parent(transcript)
	return named != "" && filepath.Base(named) == filepath.Base(parent)
}
