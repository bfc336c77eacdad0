//go:build unix

package process

import (
	"context"
	"os/exec"
	"runtime/debug"
	"syscall"
)

// AbortOnCrash makes a fatal error end the program by a signal. Go's default is
// exit code 2, which a host takes for a veto.
func AbortOnCrash() {
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // at worst a core file is left
	debug.SetTraceback("crash")
}

// Shell prepares a user's command line. When ctx ends, all that it started is killed.
func Shell(ctx context.Context, line string) *exec.Cmd {
	command := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = pipeGrace
	return command
}
