package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"should-compact/internal/live"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

func configCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:  "config",
		Usage: "show the settings in force and where each comes from",
		Description: "Later ones win: defaults, what install implies, config.jsonc in the state folder, the\n" +
			"project's .claude/should-compact.jsonc, SHOULD_COMPACT_* variables, flags.\n\n" +
			examples("should-compact config", "SHOULD_COMPACT_BUDGET=100k should-compact config --json"),
		Flags: append(settingFlags(), jsonFlag()),
		Action: func(c *cli.Context) error {
			project, err := live.OpenProject(p, "", optionsOf(c))
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return printJSON(p, project.Settings.Entries())
			}
			table := tabwriter.NewWriter(p.Stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "SETTING\tVALUE\tSOURCE")
			for _, entry := range project.Settings.Entries() {
				fmt.Fprintf(table, "%s\t%s\t%s\n", entry.Key, plain.Line(showValue(entry.Value), 60), plain.Text(entry.Source))
			}
			return table.Flush()
		},
	}
}

func showValue(value any) string {
	if list, ok := value.([]string); ok {
		value = strings.Join(list, ", ")
	}
	if value == nil || value == "" {
		return "not set"
	}
	return fmt.Sprint(value)
}
