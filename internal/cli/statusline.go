package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"should-compact/hooks"
	"should-compact/internal/engine"
	"should-compact/internal/process"
	"should-compact/internal/style"
)

func statuslineCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:  "statusline",
		Usage: "print one line for Claude Code's status line",
		Description: "Reads the status line's JSON on stdin. It always prints a line, in colour unless NO_COLOR " +
			"is set.\n\n" +
			examples("should-compact statusline --transcript session.jsonl"),
		Flags: append(sessionFlags(), settingFlags()...),
		Action: func(c *cli.Context) error {
			payload, err := payloadOf(c, p)
			var status engine.Status
			if err == nil {
				options := optionsOf(c)
				options.Quick = true
				status, err = hooks.Status(p, payload, options)
			}
			if err != nil {
				complain(p, err)
				status = engine.Status{Enabled: true}
			}
			_, err = fmt.Fprintln(p.Stdout, status.StatusLine(style.Allowed(p)))
			return err
		},
	}
}
