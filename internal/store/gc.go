package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"should-compact/internal/archive"
	"should-compact/internal/disk"
)

const (
	// Retention is how long a session's state outlives its last change.
	Retention = 30 * day
	day       = 24 * time.Hour
	// transcriptGrace is how long a session may have state and no transcript yet.
	transcriptGrace = time.Hour
)

// A Removal is a session whose state has gone, or would.
type Removal struct {
	Session string `json:"session"`
	Reason  string `json:"reason"`
}

// Sessions lists the sessions that have state.
func (s Store) Sessions() (sessions []Session) {
	entries, _ := os.ReadDir(filepath.Join(s.Dir, "sessions")) // no folder, no sessions
	for _, entry := range entries {
		// The folder may have held other things before it was ours, and we write nothing without taking the lock.
		session := s.Session(entry.Name())
		if entry.IsDir() && s.Dir != "" && (exists(session.Path("lock")) || session.HasLog()) {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// Collect removes the state of sessions that are old, or whose transcript is
// gone and which have not changed for the grace period. With preview set it
// only says which.
func (s Store) Collect(grace time.Duration, preview bool) ([]Removal, error) {
	removals := []Removal{}
	var errs []error
	for _, session := range s.Sessions() {
		reason := session.expiry(grace)
		if reason != "" {
			removals = append(removals, Removal{session.ID, reason})
		}
		if reason != "" && !preview {
			errs = append(errs, session.Remove())
		}
	}
	if !preview && s.Dir != "" {
		s.removeLeftovers()
		if exists(s.archiveDir()) {
			errs = append(errs, s.archiveLocked(func() error { s.makeRoom(0); return nil }))
		}
	}
	return removals, errors.Join(errs...)
}

// CollectDaily collects at most once a day.
func (s Store) CollectDaily() error {
	stamp := filepath.Join(s.Dir, "collected")
	if info, err := os.Stat(stamp); err == nil && s.Now().Sub(info.ModTime()).Abs() < day || len(s.Sessions()) == 0 {
		return nil
	}
	if err := os.WriteFile(stamp, []byte("\n"), 0o600); err != nil {
		return err
	}
	_, err := s.Collect(transcriptGrace, false)
	return err
}

// sessionFiles match what we put in a session's folder. Each may have a damaged copy or a journal beside it.
var sessionFiles = []string{
	"state.json*", "agent-*.json*", "SESSION.md*", "agent-*.md*", "pruned.json*", "restoration.json*",
	"messages.jsonl", "hooks-*.json*", "index-*.sqlite*", "ancestor-*.sqlite*", ".*.tmp", "lock",
}

// Remove deletes all that we keep of the session, and nothing else.
func (s Session) Remove() (err error) {
	for path := range disk.Files(s.Path()) {
		name, dir := filepath.Base(path), filepath.Dir(path)
		ours := slices.ContainsFunc(sessionFiles, func(pattern string) bool {
			matched, _ := filepath.Match(pattern, name) // the patterns are sound
			return matched
		})
		if dir == s.Path() && ours || dir == s.Path("archived") && archive.IsID(name) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	_, _ = os.Remove(s.Path("archived")), os.Remove(s.Path()) // which fail, as they should, if anything is left
	return err
}

// LastChanged returns when the session's state last changed.
func (s Session) LastChanged() (latest time.Time) {
	for path := range disk.Files(s.Path()) {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

func (s Session) expiry(grace time.Duration) string {
	state, err := s.State("")
	if err != nil {
		return ""
	}
	age := s.Store.Now().Sub(s.LastChanged())
	if age > Retention {
		return "unused for 30 days"
	}
	if _, err := os.Stat(state.Transcript); state.Transcript != "" && state.Dir == "" && disk.Missing(err) &&
		(grace == 0 || age > grace) {
		return "its transcript is gone"
	}
	return ""
}

// removeLeftovers deletes the temporary files of writers that were killed, and the
// notes on host processes that are long gone.
func (s Store) removeLeftovers() {
	clients := filepath.Dir(s.clientPath(0))
	dirs := []string{clients, s.archiveDir()}
	for _, session := range s.Sessions() {
		dirs = append(dirs, session.Path())
	}
	for _, dir := range dirs {
		for path := range disk.Files(dir) {
			name := filepath.Base(path)
			info, err := os.Stat(path)
			if err != nil {
				continue
			}
			age := s.Now().Sub(info.ModTime())
			abandoned := disk.IsTemporary(name) && age > day
			if abandoned || dir == clients && age > Retention &&
				bytes.HasPrefix(disk.Head(path, 30), []byte(`{"version":1,"sessions":`)) {
				_ = os.Remove(path) // the next collection tries again
			}
		}
	}
}
