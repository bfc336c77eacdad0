// Package hosts lists the clients that should-compact serves.
package hosts

import (
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/host"
	"should-compact/internal/host/claude"
	"should-compact/internal/host/opencode"
	"should-compact/internal/host/pi"
	"should-compact/internal/process"
)

// All returns the hosts. The first is the default.
func All() []host.Host {
	return []host.Host{
		claude.Host{},
		opencode.Host{},
		pi.Host{},
	}
}

// Named returns the host with a name.
func Named(name string) (host.Host, error) {
	var names []string
	for _, h := range All() {
		if h.Name() == name {
			return h, nil
		}
		names = append(names, h.Name())
	}
	last := len(names) - 1
	return nil, fmt.Errorf("%q is not %s or %s", name, strings.Join(names[:last], ", "), names[last])
}

// ForFile returns the host that wrote a file, or else the default, whose reader says what is wrong with it.
func ForFile(path string) host.Host {
	for _, h := range All()[1:] {
		if h.Recognises(path) {
			return h
		}
	}
	return All()[0]
}

// Installed returns the hosts in which we are registered for the current folder.
func Installed(p process.Process) []host.Host {
	return slices.DeleteFunc(All(), func(h host.Host) bool { return !h.IsInstalled(p) })
}

// SessionsUnder lists every host's sessions in a folder.
func SessionsUnder(dir string) (paths []string) {
	for _, h := range All() {
		for _, path := range h.SessionsUnder(dir) {
			if ForFile(path) == h { // the default takes any file with its extension
				paths = append(paths, path)
			}
		}
	}
	return paths
}
