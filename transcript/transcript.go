// Package transcript reads a session's file into steps, whichever host wrote it:
// one of Claude Code or pi, plain or gzipped, or an OpenCode export.
//
// Use [ReadTail] to judge the latest moment with package seam, and [Read] to go
// through a whole session.
package transcript

import (
	"should-compact/internal/host"
	"should-compact/internal/host/hosts"
	"should-compact/session"
)

// Read calls visit with each step of a session, in order, until it returns false.
// gaps describes the parts of the file that could not be read and were skipped.
func Read(path string, visit func(session.Step) bool) (gaps []string, err error) {
	return hosts.ForFile(path).Read(path, host.ReadOptions{}, visit)
}

// ReadTail returns the end of a session, as far back as a judgement looks. For a
// Claude Code transcript that takes the same time however long the session is.
func ReadTail(path string) (session.Tail, error) {
	tail, err := host.ReadTail(hosts.ForFile(path), path, host.ReadOptions{}, true)
	return tail.Tail, err
}
