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

// A Notice is something that the user is told once, until it has been put right. It names the file that says so.
type Notice string

// PluginMissing says that the hooks have run without the plugin.
const PluginMissing Notice = "plugin-missing"

// PluginOutdated says that a host's plugin is of another release.
func PluginOutdated(host string) Notice { return Notice("plugin-outdated-" + host) }

// IsNews reports whether the user has yet to be told, and notes that they now are.
func (s Store) IsNews(n Notice) bool {
	stamp, err := os.OpenFile(filepath.Join(s.Dir, string(n)), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	return err == nil && stamp.Close() == nil
}

// Stands reports whether a notice has been given, and not withdrawn.
func (s Store) Stands(n Notice) bool { return exists(filepath.Join(s.Dir, string(n))) }

// Withdraw forgets a notice, if there is one.
func (s Store) Withdraw(n Notice) { _ = os.Remove(filepath.Join(s.Dir, string(n))) }
