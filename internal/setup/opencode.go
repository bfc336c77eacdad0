package setup

import (
	"errors"
	"fmt"
	"path/filepath"

	"should-compact/internal/claude"
	"should-compact/internal/live"
	"should-compact/internal/opencode"
	"should-compact/internal/process"
)

func (r Request) openCodeDir(p process.Process) string {
	if r.Scope == claude.User {
		return opencode.UserDir(p)
	}
	return opencode.ProjectDir(p.Dir)
}

func installOpenCode(p process.Process, request Request) (Plan, error) {
	var plan Plan
	project, err := live.OpenProject(p, "", live.Options{OpenCode: true})
	if err != nil {
		return plan, err
	}
	binary, err := plan.binary(project.Store.Dir)
	if err != nil {
		return plan, err
	}
	dir := request.openCodeDir(p)
	listing, err := opencode.ListInTUI(dir, true)
	if err = errors.Join(err, plan.ownAll(opencode.PluginDir(dir), opencode.Plugin(binary, request.Observe))); err != nil {
		return plan, err
	}
	if plan.Steps = append(plan.Steps, Step{Change: listing}); plan.empty() {
		plan.Report = "Already installed in " + opencode.PluginDir(dir) + "; nothing was changed.\n"
		return plan, nil
	}
	effect := "Once the context is over budget it compacts at a seam or at idle. OpenCode's own\nautomatic compaction stays on as the last resort."
	if request.Observe {
		effect = "It only records what it would have done."
	}
	plan.Report = fmt.Sprintf("Installed the plugin in %s, and listed it in %s for OpenCode 1's terminal.\nIt runs %s.\n\n%s\n\n"+
		"Restart OpenCode to load it. Undo this with `should-compact uninstall --host opencode%s`.\n",
		opencode.PluginDir(dir), listing.Path, binary, effect, scopeFlag(request.Scope))
	return plan, nil
}

func uninstallOpenCode(p process.Process, request Request) (Plan, error) {
	dir := request.openCodeDir(p)
	listing, err := opencode.ListInTUI(dir, false)
	plan := Plan{Steps: []Step{{Change: listing}}}
	if err = errors.Join(err, plan.disownAll(opencode.PluginDir(dir), opencode.Plugin("", false))); err != nil {
		return plan, err
	}
	plan.vacated = filepath.Join(opencode.PluginDir(dir), "should-compact") // the folder above is the user's too
	if plan.Report = "Removed the plugin from " + opencode.PluginDir(dir) + ". Your config and state are kept.\n"; plan.empty() {
		plan.Report = "Not installed in " + opencode.PluginDir(dir) + "; nothing was changed.\n"
	}
	return plan, nil
}
