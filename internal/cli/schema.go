package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"should-compact/hooks"
	"should-compact/internal/config"
	"should-compact/internal/fixture"
	"should-compact/internal/process"
	"should-compact/internal/protocol"
	"should-compact/schema"
	"should-compact/seam"
)

// A format is a type whose schema is published.
type format struct {
	name  string
	value any
	// open formats are written by others, who may add members.
	open bool
}

func formats() []format {
	return []format{
		{name: "assessment", value: seam.Assessment{}},
		{name: "config", value: config.Settings{}},
		{name: "fixture", value: fixture.Case{}},
		{name: "payload", value: hooks.Payload{}, open: true},
		{name: "relay", value: protocol.Exchange{}, open: true},
		{name: "route", value: seam.Advice{}},
	}
}

func (f format) schema() ([]byte, error) {
	return schema.Reflect("should-compact "+f.name, f.value, f.open)
}

func schemaCommand(p process.Process) *cli.Command {
	var names []string
	for _, f := range formats() {
		names = append(names, f.name)
	}
	return &cli.Command{
		Name:      "schema",
		Usage:     "print a JSON Schema",
		ArgsUsage: "NAME",
		Description: "NAME is one of: " + strings.Join(names, ", ") + ".\n\n" +
			examples("should-compact schema config > config.schema.json"),
		Action: func(c *cli.Context) error {
			for _, f := range formats() {
				if f.name == c.Args().First() && c.NArg() == 1 {
					data, err := f.schema()
					if err == nil {
						_, err = p.Stdout.Write(data)
					}
					return err
				}
			}
			return fmt.Errorf("name one schema: %s", strings.Join(names, ", "))
		},
	}
}
