package cli

import (
	"os"
	"path/filepath"
	"slices"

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
			return replaySessions(c, p, replay.Batch{Transcripts: []string{path}, Title: replay.DemoName})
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
