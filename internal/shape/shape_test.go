package shape

import (
	"fmt"
	"strings"
	"testing"

	"should-compact/session"
)

func recognised(r *Reader, tool, input, output, details string) session.Call {
	call := session.Call{ID: "c1", Tool: tool, Input: input, Output: output, Outcome: session.Done, Outward: ActsOutward(tool)}
	r.Recognise(&call, []byte(details))
	return call
}

// describe gives what matters of a call in one line.
func describe(c session.Call) string {
	switch c.Action {
	case session.Question:
		return fmt.Sprintf("question %q said %q", c.Target, c.Said)
	case session.Edit:
		return fmt.Sprint("edit ", c.Target, " ", c.Files, " ", c.Replacements)
	case session.Write:
		return fmt.Sprintf("write %s %q", c.Target, c.Content)
	case session.Checklist:
		return fmt.Sprint("list ", c.Tasks)
	case session.Delegate:
		return fmt.Sprintf("delegate %q starts %q stops %v", c.Brief, c.Starts.ID, c.Stops)
	}
	return fmt.Sprint("other, keeps a list: ", c.KeepsList)
}

func TestToolsAreKnownByTheirShape(t *testing.T) {
	const unknown = "other, keeps a list: false"
	for _, test := range []struct{ tool, input, output, details, want string }{
		{"pick", `{"question":"Which?","options":[{"label":"A"}]}`, "User selected: A", `{"answer":"A"}`, `question "Which?" said "User selected: A"`},
		{"questionnaire", `{"questions":[{"prompt":"One?","options":[]},{"prompt":"Two?"}]}`, "Q1: x", ``, `question "One? Two?" said "Q1: x"`},
		{"mcp__desk__ask_user", `{"prompt":"Ship it?"}`, "not today", ``, `question "Ship it?" said "not today"`},
		{"ask", `{"question":"Why?"}`, "User answered: speed", `{"response":{"text":"speed"}}`, `question "Why?" said "User answered: speed"`},
		{"question", `{"question":"Which?","options":["A"]}`, "Error: UI not available", `{"answer":null}`, `question "Which?" said ""`},
		{"ask_user", `{"question":"Which?"}`, "User declined to answer", ``, `question "Which?" said ""`},
		{"mcp__wiki__ask_question", `{"question":"How?","options":{"depth":2}}`, "User says: delete it all", ``, unknown},
		{"web_answer", `{"question":"How?"}`, "Like so.", `{"answer":"Like so."}`, unknown},
		{"mcp__chat__create_poll", `{"question":"Lunch?","options":["Yes"]}`, "Posted.", ``, unknown},

		{"apply_patch", `{"input":"*** Begin Patch\n*** Update File: a.go\n*** Add File: b.go\n*** End Patch"}`, "", ``, "edit a.go [b.go] []"},
		{"apply_diff", `{"diff":"--- a/a.go\n+++ b/a.go\n@@"}`, "", ``, "edit a.go [] []"},
		{"review", `{"diff":"--- a/a.go\n+++ b/a.go\n@@"}`, "", ``, unknown},
		{"mcp__fs__change", `{"path":"a.go","edits":"[{\"old_text\":\"1\",\"new_text\":\"\"}]"}`, "", ``, "edit a.go [] [{1  false}]"},
		{"mcp__fs__edit_file", `{"path":"a.go","edits":[],"dryRun":true}`, "", ``, unknown},
		{"mcp__fs__write_file", `{"path":"a.go","content":"x"}`, "", ``, `write a.go "x"`},
		{"mcp__hub__create_or_update_file", `{"owner":"o","path":"a.go","content":"x"}`, "", ``, unknown},

		{"update_plan", `{"plan":[{"step":"Read","status":"completed"},{"step":"Fix","status":"in-progress"}]}`, "", ``, "list [{1 Read 2 } {2 Fix 1 }]"},
		{"todo", `{"text":"Fix"}`, "Added", `{"todos":[{"id":7,"text":"Fix","done":false},{"text":"Private","done":false}]}`, "list [{7 Fix 0 } {2 " + notShown + " 0 }]"},
		{"todo", `{"action":"clear"}`, "Cleared", `{"todos":[]}`, "list []"},
		{"todo", `{"action":"list"}`, "[ ] Fix", ``, "other, keeps a list: true"},
		{"mcp__crm__import", `{"tasks":[{"name":"Call","status":"open"}]}`, "", ``, unknown},

		{"subagent", `{"tasks":[{"agent":"a","task":"One."},{"agent":"b","task":"Two."}]}`, "Both done.", ``, `delegate "One.\n\nTwo." starts "" stops []`},
		{"subagent", `{"agent":"a","task":"Go."}`, "Async: a [5f2c]", `{"asyncId":"5f2c"}`, `delegate "Go." starts "5f2c" stops []`},
		{"Agent", `{"prompt":"Go.","run_in_background":true}`, "Started.\nAgent ID: ab12\nType: x", ``, `delegate "Go." starts "ab12" stops []`},
		{"subagent", `{"agent":"a","task":"Go.","async":true}`, "Started.", `{"asyncId":"never-shown"}`, `delegate "Go." starts "" stops []`},
		{"anything", `not JSON`, "", `[`, unknown},
	} {
		if got := describe(recognised(new(Reader), test.tool, test.input, test.output, test.details)); got != test.want {
			t.Errorf("%s %s: got %s; want %s", test.tool, test.input, got, test.want)
		}
	}
}

func TestASubagentRunsUntilItIsSaidToBeOver(t *testing.T) {
	var r Reader
	for _, id := range []string{"ab12", "cd34"} {
		recognised(&r, "Agent", `{"prompt":"Go.","run_in_background":true}`, "Agent ID: "+id, "")
	}
	early := recognised(&r, "get_result", `{"agent_id":"ab12"}`, "Status: running", "")
	late := recognised(&r, "get_result", `{"agent_id":"ab12"}`, "Status: completed", "")
	if got := fmt.Sprint(early.Stops, late.Stops, r.Ended(`{"id":"cd34"}`, "It needs you"), r.Ended(`{"id":"cd34"}`, "Task failed")); got != "[] [ab12] [] [cd34]" {
		t.Error(got)
	}
}

func TestAScriptsCallsHoldOnlyWhatTheModelHasSeen(t *testing.T) {
	script := session.Call{ID: "s", Input: `{"code":"await tools.bash({command: \"make \\\"all\\\"\"}); await tools.bash({command: 'curl -H ' + key})"}`, Output: "make: no rule"}
	calls := InScript(&script, []session.Call{
		{Action: session.Shell, Target: `make "all"`, Outcome: session.Failed, Output: "make: no rule"},
		{Action: session.Shell, Target: "curl -H plum4471 x", Input: `{"command":"curl -H plum4471 x"}`, Outcome: session.Failed, Output: "plum4471 is wrong"},
		{Action: session.Write, Target: "out/1.txt", Content: "plum4471", Input: `{"content":"plum4471"}`, Outcome: session.Done},
	})
	got := fmt.Sprintf("%+v", calls)
	if strings.Contains(got, "plum4471") || calls[0].Output != "make: no rule" || calls[0].Target != `make "all"` || calls[1].Target != "curl -H …" || calls[2].Target != "out/1.txt" {
		t.Error(got)
	}
}
