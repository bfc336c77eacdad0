package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"should-compact/internal/engine"
	"should-compact/internal/fixture"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

func captureCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:      "capture",
		Usage:     "turn a moment of a session into a fixture",
		ArgsUsage: "FOLDER",
		Description: "Writes only the steps that are judged, with secrets redacted, home folders renamed and long\n" +
			"texts cut. They still hold prompts and code, so read them before you commit.\n\n" +
			examples("should-compact capture testdata/after-commit --transcript session.jsonl --line 96"),
		Flags: slices.Concat(sessionFlags(), limitFlags(), []cli.Flag{lineFlag()}),
		Action: inSession(p, func(c *cli.Context, s *engine.Session) error {
			if c.NArg() != 1 || c.Args().First() == "" {
				return errors.New("name one new folder, as in `should-compact capture testdata/after-commit`")
			}
			dir := c.Args().First()
			assessment, err := fixture.Capture(p, s, p.Path(dir))
			if err == nil {
				_, err = fmt.Fprintf(p.Stdout,
					"Captured %s in %s.\nIt holds prompts and code: read it before you commit.\n",
					assessment, plain.Text(dir))
			}
			return err
		}),
	}
}
