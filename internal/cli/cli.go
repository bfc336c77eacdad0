// Package cli is the command line. Each file maps one command's flags to the
// package that does the work, and prints the result. Start at [Main].
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"should-compact/internal/plain"
	"should-compact/internal/process"
)

// version is set by the release build.
var version string

// softMemoryLimit makes a huge input cost time, in collecting garbage, before it costs memory.
const softMemoryLimit = 128 << 20

// exitCode is an error that has already been reported, or needs no report.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprint("exit code ", int(e)) }

// Exit codes other than zero.
const (
	failed  exitCode = 1
	blocked exitCode = 2
)

// Main runs the program and returns its exit code.
func Main(args []string, p process.Process) int {
	process.AbortOnCrash()
	debug.SetMemoryLimit(softMemoryLimit)
	if len(args) == 2 && args[1] == "hook" {
		// Every step of a session comes through here, so skip building the commands.
		serveHook(p, nil)
		return 0
	}
	if len(args) == 3 && args[1] == keepHookOutputFlag {
		return keepHookOutput(p, args[2])
	}
	app := newApp(p)
	err := app.Run(flagsFirst(app, args))
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if err != nil {
		complain(p, err)
		return int(failed)
	}
	return 0
}

func complain(p process.Process, err error) {
	fmt.Fprintln(p.Stderr, "should-compact:", plain.Text(err.Error()))
}

func newApp(p process.Process) *cli.App {
	app := &cli.App{
		Name:  "should-compact",
		Usage: "compact a coding agent's conversation at a seam in the work",
		UsageText: "should-compact [options] < payload.json\nshould-compact [options] --transcript " +
			"FILE\nshould-compact COMMAND [options]",
		Description: "With no command, judges one moment of a session: the assessment goes to stdout as JSON\n" +
			"and its one-line form to stderr. Exits 2 when a PreCompact payload is blocked.\n\n" +
			examples("should-compact --transcript session.jsonl --wall 200k", "should-compact install"),
		Version: currentVersion(),
		Flags:   append(assessFlags(), lineFlag()),
		Action:  func(c *cli.Context) error { return assess(c, p) },
		Reader:  p.Stdin, Writer: p.Stdout, ErrWriter: p.Stderr,
		OnUsageError:   usageError,
		ExitErrHandler: func(*cli.Context, error) {}, // only main exits
	}
	addCommands(app, commandGroups(p))
	for _, command := range app.Commands {
		command.OnUsageError, command.HideHelpCommand = usageError, true
		if command.ArgsUsage == "" {
			command.ArgsUsage, command.Before = " ", noArguments
		}
	}
	return app
}

// currentVersion gives a build from source its commit.
func currentVersion() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || version != "" {
		return version
	}
	text := cmp.Or(strings.Trim(info.Main.Version, "()"), "devel")
	for _, setting := range info.Settings {
		if commit := plain.Head(setting.Value, 12); setting.Key == "vcs.revision" && !strings.Contains(text, commit) {
			text += "-" + commit
		}
	}
	return text
}

func examples(lines ...string) string { return "Examples:\n  " + strings.Join(lines, "\n  ") }
