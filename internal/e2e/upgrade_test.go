package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	tt "should-compact/internal/transcripttest"
)

// fromEachRelease runs a test with the binary of each release.
func fromEachRelease(t *testing.T, test func(t *testing.T, binary string)) {
	t.Helper()
	const variable = "SHOULD_COMPACT_TEST_RELEASES"
	releases, _ := os.ReadDir(os.Getenv(variable))
	if len(releases) == 0 {
		t.Skip(variable + " names no folder of releases")
	}
	t.Parallel()
	for _, release := range releases {
		binary := filepath.Join(os.Getenv(variable), release.Name(), "should-compact")
		t.Run(release.Name(), func(t *testing.T) { test(t, binary) })
	}
}

// replace puts a binary where the one that was installed is.
func (m *machine) replace(installed, binary string) {
	m.run("sh", "-c", `cp "$2" "$1.new" && mv "$1.new" "$1"`, "sh", installed, binary)
}

// commitAt is a turn that passes the budget in the middle of its edits, and then commits.
func (c *claude) commitAt(size, limit int) []step {
	edits := c.edits(limit+3, 2000)[limit:]
	return append(append(c.read(size), edits...), bash("git commit -am 'Raise the limits'", 1000), bash("ls", 0), say("Done.", 0))
}

func TestClaudeUpgrades(t *testing.T) { fromEachRelease(t, upgradeClaude) }

func upgradeClaude(t *testing.T, old string) {
	c := newStockClaude(t, currentClaude)
	installed := filepath.Join(c.bin, "should-compact")
	const original = "{\n\t\"theme\": \"dark\",\n\t\"permissions\": {\"allow\": [\"Read\"]}\n}"
	tt.Write(t, c.settingsFile(), original)
	c.replace(installed, old)
	c.set("SHOULD_COMPACT_ARCHIVE=1", "SHOULD_COMPACT_COOLDOWN=0s")
	c.run(installed, "install")
	c.model.isLenient = true
	c.model.script([]step{bash("seq 3000", 0)}, c.commitAt(117_000, 0))
	c.start(small)
	c.prompt("Never round twice. Raise the limits.")
	c.quit()
	c.run(installed, "pin", "staging is called juniper")
	stored := func() string {
		return c.run(installed, "recall", "--id", "toolu_1") + c.history()
	}
	before := stored()

	c.replace(installed, c.binary)
	c.model.isLenient = false
	if after := stored(); after != before || !strings.Contains(after, numbers(3000)) {
		t.Errorf("the archive and the history were\n%s\nand are\n%s", before, after)
	}
	report, _ := c.command(installed, "doctor").Output()
	c.expect(string(report), "is out of date", "run `should-compact install`")
	// The old plugin gets no actions, so a summary is written, and the user hears why in the first session alone.
	for _, isTold := range []bool{true, false} {
		c.model.script(c.read(100_000), c.read(40_000), done)
		c.start(small, "--continue")
		c.prompt("Look again.")
		c.quit()
		found, transcript := c.model.compactions(), c.run("sh", "-c", "cat ~/.claude/projects/*/*.jsonl")
		if told := strings.Count(transcript, `"content":"should-compact: the plugin and the program`); len(found) == 0 || !found[len(found)-1].summarised || told != 1 {
			t.Fatalf("to be told: %t; told %d times; the compactions: %d", isTold, told, len(found))
		}
		c.expect(c.model.lastRequest(), "Never round twice.", "staging is called juniper")
	}
	c.run(installed, "install")
	served := len(c.model.steps)
	c.model.script(c.commitAt(87_000, 3))
	c.start(small, "--continue")
	c.prompt("Raise three more.")
	c.quit()
	found := c.model.compactions()
	if got := found[len(found)-1]; got.after != served+5 || got.summarised {
		t.Fatalf("%d compactions, the last after step %d, summarised: %t", len(found), got.after-served, got.summarised)
	}
	c.expect(c.model.lastRequest(), "Never round twice.", "staging is called juniper")
	c.expect(c.run(installed, "doctor"), "not needed: the plugin starts compactions")

	c.run(installed, "uninstall")
	if restored := c.run("cat", c.settingsFile()); restored != original {
		t.Errorf("the settings came back as:\n%s", restored)
	}
	if _, err := os.Stat(filepath.Join(c.home, ".claude", "skills")); err == nil {
		t.Error("the plugin was left behind")
	}
}

func TestOpenCodeUpgrades(t *testing.T) { fromEachRelease(t, upgradeOpenCode) }

func upgradeOpenCode(t *testing.T, old string) {
	bothVersions(t, func(o *openCode) {
		installed := filepath.Join(o.TempDir(), "should-compact")
		o.run(o.binary, "uninstall", "--host", "opencode")
		o.replace(installed, old)
		o.run(installed, "install", "--host", "opencode")
		o.replace(installed, o.binary)
		report, _ := o.command(installed, "doctor").Output()
		o.expect(string(report), "is out of date")
		o.model.script(o.commit(125_000), o.shell("ls", 0), done)
		o.start()
		o.prompt("Change it, commit, then look around.")
		o.eventually("the notice", func() bool {
			_, err := os.Stat(filepath.Join(o.home, ".claude", "should-compact", "plugin-outdated-opencode"))
			return err == nil && o.model.finished()
		})
		if sent := o.model.lastRequest(); len(o.model.compactions()) > 0 || strings.Contains(sent, "get_archived_result") {
			t.Errorf("the old plugin was served:\n%s", sent)
		}
		o.run(installed, "install", "--host", "opencode")
		o.run(installed, "doctor")
	})
}

func TestDoctorSeesAnOlderBinaryBehindTheMarketplace(t *testing.T) {
	fromEachRelease(t, diagnoseBehindTheMarketplace)
}

func diagnoseBehindTheMarketplace(t *testing.T, old string) {
	c := newStockClaude(t, currentClaude)
	c.putOnPath(old)
	c.installFromMarketplace(c.checkout())
	c.run(c.binary, "install")
	report, _ := c.command(c.binary, "doctor").Output()
	c.expect(string(report), "fault path: the should-compact on the PATH is out of date")
}
