package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"should-compact/internal/engine"
	"should-compact/internal/install"
	"should-compact/internal/plain"
	"should-compact/internal/process"
	"should-compact/internal/style"
)

func doctorCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:        "doctor",
		Usage:       "check that it is installed and working",
		Description: "Each fault comes with its fix. Exits 1 if there is any.\n\n" + examples("should-compact doctor"),
		Flags:       []cli.Flag{hostFlag("check only this `CLIENT`"), jsonFlag()},
		Action: func(c *cli.Context) error {
			only, err := hostOf(c)
			if err != nil {
				return err
			}
			report := engine.Diagnose(p, only)
			if !c.Bool("json") {
				printFindings(p, report.Findings)
			} else if err := printJSON(p, report.Findings); err != nil {
				return err
			}
			if !report.Healthy() {
				return failed
			}
			return nil
		},
	}
}

func printFindings(p process.Process, findings []install.Finding) {
	colours := map[string]style.Colour{install.OK: style.Green, install.Note: style.Yellow, install.Fault: style.Red}
	for _, f := range findings {
		fmt.Fprintf(p.Stdout, "%s %s: %s\n", style.For(p).Paint(colours[f.Status], fmt.Sprintf("%-5s", f.Status)),
			f.Check, plain.Line(f.Detail, 600))
		if f.Fix != "" {
			fmt.Fprintln(p.Stdout, "      fix:", f.Fix)
		}
	}
}
