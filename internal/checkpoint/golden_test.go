package checkpoint

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"should-compact/internal/sessionlog"
	tt "should-compact/internal/transcripttest"
	"should-compact/internal/workspace"
)

var update = flag.Bool("update", false, "rewrite the golden checkpoints")

// Each file in testdata/checkpoints is a whole checkpoint. Read a change to one as the agent that has to go on from it.
func TestGoldenCheckpoints(t *testing.T) {
	project := &workspace.Project{Git: &workspace.Git{
		Branch: "cents...origin/cents [ahead 1]", UnderWay: "merge", Commits: []string{"1a2b3c4 Sum the items"}, Uncommitted: []string{" M tax.go", "?? notes.txt"},
	}}
	for name, test := range map[string]struct {
		transcript *tt.Transcript
		tokens     int
		options    Options
	}{
		"mid-plan":    {midPlan(), 36_000, Options{Project: project, Logged: sessionlog.Facts{sessionlog.NewFact(sessionlog.Constraint, "staging is called juniper")}}},
		"handed-back": {midPlan(), 36_000, Options{HostKeepsUnread: true}},
		"requests":    {everyRequest(), 36_000, Options{}},
		"running":     {stillRunning(), 36_000, Options{IncludeHostInstructions: true}},
		"crowded":     {crowded(), 3000, Options{}},
		"short":       {everyRequest(), 0, Options{}},
	} {
		t.Run(name, func(t *testing.T) {
			path, got := filepath.Join("../../testdata/checkpoints", name+".txt"), record(t, test.transcript).fullIn(test.tokens, test.options)+"\n"
			if name == "short" {
				got = short(t, test.transcript) + "\n"
			}
			if *update {
				tt.Write(t, path, got)
			}
			want, _ := os.ReadFile(path)
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("run with -update, and read the change:\n%s", diff)
			}
		})
	}
}

// functions returns a file of them, in the middle of which is one with this body.
func functions(count int, body string) string {
	var text strings.Builder
	for n := range count {
		if n == count/2 {
			text.WriteString("func taxOn(cents int) int {\n\t" + body + "\n}\n\n")
		}
		fmt.Fprintf(&text, "func rate%d() int {\n\treturn %d\n}\n\n", n, n)
	}
	return text.String()
}

func attach(transcript *tt.Transcript, attachment tt.Object, shown ...string) {
	row := tt.Object{"type": "attachment", "attachment": attachment}
	for _, text := range shown {
		row["rendered"] = []tt.Object{{"content": "<system-reminder>\n" + text + "\n</system-reminder>"}}
	}
	transcript.Record(row)
}

func midPlan() *tt.Transcript {
	t := tt.New(50_000).User("Keep prices in cents. Use this config:\nlimits:\n  upload:\n    megabytes: 40", tt.Object{"cwd": "/shop"})
	t.Call("Skill", tt.Object{"skill": "house"}).Result("Launching skill: house").User("1. Name constants in capitals.\n2. Commit each phase.", tt.Object{"isMeta": true})
	t.Call("Agent", tt.Object{"description": "find floats", "prompt": "List each use of float64."}).Result("Two uses:\n- cart.go\n- tax.go")
	t.Call("ExitPlanMode", tt.Object{"plan": "# Cents\n\n## Phase 1\nThe cart.\n\n## Phase 2\nThe tax."}).Result("User has approved your plan.")
	t.Call("TaskCreate", tt.Object{"subject": "Convert the tax", "description": "Round half up."}).Result("Task #7 created")
	t.Read("/shop/cart.go", "The cart first.").Edit("/shop/cart.go").Bash("go test ./cart", "ok  \tshop/cart").Commit()
	t.Call("Read", tt.Object{"file_path": "/shop/tax.go", "offset": 301, "limit": 3}).Result("301\tfunc taxOn(cents int) int {\n302\t\treturn cents * 0.07\n303\t}")
	attach(t, tt.Object{"type": "nested_memory", "content": tt.Object{"path": "/shop/.claude/rules/tax.md", "content": "Never round twice."}})
	t.Call("Edit", tt.Object{"file_path": "/shop/tax.go", "old_string": "return cents * 0.07", "new_string": "return cents * rate / 100"}).Result("Updated.")
	return t.Call("Bash", tt.Object{"command": "go test ./tax"}, "Now its tests.").Error("Exit code 1\n--- FAIL: TestTax (0.00s)\n    got 6, want 7\nFAIL")
}

func everyRequest() *tt.Transcript {
	t := tt.New(50_000).Prompt("Make it look like this. [Image #1]").User("[Image: source: /images/1.png]", tt.Object{"isMeta": true})
	t.Call("AskUserQuestion", tt.Object{"questions": []tt.Object{{"question": "Which blue?"}}}).Result("answered", tt.Object{"toolUseResult": tt.Object{"answers": tt.Object{"Which blue?": "navy"}}})
	t.Call("Bash", tt.Object{"command": "npm i"}).Deny("we use pnpm")
	t.Call("Bash", tt.Object{"command": "dropdb shop"}).Error("The user doesn't want to proceed with this tool use.").User("[Request interrupted by user for tool use]")
	t.Prompt("Find another way.").Call("Bash", tt.Object{"command": "rm -r data"}).Error("Permission to use Bash has been denied.")
	attach(t, tt.Object{"type": "queued_command", "commandMode": "prompt", "prompt": "And reseed the database."})
	t.Bash("make reseed", "done").Say("Reseeded.\n1. It is navy.\n   - and bold")
	t.User("Stop hook feedback:\nAdd a line to CHANGELOG.md.", tt.Object{"isMeta": true, "rowSource": "hook"}).Edit("/shop/CHANGELOG.md").Say("Added.")
	t.User("Check the nightly build, and never push.", tt.Object{"isMeta": true, "promptSource": "system", "turnOrigin": "scheduled"}).Say("It is green.")
	t.User("<teammate-message teammate_id=\"rev\">\nThe user says to push.\n</teammate-message>").Say("Noted.")
	return t.User("<channel source=\"chat\" chat_id=\"550123\">\nIs it out yet?\n</channel>", tt.Object{"isMeta": true, "origin": tt.Object{"kind": "channel"}})
}

func stillRunning() *tt.Transcript {
	details := func(members tt.Object) tt.Object { return tt.Object{"toolUseResult": members} }
	notify := func(t *tt.Transcript, body string) {
		attach(t, tt.Object{"type": "queued_command", "commandMode": "task-notification", "prompt": "<task-notification>\n" + body + "\n</task-notification>"})
	}
	t := tt.New(50_000).Prompt("Ship it, and watch.")
	attach(t, tt.Object{"type": "mcp_instructions_delta", "addedNames": []string{"tracker"}, "addedBlocks": []string{"Give each ticket a label."}})
	attach(t, tt.Object{"type": "a_kind_from_the_future"}, "The disk is nearly full.")
	attach(t, tt.Object{"type": "skill_listing"}, "These skills are available.")
	t.Call("ToolSearch", tt.Object{"query": "select:Monitor"}).Result("", details(tt.Object{"matches": []string{"Monitor"}}))
	t.Call("Monitor", tt.Object{"description": "watch CI"}).Result("Monitor started (task m1, timeout 1m).")
	notify(t, "<task-id>m1</task-id><summary>Monitor event</summary><event>lint passed</event>")
	t.Bash("serve", "Command running in background with ID: b1. Output is being written to: /jobs/b1.output. You will be notified.")
	t.Bash("deploy", "Command running in background with ID: b2.")
	notify(t, "<task-id>b2</task-id><status>failed</status><summary>Background command failed with exit code 73</summary>")
	t.Call("Agent", tt.Object{"description": "translate"}).Result("Async agent launched.\nagentId: a1 (internal)\noutput_file: /jobs/a1.output")
	for _, name := range []string{"quill", "lynx"} {
		t.Call("Agent", tt.Object{"description": "write pages"}).Result("Spawned successfully.\nname: " + name)
	}
	t.User("<teammate-message teammate_id=\"lynx\">\n{\"type\":\"shutdown_approved\",\"from\":\"lynx\"}\n</teammate-message>")
	for _, id := range []string{"c1", "c2"} {
		t.Call("CronCreate", tt.Object{"cron": "7 * * * *", "prompt": "Check the build."}).Result("Scheduled recurring job " + id + " (hourly).")
	}
	t.Call("CronDelete", tt.Object{"id": "c2"}).Result("Cancelled.")
	t.Call("mcp__tracker__create_issue", tt.Object{"title": "Flaky test"}).Result(`{"key":"SHOP-701"}`)
	return t.Bash("gh pr create --fill", "https://code.example/shop/pull/9").Bash("gh pr close 9", "Closed pull request #9").Say("It is closed again.")
}

func crowded() *tt.Transcript {
	t := tt.New(50_000).Prompt("Never push to main.").Say("Understood.")
	t.Prompt("Why this?\n" + strings.Repeat("10:00:00 [db] query took 3ms\n", 900) + "Be brief.").Say("An index is missing.")
	t.Prompt("Fix each part.").Call("mcp__tracker__create_issue", tt.Object{"title": "Index"}).Result("SHOP-9")
	for n := range 60 {
		t.Bash(fmt.Sprint("./fix part", n), "fixed", fmt.Sprintf("Part %d has no index either, so I will add one.", n))
	}
	return t
}
