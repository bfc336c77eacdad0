// Package store keeps should-compact's state in plain files that only the user
// can read. Every change is made under a lock, by one append or one rename, so
// that concurrent hooks lose nothing and a killed one leaves no half-written
// state. Every format carries a version, and a newer one is never touched.
package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"should-compact/internal/disk"
)

// The longest that a lock is waited for: by a hook, which holds its client up, and by a person.
const hookPatience, personsPatience = time.Second, 30 * time.Second

// A Store is the state folder.
type Store struct {
	Dir string
	Now func() time.Time
	// Patient is set when a person has asked for the change, and would sooner wait than have it refused.
	Patient bool
}

// WhileEditing runs do while no other process is editing the user's settings, or those of a client.
func (s Store) WhileEditing(do func() error) error {
	s.Patient = true
	return s.locked(filepath.Join(s.Dir, "edit.lock"), do)
}

// CheckID refuses a session or agent ID that is not safe as part of a file name.
func CheckID(name, id string) error {
	unsafe := func(r rune) bool { return r < ' ' || strings.ContainsRune(`/\:*?"<>|`, r) }
	if len(id) > 160 || strings.HasPrefix(id, ".") || strings.ContainsFunc(id, unsafe) {
		return fmt.Errorf("cannot use the %s %q: it is not a plain name", name, id)
	}
	return nil
}

// A Session is one session's folder in the store.
type Session struct {
	Store Store
	ID    string
	// Agent, if set, is the subagent whose log is meant.
	Agent string
}

// Session returns the place of a session whose ID has passed [CheckID].
func (s Store) Session(id string) Session { return Session{Store: s, ID: id} }

// Path returns the place of a file in the session's folder.
func (s Session) Path(name ...string) string {
	return filepath.Join(append([]string{s.Store.Dir, "sessions", s.ID}, name...)...)
}

// Locked runs do while no other process is changing the session's files.
func (s Session) Locked(do func() error) error { return s.Store.locked(s.Path("lock"), do) }

// locked runs do while holding a lock file, creating its folder if need be.
func (s Store) locked(path string, do func() error) error {
	if s.Dir == "" {
		return errors.New("there is no home folder to keep state in; set SHOULD_COMPACT_HOME")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path, flock.SetPermissions(0o600))
	held, err := lock.TryLock()
	if err == nil && !held {
		patience := hookPatience
		if s.Patient {
			patience = personsPatience
		}
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_, err = lock.TryLockContext(ctx, 2*time.Millisecond)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s is held by another process", path)
	} else if err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// backUpDamaged sets a damaged file aside, so that it can be rebuilt and nothing is lost.
func (s Store) backUpDamaged(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return disk.Replace(fmt.Sprintf("%s.corrupt-%d", path, s.Now().UnixNano()), data, 0o600, false)
}

// SafeID returns a name that passes [CheckID], for a session that is only known by its file.
func SafeID(name string) string {
	if name != "" && CheckID("session", name) == nil {
		return name
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(name)))[:32]
}
