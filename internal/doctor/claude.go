package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"should-compact/internal/claude"
	"should-compact/internal/tokens"
	"should-compact/seam"
	"should-compact/signals"
)

// patience is how long another program gets to answer.
const patience = 15 * time.Second

func (e *exam) claude(working bool) {
	for _, err := range e.Host.Unreadable {
		e.fault("host settings", err.Error(), "correct that file; Claude Code ignores it as it is")
	}
	for _, path := range e.Host.Ignored() {
		e.fault("host settings", path+" has a comment or a trailing comma, so Claude Code ignores it", "remove them")
	}
	r, installed := e.Host.Registration()
	again := "run `should-compact install`"
	if installed && r.Scope != claude.User {
		again = "run `should-compact install --scope " + string(r.Scope) + "`"
	}
	switch {
	case !installed:
		e.fault("hooks", "should-compact is not installed in Claude Code", again)
		return
	case e.Host.HooksOff() != "":
		e.fault("hooks", e.Host.HooksOff()+" is on, so no hook of ours runs", "remove it from Claude Code's settings")
	case r.Missing != nil:
		e.fault("hooks", "not registered for "+strings.Join(r.Missing, ", ")+" in "+r.Path, again)
	default:
		e.ok("hooks", "registered in %s", r.Path)
	}
	e.client()
	limits, askPoint := e.limits()
	if working {
		e.arming(r, limits, askPoint, again)
	}
	if r.Command != nil {
		e.probe(r, working, again)
		e.plugin(r, again)
	}
	e.unseen(r.Since)
}

func (e *exam) client() {
	version, source := "", "claude --version"
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if output, err := exec.CommandContext(ctx, "claude", "--version").Output(); err == nil {
		version, _, _ = strings.Cut(strings.TrimSpace(string(output)), " ")
	} else if newest, err := claude.Newest(e.Process); err == nil {
		tail, _ := claude.ReadTail(newest, false)
		version, source = tail.Version, "this folder's newest transcript"
	}
	switch {
	case version == "" || version[0] < '0' || version[0] > '9':
		e.note("client", "its version is unknown, as claude is not on the PATH; %s or later is needed", claude.OldestVersion)
	case claude.Older(version, claude.OldestVersion):
		e.fault("client", fmt.Sprintf("Claude Code %s (from %s) is older than %s", version, source, claude.OldestVersion), "run `claude update`")
	case claude.Older(version, claude.PluginVersion):
		e.note("client", "Claude Code %s runs the gate; compacting at idle needs %s", version, claude.PluginVersion)
	default:
		e.ok("client", "Claude Code %s", version)
	}
}

// limits returns those of a session on the smallest usual model, and where its first ask comes.
func (e *exam) limits() (seam.Limits, int) {
	_, users := e.Host.Windows("")
	limits := e.Settings.Setup(users).Limits(seam.Model{Name: "claude-"})
	return limits, e.Host.AskPoint("", 0)
}

func (e *exam) arming(r claude.Registration, limits seam.Limits, askPoint int, again string) {
	_, observing := e.Host.Installed()
	inForce, users := e.Host.Windows("")
	wanted, whyNot := e.Host.ArmingWindow(r.Scope, e.Settings.Setup(0))
	for _, override := range e.Host.Overrides() {
		e.fault("override", override+" outranks the window that install sets", "remove it; to limit the context, set wall in config.jsonc")
	}
	switch armed := inForce != users; {
	case e.Settings.DryRun && armed:
		e.fault("arming", "dry run is on while armed, so every session compacts at "+tokens.Short(askPoint), "turn dry_run off, or run `should-compact install --observe`")
	case observing, e.Settings.DryRun:
		e.note("arming", "observing only: decisions are recorded, and Claude Code keeps its own timing")
	case e.Host.AutoCompactOff():
		e.note("arming", "automatic compaction is turned off, so there is nothing to gate")
	case !armed && wanted == 0 && inForce == 0:
		e.fault("arming", "not armed: "+whyNot, "run `should-compact install` for the user or local scope, with a wall of 150k or more")
	case inForce == 0:
		e.fault("arming", "not armed: Claude Code asks only when it is too late to wait", again)
	case askPoint >= limits.Wall-signals.Margin && armed && limits.Source == seam.FromModel && e.Settings.Budget > 0:
		e.fault("arming", "the first ask, at "+tokens.Short(askPoint)+", is already at the wall of a 200k model", "lower the budget, or set wall if you only use larger models; then "+again)
	case askPoint >= limits.Wall-signals.Margin:
		e.fault("arming", fmt.Sprintf("the first ask, at %s, is already at the wall of %s, so nothing is ever held back", tokens.Short(askPoint), tokens.Short(limits.Wall)), "raise the wall to 150k or more if it is lower, then "+again)
	case armed && wanted != inForce && wanted > 0:
		e.fault("arming", fmt.Sprintf("armed with a window of %d, but the settings now call for %d", inForce, wanted), again)
	case e.Host.Precomputes():
		e.fault("arming", "precomputeCompactionEnabled is on, and a summary prepared ahead can slip past the gate", again)
	default:
		e.ok("arming", "Claude Code asks from %s tokens on", tokens.Short(askPoint))
	}
}

func (e *exam) plugin(r claude.Registration, again string) {
	dir := r.Scope.PluginDir(e.Process, e.Dir)
	files := claude.Plugin(r.Command[0])
	switch stale := files.Stale(dir); {
	case stale == len(files):
		e.fault("plugin", "there is none in "+dir+", so nothing compacts at idle", again)
	case stale > 0:
		e.fault("plugin", "version skew: the plugin in "+dir+" is not this binary's", again)
	default:
		e.ok("plugin", "current in %s", dir)
	}
	self, _ := os.Executable()
	if mine, theirs := versionOf(self), versionOf(r.Command[0]); mine != theirs && mine != "" && theirs != "" {
		e.fault("plugin", fmt.Sprintf("version skew: the hooks run %s at %s, and this is %s", theirs, r.Command[0], mine), again)
	}
}

func versionOf(binary string) string {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	output, _ := exec.CommandContext(ctx, binary, "--version").Output() // one that does not run is another check's finding
	_, version, _ := strings.Cut(strings.TrimSpace(string(output)), " version ")
	return version
}
