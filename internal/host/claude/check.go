package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"should-compact/internal/config"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/plain"
	"should-compact/internal/process"
	"should-compact/internal/tokens"
	"should-compact/seam"
	"should-compact/signals"
)

// A check is one run of doctor.
type check struct {
	install.Request
	*install.Report
	host Settings
	Registration
	// reinstall is the fix for most faults.
	reinstall      string
	versionUnknown bool
}

// IsInstalled implements [install.Installer].
func (h Host) IsInstalled(p process.Process) bool {
	s := readSettings(p, h.Settings(p, "").Dir)
	_, registered := s.registration()
	id, _ := s.marketplacePlugin()
	return registered || id != ""
}

// Check implements [install.Installer].
func (h Host) Check(request install.Request, report *install.Report) {
	c := check{Request: request, Report: report, host: readSettings(request.Process, request.Dir)}
	for _, err := range c.host.unreadable {
		c.Fault("host settings", err.Error(), "correct that file; Claude Code ignores it as it is")
	}
	for _, l := range c.host.commented {
		c.Fault("host settings", l.path+" has a comment or a trailing comma, so Claude Code ignores it", "remove them")
	}
	registration, installed := c.host.registration()
	fromMarketplace, enabledIn := c.host.marketplacePlugin()
	if !installed && fromMarketplace != "" {
		registration = c.host.marketplaceRegistration(fromMarketplace, enabledIn)
	} else if !installed {
		c.Fault("hooks", "should-compact is not installed in Claude Code", "run `should-compact install`")
		return
	}
	c.Registration, c.Scope = registration, registration.scope
	c.reinstall = "run `should-compact install" + c.Scope.Flag() + "`"
	switch off := c.host.hooksOff(); {
	case off != "":
		c.Fault("hooks", off+" is on, so no hook of ours runs", "remove it from Claude Code's settings")
	case c.Missing != nil && c.Since.IsZero() && !slices.ContainsFunc(c.Missing, isEssential):
		c.Note("hooks", "registered by hand in %s, without %s", c.Path, strings.Join(c.Missing, " and "))
	case c.Missing != nil:
		c.Fault("hooks", "not registered for "+strings.Join(c.Missing, ", ")+" in "+c.Path, c.reinstall)
	default:
		c.OK("hooks", "registered in %s", c.Path)
	}
	report.Gated, report.GatedSince = h.Transcripts(c.Process, c.Dir), &c.Since
	loadsPlugin := c.client()
	hasPlugin := fromMarketplace != "" || disk.Size(filepath.Join(pluginDir(c.Request), hooksFile)) > 0
	report.NoPlugin = !loadsPlugin || !hasPlugin
	if c.Working {
		c.timing(loadsPlugin)
	}
	if fromMarketplace != "" {
		c.marketplace(fromMarketplace)
	} else if c.Command != nil {
		c.plugin()
	}
	byName := c.Command != nil && c.Command[0] == install.Product
	onPath := (byName || fromMarketplace != "") && c.CheckPath()
	if onPath && c.Working {
		c.binaryOnPath()
	}
	if c.Command != nil && (onPath || !byName) {
		c.program()
	}
	if c.Scope == install.User {
		report.Gated = h.SessionsUnder(filepath.Join(config.AgentDir(c.Process), "projects"))
	}
}

// client reports whether it can load the plugin, or may be able to.
func (c *check) client() (loadsPlugin bool) {
	version, source := clientVersion(), "claude --version"
	if files := disk.NewestFirst(c.Gated); version == "" && len(files) > 0 {
		tail, _ := Host{}.ReadTail(files[0].Path, host.ReadOptions{}, false) // one that cannot be read gives no version
		version, source = tail.Version, "this folder's newest transcript"
	}
	switch {
	case leadingNumber(version) == 0:
		c.Note("client", "its version is unknown, as claude is not on the PATH; the hooks need %s or later, "+
			"and the plugin %s or later", oldestVersion, pluginVersion)
		c.versionUnknown = true
		return true
	case older(version, oldestVersion):
		c.Fault("client", fmt.Sprintf("Claude Code %s (from %s) is older than %s", version, source, oldestVersion),
			"run `claude update`")
	case older(version, pluginVersion):
		c.Note("client", "Claude Code %s runs the hooks; the plugin needs %s", version, pluginVersion)
	default:
		c.OK("client", "Claude Code %s", version)
	}
	return !older(version, pluginVersion)
}

// timing judges who chooses the moment of a compaction.
func (c *check) timing(loadsPlugin bool) {
	_, observing := c.host.installed()
	if slices.ContainsFunc(c.host.layers, func(l layer) bool { return l.receipt.owns(l.Document, windowKey) }) {
		for _, override := range c.host.overrides() {
			c.Fault("override", override+" outranks the window that install set",
				"remove it; to limit the context, set wall in config.jsonc")
		}
	}
	switch inForce, users := c.host.Windows(""); {
	case inForce != users && !c.Settings.DryRun && !c.host.autoCompactOff():
		c.arming(inForce, users)
	case inForce != users && c.Settings.DryRun:
		c.Fault("arming",
			"dry run is on while armed, so every session compacts at "+tokens.Short(inForce-compactionReserve),
			"turn dry_run off, or run `should-compact install --observe`")
	case observing, c.Settings.DryRun:
		c.Note("arming", "observing only: decisions are recorded, and Claude Code keeps its own timing")
	case c.host.autoCompactOff():
		c.Note("arming", "automatic compaction is turned off, so none is started")
	case !loadsPlugin:
		c.Fault("arming", "not armed, and this client cannot load the plugin, so it keeps its own timing",
			"run `claude update`, or `should-compact install --arm`")
	case c.PluginSilent:
		c.Fault("arming", "not armed, and the plugin did not report in the latest session. Team, Enterprise and "+
			"managed setups keep it from compactions: there Claude Code keeps its timing and its summaries, and "+
			"the short checkpoint, pins, recall and the status line still work",
			"restart Claude Code; on such a setup, `should-compact install --arm` moves compactions to seams, "+
				"at the price of more of them, each a summary that you wait for")
	case c.versionUnknown:
		c.Note("arming", "not needed with %s or later, where the plugin starts compactions; with an older client, "+
			"run `should-compact install --arm`", pluginVersion)
	default:
		c.OK("arming", "not needed: the plugin starts compactions")
	}
	c.budgets()
}

// budgets explains one that is more than the client lets a session reach.
func (c *check) budgets() {
	leastLargeThreshold := seam.ModelTable{}.Facts("claude-sonnet-5").Threshold
	largest := c.Settings.Budget.Tokens
	for _, budget := range c.Settings.Budget.ByModel {
		largest = max(largest, budget.Tokens)
	}
	if largest >= leastLargeThreshold+compactionReserve-signals.Margin {
		c.Note("budget", "left to itself, Claude Code compacts a 1M model from %s tokens on, so a budget of %s may "+
			"be lowered, as status shows; to reach it, run `/autocompact %s` on that model",
			tokens.Short(leastLargeThreshold), tokens.Short(largest), tokens.Short(min(largest+80_000, highestWindow)))
	}
}

func (c *check) arming(inForce, users int) {
	setup := c.Settings.Setup("")
	wanted, _ := c.host.armingWindow(c.Scope, setup)
	setup.HostWindow, setup.Armed = users, true
	wall := setup.Limits(seam.Model{Name: "claude-"}).Wall
	askPoint := c.host.AskPoint("", 0)
	first, rearm := tokens.Short(askPoint), "run `should-compact install --arm"+c.Scope.Flag()+"`"
	switch byHand := c.Since.IsZero(); {
	case askPoint >= wall-signals.Margin:
		c.Fault("arming", "the first request, at "+first+", is already at the wall of "+tokens.Short(wall)+
			", so nothing is ever held back", "raise the wall to 150k or more if it is lower, then "+rearm)
	case wanted != inForce && wanted > 0 && !byHand:
		c.Fault("arming", fmt.Sprintf("armed with a window of %d, but the settings now call for %d", inForce, wanted),
			rearm)
	case c.host.precomputes():
		c.Fault("arming", precomputeKey+" is on, and a summary prepared ahead can slip past the gate", rearm)
	default:
		c.OK("arming", "Claude Code asks from %s tokens on", first)
	}
}

func (c *check) plugin() {
	dir, binary := pluginDir(c.Request), c.Command[0]
	switch absent := disk.Size(filepath.Join(dir, hooksFile)) == 0; {
	case absent && c.Since.IsZero():
		c.Note("plugin", "there is none, as the hooks were registered by hand, so every compaction is a summary")
	case absent:
		c.Fault("plugin", "there is none in "+dir+", so nothing starts or answers a compaction", c.reinstall)
	case pluginFiles(binary).Stale(dir) > 0:
		c.Fault("plugin", "version skew: the plugin in "+dir+" is out of date", c.reinstall)
	default:
		c.OK("plugin", "current in %s", dir)
	}
}

// program tries the binary that is registered, if it is safe to.
func (c *check) program() {
	binary, usersOwn := c.Command[0], c.Scope == install.User || c.Scope == managed
	if !usersOwn {
		c.Command = c.Command[:2] // a stranger's flags could name a scorer
	}
	if !install.MayRun(binary, usersOwn) {
		c.Note("gate", "%s names %s, which is not this binary, so it was not run", c.Path, plain.Line(binary, 200))
		return
	}
	c.gate()
	self, _ := os.Executable() // without it there is nothing to compare
	fix := c.reinstall
	if binary == install.Product {
		fix = replaceOnPath
	}
	if mine, theirs := versionOf(self), versionOf(binary); mine != theirs && mine != "" && theirs != "" {
		c.Fault("plugin", "version skew: this is version "+mine+", and the hooks run "+install.Describe(binary)+
			", which is "+theirs, fix)
	}
}

func versionOf(binary string) string {
	output, _ := install.Run([]string{binary, "--version"}, "") // one that does not run is another check's finding
	_, version, _ := strings.Cut(output, " version ")
	return version
}
