package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"should-compact/internal/checkpoint"
	"should-compact/internal/engine"
	"should-compact/internal/process"
)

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
			lists, text, err := s.ShortCheckpoint()
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return printJSON(p, lists)
			}
			if text != "" {
				fmt.Fprintln(p.Stdout, text)
			} else {
				fmt.Fprintln(p.Stderr, "Nothing would be restored.")
			}
			if process.IsTerminal(p.Stdout) {
				fmt.Fprintln(p.Stderr, "\nThis is the short checkpoint, which only follows a summary. "+
					"--full prints the one that replaces the conversation.")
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
