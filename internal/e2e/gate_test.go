package e2e

import (
	"fmt"
	"testing"

	tt "should-compact/internal/transcripttest"
)

func bothClients(t *testing.T, test func(*claude)) {
	t.Helper()
	t.Parallel()
	t.Run("current", func(t *testing.T) { test(newClaude(t, currentClaude)) })
	t.Run("oldest", func(t *testing.T) { test(newClaude(t, oldestClaude)) })
}

func TestClaudeCompactsAtTheCommit(t *testing.T) {
	bothClients(t, func(c *claude) {
		c.model.script(c.read(118_000), c.edits(3, 2000), c.fix(), c.read(0), done)
		c.start(small)
		c.prompt("Fix the total and commit.")
		if got := c.compactedOnce(); got.after != 8 {
			c.Errorf("compacted after step %d; want 8", got.after)
		}
	})
}

func TestClaudeCompactsMidEditWhenWeAreDisabled(t *testing.T) {
	c := newClaude(t, currentClaude)
	c.set("SHOULD_COMPACT_ENABLED=0")
	c.model.script(c.read(118_000), c.edits(3, 2000), done)
	c.start(small)
	c.prompt("Raise the limits.")
	if got := c.compactedOnce(); got.after != 2 {
		t.Errorf("compacted after step %d; want 2", got.after)
	}
}

func TestClaudeIsLetThroughAtTheWall(t *testing.T) {
	bothClients(t, func(c *claude) {
		c.model.script(c.read(110_000), c.edits(18, 4000), done)
		c.start(small)
		c.prompt("Raise the limits.")
		if got := c.compactedOnce(); got.size != 162_000 {
			c.Errorf("compacted at %d; want 162000", got.size)
		}
	})
}

func TestClaudeHoldsPast200kOnALargeModel(t *testing.T) {
	c := newClaude(t, currentClaude)
	c.model.limit = 1_000_000
	c.model.script(c.read(100_000), c.edits(12, 12_000), c.fix(), done)
	c.start(large)
	c.prompt("Fix the total and commit.")
	if got := c.compactedOnce(); got.after != 17 {
		t.Errorf("compacted after step %d; want 17", got.after)
	}
}

func TestClaudeRecoversWhenTheRealLimitIsLower(t *testing.T) {
	bothClients(t, func(c *claude) {
		c.model.limit = 135_000
		c.model.script(c.read(118_000), c.edits(8, 4000), done)
		c.start(small)
		c.prompt("Raise the limits.")
		c.compactedOnce()
	})
}

func TestClaudeManualCompactionPasses(t *testing.T) {
	bothClients(t, func(c *claude) {
		c.model.script(c.read(60_000), c.fix()[:1], []step{say("It still fails.", 0)})
		c.start(small)
		c.prompt("Why does it fail?", "/compact")
		c.compactedOnce()
	})
}

// survey runs a subagent whose context grows to 185k, and returns its one compaction.
func (c *claude) survey() summary {
	c.Helper()
	task := tt.Object{"description": "survey", "prompt": "Survey.", "subagent_type": "general-purpose", "run_in_background": false}
	c.model.script([]step{{tool: "Agent", input: task, grow: 30_000}, bash("ls", 75_000)})
	for n := range 8 {
		c.model.script([]step{bash(fmt.Sprint("echo ", n), 10_000)})
	}
	c.model.script(done, done)
	c.start(small)
	c.prompt("Survey the code.")
	if c.model.wasSent("A record of this session") {
		c.Error("the subagent was given its parent's checkpoint")
	}
	return c.compactedOnce()
}

func TestClaudeSubagentKeepsItsTiming(t *testing.T) {
	if got := newClaude(t, currentClaude).survey(); got.size != 165_000 {
		t.Errorf("compacted at %d; want 165000", got.size)
	}
}

func TestClaudeSubagentThatIsNotNamedIsLetThrough(t *testing.T) {
	if got := newClaude(t, oldestClaude).survey(); got.size != 125_000 {
		t.Errorf("compacted at %d; want 125000", got.size)
	}
}

func TestClaudeSurvivesASwitchToASmallerModel(t *testing.T) {
	bothClients(t, func(c *claude) {
		c.model.script(c.read(100_000), c.edits(1, 41_000), []step{say("Shall I go on?", 41_000)}, done)
		c.start(large)
		c.prompt("Raise the limits.", "/model "+small, "yes")
		c.compactedOnce()
	})
}

func TestInstallFromGoRunRegistersALastingPath(t *testing.T) {
	m := newMachine(t, currentClaude)
	temporary := m.home + "/go-build1/b001/exe"
	m.run("sh", "-c", `mkdir -p "$1" && cp "$2" "$1" && "$1/should-compact" install && rm -r "$1"`, "sh", temporary, m.binary)
	lasting := m.home + "/.claude/should-compact/bin/should-compact"
	m.expect(m.run("cat", m.home+"/.claude/settings.json"), lasting)
	m.expect(m.run(lasting, "--version"), "should-compact version")
}
