package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"should-compact/internal/doctor"
	"should-compact/internal/plain"
	"should-compact/internal/process"
	"should-compact/internal/style"
)

func doctorCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:        "doctor",
		Usage:       "check that it is installed, armed and working",
		Description: "Each fault comes with its fix. Exits 1 if there is any.\n\n" + examples("should-compact doctor"),
		Flags:       []cli.Flag{&cli.StringFlag{Name: "host", Usage: "check only this `AGENT`: claude or opencode"}, jsonFlag()},
		Action: func(c *cli.Context) error {
			host := c.String("host")
			if host != "" && host != "claude" && host != "opencode" {
				return fmt.Errorf("--host: %q is not claude or opencode", host)
			}
			findings := doctor.Examine(p, host)
			if !c.Bool("json") {
				printFindings(p, findings)
			} else if err := printJSON(p, findings); err != nil {
				return err
			}
			if !findings.Healthy() {
				return failed
			}
			return nil
		},
	}
}

func printFindings(p process.Process, findings doctor.Report) {
	colours := map[string]style.Colour{doctor.OK: style.Green, doctor.Note: style.Yellow, doctor.Fault: style.Red}
	for _, f := range findings {
		fmt.Fprintf(p.Stdout, "%s %s: %s\n", style.For(p).Paint(colours[f.Status], fmt.Sprintf("%-5s", f.Status)), f.Check, plain.Line(f.Detail, 600))
		if f.Fix != "" {
			fmt.Fprintln(p.Stdout, "      fix:", f.Fix)
		}
	}
}
