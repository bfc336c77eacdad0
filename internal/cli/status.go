package cli

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"should-compact/internal/engine"
	"should-compact/internal/process"
)

func statusCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:        "status",
		Usage:       "show a session's numbers, and what would happen now",
		Description: examples("should-compact status", "should-compact status --transcript session.jsonl --json"),
		Flags:       slices.Concat(sessionFlags(), settingFlags(), []cli.Flag{lineFlag(), jsonFlag()}),
		Action: inSession(p, func(c *cli.Context, s *engine.Session) error {
			status, err := s.FullStatus(engine.ModelReport{})
			switch {
			case err != nil:
				return err
			case c.Bool("json"):
				return printJSON(p, status)
			}
			_, err = fmt.Fprintln(p.Stdout, status.Table())
			return err
		}),
	}
}
