package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tt "should-compact/internal/transcripttest"
)

func TestClaudeGetsTheWorkInPlaceOfASummary(t *testing.T) {
	c := newClaude(t, currentClaude)
	thought := c.read(118_000)
	thought[0].thinking = "A private thought."
	background := step{tool: "Bash", input: tt.Object{"command": "sleep 8", "run_in_background": true}}
	c.model.script(thought, []step{background}, c.fix(), c.edits(10, 4000), done, done, done)
	c.start(small)
	c.prompt("Fix the total and commit.")
	c.eventually("the notice of the background task", func() bool { return c.model.wasSent("task-notification") })
	c.start(small, "--continue")
	c.prompt("Thanks.")
	got := c.compactedOnce()
	c.expect(got.request, `total=3\nLIMIT_0=`, "running: sleep 8", c.project)
	if got.summarised || strings.Count(got.request, "<checkpoint>") != 1 || strings.Contains(got.request+c.model.lastRequest(), "private thought") {
		t.Errorf("summarised: %t\n%s", got.summarised, got.request[:3000])
	}
	c.expect(c.run(c.binary, "history"), "no summary")
}

func TestClaudeWritesItsSummaryWhenAskedTo(t *testing.T) {
	c := newClaude(t, currentClaude, "SHOULD_COMPACT_SUMMARY=1")
	c.model.script(c.read(118_000), c.fix(), done)
	c.start(small)
	c.prompt("Fix the total and commit.")
	c.compactedOnce()
	if c.expect(c.model.lastRequest(), "SCRIPTED-SUMMARY", replaced); strings.Count(c.model.lastRequest(), "<checkpoint>") != 1 {
		t.Error("the checkpoint came twice")
	}
}

func TestClaudeCallsOffWhatItCannotAnswerAndThenFallsBackOnItsSummary(t *testing.T) {
	t.Parallel()
	// Each stands in for the binary when the compaction is to be answered, and passes all else on.
	for name, fault := range map[string]string{
		"failing":    "exit 1",
		"slow":       "exec sleep 60",
		"cut short":  `echo '{"actions":[{"type":"conversation","text":"<checkpoint>'; exit`,
		"empty":      `echo '{"actions":[{"type":"conversation"}]}'; exit`,
		"behind":     `input=$(printf %s "$input" | sed 's/"last_call":"/&unwritten/')`,
		"unreadable": `input=$(printf %s "$input" | sed 's/"transcript":"/&missing/')`,
	} {
		t.Run(name, func(t *testing.T) {
			c := newClaude(t, currentClaude)
			installed := filepath.Join(t.TempDir(), "should-compact")
			c.run("cp", c.binary, installed)
			c.run(installed, "install")
			_ = os.Remove(installed)
			const script = "#!/bin/sh\ninput=$(cat)\ncase $input in *'\"compacting\"'*) %s;; esac\nprintf %%s \"$input\" | '%s' \"$@\"\n"
			c.run("chmod", "+x", tt.Write(t, installed, fmt.Sprintf(script, fault, c.binary)))
			c.model.script(c.read(118_000), c.fix(), []step{bash("ls", 500), bash("ls", 47_000)}, done)
			c.start(small)
			c.prompt("Fix the total and commit.")
			if got := c.compactedOnce(); !got.summarised || got.size < 167_000 || strings.Contains(c.model.lastRequest(), replaced) {
				t.Errorf("it compacted at %d; summarised: %t", got.size, got.summarised)
			}
			output, _ := c.shown()
			c.expect(output, "A compaction was called off")
			c.expect(c.model.lastRequest(), "SCRIPTED-SUMMARY", "Fix the total and commit.")
		})
	}
}

func TestClaudeCarriesOnFromTheDiskAndGit(t *testing.T) {
	c := newClaude(t, currentClaude)
	tt.Write(t, filepath.Join(c.project, "go.sh"), "git checkout -qb cents; git commit -q --allow-empty -m 'Freeze it'; sed -i s/LIMIT_39/CEILING/ price.sh\n")
	last := bash("echo $((70*105))", 69_000)
	last.thinking = "A private thought."
	c.model.script(c.read(500), []step{bash("sh go.sh", 100_000), last, c.edit("CEILING=0", "CEILING=9", 0)}, done)
	c.start(small)
	c.prompt("Raise the ceiling.")
	got := c.compactedOnce().request
	checkpoint, handedBack, _ := strings.Cut(got, "</checkpoint>")
	c.expect(checkpoint, "just now: cents", "Freeze it", " M price.sh", "CEILING=0")
	c.expect(handedBack, `"tool_use"`, "7350")
	c.expect(c.run("cat", "price.sh"), "CEILING=9")
	if strings.Contains(got, "LIMIT_39=") || strings.Contains(got, "private thought") || strings.Contains(checkpoint, "70*105") {
		t.Errorf("old text, thinking or a second copy of the last step came back:\n%s", got)
	}
	if next := c.run(c.binary, "checkpoint", "--full"); strings.Count(next, "70*105") != 1 {
		t.Errorf("the next checkpoint does not have the last step once:\n%s", next)
	}
}

func TestClaudeRunsOtherHooksOnceAndHonoursTheirVeto(t *testing.T) {
	c := newClaude(t, currentClaude)
	const hook = `{"hooks":{"PreCompact":[{"hooks":[{"type":"command","command":"echo ran >> .git/runs; test ! -e veto || exit 2"}]}]}}`
	tt.Write(t, filepath.Join(c.project, "veto"), "")
	c.model.script(c.read(118_000), c.fix(), []step{bash("rm veto", 500), bash("ls", 40_000)}, done)
	c.start(small, "--settings", hook)
	c.prompt("Fix the total and commit.")
	if got, runs := c.compactedOnce(), c.run("cat", ".git/runs"); got.summarised || got.after != 7 || runs != "ran\nran\n" {
		t.Errorf("it compacted after step %d; summarised: %t; the hook's runs: %q", got.after, got.summarised, runs)
	}
	if output, _ := c.shown(); strings.Count(output, "Nothing was summarised") != 1 || strings.Count(c.model.lastRequest(), "<checkpoint>") != 1 {
		t.Errorf("it was announced or given more than once:\n%s", output)
	}
}

func TestClaudeStartsNothingBehindAnAdministratorsGuard(t *testing.T) {
	c := newClaude(t, currentClaude, "SHOULD_COMPACT_IDLE=0s")
	recall := step{tool: "mcp__plugin_should-compact_context__recall", input: tt.Object{"query": "Sum the items"}}
	c.model.script(c.read(118_000), c.fix(), done, []step{recall}, done)
	c.start(small, "--managed-settings", `{"permissions":{"deny":["WebFetch"]}}`)
	c.prompt("Fix the total and commit.")
	time.Sleep(2 * time.Second) // in which the idle timer runs out
	c.prompt("What was the commit?")
	c.expect(c.model.lastRequest(), "Recalled excerpts")
	if found := c.model.compactions(); len(found) > 0 {
		t.Errorf("%d compactions", len(found))
	}
}

func TestClaudeStaysInPlanMode(t *testing.T) {
	c := newClaude(t, currentClaude)
	c.model.script(c.read(120_000), c.read(45_000), done)
	c.start(small, "--permission-mode", "plan")
	c.prompt("Plan the fix.")
	c.expect(c.compactedOnce().request, "Plan mode is on", "Plan mode is active", ".claude/plans/")
}

func TestClaudeCompactsFiveTimesInATurnAndForks(t *testing.T) {
	c := newClaude(t, currentClaude)
	const rule = "we keep prices in whole cents here"
	for n := range 5 {
		for i := range 7 {
			c.model.script([]step{bash(fmt.Sprint("echo ", n, i), map[bool]int{true: 24_000, false: 19_000}[n == 0])})
		}
	}
	c.model.script(done, done, done)
	c.start(small)
	c.prompt("Count; " + rule + ".")
	found := c.model.compactions()
	for _, got := range found {
		if c.expect(got.request, rule); got.summarised || strings.Count(got.request, "<checkpoint>") != 1 {
			t.Errorf("the compaction after step %d was summarised, or has an earlier one inside it", got.after)
		}
	}
	if len(found) != 5 {
		t.Errorf("%d compactions", len(found))
	}
	c.start(small, "--continue", "--fork-session")
	c.prompt("Try another way.", "/compact", "Go on.")
	c.expect(c.model.lastRequest(), rule, "Try another way.")
}

func TestClaudeKeepsWhatWasTypedDuringTheLastStep(t *testing.T) {
	c := newClaude(t, currentClaude)
	c.model.script(c.read(118_000), []step{bash("sleep 2", 45_000)}, done)
	c.start(small)
	c.send("Look around.")
	c.awaitOutput("sleep 2")
	c.turn("Leave tax.sh alone.")
	c.expect(c.compactedOnce().request, "Leave tax.sh alone.")
}
