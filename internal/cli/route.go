package cli

import (
	"github.com/urfave/cli/v2"

	"should-compact/hooks"
	"should-compact/internal/process"
)

func routeCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:  "route",
		Usage: "advise on a tier of model, from the pressure on the context",
		Description: "Reads the same stdin as the bare command, and prints pressure, tier and reason as JSON.\n\n" +
			examples("should-compact route < payload.json",
				"should-compact route --transcript session.jsonl --wall 200k"),
		Flags: append(assessFlags(), toggle("json", "print JSON, as it always does")),
		Action: func(c *cli.Context) error {
			size, err := sizeFlag(c, "tokens")
			if err != nil {
				return err
			}
			payload, err := payloadOf(c, p)
			if err != nil {
				return err
			}
			advice, err := hooks.Route(p, payload, optionsOf(c), size)
			if err != nil {
				return err
			}
			return printJSON(p, advice)
		},
	}
}
