package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/urfave/cli/v2"

	"should-compact/internal/config"
	"should-compact/internal/engine"
	"should-compact/internal/install"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

func installFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "scope", Value: "user",
			Usage: "the `SCOPE` of the settings to change: user, project or local"},
		hostFlag("the `CLIENT`, which is claude unless you name another"),
		toggle("print", "show the change without making it"),
	}
}

func installCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:  "install",
		Usage: "register the hooks and the plugin with the host",
		Description: "Changes only its own entries in the host's settings, and records what it replaced so that\n" +
			"uninstall can put it back. Run it again after moving or updating the binary.\n\n" +
			examples("should-compact install", "should-compact install --print", "should-compact install --arm",
				"should-compact install --on-path", "should-compact install --observe --scope local",
				"should-compact install --host opencode"),
		Flags: append(installFlags(),
			toggle("on-path", "register the bare name, to be found on the PATH; the default with --scope project"),
			toggle("observe", "only record decisions, and leave the host's timing as it is"),
			toggle("arm", "make Claude Code ask early, so that the hooks can choose the moment without the plugin")),
		Action: func(c *cli.Context) error { return carryOut(c, p, false) },
	}
}

func uninstallCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:  "uninstall",
		Usage: "undo install",
		Description: "Puts the host's settings back as they were. Your config and state are kept.\n\n" +
			examples("should-compact uninstall"),
		Flags:  installFlags(),
		Action: func(c *cli.Context) error { return carryOut(c, p, true) },
	}
}

func planFor(c *cli.Context, p process.Process, removing bool) (plan install.Plan, err error) {
	h, err := hostOf(c)
	if err != nil {
		return plan, err
	}
	project, loadErr := engine.OpenProject(p, "", engine.Options{Host: h})
	request := project.InstallRequest()
	request.Scope, request.Observe = install.Scope(c.String("scope")), c.Bool("observe")
	request.Arm = c.Bool("arm")
	if c.Bool("on-path") {
		request.Naming = install.ByName
	} else if c.IsSet("on-path") {
		request.Naming = install.ByPath
	}
	switch {
	case request.Arm && request.Observe:
		return plan, errors.New("--arm changes the host's timing and --observe leaves it: choose one")
	case request.Arm && project.HostSettings.Veto == nil:
		return plan, errors.New("--arm: this host cannot be vetoed, and its plugin starts compactions anyway")
	case !slices.Contains([]install.Scope{install.User, install.Project, install.Local}, request.Scope):
		return plan, fmt.Errorf("--scope: %q is not user, project or local", request.Scope)
	case config.AgentDir(p) == "":
		return plan, errors.New("there is no home folder; set HOME or CLAUDE_CONFIG_DIR")
	case removing: // a broken config must not stand in the way of leaving
		return project.Host.Uninstall(request)
	case loadErr != nil:
		return plan, loadErr
	}
	return project.Host.Install(request)
}

func carryOut(c *cli.Context, p process.Process, removing bool) error {
	plan, err := planFor(c, p, removing)
	if err != nil {
		return err
	}
	if c.Bool("print") {
		for _, step := range plan.Steps {
			if step.Summary != "" && !step.Empty() {
				fmt.Fprintln(p.Stdout, "Would", step.Summary, plain.Text(step.Path))
			} else {
				fmt.Fprint(p.Stdout, plain.Text(string(diff.Diff(step.Path, step.Before, step.Path, step.After))))
			}
		}
		fmt.Fprintln(p.Stdout, "Nothing was changed.")
		return nil
	}
	project, _ := engine.OpenProject(p, "", engine.Options{}) // a fault has come up in planning, if it matters
	if !plan.Empty() {
		err = project.WhileEditing(func() (err error) {
			plan, err = planFor(c, p, removing) // another run may have changed the files meanwhile
			if err != nil {
				return err
			}
			return plan.Apply()
		})
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(p.Stdout, plain.Text(plan.Report))
	return err
}
