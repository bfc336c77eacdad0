package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	tt "should-compact/internal/transcripttest"
)

// lateByOneRequest are the markers that the client sends only with its second request after
// our compaction. docs/continuity.md lists what they stand for.
var lateByOneRequest = []string{"MARK_agent_listing", "MARK_skill_listing"}

// A server of MCP that has instructions and one tool.
const markedServer = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "shop", version: "1" }, instructions: "MARK_server_instructions" },
    "tools/list": { tools: [{ name: "look", description: "Looks.", inputSchema: { type: "object" } }] },
  };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? {} }));
});`

// playMarkedSession plants a marker in all that can reach the model, and returns the first request after the compaction.
func playMarkedSession(c *claude, mode string) string {
	for path, text := range map[string]string{
		"CLAUDE.md":                      "MARK_project_memory @imported.md",
		"imported.md":                    "MARK_imported_memory",
		"CLAUDE.local.md":                "MARK_local_memory",
		"../home/.claude/CLAUDE.md":      "MARK_user_memory",
		"pay/CLAUDE.md":                  "MARK_folder_memory",
		"pay/tax.txt":                    "MARK_file_read",
		"last/CLAUDE.md":                 "MARK_memory_of_the_last_step",
		"last/a.txt":                     "MARK_last_result",
		"mentioned.txt":                  "MARK_file_mentioned",
		".claude/rules/always.md":        "MARK_rule",
		".claude/rules/pay.md":           "---\npaths:\n  - \"pay/**\"\n---\nMARK_path_rule",
		".claude/skills/house/SKILL.md":  "---\nname: house\ndescription: MARK_skill_listing\n---\nMARK_skill",
		".claude/commands/tidy.md":       "---\ndescription: Tidies\n---\nMARK_command",
		".claude/agents/scout.md":        "---\nname: scout\ndescription: MARK_agent_listing\n---\nScout.",
		".claude/output-styles/terse.md": "---\nname: terse\ndescription: Terse\n---\nMARK_output_style",
		"MARK_uncommitted_file":          "",
		".git/server.js":                 markedServer,
	} {
		tt.Write(c.T, filepath.Join(c.project, path), text)
	}
	hooks := tt.Object{}
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolBatch"} {
		reply := fmt.Sprintf(`echo '{"hookSpecificOutput":{"hookEventName":"%s","additionalContext":"MARK_hook_%[1]s"}}'`, event)
		hooks[event] = []tt.Object{{"hooks": []tt.Object{{"type": "command", "command": reply}}}}
	}
	settings, _ := json.Marshal(tt.Object{"hooks": hooks, "outputStyle": "terse"})
	call := func(tool string, input tt.Object) step { return step{tool: tool, input: input} }
	read := func(path string, grow int) step {
		return step{tool: "Read", input: tt.Object{"file_path": filepath.Join(c.project, path)}, grow: grow}
	}
	wait := "until [ -e go ]; do sleep 0.1; done; "
	c.model.script([]step{
		call("Skill", tt.Object{"skill": "house"}), read("pay/tax.txt", 0), say("MARK_conclusion", 0),
		call("ToolSearch", tt.Object{"query": "select:TaskCreate,Monitor,CronCreate"}),
		call("TaskCreate", tt.Object{"subject": "MARK_task", "description": "MARK_task_description"}),
		call("CronCreate", tt.Object{"cron": "7 3 1 1 *", "prompt": "MARK_schedule"}),
		call("Monitor", tt.Object{"description": "MARK_monitor", "command": wait + "echo MARK_monitor_event; sleep 6", "timeout_ms": 60_000}),
		call("Bash", tt.Object{"command": "sleep 12 # MARK_running_job", "description": "MARK_job_description", "run_in_background": true}),
		call("Bash", tt.Object{"command": wait + "exit 73", "description": "MARK_failed_job", "run_in_background": true}),
		bash("echo full", 100_000),
	})
	last := bash("touch go; sleep 3; cat last/a.txt", 69_000)
	if mode == "plan" { // in which no command runs
		c.model.steps, last = append(c.model.steps[:5], read("price.sh", 100_000)), read("last/a.txt", 69_000)
	}
	c.model.script([]step{last}, done)
	c.set("ENABLE_TOOL_SEARCH=true", "CLAUDE_CODE_ENABLE_TASKS=1", "SHOULD_COMPACT_BUDGET=135k")
	c.start(small, "--settings", string(settings), "--append-system-prompt", "MARK_system_prompt", "--permission-mode", mode,
		"--mcp-config", `{"mcpServers":{"shop":{"command":"node","args":[".git/server.js"]}}}`, "--allowedTools", "Skill,Monitor,CronCreate")
	c.prompt("/tidy MARK_arguments")
	c.send("MARK_prompt, and see @mentioned.txt")
	if mode != "plan" {
		c.eventually("the last step", func() bool { _, err := os.Stat(filepath.Join(c.project, "go")); return err == nil })
		c.send("MARK_typed_meanwhile")
	}
	c.eventually("the end of the script", c.model.finished)
	c.model.mu.Lock()
	defer c.model.mu.Unlock()
	if len(c.model.seen) != 1 {
		c.Fatalf("%d compactions", len(c.model.seen))
	}
	return c.model.requests[len(c.model.steps)-1]
}

// The same session is played with and without us. Whatever the client alone keeps across its compaction, we must too.
func TestClaudeLosesNothingThatItWouldKeepAlone(t *testing.T) {
	t.Parallel()
	markers := regexp.MustCompile(`MARK_\w+|Plan mode is active|Primary working directory|Today's date|\.claude/plans/`)
	for _, mode := range []string{"acceptEdits", "plan"} {
		t.Run(mode, func(t *testing.T) {
			var stock, ours string
			t.Run("both", func(t *testing.T) {
				t.Run("stock", func(t *testing.T) { stock = playMarkedSession(newStockClaude(t, currentClaude), mode) })
				t.Run("ours", func(t *testing.T) { ours = playMarkedSession(newClaude(t, currentClaude), mode) })
			})
			if stock == "" || ours == "" {
				t.Skip("the sessions were not played")
			}
			kept := slices.Compact(slices.Sorted(slices.Values(markers.FindAllString(stock, -1))))
			t.Log("the client alone keeps", kept)
			if len(kept) < 15 || !strings.Contains(ours, replaced) {
				t.Errorf("the client kept only %d markers, or our compaction was a summary", len(kept))
			}
			for _, marker := range kept {
				if !strings.Contains(ours, marker) && !slices.Contains(lateByOneRequest, marker) {
					t.Errorf("%s is lost", marker)
				}
			}
		})
	}
}
