package claude

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf16"

	"should-compact/internal/disk"
	"should-compact/internal/process"
)

// ErrNoSession says that no session could be found.
var ErrNoSession = errors.New("no session")

// Home returns the client's own folder, or "" when there is no home folder.
func Home(p process.Process) string {
	if dir := p.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return p.Path(dir)
	}
	if home := p.Home(); home != "" {
		return filepath.Join(home, ".claude")
	}
	return ""
}

// ProjectDir returns the folder that the client was started in. A payload's
// cwd, which follows the agent's cd commands, is the second choice.
func ProjectDir(p process.Process, cwd string) string {
	for _, dir := range [...]string{p.Getenv("CLAUDE_PROJECT_DIR"), cwd} {
		if dir != "" {
			return p.Path(dir)
		}
	}
	return p.Dir
}

// SubagentTranscript returns where a subagent's own conversation is kept. Its
// payloads name the parent's file.
func SubagentTranscript(parent, agentID string) string {
	name := "agent-" + agentID + ".jsonl"
	if filepath.Base(parent) == name {
		return parent
	}
	return filepath.Join(subagentDir(parent), name)
}

func subagentDir(parent string) string {
	return filepath.Join(strings.TrimSuffix(parent, ".jsonl"), "subagents")
}

// Subagents lists the transcripts of a session's subagents.
func Subagents(parent string) (paths []string) {
	for path := range disk.Files(subagentDir(parent)) {
		if isSubagentFile(path) && strings.HasSuffix(path, ".jsonl") {
			paths = append(paths, path)
		}
	}
	return paths
}

// NamesAgents reports whether a version of the client is known to put agent_id
// in a subagent's compaction events. 2.1.280 could still leave it out.
func NamesAgents(version string) bool { return !Older(version, "2.1.358") }

// SessionID returns the ID that a transcript is named after.
func SessionID(transcript string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(transcript), ".gz"), ".jsonl")
}

// OwnSession returns the ID of the session that started this process, or "".
func OwnSession(p process.Process) string { return p.Getenv("CLAUDE_CODE_SESSION_ID") }

// Newest returns the latest transcript of the current folder, or else of the
// closest folder above it that has one, short of the home folder.
func Newest(p process.Process) (string, error) {
	for dir := p.Dir; ; dir = filepath.Dir(dir) {
		if found := Transcripts(p, dir); len(found) > 0 {
			return newestOf(found), nil
		}
		if parent := filepath.Dir(dir); parent == filepath.Dir(parent) || parent == p.Home() {
			return "", fmt.Errorf("%w was found for %s", ErrNoSession, p.Dir)
		}
	}
}

// Transcripts lists the sessions that were started in a folder.
func Transcripts(p process.Process, dir string) []string {
	found := Siblings(filepath.Join(Home(p), "projects", folderName(dir), "any.jsonl"))
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && len(found) == 0 && resolved != dir {
		return Transcripts(p, resolved)
	}
	return found
}

// Siblings lists the sessions kept in the same folder as a transcript.
func Siblings(transcript string) (paths []string) {
	dir := filepath.Dir(transcript)
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed has no sessions
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".jsonl") && !isSubagentFile(name) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// TranscriptsUnder lists the sessions in and below any folder, compressed ones too.
func TranscriptsUnder(root string) (paths []string) {
	for path := range disk.Files(root) {
		if strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".jsonl") && !isSubagentFile(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Find returns the transcript of a session, in whichever folder it ran.
func Find(p process.Process, id string) (string, error) {
	root := filepath.Join(Home(p), "projects")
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
	return "", fmt.Errorf("%w has the id %s under %s", ErrNoSession, id, root)
}

// folderName is the client's name for a project: its path, with a dash for
// every UTF-16 unit that is not an ASCII letter or digit.
func folderName(dir string) string {
	var name strings.Builder
	for _, r := range dir {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			name.WriteRune(r)
		} else {
			name.WriteString("--"[:max(utf16.RuneLen(r), 1)])
		}
	}
	return name.String()
}

func newestOf(paths []string) string {
	newest, latest := paths[0], time.Time{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(latest) {
			newest, latest = path, info.ModTime()
		}
	}
	return newest
}
