package e2e

import (
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	tt "should-compact/internal/transcripttest"
)

const (
	pluginID     = "should-compact@should-compact"
	pluginSource = "internal/host/claude/plugin"
)

// checkout returns a repository with the files that the marketplace is made of.
func (m *machine) checkout() string {
	dir := filepath.Join(m.TempDir(), "should-compact.git")
	for _, folder := range []string{".claude-plugin", pluginSource} {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS("../../"+folder)); err != nil {
			m.Fatal(err)
		}
	}
	m.run("sh", "-c", `cd "$1" && git init -q && git add -A && git commit -qm start`, "sh", dir)
	return dir
}

// serve returns a git URL on loopback for a repository.
func (m *machine) serve(repository string) string {
	git, _ := exec.LookPath("git")
	server := httptest.NewServer(&cgi.Handler{
		Path: git, Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(repository), "GIT_HTTP_EXPORT_ALL=1"},
	})
	m.Cleanup(server.Close)
	return server.URL + "/" + filepath.Base(repository)
}

func (c *claude) installFromMarketplace(source string) {
	c.run(c.client, "plugin", "marketplace", "add", source)
	c.run(c.client, "plugin", "install", pluginID)
}

// shell runs a line as the user would type it.
func (c *claude) shell(line string) string {
	c.Helper()
	return c.run("sh", "-c", line)
}

// compactsAtTheCommit plays a turn past the automatic budget, in which the agent then uses recall unasked.
func (c *claude) compactsAtTheCommit() {
	c.Helper()
	c.set("SHOULD_COMPACT_BUDGET=")
	c.model.script(c.read(131_000), c.edits(3, 2000), c.fix(), []step{ours("recall", tt.Object{"query": "total"})}, done)
	c.start(small)
	c.prompt("Fix the total and commit.")
	got := c.compactedOnce()
	if got.after != 8 || got.summarised || strings.Count(got.request, "<checkpoint>") != 1 {
		c.Errorf("compacted after step %d, summarised: %t; want one checkpoint after step 8", got.after, got.summarised)
	}
	c.expect(c.model.lastResult(), "total=")
	c.expect(c.model.lastRequest(), "should-compact:should-compact") // the skill
	c.expect(c.run(c.binary, "history"), "the work is committed")
	if got := c.history(); strings.Count(got, "gate") != 1 {
		c.Errorf("the history is %q; want one compaction", got)
	}
}

// isStock plays two sessions on a machine without the binary, and returns what the client showed.
func (c *claude) isStock() string {
	c.Helper()
	c.model.script(c.read(140_000), c.fix(), []step{bash("seq 5000", 0)}, c.edits(8, 4000), done, done)
	c.start(small, "--include-hook-events")
	c.prompt("Raise the limits.")
	c.start(small, "--include-hook-events")
	c.prompt("Thanks.")
	if got := c.compactedOnce(); got.size < 167_000 || !got.summarised {
		c.Errorf("compacted at %d; want the client's own summary", got.size)
	}
	output, _ := c.shown()
	if !strings.Contains(output, `"outcome":"success"`) || strings.Contains(output, `"outcome":"error"`) {
		c.Errorf("a hook failed, or none ran:\n%s", output)
	}
	return output
}

func TestMarketplaceByPath(t *testing.T) {
	c := newStockClaude(t, currentClaude)
	c.putOnPath(c.binary)
	dir := c.checkout()
	c.expect(c.run(c.client, "plugin", "validate", "--strict", dir), "Validation passed")
	c.installFromMarketplace(dir)
	before := c.run("cat", c.settingsFile())
	c.compactsAtTheCommit()
	c.expect(c.shell("should-compact doctor"), pluginID+" is current", "the hooks missed none")
	if after := c.run("cat", c.settingsFile()); after != before || strings.Contains(after, "hooks") {
		t.Errorf("the settings were changed to:\n%s", after)
	}
}

func TestMarketplaceByURLAndItsUpdate(t *testing.T) {
	c := newStockClaude(t, currentClaude)
	c.putOnPath(c.binary)
	dir := c.checkout()
	manifest := filepath.Join(dir, pluginSource, ".claude-plugin", "plugin.json")
	c.run("sh", "-c", `cd "$1" && sed -i.bak 's/+[0-9a-f]*/+ffffffff/' "$2" && git commit -qam older`, "sh", dir, manifest)
	c.installFromMarketplace(c.serve(dir))
	c.expect(c.shell("should-compact doctor"), "out of date")
	c.run("git", "-C", dir, "revert", "--no-edit", "HEAD")
	c.run(c.client, "plugin", "marketplace", "update")
	c.run(c.client, "plugin", "update", pluginID)
	c.expect(c.shell("should-compact doctor"), pluginID+" is current")
	c.compactsAtTheCommit()
}

func TestMarketplaceWithoutTheBinarySaysSoOnce(t *testing.T) {
	c := newStockClaude(t, currentClaude)
	c.installFromMarketplace(c.checkout())
	if told := strings.Count(c.isStock(), "`should-compact` was not found"); told != 1 {
		t.Errorf("said %d times how to get the binary", told)
	}
	report, _ := c.command(c.binary, "doctor").Output()
	c.expect(string(report), "fault path: there is no should-compact on the PATH")
}

func TestMarketplaceRespectsARuleThatAsks(t *testing.T) {
	c := newStockClaude(t, currentClaude)
	c.putOnPath(c.binary)
	tt.Write(t, c.settingsFile(), `{"permissions": {"ask": ["mcp__plugin_should-compact_context__recall"]}}`)
	c.installFromMarketplace(c.checkout())
	c.model.script([]step{ours("recall", tt.Object{"query": "codeword"})}, done)
	c.start(small)
	c.prompt("The codeword is juniper.")
	if got := c.model.lastResult(); strings.Contains(got, "juniper") {
		t.Errorf("recall ran unasked: %s", got)
	}
}

func TestMarketplaceAndInstallActOnce(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"", "--on-path", "--arm"} {
		t.Run("install "+flags, func(t *testing.T) {
			c := newStockClaude(t, currentClaude)
			c.putOnPath(c.binary)
			c.installFromMarketplace(c.checkout())
			c.set("SHOULD_COMPACT_BUDGET=")
			c.expect(c.shell("should-compact install "+flags), "You also have "+pluginID)
			c.compactsAtTheCommit()
			if got := c.history(); strings.Count(got, "pass/")+strings.Count(got, "compact/") != 1 {
				t.Errorf("the history is %q; want one decision to compact", got)
			}
		})
	}
	t.Run("oldest", func(t *testing.T) {
		c := newClaude(t, oldestClaude)
		c.installFromMarketplace(c.checkout())
		c.model.script(c.read(118_000), c.edits(3, 2000), c.fix(), c.read(0), done)
		c.start(small)
		c.prompt("Fix the total and commit.")
		restored := strings.Count(c.model.lastRequest(), "A record of this session")
		if got := c.compactedOnce(); got.after != 8 || restored != 1 {
			t.Errorf("compacted after step %d, with %d checkpoints", got.after, restored)
		}
	})
}

// cloneOfATeamsProject gives a colleague a project in which somebody else has committed an installation.
func cloneOfATeamsProject(t *testing.T) *claude {
	t.Helper()
	c := newStockClaude(t, currentClaude)
	c.run(c.binary, "install", "--scope", "project")
	c.shell("git add -A && git commit -qm 'Add should-compact' && git clean -fdxq")
	if found, _ := c.command("git", "grep", "-F", buildDir).Output(); len(found) > 0 {
		t.Errorf("the project names a path on this machine:\n%s", found)
	}
	c.trustProject()
	return c
}

func TestAColleagueWithTheBinaryNeedsNoInstall(t *testing.T) {
	c := cloneOfATeamsProject(t)
	c.putOnPath(c.binary)
	c.compactsAtTheCommit()
	c.expect(c.shell("should-compact doctor"), "ok    path", "ok    gate")
}

func TestAColleagueWithoutTheBinaryHasTheStockClient(t *testing.T) { cloneOfATeamsProject(t).isStock() }

// packAndInstall packs the binary as a release does, and installs the tarballs.
func (m *machine) packAndInstall(prefix string) {
	pack, _ := filepath.Abs("../npm/pack.js")
	tarballs := m.TempDir()
	m.run("node", pack, "1.2.3", "linux", "amd64", m.binary, tarballs) // the picker comes with this one
	m.run("node", pack, "1.2.3", runtime.GOOS, runtime.GOARCH, m.binary, tarballs)
	m.run("sh", "-c", `cd "$1" && npm install -g --offline --prefix "$2" ./should-compact-1.2.3.tgz `+
		`./should-compact-$(node -p 'process.platform + "-" + process.arch')-1.2.3.tgz`, "sh", tarballs, prefix)
}

func (c *claude) installFromNPM() (prefix string) {
	prefix = filepath.Dir(c.bin) + "/npm"
	c.packAndInstall(prefix)
	c.putOnPath(filepath.Join(prefix, "bin", "should-compact"))
	return prefix
}

func TestNPMRegistersTheNativeBinary(t *testing.T) {
	c := newStockClaude(t, currentClaude)
	prefix := c.installFromNPM()
	c.shell("should-compact install")
	settings := c.run("cat", c.settingsFile())
	c.expect(settings, prefix+"/lib/node_modules/should-compact-"+runtime.GOOS)
	if strings.Contains(settings, c.bin) || strings.Contains(settings, "launcher") {
		t.Errorf("the launcher is registered:\n%s", settings)
	}
	c.compactsAtTheCommit()
	c.shell("should-compact doctor")

	fixture, _ := filepath.Abs("../../testdata/fixtures/denial")
	c.expect(c.shell(`cd '`+fixture+`' && should-compact --wall 1m --threshold 10 < payload.json; echo "exit $?"`), "exit 2")
}

func TestNPMAndTheMarketplaceFollowASessionThroughAClear(t *testing.T) {
	c := newStockClaude(t, currentClaude)
	c.installFromNPM()
	c.installFromMarketplace(c.checkout())
	c.expect(c.shell("should-compact doctor"), "npm's launcher")
	c.recallsOnlyWhatFollowsAClear()
}

func TestInstallFromGoRunRegistersALastingPath(t *testing.T) {
	m := newMachine(t, currentClaude)
	temporary := m.home + "/go-build1/b001/exe"
	m.run("sh", "-c", `mkdir -p "$1" && cp "$2" "$1" && "$1/should-compact" install && rm -r "$1"`, "sh", temporary, m.binary)
	lasting := m.home + "/.claude/should-compact/bin/should-compact"
	m.expect(m.run("cat", m.home+"/.claude/settings.json"), lasting)
	m.expect(m.run(lasting, "--version"), "should-compact version")
}
