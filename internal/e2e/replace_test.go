package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	tt "should-compact/internal/transcripttest"
)

func TestClaudeGetsTheWorkInPlaceOfASummary(t *testing.T) {
	c := newClaude(t, currentClaude)
	thought := c.read(118_000)
	thought[0].thinking, thought[0].narration = "A stray thought.", "The fault is in total, because it ignores its items."
	background := step{tool: "Bash", input: tt.Object{"command": "sleep 8", "run_in_background": true}}
	c.model.script(thought, []step{background}, c.fix(), c.edits(10, 4000), done, done, done)
	c.start(small)
	c.prompt("Fix the total and commit.")
	c.eventually("the notice of the background task", func() bool { return c.model.wasSent("task-notification") })
	c.start(small, "--continue")
	c.prompt("Thanks.")
	got := c.compactedOnce()
	c.expect(got.request, `\nLIMIT_39=0\n`, thought[0].narration, "running: sleep 8", c.project)
	if got.summarised || strings.Count(got.request, "<checkpoint>") != 1 || strings.Contains(got.request+c.model.lastRequest(), "stray thought") {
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

func TestClaudeGetsGitsAccountAndTheLastStepButNothingFromTheDisk(t *testing.T) {
	c := newClaude(t, currentClaude)
	tt.Write(t, filepath.Join(c.project, "go.sh"), "git checkout -qb cents; git commit -q --allow-empty -m 'Freeze it'; sed -i s/LIMIT_39/CEILING/ price.sh\n")
	last := bash("echo $((70*105))", 69_000)
	last.thinking = "The last thought."
	c.model.script(c.read(500), []step{bash("sh go.sh", 100_000), last}, done, done)
	c.start(small)
	c.prompt("Raise the ceiling.", "Thanks.")
	got := c.compactedOnce().request
	checkpoint, handedBack, _ := strings.Cut(got, "</checkpoint>")
	c.expect(checkpoint, "just now: cents", "Freeze it", " M price.sh")
	c.expect(handedBack, `"tool_use"`, "7350", last.thinking)
	if regexp.MustCompile(`LIMIT_39=|CEILING=|thought|70\*105`).MatchString(checkpoint) {
		t.Errorf("old text, the disk's, thinking or a second copy of the last step came back:\n%s", checkpoint)
	}
	if next := c.run(c.binary, "checkpoint", "--full"); strings.Count(next, "70*105") != 1 {
		t.Errorf("the next checkpoint does not have the last step once:\n%s", next)
	}
}

const password = "Xk7dummy9Qw2zR4v"

// keptThePassword checks that the model still has what the user typed, and that no file of ours does.
func (m *machine) keptThePassword() {
	m.Helper()
	m.expect(m.model.lastRequest(), "<checkpoint>", "DB_PASSWORD="+password)
	if files, _ := m.command("grep", "-rl", password, filepath.Join(m.home, ".claude", "should-compact")).Output(); len(files) > 0 {
		m.Errorf("it is stored in %s", files)
	}
}

func TestATypedPasswordOutlastsTwoCompactions(t *testing.T) {
	t.Parallel()
	const prompt = "Migrate it with DB_PASSWORD=" + password
	t.Run("claude", func(t *testing.T) {
		c := newClaude(t, currentClaude)
		c.model.script(c.read(60_000), done, done, done)
		c.start(small)
		c.prompt(prompt, "/compact", "Go on.", "/compact", "And on.")
		c.keptThePassword()
	})
	t.Run("pi", func(t *testing.T) {
		p := newPi(t)
		p.model.script(piShell("ls", 60_000), done, done, done)
		p.start()
		p.prompt(prompt, "/compact-now", "Go on.", "/compact-now", "And on.")
		p.keptThePassword()
	})
	t.Run("opencode", func(t *testing.T) {
		bothVersions(t, func(o *openCode) {
			o.set("SHOULD_COMPACT_COOLDOWN=0s")
			for _, size := range []int{125_000, 95_000} {
				o.model.script(o.shell("ls", 0), o.shell("ls", 0), o.commit(size), o.shell("ls", 0), done)
				o.start()
				o.prompt(map[bool]string{true: prompt, false: "Go on."}[o.model.served == 0])
				o.eventually("the end of the turn", o.model.finished)
				o.keptThePassword()
			}
			if found := o.model.compactions(); len(found) != 2 {
				o.Errorf("%d compactions", len(found))
			}
		})
	})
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
	c.expect(c.compactedOnce().request, "Plan mode: on", "Plan mode is active", ".claude/plans/")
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
