// Package install plans, applies and checks an installation. A host works out a
// [Plan], so that the whole change is known, and can be shown, before any of it
// is made. It checks one by adding to a [Report].
package install

import (
	"strings"

	"should-compact/internal/config"
	"should-compact/internal/process"
	"should-compact/internal/tokens"
	"should-compact/seam"
)

// Product is the name of the binary, and of the plugins.
const Product = "should-compact"

// An Installer is a host's part in this.
type Installer interface {
	Install(Request) (Plan, error)
	Uninstall(Request) (Plan, error)
	// IsInstalled reports whether we are registered for the current folder, by install or by hand.
	IsInstalled(p process.Process) bool
	// Check examines the installation that applies to the request's folder.
	Check(Request, *Report)
}

// A Scope names one of a client's settings files.
type Scope string

// The scopes, from the one that loses to the one that wins.
const (
	User    Scope = "user"
	Project Scope = "project"
	Local   Scope = "local"
)

// Flag returns what has to follow a command for it to mean this scope.
func (s Scope) Flag() string {
	if s == User {
		return ""
	}
	return " --scope " + string(s)
}

// A Request says where to install, and with which settings.
type Request struct {
	Process process.Process
	// Dir is the project, and StateDir our state folder.
	Dir, StateDir string
	Scope         Scope
	Naming        Naming
	// Observe only records, and Arm makes the host ask early so that it can be vetoed.
	Observe, Arm bool
	Settings     config.Settings
	// Working is unset when the settings are broken or turn us off.
	Working bool
	// PluginSilent is set when a session has run with the hooks and without the plugin.
	PluginSilent bool
}

// Effect says what a plugin will do in a client that keeps its own timing as the last resort.
func (r Request) Effect(client string) string {
	if r.Observe {
		return "It only records what it would have done."
	}
	return "Once the context is over budget it compacts at a seam or at idle. " + client + "'s own\n" +
		"automatic compaction stays on as the last resort.\n" + strings.TrimSpace(r.BudgetLine(""))
}

// HowToChangeBudget ends a line that gives the budget.
const HowToChangeBudget = "`should-compact config set budget SIZE` changes that"

// BudgetLine says at what size a model will be compacted, and how to change it. The model may be unknown.
func (r Request) BudgetLine(model string) string {
	settings := r.Settings.AsInstalled()
	on := func(model string, window int) string {
		limits := settings.Setup(model).Limits(seam.Model{Name: model, Reported: window})
		if limits.Budget == 0 {
			return "when the client chooses"
		}
		return "at the first seam past " + tokens.Short(limits.Budget) + " tokens"
	}
	when := "A 200k model is compacted " + on("claude-sonnet-4-6", 200_000) +
		", and a 1M one " + on("claude-sonnet-5", 1_000_000)
	if window := seam.ModelTable(settings.Models).Facts(model).Window; window > 0 {
		when = "Your model, " + model + ", is compacted " + on(model, window)
	}
	return when + "; " + HowToChangeBudget + ".\n"
}
