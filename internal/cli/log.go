package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"should-compact/internal/engine"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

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
