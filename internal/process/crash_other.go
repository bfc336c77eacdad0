//go:build !unix

package process

import "runtime/debug"

// AbortOnCrash hands a fatal error to the operating system. Go's default is
// exit code 2, which a host takes for a veto.
func AbortOnCrash() { debug.SetTraceback("crash") }
