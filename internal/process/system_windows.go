package process

import (
	"context"
	"os/exec"
	"runtime/debug"
	"syscall"
)

// AbortOnCrash makes a hardware fault end the program with its own code and not
// with 2, which a host takes for a veto. The runtime's own fatal errors, such as
// running out of memory, still exit 2 here; Go has no way to change that.
func AbortOnCrash() { debug.SetTraceback("wer") }

// Shell prepares a user's command line. When ctx ends, the shell is killed.
func Shell(ctx context.Context, line string) *exec.Cmd {
	command := exec.CommandContext(ctx, "cmd")
	// cmd has quoting rules of its own, so it gets the line as it was typed.
	command.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /S /C "` + line + `"`}
	command.WaitDelay = pipeGrace
	return command
}
