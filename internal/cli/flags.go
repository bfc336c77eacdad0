package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/urfave/cli/v2"

	"should-compact/internal/live"
	"should-compact/internal/process"
)

// settingFlags are the settings that can be given on the command line.
func settingFlags() []cli.Flag {
	return append(limitFlags(), toggle("dry-run", "decide, but never block"))
}

func limitFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "wall", Usage: "the `SIZE` by which a compaction must have happened, such as 200k"},
		&cli.StringFlag{Name: "budget", Usage: "the `SIZE` from which a seam is worth compacting at, or auto"},
		&cli.StringFlag{Name: "threshold", Usage: "the lowest `SCORE` that may pass (default: 4)"},
	}
}

func sessionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "transcript", Usage: "the session's transcript `FILE`", TakesFile: true},
		&cli.StringFlag{Name: "session", Usage: "the session's `ID` (default: the newest of this folder)"},
	}
}

func toggle(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func jsonFlag() cli.Flag { return toggle("json", "print JSON") }

// typed returns a flag's value, whether it was given before or after the command.
func typed(c *cli.Context, name string) (value string, given bool) {
	for _, level := range c.Lineage() {
		if level.Command != nil && slices.Contains(level.LocalFlagNames(), name) {
			return level.String(name), true
		}
	}
	return "", false
}

func optionsOf(c *cli.Context) live.Options {
	flags := map[string]string{}
	for _, flag := range settingFlags() {
		if value, given := typed(c, flag.Names()[0]); given {
			flags[strings.ReplaceAll(flag.Names()[0], "-", "_")] = value
		}
	}
	return live.Options{Flags: flags}
}

// openSession opens the session that the flags name, or else the folder's newest.
func openSession(c *cli.Context, p process.Process) (*live.Session, error) {
	var ref live.Ref
	ref.ID, _ = typed(c, "session")
	ref.Transcript, _ = typed(c, "transcript")
	s, err := live.Open(p, ref, optionsOf(c))
	if isNoSession(err) {
		err = fmt.Errorf("%w\nName one with --transcript FILE or --session ID", err)
	}
	return s, err
}

func printJSON(p process.Process, value any) error {
	data, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err == nil {
		_, err = fmt.Fprintf(p.Stdout, "%s\n", data)
	}
	return err
}
