package store

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"should-compact/internal/archive"
	"should-compact/internal/disk"
)

// The archive keeps each distinct result once, named after its content. A
// session claims a result with a file of the same name that lists its calls;
// a result is only ever removed when no session claims it.

// ErrArchiveFull says that every result in the archive is some session's only copy.
var ErrArchiveFull = errors.New("the archive is full")

func (s Store) archiveDir() string { return filepath.Join(s.Dir, "archive", "v1") }

func (s Store) resultPath(id string) string { return filepath.Join(s.archiveDir(), id+".gz") }

func (s Store) archiveLocked(do func() error) error {
	return s.locked(filepath.Join(s.Dir, "archive", "lock"), do)
}

// Archive stores a call's result so that it survives a power cut, within a cap
// in bytes on the whole archive.
func (s Session) Archive(call, content string, limit int64) error {
	id := archive.ID(content)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, content) // a fault comes up again at Close
	if err := writer.Close(); err != nil {
		return err
	}
	return s.Store.archiveLocked(func() error {
		if _, err := s.Store.Result(id); err != nil {
			if room := limit - int64(packed.Len()); s.Store.makeRoom(room) > room {
				return ErrArchiveFull
			}
			if err := writeDurably(s.Store.resultPath(id), packed.Bytes()); err != nil {
				return err
			}
		}
		return s.claim(id, call)
	})
}

// Claim keeps a result that is already archived for as long as this session too.
func (s Session) Claim(id, call string) error {
	return s.Store.archiveLocked(func() error { return s.claim(id, call) })
}

func (s Session) claim(id, call string) error {
	calls, _ := os.ReadFile(s.Path("archived", id)) // none yet, or none that can be kept
	call = strings.ToLower(call)
	if slices.Contains(strings.Fields(string(calls)), call) {
		return nil
	}
	return writeDurably(s.Path("archived", id), append(calls, call+"\n"...))
}

func writeDurably(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := disk.Replace(path, data, 0o600, true); err != nil {
		return err
	}
	disk.SyncFolders(dir, filepath.Dir(dir))
	return nil
}

// Archived returns a result that the session has claimed, by its archive ID or its call's.
func (s Session) Archived(id string) (content string, found bool, err error) {
	id = strings.ToLower(id)
	claims, _ := os.ReadDir(s.Path("archived")) // no folder, no claims
	for _, claim := range claims {
		if !archive.IsID(claim.Name()) || archive.IsID(id) && claim.Name() != id {
			continue
		}
		if calls, _ := os.ReadFile(s.Path("archived", claim.Name())); claim.Name() == id ||
			slices.Contains(strings.Fields(string(calls)), id) {
			content, err = s.Store.Result(claim.Name())
			return content, true, err
		}
	}
	return "", false, nil
}

// Result returns an archived result, whoever has claimed it.
func (s Store) Result(id string) (string, error) {
	if !archive.IsID(id) {
		return "", fmt.Errorf("%q is not the id of an archived result", id)
	}
	file, err := os.Open(s.resultPath(id))
	if err != nil {
		return "", fmt.Errorf("the archived result %s is gone: %w", id, err)
	}
	defer file.Close()
	var content []byte
	reader, err := gzip.NewReader(file)
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(reader, maxDocument))
	}
	if err != nil || archive.ID(string(content)) != id {
		return "", fmt.Errorf("the archived result %s is damaged", file.Name())
	}
	return string(content), nil
}

// makeRoom removes unclaimed results if the archive is larger than size, and
// returns the size that it has then. The caller holds the lock.
func (s Store) makeRoom(size int64) int64 {
	sizes, total := map[string]int64{}, int64(0)
	entries, _ := os.ReadDir(s.archiveDir()) // no folder, no results
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && archive.IsID(strings.TrimSuffix(entry.Name(), ".gz")) {
			sizes[strings.TrimSuffix(entry.Name(), ".gz")] = info.Size()
			total += info.Size()
		}
	}
	if total <= size {
		return total
	}
	sessions, err := os.ReadDir(filepath.Join(s.Dir, "sessions"))
	if err != nil && !disk.Missing(err) {
		return total // who claims what is unknown, so nothing may go
	}
	for _, entry := range sessions {
		session := s.Session(entry.Name())
		claims, err := os.ReadDir(session.Path("archived"))
		if err != nil && !disk.Missing(err) {
			return total
		}
		if len(claims) == 0 || session.expiry(transcriptGrace) != "" {
			continue
		}
		for _, claim := range claims {
			delete(sizes, claim.Name())
		}
	}
	for id, size := range sizes {
		if os.Remove(s.resultPath(id)) == nil {
			total -= size
		}
	}
	return total
}
