package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/urfave/cli/v2"

	"should-compact/internal/engine"
	"should-compact/internal/host"
	"should-compact/internal/host/hosts"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

// settingFlags are the settings that can be given on the command line.
func settingFlags() []cli.Flag {
	return append(limitFlags(), toggle("dry-run", "decide, but change nothing"))
}

func limitFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "wall", Usage: "the `SIZE` by which a compaction must have happened, such as 200k"},
		&cli.StringFlag{Name: "budget",
			Usage: "the `SIZE` from which a seam is worth compacting at, a share such as 70%, auto or off"},
		&cli.StringFlag{Name: "threshold", Usage: "the lowest `SCORE` to compact at near the wall (default: 4)"},
	}
}

func sessionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "transcript", Usage: "the session's transcript `FILE`", TakesFile: true},
		&cli.StringFlag{Name: "session", Usage: "the session's `ID`, or its first 8 characters or more"},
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

// typedSettings returns the settings that were given as flags.
func typedSettings(c *cli.Context) map[string]string {
	flags := map[string]string{}
	for _, flag := range settingFlags() {
		if value, given := typed(c, flag.Names()[0]); given {
			flags[strings.ReplaceAll(flag.Names()[0], "-", "_")] = value
		}
	}
	return flags
}

func optionsOf(c *cli.Context) engine.Options {
	text, _ := typed(c, "line")
	line, _ := strconv.Atoi(text) // the flag has checked it
	return engine.Options{Flags: typedSettings(c), Line: line}
}

func lineFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "line", Usage: "go back to the moment at line `N` of the transcript, as replay cites it",
		Action: func(_ *cli.Context, text string) error {
			if line, err := strconv.Atoi(text); err != nil || line < 1 {
				return fmt.Errorf("--line: %q is not a line's number", text)
			}
			return nil
		},
	}
}

// hostOf returns the host that --host names, or nil.
func hostOf(c *cli.Context) (host.Host, error) {
	if c.String("host") == "" {
		return nil, nil
	}
	h, err := hosts.Named(c.String("host"))
	if err != nil {
		return nil, fmt.Errorf("--host: %w", err)
	}
	return h, nil
}

func hostFlag(usage string) cli.Flag {
	var names []string
	for _, h := range hosts.All() {
		names = append(names, h.Name())
	}
	return &cli.StringFlag{Name: "host", Usage: usage + ": " + strings.Join(names, ", ")}
}

func refOf(c *cli.Context) (ref engine.Ref) {
	ref.ID, _ = typed(c, "session")
	ref.Abbreviated = ref.ID != ""
	ref.Transcript, _ = typed(c, "transcript")
	return ref
}

// openSession opens the session that the flags name, or else the folder's newest.
func openSession(c *cli.Context, p process.Process) (*engine.Session, error) {
	s, err := engine.Open(p, refOf(c), optionsOf(c))
	if isNoSession(err) {
		err = fmt.Errorf("%w\nName one with --transcript FILE or --session ID", err)
	}
	return s, err
}

func printJSON(p process.Process, value any) error {
	data, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true),
		json.Deterministic(true))
	if process.IsTerminal(p.Stdout) {
		data = []byte(plain.Text(string(data))) // JSON escapes only some of the codes that a terminal obeys
	}
	if err == nil {
		_, err = fmt.Fprintf(p.Stdout, "%s\n", data)
	}
	return err
}

// inSession is the action of a command that is about one session.
func inSession(p process.Process, do func(*cli.Context, *engine.Session) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		s, err := openSession(c, p)
		if err != nil {
			return err
		}
		return do(c, s)
	}
}
