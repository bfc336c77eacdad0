package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"should-compact/hooks"
	"should-compact/internal/engine"
	"should-compact/internal/jsonc"
	"should-compact/internal/process"
)

// keepHookOutputFlag makes us Claude Code's shell prefix, which the plugin sets while PreCompact hooks run.
const keepHookOutputFlag = "--keep-hook-output"

// keepHookOutput runs a command line as the client would have, and returns its exit code.
// If that is a PreCompact hook, it also keeps what was printed.
func keepHookOutput(p process.Process, line string) int {
	_ = os.Unsetenv("CLAUDE_CODE_SHELL_PREFIX") // which cannot fail for a valid name
	// Only hooks are given this variable. An agent's own command that starts just now comes here too.
	if p.Getenv("CLAUDE_PROJECT_DIR") == "" {
		return runLine(cmp.Or(p.Getenv("SHELL"), "sh"), line, p.Stdin, p.Stdout, p.Stderr)
	}
	input, _ := io.ReadAll(io.LimitReader(p.Stdin, jsonc.MaxMessage)) // the hook gets whatever came
	stdin := io.MultiReader(bytes.NewReader(input), p.Stdin)
	payload, err := hooks.ReadPayload(bytes.NewReader(input))
	if err != nil || payload.Event != "PreCompact" {
		return runLine("/bin/sh", line, stdin, p.Stdout, p.Stderr)
	}
	var stdout, stderr strings.Builder
	code := runLine("/bin/sh", line, stdin, io.MultiWriter(p.Stdout, &stdout), io.MultiWriter(p.Stderr, &stderr))
	run := engine.HookRun{Command: line, Output: stdout.String(), Failed: code != 0}
	if run.Failed {
		run.Output = stderr.String()
	}
	ref := engine.Ref{
		ID: payload.SessionID, Transcript: payload.TranscriptPath, Cwd: payload.Cwd, Agent: payload.AgentID,
	}
	s, err := engine.Open(p, ref, engine.Options{Quick: true})
	if err == nil && code != int(blocked) && (run.Failed || run.Output != "") {
		err = s.KeepHookRun(run)
	}
	if err != nil {
		p.Debugf("the output was not kept: %v", err)
	}
	return code
}

func runLine(shell, line string, stdin io.Reader, stdout, stderr io.Writer) (code int) {
	command := exec.Command(shell, "-c", line)
	command.Stdin, command.Stdout, command.Stderr = stdin, stdout, stderr
	command.WaitDelay = time.Second // a child that it leaves in the background may hold its output open
	err := command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exit.ExitCode()
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return int(failed)
	}
	return 0
}
