//go:build unix

package process

import (
	"runtime/debug"
	"syscall"
)

// AbortOnCrash makes a fatal error end the program by a signal. Go's default is
// exit code 2, which a host takes for a veto.
func AbortOnCrash() {
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // at worst a core file is left
	debug.SetTraceback("crash")
}
