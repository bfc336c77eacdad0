package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"should-compact/internal/checkpoint"
	"should-compact/internal/engine"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

// inSession is the action of a command that is about one session.
func inSession(p process.Process, do func(*cli.Context, *engine.Session) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		s, err := openSession(c, p)
		if err != nil {
			return err
		}
		return do(c, s)
	}
}

func checkpointCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:  "checkpoint",
		Usage: "print what a compaction would carry across",
		Description: "Without --full it is the short checkpoint, which follows a summary by the host.\n\n" +
			examples("should-compact checkpoint --full",
				"should-compact checkpoint --transcript session.jsonl --json"),
		Flags: append(sessionFlags(), lineFlag(), jsonFlag(),
			toggle("full", "print the full checkpoint, which replaces the conversation")),
		Action: inSession(p, func(c *cli.Context, s *engine.Session) error {
			if c.Bool("full") {
				return printFullCheckpoint(c, p, s)
			}
			checkpoint, err := s.Checkpoint()
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return printJSON(p, checkpoint)
			}
			if text := s.Restoration(checkpoint); text != "" {
				fmt.Fprintln(p.Stdout, text)
			} else {
				fmt.Fprintln(p.Stderr, "Nothing would be restored.")
			}
			return nil
		}),
	}
}

func printFullCheckpoint(c *cli.Context, p process.Process, s *engine.Session) error {
	lists, text, err := s.FullCheckpoint()
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(p, struct {
			checkpoint.Checkpoint
			Text string `json:"text"`
		}{lists(), text})
	case text == "":
		fmt.Fprintln(p.Stderr, "There is no full checkpoint: the session is empty, or keep leaves no room for one.")
		return nil
	}
	_, err = fmt.Fprintln(p.Stdout, text)
	return err
}

func pinCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:      "pin",
		Usage:     "add a fact that every checkpoint of the session will hold",
		ArgsUsage: "TEXT",
		Description: "A fact is a CONSTRAINT unless it starts with CORRECTION:, REJECTED: or ID:.\n\n" +
			examples(`should-compact pin "prices are in whole cents"`,
				`should-compact pin "ID: staging is cluster eu-2"`, `should-compact pin --remove "whole cents"`),
		Flags: append(sessionFlags(), toggle("remove", "retract the fact that contains TEXT")),
		Action: inSession(p, func(c *cli.Context, s *engine.Session) error {
			if !c.Args().Present() {
				return errors.New("give the fact, as in `should-compact pin \"prices are in whole cents\"`")
			}
			change, did := s.Pin, "Pinned in"
			if c.Bool("remove") {
				change, did = s.Retract, "Retracted from"
			}
			fact, err := change(strings.Join(c.Args().Slice(), " "))
			if err == nil {
				fmt.Fprintf(p.Stdout, "%s session %s: %s: %s\n", did, s.ID, fact.Kind, plain.Line(fact.Text, 200))
			}
			return err
		}),
	}
}

func logCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:        "log",
		Usage:       "print the session log: its facts and its narrative",
		Description: examples("should-compact log"),
		Flags:       sessionFlags(),
		Action: inSession(p, func(_ *cli.Context, s *engine.Session) error {
			log, err := s.Log()
			fmt.Fprint(p.Stdout, plain.Text(log.Text))
			return err
		}),
	}
}
