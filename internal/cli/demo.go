package cli

import (
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"should-compact/internal/process"
	"should-compact/internal/replay"
)

func demoCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:        "demo",
		Usage:       "replay a made-up session",
		Description: examples("should-compact demo", "should-compact demo --budget 80k --html demo.html"),
		Flags:       reportFlags(),
		Action: func(c *cli.Context) error {
			// The demo looks the same whatever the user's own settings are.
			kept := map[string]string{"NO_COLOR": p.Getenv("NO_COLOR"), "TERM": p.Getenv("TERM")}
			p.Getenv = func(name string) string { return kept[name] }
			dir, err := os.MkdirTemp("", "should-compact-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			path := filepath.Join(dir, "demo.jsonl")
			if err := os.WriteFile(path, replay.Demo, 0o600); err != nil {
				return err
			}
			if c.IsSet("html") {
				_ = c.Set("html", p.Path(c.String("html"))) // the flag takes any text
			}
			p.Dir = dir // which has no project's settings
			return replaySessions(c, p, replay.Batch{Transcripts: []string{path}, Title: replay.DemoName})
		},
	}
}
