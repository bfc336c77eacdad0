package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"should-compact/internal/config"
)

func usageError(c *cli.Context, err error, _ bool) error {
	if typed, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
		var names []string
		for _, flag := range c.Command.Flags {
			names = append(names, flag.Names()[0])
		}
		err = fmt.Errorf("there is no option --%s (the closest is --%s)", typed, config.Nearest(typed, names))
	}
	return fmt.Errorf("%w\nSee `%s --help`", err, c.Command.HelpName)
}

func noArguments(c *cli.Context) error {
	if c.Args().Present() {
		return fmt.Errorf("%s takes no argument, but got %q\nSee `%s --help`", c.Command.Name, c.Args().First(),
			c.Command.HelpName)
	}
	return nil
}

// flagsFirst puts each option where the flag parser wants it, so that one counts wherever it
// stands: a command's own after its name and before its arguments, and the others before its name.
func flagsFirst(app *cli.App, args []string) []string {
	var command *cli.Command
	var options [][]string
	var operands []string
	every := slices.Clone(app.Flags)
	for _, c := range app.Commands {
		every = append(every, c.Flags...)
	}
	for rest := args[1:]; len(rest) > 0; {
		arg, length := rest[0], 1
		switch flag := flagNamed(every, arg); {
		case arg == "--":
			operands = append(operands, rest[1:]...)
			length = len(rest)
		case strings.HasPrefix(arg, "-") && arg != "-" && (flag != nil || !strings.ContainsAny(arg, " \n")):
			if _, isSwitch := flag.(*cli.BoolFlag); flag != nil && !isSwitch && !strings.Contains(arg, "=") {
				length = min(2, len(rest))
			}
			options = append(options, rest[:length])
		case command == nil && app.Command(arg) == nil:
			return args
		case command == nil:
			command = app.Command(arg)
		default:
			operands = append(operands, arg)
		}
		rest = rest[length:]
	}
	if command == nil {
		return args
	}
	before, after := []string{args[0]}, []string{command.Name}
	for _, option := range options {
		if flagNamed(command.Flags, option[0]) == nil && flagNamed(app.Flags, option[0]) != nil {
			before = append(before, option...)
		} else {
			after = append(after, option...)
		}
	}
	// With an operand, the flag parser would look for help on that.
	if operands != nil && !slices.Contains(after, "--help") && !slices.Contains(after, "-h") {
		return slices.Concat(before, after, []string{"--"}, operands)
	}
	return slices.Concat(before, after)
}

func flagNamed(flags []cli.Flag, arg string) cli.Flag {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	if at := slices.IndexFunc(flags, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) }); at >= 0 {
		return flags[at]
	}
	return nil
}
