package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"should-compact/internal/engine"
	"should-compact/internal/process"
	"should-compact/internal/replay"
	"should-compact/internal/style"
)

func reportFlags() []cli.Flag {
	return append(limitFlags(), jsonFlag(),
		&cli.StringFlag{Name: "html", Usage: "also write the chart to `FILE`, as one web page", TakesFile: true})
}

func replayCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:      "replay",
		Usage:     "show what it would have done in past sessions, or check fixtures",
		ArgsUsage: "PATH...",
		Description: "A session's file, or an OpenCode export, gives a timeline.\n" +
			"A folder of them (.jsonl or .jsonl.gz) is played whole beside stock, and at a few budgets.\n" +
			"A folder of fixtures is compared with the expected output, and exits 1 on a difference.\n\n" +
			examples("should-compact replay ~/.claude/projects",
				"should-compact replay session.jsonl --html session.html", "should-compact replay testdata --update"),
		Flags:  append(reportFlags(), toggle("update", "rewrite the expected output of fixtures that differ")),
		Action: func(c *cli.Context) error { return replayPaths(c, p) },
	}
}

func replayPaths(c *cli.Context, p process.Process) error {
	if !c.Args().Present() {
		return errors.New("name a transcript or a folder, as in `should-compact replay ~/.claude/projects`")
	}
	found, err := replay.Find(p, c.Args().Slice())
	switch {
	case err != nil:
		return err
	case found.Fixtures != nil && (found.Transcripts != nil || c.IsSet("html")):
		return errors.New("fixtures are checked, not drawn: replay them without transcripts and without --html")
	case found.Fixtures != nil:
		return replayFixtures(c, p, found.Fixtures)
	case c.Bool("update"):
		return errors.New("--update applies to fixtures, and there are none here")
	}
	return replaySessions(c, p, found.Batch)
}

func replaySessions(c *cli.Context, p process.Process, batch replay.Batch) error {
	project, err := engine.OpenProject(p, "", optionsOf(c))
	if err != nil {
		return err
	}
	single := batch.Title != ""
	batch.Charts = single || c.IsSet("html")
	if !single && process.IsTerminal(p.Stderr) {
		batch.Progress = replay.Progress(p.Stderr, len(batch.Transcripts))
	}
	history, err := batch.Play(project)
	if err != nil {
		return err
	}
	if c.IsSet("html") {
		if err := batch.SavePage(p.Path(c.String("html")), history); err != nil {
			return err
		}
	}
	terminal := replay.Terminal{Out: p.Stdout, Painter: style.For(p), Width: p.Width()}
	switch {
	case c.Bool("json") && single:
		return printJSON(p, history.Sessions[0])
	case c.Bool("json"):
		return printJSON(p, history)
	case single:
		terminal.Session(history)
	default:
		terminal.History(history)
	}
	return nil
}
