package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"should-compact/hooks"
	"should-compact/internal/config"
	"should-compact/internal/host"
	"should-compact/internal/process"
	"should-compact/internal/tokens"
)

func assessFlags() []cli.Flag {
	return slices.Concat(sessionFlags(), settingFlags(), []cli.Flag{
		&cli.StringFlag{Name: "tokens", Usage: "judge as if the context had this `SIZE`"},
	})
}

// assess is the program run with no command.
func assess(c *cli.Context, p process.Process) error {
	if c.Args().Present() {
		var names []string
		for _, command := range c.App.VisibleCommands() {
			names = append(names, command.Name)
		}
		return fmt.Errorf("there is no command %q (the closest is %q)\nSee `should-compact --help`", c.Args().First(),
			config.Nearest(c.Args().First(), names))
	}
	size, err := sizeFlag(c, "tokens")
	if err != nil {
		return err
	}
	payload, err := payloadOf(c, p)
	if isNoSession(err) && !c.IsSet("session") {
		return cli.ShowAppHelp(c)
	} else if err != nil {
		return err
	}
	j, err := hooks.Assess(p, payload, optionsOf(c), size)
	if err != nil {
		return err
	}
	if err := printJSON(p, j.Assessment); err != nil {
		return err
	}
	fmt.Fprintln(p.Stderr, j.Assessment)
	if j.Block && payload.Event == "PreCompact" {
		return blocked
	}
	return nil
}

// payloadOf reads stdin, unless a session is named or nothing is piped in.
func payloadOf(c *cli.Context, p process.Process) (hooks.Payload, error) {
	transcript, named := typed(c, "transcript")
	if named && transcript == "" {
		return hooks.Payload{}, errors.New("--transcript: the value is empty")
	}
	if _, given := typed(c, "session"); !given && !named && !process.IsTerminal(p.Stdin) {
		return hooks.ReadPayload(p.Stdin)
	}
	if !named {
		s, err := openSession(c, p)
		if err != nil {
			return hooks.Payload{}, err
		}
		transcript = s.Transcript
	}
	return hooks.Payload{TranscriptPath: transcript}, nil
}

func isNoSession(err error) bool { return errors.Is(err, host.ErrNoSession) }

// sizeFlag returns a flag's size, or zero when it was not given.
func sizeFlag(c *cli.Context, name string) (int, error) {
	text, given := typed(c, name)
	if !given {
		return 0, nil
	}
	size, err := tokens.Parse(text)
	if err == nil && size == 0 {
		err = errors.New("it must be more than 0")
	}
	if err != nil {
		return 0, fmt.Errorf("--%s: %w", name, err)
	}
	return size, nil
}
