package e2e

import (
	"strings"
	"testing"
)

func TestClaudeAsksASmallModelForAnOpinion(t *testing.T) {
	c := newClaude(t, currentClaude, "SHOULD_COMPACT_SCORER_MODEL=haiku")
	c.model.aside = seamOpinion
	c.model.script(c.read(122_000), []step{bash("echo on", 0)}, done)
	c.start(small)
	c.prompt("Look around.")
	if found := c.compactedOnce(); found.after != 1 {
		t.Errorf("compacted after step %d", found.after)
	}
	c.expect(strings.Join(c.model.asides, ""), "claude-haiku", "Judge whether the moment")
	c.expect(c.run(c.binary, "history"), "it said 8 task-complete, which counted in place of our 4")
}

func TestAnArmedClaudeAsksASmallModelBeforeItVetoes(t *testing.T) {
	c := newClaude(t, currentClaude, "SHOULD_COMPACT_SCORER_MODEL=haiku")
	c.run(c.binary, "install", "--arm")
	c.model.aside = seamOpinion
	c.model.script(c.read(122_000), []step{bash("echo on", 0)}, done)
	c.start(small)
	c.prompt("Look around.")
	if found := c.compactedOnce(); found.after != 1 || found.summarised || c.history() != "consult pass/bar gate" {
		t.Errorf("compacted after step %d; history: %s", found.after, c.history())
	}
}

const seamOpinion = `{"reasoning":"It is done.","boundary":"task-complete","score":8,"verdict":"compact","signals":` +
	`{"open_tool_chain":false,"unsaved_edit":false,"active_error":false,"below_floor":false,"at_the_wall":false}}`
