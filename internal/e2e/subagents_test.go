package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"should-compact/internal/jsonc"
	"should-compact/internal/plain"
	tt "should-compact/internal/transcripttest"
)

const recallTool = "mcp__plugin_should-compact_context__recall"

func briefFor(name string) (brief string) {
	for n := range 120 {
		brief += fmt.Sprintf("  - %s limit %d stays under %d\n", name, n, n*37)
	}
	return "Check each limit:\n" + brief + "Change nothing."
}

// inJSON returns a text as a request has it.
func inJSON(text string) string { return strings.Trim(jsonc.Quote(text), `"`) }

// define writes a subagent's definition, and gives it a script.
func (c *claude) define(name, settings string, steps ...[]step) *model {
	mark := "You are the " + name + " agent."
	tt.Write(c.T, filepath.Join(c.project, ".claude", "agents", name+".md"), "---\nname: "+name+"\ndescription: Does work\n"+settings+"---\n"+mark)
	return c.model.agent(mark, steps...)
}

func launch(name string, inBackground bool) []step {
	return []step{{tool: "Agent", input: tt.Object{"description": name + " work", "prompt": briefFor(name), "subagent_type": name, "run_in_background": inBackground}}}
}

// overflow takes a context past the client's threshold, with a last result that no command holds.
func overflow(from int) []step {
	return []step{bash("echo a", 140_000-from), bash("echo last=$((6*7))", 30_000)}
}

// checkpointOf returns the messages of the request after an agent's one compaction, which must have had no summary.
func (m *machine) checkpointOf(agent *model) string {
	m.Helper()
	m.eventually("the agent's end", agent.finished)
	found := agent.compactions()
	if len(found) != 1 || found[0].summarised {
		m.Fatalf("%d compactions; the history: %s", len(found), m.run(m.binary, "history"))
	}
	var request struct{ Messages json.RawMessage }
	_ = json.Unmarshal([]byte(found[0].request), &request)
	return string(request.Messages)
}

func (m *machine) lacks(text string, unwanted ...string) {
	m.Helper()
	for _, one := range unwanted {
		if at := strings.Index(text, one); at >= 0 {
			m.Errorf("%q is in: …%s", one, text[max(at-200, 0):min(at+200, len(text))])
		}
	}
}

func TestClaudeSubagentKeepsWhatItWasGiven(t *testing.T) {
	c := newClaude(t, currentClaude)
	for name, rule := range map[string]string{"house": "Name constants in capitals.", "ledger": strings.Repeat("Quote the ledger. ", 400) + "Always."} {
		tt.Write(t, filepath.Join(c.project, ".claude", "skills", name, "SKILL.md"), "---\nname: "+name+"\ndescription: Style\n---\n"+rule)
	}
	tt.Write(t, filepath.Join(c.project, "pay", "CLAUDE.md"), "Never round a tax.")
	tt.Write(t, filepath.Join(c.project, ".claude", "settings.json"), `{"hooks": {
		"SubagentStart": [{"hooks": [{"type": "command", "command": "echo '{\"hookSpecificOutput\": {\"hookEventName\": \"SubagentStart\", \"additionalContext\": \"The ticket is PAY-17.\"}}'"}]}],
		"PreCompact": [{"hooks": [{"type": "command", "command": "echo Keep the hook$((1+1))."}]}]}}`)
	read := step{tool: "Read", input: tt.Object{"file_path": tt.Write(t, filepath.Join(c.project, "pay", "tax.py"), "RATE = 7\n")}}
	audit := c.define("audit", "skills: [ledger]\n", []step{{tool: "Skill", input: tt.Object{"skill": "house"}}, read}, overflow(1000), []step{say("All limits hold.", 0)})
	c.model.script(done, launch("audit", false), done)
	c.trustProject()
	c.start(small, "--allowedTools", "Skill")
	c.prompt("The release is on Friday.")
	c.run(c.binary, "pin", "staging is called juniper")
	c.prompt("Have the limits checked.")
	got := c.checkpointOf(audit)
	c.expect(got, inJSON("The brief, from the agent that launched you\n```\n"+briefFor("audit")+"\n```"), "in capitals.", strings.Repeat("Quote the ledger. ", 400)+"Always.",
		"Never round a tax.", "PAY-17", "Keep the hook2.", "last=42", recallTool)
	c.lacks(got, "Friday", "juniper", "The user\\n")
	c.expect(c.model.lastResult(), "All limits hold.")
	c.expect(c.run(c.binary, "status"), "last compaction  none seen", "subagents        1 compaction; the last was of a")
	c.expect(c.run(c.binary, "history"), "subagent compaction", "no summary")
	c.lacks(c.run(c.binary, "log"), "limit 1 stays")
}

func TestClaudeSubagentWithoutRecallIsOfferedNone(t *testing.T) {
	c := newClaude(t, currentClaude)
	audit := c.define("audit", "tools: Bash\n", overflow(0), done)
	c.model.script(launch("audit", false), done)
	c.start(small)
	c.prompt("Have the limits checked.")
	c.lacks(c.checkpointOf(audit), "recall", "get_archived_result")
}

func TestClaudeSubagentsCompactSideBySide(t *testing.T) {
	c := newClaude(t, currentClaude)
	work := func(name, other string) *model {
		meet := fmt.Sprintf("touch ~/%s; timeout 60 sh -c 'until [ -e ~/%s ]; do sleep 0.02; done'", name, other)
		return c.define(name, "", []step{bash("echo "+name+"$((3*3))", 140_000), bash(meet, 30_000), say("The "+name+" report.", 0)})
	}
	tax, stock := work("tax", "stock"), work("stock", "tax")
	c.model.script(launch("tax", true), launch("stock", true), done, done, done)
	c.start(small)
	c.prompt("Check both.")
	for agent, names := range map[*model][2]string{tax: {"tax", "stock"}, stock: {"stock", "tax"}} {
		got := c.checkpointOf(agent)
		c.expect(got, inJSON(briefFor(names[0])), names[0]+"9")
		c.lacks(got, names[1]+" limit", names[1]+"9")
		c.eventually("the report", func() bool { return c.model.wasSent("The " + names[0] + " report.") })
	}
}

func TestClaudeForkedSubagentKeepsWhatItInherited(t *testing.T) {
	c := newClaude(t, currentClaude, "CLAUDE_CODE_FORK_SUBAGENT=1")
	fork := c.model.agent("fork-boilerplate", overflow(0), done)
	c.model.script([]step{bash("echo before=$((5*5))", 0)}, launch("fork", true), []step{bash("echo after=$((5*6))", 0)}, done, done)
	c.start(small)
	c.prompt("Have the limits checked. We keep prices in whole cents.")
	got := c.checkpointOf(fork)
	c.expect(got, inJSON(briefFor("fork")), inJSON("The user\n```\nHave the limits checked. We keep prices in whole cents."), "before=25", "last=42", recallTool)
	c.lacks(got, "after=30")
}

func TestClaudeTeammateKeepsItsBrief(t *testing.T) {
	c := newClaude(t, currentClaude, "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1")
	mate := c.define("audit", "", overflow(0), done)
	spawn := launch("audit", true)
	spawn[0].input["name"], spawn[0].input["team_name"] = "auditor", "limits"
	c.model.script(spawn, done, done, done)
	c.openTerminal().enter("Have the limits checked by Friday.")
	got := c.checkpointOf(mate)
	c.expect(got, "The brief, from", "teammate-message", inJSON(briefFor("audit")), "last=42")
	c.lacks(got, "Friday")
}

func TestClaudeRecallReachesSubagents(t *testing.T) {
	c := newClaude(t, currentClaude)
	recall := []step{{tool: recallTool, input: tt.Object{"query": "retries"}}}
	firstLine := []step{{tool: "mcp__plugin_should-compact_context__get_archived_result", input: tt.Object{"id": "L1"}}}
	audit := c.define("audit", "", []step{bash("seq 300; echo retries=$((70*105)); seq 300", 0)}, overflow(500), recall, firstLine, done)
	c.model.script(launch("audit", false), recall, done)
	c.start(small)
	c.prompt("Have the limits checked.")
	c.expect(audit.requests[len(audit.requests)-2], ">retries=7350")
	c.expect(audit.lastResult(), briefFor("audit"))
	hit := c.model.lastResult()
	c.expect(hit, "retries=7350", "seen by subagent a", "(audit work)")
	c.expect(c.run(c.binary, "recall", "--id", plain.Between(hit, ", id ", ",")), "retries=")
}

// writeServer returns the command of a server that runs until the file ~/stop exists.
func (m *machine) writeServer() string {
	tt.Write(m.T, filepath.Join(m.project, "server.sh"), "for i in $(seq 900); do [ -e ~/stop ] && exit 71; sleep 0.1; done\n")
	m.Cleanup(func() { _ = os.WriteFile(filepath.Join(m.home, "stop"), nil, 0o600) })
	return "sh server.sh"
}

func inBackground(command string) []step {
	return []step{{tool: "Bash", input: tt.Object{"command": command, "run_in_background": true}}}
}

func TestClaudeCompactsAtIdleBesideAServerButNotBesideAJob(t *testing.T) {
	c := newClaude(t, currentClaude, soon)
	job := inBackground("until [ -e ~/go ]; do sleep 0.1; done")
	c.model.script(inBackground(c.writeServer()), c.read(60_000), c.fix(), job, []step{say("Committed. I will report when the job ends.", 65_000)},
		[]step{bash("git commit --allow-empty -m Deployed", 0)}, []step{say("Committed.", 0)}, done)
	c.start(small)
	c.prompt("Fix the total, commit and deploy.")
	c.awaitHistory("wait/occupied")
	c.run("touch", filepath.Join(c.home, "go"))
	c.eventually("a compaction", func() bool { return strings.Contains(c.run(c.binary, "history"), "COMPACTION") })
	c.eventually("the job's turn", func() bool { _, turns := c.shown(); return turns > 1 && c.model.wasSent("] Deployed") })
	c.run("touch", filepath.Join(c.home, "stop"))
	c.eventually("the server's notice", func() bool { return c.model.wasSent("exit code 71") && c.model.finished() })
	c.expect(c.compactedOnce().request, "running: sh server.sh")
}

func TestClaudeCompactsAtIdleBesideAServer(t *testing.T) {
	c := newClaude(t, currentClaude, soon)
	c.model.script(inBackground(c.writeServer()), c.read(60_000), c.fix(), []step{say("Committed.", 65_000)})
	c.start(small)
	c.prompt("Fix the total and commit.")
	c.awaitHistory("compact/idle pass/manual idle")
}

func TestOpenCodeCompactsAtIdleBesideAServerButNotBesideAJob(t *testing.T) {
	for command, want := range map[string]string{"sh server.sh": "compact/idle idle", "cp server.sh job.sh; sh job.sh": "wait/occupied"} {
		t.Run(want[:4], func(t *testing.T) {
			o := newOpenCode(t, "SHOULD_COMPACT_TEST_OPENCODE", true)
			o.set(soon)
			o.writeServer()
			start := o.shell(command, 0)
			start[0].input["background"] = true
			o.model.script(start, o.commit(60_000), []step{say("Committed.", 65_000)})
			o.start()
			o.prompt("Change it and commit.")
			o.awaitHistory(want)
		})
	}
}

func TestOpenCodeChildSessionKeepsItsBrief(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		task := tt.Object{"description": "audit", "prompt": briefFor("audit"), "subagent_type": "general", "agent": "general"}
		recall := []step{{tool: "recall", input: tt.Object{"query": "retries", "max_tokens": 0, "project": false, "session": ""}}}
		o.model.script([]step{{tool: map[bool]string{true: "subagent", false: "task"}[o.v2], input: task}},
			o.shell("seq 300; echo retries=$((70*105))", 140_000), o.shell("echo last=$((6*7))", 55_000), done, recall, done)
		o.start()
		o.prompt("Have the limits checked by Friday.")
		o.eventually("the end of the turn", o.model.finished)
		if found := o.model.compactions(); len(found) != 1 || found[0].summarised == o.v2 {
			o.Fatalf("%d compactions; history: %s", len(found), o.run(o.binary, "history"))
		}
		got := o.model.requests[3]
		o.expect(got, "The brief, from the agent that launched you", inJSON(briefFor("audit")), "last=42")
		o.lacks(got, "Friday")
		if strings.Contains(got, "the tool recall searches") != o.v2 {
			o.Error("recall is only known to be there in version 2")
		}
		o.expect(o.model.lastResult(), "retries=7350", "seen by subagent ses_")
		o.expect(o.run(o.binary, "status"), "last compaction  none seen", "subagents        1 compaction")
	})
}
