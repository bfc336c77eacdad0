package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"should-compact/internal/engine"
	"should-compact/internal/process"
	"should-compact/internal/tokens"
)

func continueCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:      "continue",
		Usage:     "print an earlier session's work, for any agent to carry on from",
		ArgsUsage: "[N or ID]",
		Description: "Takes this folder's latest session, of any client, and says which on stderr. Secrets are " +
			"removed.\nInside a client, /compact-continue does the same.\n\n" +
			examples("should-compact continue --list", "should-compact continue --transcript session.jsonl"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "transcript", Usage: "the session's `FILE`", TakesFile: true},
			toggle("list", "list the folder's sessions, newest first"), jsonFlag(),
		},
		Action: func(c *cli.Context) error { return continueSession(c, p) },
	}
}

func continueSession(c *cli.Context, p process.Process) error {
	wanted := c.Args().First()
	transcript, _ := typed(c, "transcript")
	switch {
	case c.NArg() > 1, wanted != "" && transcript != "":
		return errors.New("name one session: by its number, by the start of its id, or with --transcript")
	case c.Bool("list") && wanted+transcript != "":
		return errors.New("--list shows all of the folder's sessions, so it takes none")
	}
	project, err := engine.OpenProject(p, "", engine.Options{})
	if err != nil {
		return err
	}
	if c.Bool("list") {
		return listSessions(c, p, project.EarlierSessions())
	}
	handover, err := project.Continue(wanted, transcript)
	if err != nil {
		return err
	}
	fmt.Fprintf(p.Stderr, "Continuing %s: %s tokens.\n", handover.From.Describe(p.Now()), tokens.Short(handover.Tokens))
	if c.Bool("json") {
		return printJSON(p, map[string]any{"session": handover.From, "text": handover.Text})
	}
	_, err = fmt.Fprintln(p.Stdout, handover.Text)
	return err
}

func listSessions(c *cli.Context, p process.Process, sessions []engine.Earlier) (err error) {
	switch {
	case c.Bool("json"):
		return printJSON(p, sessions)
	case len(sessions) == 0:
		fmt.Fprintln(p.Stderr, "This folder has no sessions.")
	default:
		_, err = fmt.Fprintln(p.Stdout, engine.TableOf(sessions, p.Now()))
	}
	return err
}
