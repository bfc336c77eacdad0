package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"should-compact/internal/engine"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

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
