package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"should-compact/internal/archive"
	"should-compact/internal/engine"
	"should-compact/internal/host"
	"should-compact/internal/mcp"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

func recallCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:      "recall",
		Usage:     "search all that a session has held, before and after its compactions",
		ArgsUsage: "[QUERY]",
		Description: "Any text is a query; with none, it returns what bears on the current task. Put -- " +
			"before\none that starts with a dash.\n\n" +
			examples("should-compact recall rounding of tax --max-tokens 1k",
				"should-compact recall --id t2 --range 1-3"),
		Flags: append(sessionFlags(), jsonFlag(), toggle("project", "also search the folder's other sessions"),
			&cli.StringFlag{Name: "max-tokens", Usage: "the greatest `SIZE` of the answer (default: 2000)"},
			&cli.StringFlag{Name: "id", Usage: "print the one result or message with this `ID`"},
			&cli.StringFlag{Name: "range", Usage: "with --id, only these `LINES`, such as 100-250"}),
		Action: inSession(p, func(c *cli.Context, s *engine.Session) error {
			query := strings.Join(c.Args().Slice(), " ")
			switch {
			case c.IsSet("id"):
				return fetch(c, p, s, c.String("id"))
			case host.IsLineID(query) && !c.Bool("json") && !c.IsSet("max-tokens") && fetch(c, p, s, query) == nil:
				return nil
			case c.IsSet("range"):
				return errors.New("--range goes with --id")
			}
			budget, err := sizeFlag(c, "max-tokens")
			if err != nil {
				return err
			}
			bundle, err := s.Recall(query, cmp.Or(budget, mcp.DefaultBudget), c.Bool("project"))
			switch {
			case err != nil:
				return err
			case c.Bool("json"):
				return printJSON(p, bundle)
			case len(bundle.Excerpts) == 0:
				fmt.Fprintln(p.Stderr, bundle.WhyEmpty())
				return nil
			}
			_, err = fmt.Fprint(p.Stdout, bundle)
			return err
		}),
	}
}

func fetch(c *cli.Context, p process.Process, s *engine.Session, id string) error {
	content, err := s.Fetch(id)
	if err == nil {
		content, err = archive.Lines(content, c.String("range"))
	}
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(p, map[string]string{"id": id, "text": content})
	case process.IsTerminal(p.Stdout):
		content = plain.Text(content) // a pipe or a file gets every byte
	}
	_, err = io.WriteString(p.Stdout, content)
	return err
}

func mcpCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:  "mcp",
		Usage: "serve the agent's tools over MCP on stdio; install registers this",
		Description: "The tools are should_compact, recall, get_archived_result, pin and context_pruning.\n\n" +
			examples("should-compact mcp --transcript session.jsonl"),
		Flags: sessionFlags(),
		Action: func(c *cli.Context) error {
			return mcp.Serve(c.Context, p, engine.Ref{ID: c.String("session"), Transcript: c.String("transcript")},
				c.App.Version)
		},
	}
}
