package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"should-compact/internal/process"
)

// A commandGroup is one heading of --help.
type commandGroup struct {
	title    string
	commands []*cli.Command
}

func commandGroups(p process.Process) []commandGroup {
	return []commandGroup{
		{"Start here", []*cli.Command{
			installCommand(p), doctorCommand(p), statusCommand(p), historyCommand(p), configCommand(p),
		}},
		{"What a session keeps", []*cli.Command{
			continueCommand(p), checkpointCommand(p), pinCommand(p), recallCommand(p), logCommand(p),
		}},
		{"Try it, and test it", []*cli.Command{demoCommand(p), replayCommand(p), captureCommand(p), routeCommand(p)}},
		{"Upkeep", []*cli.Command{uninstallCommand(p), gcCommand(p), completionCommand(p), schemaCommand(p)}},
		{"Run by the agent's client", []*cli.Command{
			hookCommand(p), statuslineCommand(p), mcpCommand(p), relayCommand(p),
		}},
	}
}

// addCommands lists the groups in our order, where the library's own categories would be sorted by name.
func addCommands(app *cli.App, groups []commandGroup) {
	var list strings.Builder
	for _, group := range groups {
		app.Commands = append(app.Commands, group.commands...)
		fmt.Fprintf(&list, "\n   %s:", group.title)
		for _, command := range group.commands {
			fmt.Fprintf(&list, "\n     %-11s %s", command.Name, command.Usage)
		}
	}
	const usualList = `{{template "visibleCommandCategoryTemplate" .}}`
	app.CustomAppHelpTemplate = strings.Replace(cli.AppHelpTemplate, usualList, list.String(), 1)
}
