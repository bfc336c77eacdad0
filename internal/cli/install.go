package cli

import (
	"fmt"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/urfave/cli/v2"

	"should-compact/internal/claude"
	"should-compact/internal/plain"
	"should-compact/internal/process"
	"should-compact/internal/setup"
)

func installFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "scope", Value: "user", Usage: "the `SCOPE` of the settings to change: user, project or local"},
		&cli.StringFlag{Name: "host", Value: "claude", Usage: "the `AGENT`: claude or opencode"},
		toggle("print", "show the change without making it"),
	}
}

func installCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:  "install",
		Usage: "register with the host, and set it to ask before compacting",
		Description: "Changes only its own entries in the host's settings, and records what it replaced so that\n" +
			"uninstall can put it back. Run it again after moving the binary or changing the budget.\n\n" +
			examples("should-compact install", "should-compact install --print", "should-compact install --observe --scope local", "should-compact install --host opencode"),
		Flags:  append(installFlags(), toggle("observe", "only record decisions, and leave the host's timing as it is")),
		Action: func(c *cli.Context) error { return carryOut(c, p, setup.Install) },
	}
}

func uninstallCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:        "uninstall",
		Usage:       "undo install",
		Description: "Puts the host's settings back as they were. Your config and state are kept.\n\n" + examples("should-compact uninstall"),
		Flags:       installFlags(),
		Action:      func(c *cli.Context) error { return carryOut(c, p, setup.Uninstall) },
	}
}

func carryOut(c *cli.Context, p process.Process, prepare func(process.Process, setup.Request) (setup.Plan, error)) error {
	request := setup.Request{Host: c.String("host"), Scope: claude.Scope(c.String("scope")), Observe: c.Bool("observe")}
	plan, err := prepare(p, request)
	if err != nil {
		return err
	}
	if c.Bool("print") {
		for _, step := range plan.Steps {
			if step.Summary != "" && !step.Empty() {
				fmt.Fprintln(p.Stdout, "Would", step.Summary, plain.Text(step.Path))
			} else {
				fmt.Fprint(p.Stdout, plain.Text(string(diff.Diff(step.Path, step.Before, step.Path, step.After))))
			}
		}
		fmt.Fprintln(p.Stdout, "Nothing was changed.")
		return nil
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	_, err = fmt.Fprint(p.Stdout, plain.Text(plan.Report))
	return err
}
