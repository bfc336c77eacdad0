package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	tt "should-compact/internal/transcripttest"
)

// preCompactHook returns settings, or a plugin's file, with another tool's hook.
func preCompactHook(matcher, command string, args ...string) string {
	entry := tt.Object{"type": "command", "command": command}
	if args != nil {
		entry["args"] = args
	}
	text, _ := json.Marshal(tt.Object{"hooks": tt.Object{"PreCompact": []tt.Object{{"matcher": matcher, "hooks": []tt.Object{entry}}}}})
	return string(text)
}

func TestClaudeRunsOtherHooksOnceAndHonoursTheirVeto(t *testing.T) {
	c := newClaude(t, currentClaude)
	tt.Write(t, filepath.Join(c.project, "veto"), "")
	c.model.script(c.read(118_000), c.fix(), []step{bash("rm veto", 500), bash("ls", 40_000)}, done)
	c.start(small, "--settings", preCompactHook("", "echo ran >> .git/runs; echo Keep ticket $((70*105)).; test ! -e veto || exit 2"))
	c.prompt("Fix the total and commit.")
	if got, runs := c.compactedOnce(), c.run("cat", ".git/runs"); got.summarised || got.after != 7 || runs != "ran\nran\n" {
		t.Errorf("it compacted after step %d; summarised: %t; the hook's runs: %q", got.after, got.summarised, runs)
	}
	output, _ := c.shown()
	if sent := c.model.lastRequest(); strings.Count(output, "Nothing was summarised") != 1 || strings.Count(sent, "<checkpoint>") != 1 || strings.Count(sent, "Keep ticket 7350") != 1 {
		t.Errorf("it was announced or given more than once:\n%s", output)
	}
}

func TestToOtherHooksACompactionAtIdleIsAutomatic(t *testing.T) {
	t.Parallel()
	for ending, history := range map[string]string{"exit 0": "idle", "exit 2": "compact/idle"} {
		t.Run(ending, func(t *testing.T) {
			c := newClaude(t, currentClaude, soon)
			c.model.script(c.finishAt(125_000))
			c.start(small, "--settings", preCompactHook("auto", "cat >> .git/runs; "+ending))
			c.prompt("Fix the total and commit.")
			c.eventually("the end of the command", func() bool { _, results := c.shown(); return results == 2 })
			runs := c.run("cat", ".git/runs")
			compacted := strings.HasSuffix(c.history(), " idle")
			if strings.Count(runs, `"trigger":"auto","custom_instructions":null`) != 1 || compacted != (history == "idle") {
				t.Errorf("the history is %s, and the hook was given %s", c.history(), runs)
			}
		})
	}
}

func TestAHookInAnyPluginRunsForACompactionByHandAndItsFailureIsShown(t *testing.T) {
	c := newClaude(t, currentClaude)
	plugin := filepath.Join(c.home, ".claude", "skills", "backup")
	tt.Write(t, filepath.Join(plugin, ".claude-plugin", "plugin.json"), `{"name":"backup"}`)
	tt.Write(t, filepath.Join(plugin, "hooks", "hooks.json"), preCompactHook("manual", "echo NoBackup$((70*105)) >&2; exit 1"))
	c.model.script(c.read(60_000), done)
	c.openTerminal().enter("Look around.", "/compact")
	c.awaitOutput("NoBackup7350")
	if screen, _ := c.shown(); strings.Contains(screen, "blocked") || len(c.model.compactions()) > 0 {
		t.Errorf("it was summarised, or said to be blocked:\n%s", screen)
	}
}

func TestAHookThatCannotBeHeardGetsItsSummary(t *testing.T) {
	c := newClaude(t, currentClaude, soon)
	tt.Write(t, filepath.Join(c.project, ".claude", "settings.json"), preCompactHook("auto", "echo", "Keep ticket 7350."))
	c.model.script(c.finishAt(125_000), done)
	c.start(small)
	c.prompt("Fix the total and commit.")
	c.awaitHistory(" idle")
	c.eventually("the end of the command", func() bool { _, results := c.shown(); return results == 2 })
	c.prompt("Go on.")
	c.expect(c.compactedOnce().request, "Keep ticket 7350.")
	c.expect(c.model.lastRequest(), "SCRIPTED-SUMMARY", replaced)
}

func TestClaudeMustReadAFileAgainBeforeItWritesOverIt(t *testing.T) {
	c := newClaude(t, currentClaude)
	write := func(name, text string) []step {
		return []step{{tool: "Write", input: tt.Object{"file_path": filepath.Join(c.project, name), "content": text}}}
	}
	c.model.script(c.read(60_000), []step{c.edit("total=0", "total=1", 0)}, write("kept.txt", "first\nsecond\n"), done, done)
	c.start(small)
	c.prompt("Start on the total.")
	c.run("sh", "-c", "sleep 1; echo MINE=1 >> price.sh")
	c.prompt("Wait.", "/compact")

	c.model.script(write("price.sh", "total=3\n"), []step{c.edit("total=1", "total=2", 0)}, write("price.sh", "total=3\n"), done)
	c.prompt("Go on.")
	c.expect(c.model.lastResult(), "Read it first")
	c.expect(c.run("cat", "price.sh"), "total=2", "MINE=1")

	// A new file, one that the checkpoint has whole, one that was read again and one that was just written are let through.
	c.model.script(write("new.txt", "new\n"), write("kept.txt", "third\n"), c.read(0), write("price.sh", "total=3\n"), write("price.sh", "total=4\n"), done)
	c.prompt("Finish.")
	if got := c.run("cat", "new.txt", "kept.txt", "price.sh"); got != "new\nthird\ntotal=4\n" {
		t.Errorf("the files hold %q", got)
	}
}
