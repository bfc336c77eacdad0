package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/urfave/cli/v2"

	"should-compact/internal/disk"
	"should-compact/internal/engine"
	"should-compact/internal/fixture"
	"should-compact/internal/host/hosts"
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
		Description: "A transcript, or an OpenCode export, gives a timeline.\n" +
			"A folder of them (.jsonl or .jsonl.gz) is played whole beside stock, and at a few budgets.\n" +
			"A folder of fixtures is compared with the expected output, and exits 1 on a difference.\n\n" +
			examples("should-compact replay ~/.claude/projects",
				"should-compact replay session.jsonl --html session.html", "should-compact replay testdata --update"),
		Flags:  append(reportFlags(), toggle("update", "rewrite the expected output of fixtures that differ")),
		Action: func(c *cli.Context) error { return replayPaths(c, p) },
	}
}

func demoCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:        "demo",
		Usage:       "replay a made-up session",
		Description: examples("should-compact demo", "should-compact demo --budget 80k --html demo.html"),
		Flags:       reportFlags(),
		Action: func(c *cli.Context) error {
			// The demo looks the same whatever the user's own settings are.
			p.Getenv = only(p.Getenv, "NO_COLOR", "TERM")
			dir, err := os.MkdirTemp("", "should-compact-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			path := filepath.Join(dir, "demo.jsonl")
			if err := os.WriteFile(path, replay.Demo, 0o600); err != nil {
				return err
			}
			return replaySessions(c, p, []string{path}, replay.DemoName)
		},
	}
}

func only(getenv func(string) string, names ...string) func(string) string {
	return func(name string) string {
		if slices.Contains(names, name) {
			return getenv(name)
		}
		return ""
	}
}

func replayPaths(c *cli.Context, p process.Process) error {
	if !c.Args().Present() {
		return errors.New("name a transcript or a folder, as in `should-compact replay ~/.claude/projects`")
	}
	var fixtures, transcripts []string
	// A single file gets a timeline under its name, and anything else a comparison.
	title := ""
	for _, path := range c.Args().Slice() {
		if path != "" && path[0] == '~' {
			path = p.Path(path)
		}
		info, err := os.Stat(path)
		if disk.Missing(err) {
			return noHistory(path, "it does not exist")
		} else if err != nil {
			return err
		}
		if !info.IsDir() {
			transcripts = append(transcripts, path)
			if c.NArg() == 1 {
				title = path
			}
			continue
		}
		moreFixtures, moreTranscripts := fixture.Find(path), hosts.SessionsUnder(path)
		if len(moreFixtures) > 0 {
			moreTranscripts = nil
		} else if len(moreTranscripts) == 0 {
			return noHistory(path, "it holds no transcript (.jsonl, .jsonl.gz) and no fixture (payload.json)")
		}
		fixtures = append(fixtures, moreFixtures...)
		transcripts = append(transcripts, moreTranscripts...)
	}
	switch {
	case fixtures != nil && (transcripts != nil || c.IsSet("html")):
		return errors.New("fixtures are checked, not drawn: replay them without transcripts and without --html")
	case fixtures != nil:
		return replayFixtures(c, p, fixtures)
	case c.Bool("update"):
		return errors.New("--update applies to fixtures, and there are none here")
	}
	return replaySessions(c, p, transcripts, title)
}

func noHistory(path, why string) error {
	return fmt.Errorf("there is nothing to replay in %s: %s. `should-compact demo` replays a made-up session",
		path, why)
}

func replaySessions(c *cli.Context, p process.Process, paths []string, title string) error {
	project, err := engine.OpenProject(p, "", optionsOf(c))
	if err != nil {
		return err
	}
	reported := project.ReportedThresholds()
	single, sources := title != "", make([]replay.Source, len(paths))
	for i, path := range paths {
		sources[i], err = replay.FileSource(project, path)
		if err != nil {
			return err
		}
		sources[i].Name, sources[i].Rules.Reported = cmp.Or(title, path), reported
	}
	progress := func(int) {}
	if !single && process.IsTerminal(p.Stderr) {
		progress = replay.Progress(p.Stderr, len(paths))
	}
	// Little stays alive while streaming, so the default would collect all the time.
	debug.SetGCPercent(400)
	timelines := 0
	if single || c.IsSet("html") {
		timelines = replay.MaxCharts
	}
	history := replay.All(sources, timelines, progress)
	if !slices.ContainsFunc(history.Sessions, func(s replay.Session) bool { return s.Error == "" }) {
		return errors.New(history.Sessions[0].Error)
	}
	if c.IsSet("html") {
		if err := writePage(p.Path(c.String("html")), paths, history); err != nil {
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

func writePage(path string, transcripts []string, history replay.History) error {
	if extension := filepath.Ext(path); extension == ".jsonl" || extension == ".gz" ||
		slices.Contains(transcripts, path) {
		return fmt.Errorf("--html names the page to write, and %s looks like a transcript", path)
	}
	var page bytes.Buffer
	if err := replay.Page(&page, history); err != nil {
		return err
	}
	return disk.Rewrite(path, page.Bytes())
}
