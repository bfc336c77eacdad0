package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"should-compact/internal/fixture"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

func replayFixtures(c *cli.Context, p process.Process, dirs []string) error {
	results, failures := make([]fixture.Result, len(dirs)), 0
	for i, dir := range dirs {
		results[i] = fixture.Run(p, dir, c.Bool("update"))
		if results[i].Failed() {
			failures++
		}
		if !c.Bool("json") {
			fmt.Fprintf(p.Stdout, "%-7s %s\n%s", results[i].Status, plain.Text(dir), results[i].Detail)
		}
	}
	if !c.Bool("json") {
		fmt.Fprintf(p.Stdout, "%d passed, %d failed\n", len(dirs)-failures, failures)
	} else if err := printJSON(p, results); err != nil {
		return err
	}
	if failures > 0 {
		return failed
	}
	return nil
}
