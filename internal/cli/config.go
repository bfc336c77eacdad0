package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"should-compact/internal/config"
	"should-compact/internal/disk"
	"should-compact/internal/engine"
	"should-compact/internal/host/hosts"
	"should-compact/internal/install"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

func configCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:      "config",
		Usage:     "show the settings in force and where each comes from, or change one",
		ArgsUsage: "[set KEY VALUE | unset KEY]",
		Description: "Later ones win: defaults, what install implies, config.jsonc in the state folder, the\n" +
			"project's .claude/should-compact.jsonc, SHOULD_COMPACT_* variables, flags.\n" +
			"set and unset edit the first of those files, or the project's, and keep its comments.\n\n" +
			examples("should-compact config", "SHOULD_COMPACT_BUDGET=100k should-compact config --json",
				"should-compact config set budget 70%", `should-compact config set budget '{"opus": "300k"}'`,
				"should-compact config set --scope project idle off", "should-compact config unset budget"),
		Flags: slices.Concat(settingFlags(), sessionFlags(), []cli.Flag{
			hostFlag("show the settings of this `CLIENT`"), jsonFlag(),
			&cli.StringFlag{Name: "scope", Value: "user", Usage: "the `SCOPE` of the file to edit: user or project"}}),
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return editConfig(p, install.Scope(c.String("scope")), c.Args().Slice())
			}
			if c.IsSet("scope") {
				return errors.New("--scope chooses the file that `config set` or `config unset` edits")
			}
			project, err := projectOf(c, p)
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return printJSON(p, project.Settings.Entries())
			}
			return printSettings(p.Stdout, project.Settings.Entries())
		},
	}
}

func printSettings(out io.Writer, entries []config.Entry) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SETTING\tVALUE\tSOURCE")
	for _, group := range config.Groups() {
		fmt.Fprintf(table, "\t\t\n# %s\t\t\n", group)
		for _, entry := range entries {
			if entry.Group == group {
				value := plain.Line(showValue(entry.Value), 60)
				fmt.Fprintf(table, "%s\t%s\t%s\n", entry.Key, value, plain.Text(entry.Source))
			}
		}
	}
	return table.Flush()
}

func editConfig(p process.Process, scope install.Scope, words []string) (err error) {
	project, _ := engine.OpenProject(p, "", engine.Options{}) // this may be what mends a broken config
	path := project.UserFile()
	if scope == install.Project {
		path = config.ProjectFile(project.HostSettings.Dir)
	}
	var plan func() (disk.Change, error)
	switch {
	case scope != install.User && scope != install.Project:
		return fmt.Errorf("--scope: %q is not user or project, which are the two files of settings", scope)
	case project.UserFile() == "":
		return errors.New("there is no home folder; set HOME or SHOULD_COMPACT_HOME")
	case words[0] == "set" && len(words) == 3:
		plan = func() (disk.Change, error) { return config.Set(path, words[1], words[2], scope == install.User) }
	case words[0] == "unset" && len(words) == 2:
		plan = func() (disk.Change, error) { return config.Unset(path, words[1]) }
	default:
		return errors.New("use `config set KEY VALUE` or `config unset KEY`, with quotes around a value that has " +
			"spaces")
	}
	var change disk.Change
	err = project.WhileEditing(func() (err error) {
		change, err = plan()
		if err != nil {
			return err
		}
		return change.Apply()
	})
	if err != nil {
		return err
	}
	if change.Empty() {
		fmt.Fprintln(p.Stdout, "Nothing was changed in", plain.Text(path))
	} else {
		fmt.Fprintln(p.Stdout, "Changed", plain.Text(path))
	}
	project, err = engine.OpenProject(p, "", engine.Options{})
	source, set := project.Settings.Sources[words[1]]
	switch {
	case err != nil:
		fmt.Fprintln(p.Stdout, "The settings still have a fault:", plain.Text(err.Error()))
	case set && words[0] == "unset":
		fmt.Fprintf(p.Stdout, "Here %s still sets it.\n", plain.Text(source.Name))
	case set && source.Name != path:
		fmt.Fprintf(p.Stdout, "Here %s outranks it.\n", plain.Text(source.Name))
	}
	return nil
}

// projectOf opens the project for the host that is named, or the one that a named
// session ran in, or else the first that has us installed.
func projectOf(c *cli.Context, p process.Process) (project engine.Project, err error) {
	if refOf(c) != (engine.Ref{}) {
		s, err := openSession(c, p)
		if err != nil {
			return project, err
		}
		return s.Project, nil
	}
	options := optionsOf(c)
	options.Host, err = hostOf(c)
	if err != nil {
		return project, err
	}
	if installed := hosts.Installed(p); options.Host == nil && len(installed) > 0 {
		options.Host = installed[0]
	}
	return engine.OpenProject(p, "", options)
}

func showValue(value any) string {
	if list, ok := value.([]string); ok {
		value = strings.Join(list, ", ")
	}
	if object, ok := value.(map[string]any); ok {
		text, _ := json.Marshal(object) // plain data always encodes
		value = strings.TrimPrefix(string(text), "{}")
	}
	if value == nil || value == "" {
		return "not set"
	}
	return fmt.Sprint(value)
}
