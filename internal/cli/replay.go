package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/urfave/cli/v2"

	"should-compact/internal/claude"
	"should-compact/internal/demo"
	"should-compact/internal/disk"
	"should-compact/internal/fixture"
	"should-compact/internal/hindsight"
	"should-compact/internal/live"
	"should-compact/internal/opencode"
	"should-compact/internal/process"
	"should-compact/internal/report"
	"should-compact/internal/style"
	"should-compact/seam"
	"should-compact/session"
)

func reportFlags() []cli.Flag {
	return append(limitFlags(), jsonFlag(), &cli.StringFlag{Name: "html", Usage: "also write the chart to `FILE`, as one web page", TakesFile: true})
}

func replayCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:      "replay",
		Usage:     "show what it would have done in past sessions, or check fixtures",
		ArgsUsage: "PATH...",
		Description: "A transcript, or an OpenCode export, gives a timeline.\n" +
			"A folder of them (.jsonl or .jsonl.gz) gives a comparison with\n" +
			"stock timing. A folder of fixtures is compared with the expected output, and exits 1 on a difference.\n\n" +
			examples("should-compact replay ~/.claude/projects", "should-compact replay session.jsonl --html session.html", "should-compact replay testdata --update"),
		Flags:  append(reportFlags(), toggle("update", "rewrite the expected output of fixtures that differ")),
		Action: func(c *cli.Context) error { return replay(c, p) },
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
			return replaySessions(c, p, []string{demo.Name}, true, func(live.Project, string) hindsight.Source { return demo.Each })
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

func replay(c *cli.Context, p process.Process) error {
	if !c.Args().Present() {
		return errors.New("name a transcript or a folder, as in `should-compact replay ~/.claude/projects`")
	}
	var fixtures, transcripts []string
	single := c.NArg() == 1
	for _, path := range c.Args().Slice() {
		if path != "" && path[0] == '~' {
			path = p.Path(path)
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if !info.IsDir() {
			transcripts = append(transcripts, path)
			continue
		}
		moreFixtures, moreTranscripts := fixture.Find(path), append(claude.TranscriptsUnder(path), opencode.ExportsIn(path)...)
		if len(moreFixtures) > 0 {
			moreTranscripts = nil
		} else if len(moreTranscripts) == 0 {
			return fmt.Errorf("%s holds no transcript (.jsonl, .jsonl.gz) and no fixture (payload.json)", path)
		}
		fixtures, transcripts, single = append(fixtures, moreFixtures...), append(transcripts, moreTranscripts...), false
	}
	switch {
	case fixtures != nil && (transcripts != nil || c.IsSet("html")):
		return errors.New("fixtures are checked, not drawn: replay them without transcripts and without --html")
	case fixtures != nil:
		return replayFixtures(c, p, fixtures)
	case c.Bool("update"):
		return errors.New("--update applies to fixtures, and there are none here")
	}
	return replaySessions(c, p, transcripts, single, func(project live.Project, path string) hindsight.Source {
		return func(visit func(session.Step) bool) ([]string, error) { return project.Read(path, 0, visit) }
	})
}

func replaySessions(c *cli.Context, p process.Process, names []string, single bool, open func(live.Project, string) hindsight.Source) error {
	project, err := live.OpenProject(p, "", optionsOf(c))
	if err != nil {
		return err
	}
	_, hostWindow := project.Host.Windows("")
	policy := hindsight.Policy{Setup: project.Settings.Setup(hostWindow), Threshold: int(project.Settings.Threshold)}
	policy.ArchiveOver, policy.Protect = int(project.Settings.ArchiveOver), project.Settings.PruneProtect
	if _, chosen := project.Settings.Sources["budget"]; !chosen {
		policy.Setup.Budget = seam.AutoBudget // as install would set it
	}
	progress := func(int) {}
	if !single && process.IsTerminal(p.Stderr) {
		progress = report.Progress(p.Stderr, len(names))
	}
	// Little stays alive while streaming, so the default would collect all the time.
	debug.SetGCPercent(400)
	history := hindsight.ReplayAll(names, func(name string) hindsight.Source { return open(project, name) }, policy, single || c.IsSet("html"), progress)
	if !slices.ContainsFunc(history.Sessions, func(s hindsight.Session) bool { return s.Error == "" }) {
		return errors.New(history.Sessions[0].Error)
	}
	if c.IsSet("html") {
		if err := writePage(p.Path(c.String("html")), names, history); err != nil {
			return err
		}
	}
	terminal := report.Terminal{Out: p.Stdout, Painter: style.For(p), Width: p.Width()}
	switch {
	case c.Bool("json") && single:
		return printJSON(p, history.Sessions[0])
	case c.Bool("json"):
		return printJSON(p, history)
	case single:
		terminal.Session(history.Sessions[0])
	default:
		terminal.History(history)
	}
	return nil
}

func writePage(path string, transcripts []string, history hindsight.History) error {
	if extension := filepath.Ext(path); extension == ".jsonl" || extension == ".gz" || slices.Contains(transcripts, path) {
		return fmt.Errorf("--html names the page to write, and %s looks like a transcript", path)
	}
	var page bytes.Buffer
	if err := report.Page(&page, history); err != nil {
		return err
	}
	return disk.Rewrite(path, page.Bytes())
}
