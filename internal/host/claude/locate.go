package claude

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf16"

	"should-compact/internal/config"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

// Recognises implements [host.Reader].
func (Host) Recognises(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".jsonl")
}

// MayBeForkOf implements [host.Forker]. A fork names no parent, but is in the same folder.
func (Host) MayBeForkOf(transcript, parent string) bool {
	return filepath.Dir(transcript) == filepath.Dir(parent)
}

// SessionID returns the ID that a transcript is named after.
func (Host) SessionID(transcript string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(transcript), ".gz"), ".jsonl")
}

// OwnSession returns the ID of the session that started this process, or "".
func (Host) OwnSession(p process.Process) string { return p.Getenv("CLAUDE_CODE_SESSION_ID") }

// ClientProcess implements [host.Hooks]. A shell can stand between the client and a hook.
func (Settings) ClientProcess(p process.Process) int {
	return cmp.Or(leadingNumber(p.Getenv("CLAUDE_PID")), p.Parent())
}

// Transcripts implements [host.Locator].
func (h Host) Transcripts(p process.Process, dir string) []string {
	name := cmp.Or(p.Getenv("CLAUDE_CODE_PROJECT_DIR_NAME"), folderName(dir))
	found := startedIn(dir, filepath.Join(config.AgentDir(p), "projects", name))
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && len(found) == 0 && resolved != dir {
		return h.Transcripts(p, resolved)
	}
	return found
}

// Siblings implements [host.Locator].
func (Host) Siblings(transcript string) []string {
	return startedIn(startDir(transcript), filepath.Dir(transcript))
}

// startedIn lists the sessions in one of the client's folders, but for those of other
// projects that share it. Names that differ only in their punctuation or non-ASCII letters do.
func startedIn(project, folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // a folder that cannot be listed has no sessions
	shared := filepath.Base(folder) != folderName(project)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if !strings.HasSuffix(path, ".jsonl") || isSubagentFile(path) {
			continue
		}
		// A session that has moved into a worktree keeps the folder that it started in.
		start := startDir(path)
		if start == "" || project == "" || start == project || !shared && folderName(start) != folderName(project) {
			paths = append(paths, path)
		}
	}
	return paths
}

// startDir returns the working folder of a transcript's first record that names one, or "".
func startDir(transcript string) (dir string) {
	var c cursor
	lookThrough(transcript, window{}, c.record, func(r *record) bool {
		dir = r.dir
		return dir == "" && r.line < 50
	})
	return dir
}

// PlannedIn implements [host.PlanHandover]. A prompt can name any file, so only one beside the transcript counts.
func (Host) PlannedIn(transcript string) (earlier string) {
	var c cursor
	lookThrough(transcript, window{}, c.record, func(r *record) bool {
		text, _ := flatten(r.blocks)
		if _, advice, _ := strings.Cut(text, planAdvice); r.kind == "user" && strings.HasPrefix(text, handsOverPlan) {
			if path, _, found := strings.Cut(advice, ".jsonl"); found {
				earlier = filepath.Join(filepath.Dir(transcript), plain.Base(path)+".jsonl")
			}
		}
		return r.kind != "assistant" && r.line < 50
	})
	return earlier
}

// SessionsUnder lists the sessions in and below any folder, compressed ones too.
func (h Host) SessionsUnder(root string) (paths []string) {
	for path := range disk.Files(root) {
		if h.Recognises(path) && !isSubagentFile(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Find returns the transcript of a session, in whichever folder it ran.
func (Host) Find(p process.Process, id string) (string, error) {
	root := filepath.Join(config.AgentDir(p), "projects")
	projects, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	for _, project := range projects {
		path := filepath.Join(root, project.Name(), id+".jsonl")
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w has the id %s under %s", host.ErrNoSession, id, root)
}

// folderName is the client's name for a project: its path, with a dash for every UTF-16
// unit that is not an ASCII letter or digit. A long one is cut and ends in a hash of the path.
func folderName(dir string) string {
	const maxLength = 200
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(dir)) {
		hash = 31*hash + int32(unit)
		if unit >= 'a' && unit <= 'z' || unit >= 'A' && unit <= 'Z' || unit >= '0' && unit <= '9' {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	if len(name) <= maxLength {
		return string(name)
	}
	return string(name[:maxLength]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}
