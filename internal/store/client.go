package store

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// A client is one running host process. It starts its MCP servers once, under
// the first session's ID, and may then move on to other sessions.
type client struct {
	Versioned
	Sessions []string `json:"sessions"`
}

func (s Store) clientPath(pid int) string {
	return filepath.Join(s.Dir, "clients", strconv.Itoa(pid)+".json")
}

// NoteClient records that a host process is now in a session. fresh says that
// the process has just started, so its ID may have been another's before. It returns the session that it has left.
func (s Store) NoteClient(pid int, session string, fresh bool) (left string, err error) {
	const remembered = 100
	err = update(s, s.clientPath(pid), func(c *client) {
		if fresh {
			c.Sessions = nil
		} else if len(c.Sessions) == remembered {
			c.Sessions = slices.Delete(c.Sessions, 1, 2)
		}
		if len(c.Sessions) > 0 {
			left = c.Sessions[len(c.Sessions)-1]
		}
		c.Sessions = append(c.Sessions, session)
	})
	return left, err
}

// CurrentSession returns the session that a host process is now in, for a server
// that it started at some time under the ID first. That ID may be one that the
// host has left, or, when it was resuming, one that it never used.
func (s Store) CurrentSession(pid int, first string, started time.Time, used bool) string {
	// A note from long before the server started is about another process with the same ID.
	const startUp = time.Minute
	c, _ := read[client](s.clientPath(pid))
	info, err := os.Stat(s.clientPath(pid))
	if err == nil && len(c.Sessions) > 0 &&
		(slices.Contains(c.Sessions, first) || !used && started.Sub(info.ModTime()) < startUp) {
		return c.Sessions[len(c.Sessions)-1]
	}
	return first
}

func (s Store) missingPluginPath() string { return filepath.Join(s.Dir, "plugin-missing") }

func (s Store) outdatedPluginPath(host string) string {
	return filepath.Join(s.Dir, "plugin-outdated-"+host)
}

// NotePluginMissing reports whether this is news since a plugin was last heard from.
func (s Store) NotePluginMissing() bool { return stampOnce(s.missingPluginPath()) }

// NotePluginOutdated reports whether this is news since a host's plugin was last current.
func (s Store) NotePluginOutdated(host string) bool { return stampOnce(s.outdatedPluginPath(host)) }

// NotePluginCurrent undoes [Store.NotePluginOutdated].
func (s Store) NotePluginCurrent(host string) { _ = os.Remove(s.outdatedPluginPath(host)) } // there is usually none

func stampOnce(path string) bool {
	stamp, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	return err == nil && stamp.Close() == nil
}

// PluginMissing reports whether the hooks have run without the plugin since it was last heard from.
func (s Store) PluginMissing() bool { return exists(s.missingPluginPath()) }

// NotePluginPresent undoes [Store.NotePluginMissing].
func (s Store) NotePluginPresent() { _ = os.Remove(s.missingPluginPath()) } // there is usually none
