package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// history returns the decisions and compactions so far, as "block/bar gate ...".
func (m *machine) history() string {
	m.Helper()
	var entries []struct{ Action, Rule, Origin string }
	if err := json.Unmarshal([]byte(m.run(m.binary, "history", "--json")), &entries); err != nil {
		m.Fatal(err)
	}
	var words []string
	for _, e := range entries {
		words = append(words, strings.Trim(e.Action+"/"+e.Rule+e.Origin, "/"))
	}
	return strings.Join(words, " ")
}

func (m *machine) awaitHistory(part string) {
	m.Helper()
	defer func() {
		if m.Failed() {
			m.Log("the history is: ", m.history())
		}
	}()
	m.eventually(part+" in the history", func() bool { return strings.Contains(m.history(), part) })
}

func (c *claude) awaitOutput(part string) {
	c.Helper()
	c.eventually(part, func() bool { output, _ := c.shown(); return strings.Contains(output, part) })
}

// neverCompacts leaves time for something that must not happen.
func (m *machine) neverCompacts() {
	m.Helper()
	time.Sleep(2 * time.Second)
	if found := m.model.compactions(); len(found) > 0 {
		m.Errorf("compacted after step %d", found[0].after)
	}
}

// finishAt is a turn that commits, and whose closing reply takes the context to size.
func (c *claude) finishAt(size int) []step {
	return append(append(c.read(60_000), c.fix()...), say("Fixed and committed.", size-64_000))
}

const soon = "SHOULD_COMPACT_IDLE=200ms"

func TestClaudeCompactsAtIdle(t *testing.T) {
	c := newClaude(t, currentClaude, soon)
	c.model.script(c.finishAt(125_000))
	c.start(small)
	c.prompt("Fix the total and commit.")
	c.awaitOutput("Compacted from 125k tokens to a checkpoint")
	c.awaitHistory("compact/idle pass/manual idle")
	output, _ := c.shown()
	c.expect(output, "ctx 125k/120k 104% · 8/10 compact · compacts at idle")
	c.neverCompacts() // by asking the model
}

func TestClaudeDoesNotCompactAtIdle(t *testing.T) {
	t.Parallel()
	t.Run("under budget", func(t *testing.T) {
		c := newClaude(t, currentClaude, soon)
		c.model.script(c.finishAt(100_000))
		c.start(small)
		c.prompt("Fix the total and commit.")
		c.awaitOutput("ctx 100k/120k")
		c.neverCompacts()
	})
	t.Run("on a hold", func(t *testing.T) {
		c := newClaude(t, currentClaude, soon)
		c.model.script(c.read(60_000), c.fix()[:1], []step{say("It still fails.", 65_000)})
		c.start(small)
		c.prompt("Why does it fail?")
		c.awaitHistory("wait/bar")
		c.neverCompacts()
	})
	t.Run("in dry run", func(t *testing.T) {
		c := newClaude(t, currentClaude, soon, "SHOULD_COMPACT_DRY_RUN=1")
		c.model.script(c.finishAt(125_000))
		c.start(small)
		c.prompt("Fix the total and commit.")
		c.awaitOutput("Dry run: would have compacted at 125k")
		c.neverCompacts()
	})
	t.Run("after a new prompt", func(t *testing.T) {
		c := newClaude(t, currentClaude, "SHOULD_COMPACT_IDLE=3s")
		c.model.script(c.finishAt(125_000), []step{bash("sh -c 'sleep 4; sh test.sh; echo 1 failed'", 0), say("It still fails.", 0)})
		c.start(small)
		c.prompt("Fix the total and commit.", "Check it again.")
		c.awaitHistory("gate")
		if got := c.history(); strings.Contains(got, "idle") {
			t.Errorf("the first timer fired: %s", got)
		}
	})
}

func TestClaudeCooldownSurvivesARestart(t *testing.T) {
	c := newClaude(t, currentClaude, soon)
	c.model.script(c.finishAt(125_000))
	c.start(small)
	c.prompt("Fix the total and commit.")
	c.awaitOutput("Compacted from")
	c.model.script([]step{bash("ls", 0), bash("ls", 0), bash("ls", 0), bash("ls", 0), bash("git commit --allow-empty -m again", 0), say("Done.", 95_000)})
	c.start(small, "--continue")
	c.prompt("Commit again.")
	c.awaitOutput("Not compacting yet: in cooldown")
	c.compactedOnce()
}

func TestClaudeCommands(t *testing.T) {
	c := newClaude(t, currentClaude)
	c.model.script(c.finishAt(70_000))
	c.start(small)
	c.prompt("Fix the total and commit.", "/compact-status")
	output, _ := c.shown()
	c.expect(output, "8/10 compact", "size             70k", "budget           120k", "wall             200k", "idle             45s", "cooldown         10m", "dry run          off")
	c.prompt("/compact-now")
	c.awaitHistory("pass/manual command")
	c.eventually("the command's own result", func() bool { _, results := c.shown(); return results == 4 })
	c.model.script(done)
	c.prompt("Go on.")
	if request := c.compactedOnce().request; strings.Contains(request, "cooldown         10m") {
		t.Error("the status was sent to the model")
	}
}

func TestClaudeRoutesATurn(t *testing.T) {
	c := newClaude(t, currentClaude, "SHOULD_COMPACT_MODEL_CHEAP=claude-haiku-4-5")
	c.model.script([]step{say("Hello.", 25_000), bash("ls", 0), say("Two files.", 60_000), say("Yes.", 0)})
	c.start(small)
	c.prompt("Hello.", "List the files.", "Are you sure?")
	c.quit()
	for i, want := range []string{small, "claude-haiku-4-5", "claude-haiku-4-5", small} {
		var request struct{ Model string }
		if _ = json.Unmarshal([]byte(c.model.requests[i]), &request); request.Model != want {
			t.Errorf("request %d went to %s; want %s", i+1, request.Model, want)
		}
	}
}

func TestClaudeCarriesOnWithoutTheBinary(t *testing.T) {
	c := newClaude(t, currentClaude, soon)
	doomed := filepath.Join(t.TempDir(), "should-compact")
	c.run("cp", c.binary, doomed)
	c.run(doomed, "install")
	_ = os.Remove(doomed)
	c.model.script(c.finishAt(100_000), done)
	c.start(small)
	c.prompt("Fix the total and commit.", "/compact-status", "Thanks.")
	c.awaitOutput("did not answer")
	if c.neverCompacts(); !c.model.finished() {
		t.Error("the session did not finish")
	}
}

func TestClaudePluginIsValid(t *testing.T) {
	c := newClaude(t, currentClaude)
	c.expect(c.run(c.client, "plugin", "validate", "--strict", filepath.Join(c.home, ".claude", "skills", "should-compact")), "Validation passed")
}

func TestClaudeLoadsALocalInstallation(t *testing.T) {
	c := newClaude(t, currentClaude, soon)
	c.run(c.binary, "uninstall")
	c.run(c.binary, "install", "--scope", "local")
	c.trustProject()
	c.model.script(c.finishAt(125_000))
	c.start(small)
	c.prompt("Fix the total and commit.")
	c.awaitHistory("pass/manual idle")
}

func TestClaudeCarriesARuleThroughThreeCompactionsAndAFork(t *testing.T) {
	bothClients(t, func(c *claude) {
		const rule, pinned = "we keep prices in whole cents here", "staging is called juniper"
		c.model.script([]step{say("Noted.", 50_000)}, done, done, done, done, done, done)
		c.start(small)
		c.prompt("Hello. By the way, "+rule+".", "Thanks.")
		c.quit()
		c.run(c.binary, "pin", pinned)
		for range 3 {
			c.start(small, "--continue")
			c.prompt("/compact", "Go on.")
			c.expect(c.model.lastRequest(), "<checkpoint>", rule, pinned)
		}
		parent := c.run(c.binary, "status", "--json")
		c.start(small, "--continue", "--fork-session")
		c.prompt("Try another way.", "/compact", "Go on.")
		c.quit()
		// The fork never saw the rule said, so it can only have inherited it.
		c.expect(c.model.lastRequest(), "earlier transcript", "Hello. By the way, "+rule, pinned)
		var status struct{ Session string }
		_ = json.Unmarshal([]byte(parent), &status)
		if log := c.run(c.binary, "log", "--session", status.Session); strings.Contains(log, "another way") || len(c.model.compactions()) != 4 {
			c.Errorf("%d compactions; the parent's log is\n%s", len(c.model.compactions()), log)
		}
	})
}

// Before its first reply, the client reports a threshold of 967k for this model, and then compacts at 367k.
func TestClaudeLowersALargeBudgetWithinTheFirstTurn(t *testing.T) {
	c := newClaude(t, currentClaude, "SHOULD_COMPACT_BUDGET=600k")
	c.model.limit = 1_000_000
	c.model.script(c.read(40_000), c.edits(6, 50_000), c.fix(), c.read(0), done)
	c.start(large)
	c.prompt("Fix the total and commit.")
	if got := c.compactedOnce(); got.after != 11 {
		t.Errorf("compacted after step %d; want 11", got.after)
	}
}

func TestClaudePinsByCommandAndSaysWhatACompactionKept(t *testing.T) {
	c := newClaude(t, currentClaude, "SHOULD_COMPACT_IDLE=off")
	c.model.script(c.finishAt(100_000), done)
	c.start(small)
	c.prompt("/compact-pin Staging is <juniper>.", "Fix the total and commit.", "/compact", "Go on.", "/compact-status")
	c.expect(c.run(c.binary, "checkpoint", "--full"), "CONSTRAINT: Staging is <juniper>.")
	c.expect(c.model.lastRequest(), "Pinned facts", "juniper")
	output, _ := c.shown()
	const kept = "1 request, 1 answer, 1 rule"
	c.expect(output, "Pinned for every later checkpoint", kept)
	c.expect(c.run(c.binary, "history"), kept)
}
