package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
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

func TestClaudeIsStockWhenWeAreOff(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"SHOULD_COMPACT_ENABLED=0", "SHOULD_COMPACT_BUDGET=lots"} {
		t.Run(variable, func(t *testing.T) {
			c := newClaude(t, currentClaude)
			c.set(variable)
			c.model.script(c.read(118_000), c.fix(), c.edits(12, 4000), done)
			c.start(small)
			c.prompt("Raise the limits.")
			if got := c.compactedOnce(); got.size != 170_000 || !got.summarised {
				t.Errorf("compacted at %d; want a summary at 170000", got.size)
			}
		})
	}
}

func TestClaudeSurvivesLimitsThatWeAreNotToldOf(t *testing.T) {
	t.Parallel()
	for _, limit := range []int{110_000, 128_000} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			c := newClaude(t, currentClaude)
			c.model.limit = limit
			if limit == 128_000 {
				c.set("SHOULD_COMPACT_WINDOW_TOKENS=200k") // under which asks can be vetoed
			}
			c.model.script(c.read(100_000), c.edits(8, 4000), done)
			c.start(small)
			c.prompt("Raise the limits.")
			c.compactedOnce()
		})
	}
}

func TestClaudeGatesWithTheManualsSnippet(t *testing.T) {
	manual, _ := os.ReadFile("../../docs/arming.md")
	_, snippet, _ := strings.Cut(string(manual), "## By hand")
	_, snippet, _ = strings.Cut(snippet, "```json\n")
	snippet, _, _ = strings.Cut(snippet, "```")
	bothClients(t, func(c *claude) {
		c.run(c.binary, "uninstall")
		c.set("SHOULD_COMPACT_BUDGET=")
		tt.Write(c.T, filepath.Join(c.home, ".claude", "settings.json"), snippet)
		c.model.script(c.read(118_000), c.edits(3, 2000), c.fix(), c.read(0), done)
		c.start(small)
		c.prompt("Fix the total and commit.")
		if got := c.compactedOnce(); got.after != 8 {
			c.Errorf("compacted after step %d; want 8", got.after)
		}
		c.expect(c.model.lastRequest(), "A record of this session")
		c.expect(c.run(c.binary, "doctor"), "registered by hand")
	})
}

func TestClaudeArmedWithThePluginStillSkipsTheSummary(t *testing.T) {
	c := newClaude(t, currentClaude)
	c.run(c.binary, "install", "--arm")
	c.model.script(c.read(118_000), c.edits(3, 2000), c.fix(), c.read(0), done)
	c.start(small)
	c.prompt("Fix the total and commit.")
	if got := c.compactedOnce(); got.after != 8 || got.summarised {
		t.Errorf("compacted after step %d, summarised: %t", got.after, got.summarised)
	}
}

func TestClaudePutsTheWindowBack(t *testing.T) {
	t.Parallel()
	for _, users := range []string{"", "190000"} {
		t.Run(users, func(t *testing.T) {
			c := newClaude(t, currentClaude)
			if users != "" {
				c.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW=" + users)
			}
			c.model.script(c.read(118_000), c.fix(), []step{bash("env | grep AUTO_COMPACT_WINDOW; echo end", 50_000)}, done)
			c.start(small, "--allowedTools", "Bash(env)")
			c.prompt("Fix the total and commit.")
			c.compactedOnce()
			if got := c.model.lastResult(); strings.TrimPrefix(got, "CLAUDE_CODE_AUTO_COMPACT_WINDOW=") != strings.TrimSpace(users+"\nend") {
				t.Errorf("a command saw %q", got)
			}
		})
	}
}

func TestClaudeCompactsBeforeANewPrompt(t *testing.T) {
	c := newClaude(t, currentClaude)
	c.model.script(c.finishAt(125_000), done)
	c.start(small)
	c.prompt("Fix the total and commit.")
	const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
	c.turn([]tt.Object{tt.Text("Now the invoices."), {"type": "image", "source": tt.Object{"type": "base64", "media_type": "image/png", "data": pixel}}})
	got := c.compactedOnce()
	_, afterwards, _ := strings.Cut(got.request, "</checkpoint>")
	if c.expect(afterwards, "Now the invoices.", `"type":"image"`); got.after != 6 || got.summarised {
		t.Errorf("compacted after step %d, summarised: %t", got.after, got.summarised)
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
		c.model.script(done)
		c.prompt("Why does it fail?", "/compact", "Go on.")
		c.compactedOnce()
	})
}

// survey runs a subagent whose context grows to 175k, and returns its one compaction.
func (c *claude) survey() compaction {
	c.Helper()
	task := tt.Object{"description": "survey", "prompt": "Survey.", "subagent_type": "general-purpose", "run_in_background": false}
	c.model.script([]step{{tool: "Agent", input: task, grow: 30_000}, bash("ls", 75_000)})
	for n := range 7 {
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
	if got := newClaude(t, currentClaude).survey(); got.size != 175_000 {
		t.Errorf("compacted at %d; want 175000", got.size)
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

func TestClaudeCompactsOnComingBackToAColdCache(t *testing.T) {
	c := newClaude(t, currentClaude, "SHOULD_COMPACT_COLD=on")
	c.model.script(c.finishAt(100_000), done, done)
	c.start(small)
	c.prompt("Fix the total and commit.")
	c.start(small, "--continue")
	c.prompt("Thanks.")
	c.quit()
	if found := c.model.compactions(); len(found) > 0 {
		t.Fatal("it compacted with the cache still warm")
	}
	c.run("sh", "-c", `sed -i.old 's/"timestamp":"20[0-9][0-9]/"timestamp":"2020/g' "$HOME"/.claude/projects/*/*.jsonl`)
	c.start(small, "--continue")
	c.prompt("Now the invoices.")
	c.expect(c.compactedOnce().request, "Now the invoices.")
	c.expect(c.history(), "compact/cold")
}
