package claude

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/install"
	"should-compact/internal/shape"
	"should-compact/internal/shell"
	"should-compact/session"
)

// actionOf sorts a tool, and names the parameter that holds its target.
func actionOf(tool string) (action session.Action, target string) {
	switch tool {
	case "Read":
		return session.Read, "file_path"
	case "NotebookRead":
		return session.Read, "notebook_path"
	case "Grep", "Glob":
		return session.Search, "pattern"
	case "LS", "LSP", "WebFetch", "WebSearch", "ToolSearch":
		return session.Search, ""
	case "Edit", "MultiEdit":
		return session.Edit, "file_path"
	case "NotebookEdit":
		return session.Edit, "notebook_path"
	case "Write":
		return session.Write, "file_path"
	case "Bash", "PowerShell":
		return session.Shell, "command"
	case "Agent", "Task", "Workflow":
		return session.Delegate, "description"
	case "EnterPlanMode":
		return session.EnterPlan, ""
	case "ExitPlanMode", "exit_plan_mode":
		return session.OfferPlan, "plan"
	case "TodoWrite", "TaskCreate", "TaskUpdate", "TodoRead", "TaskList", "TaskGet", "TeamDelete":
		return session.Checklist, ""
	case "AskUserQuestion":
		return session.Question, ""
	case "TaskOutput", "TaskStop", "BashOutput", "KillBash", "KillShell":
		return session.Collect, ""
	case "Skill":
		return session.Other, "skill"
	}
	if strings.HasPrefix(tool, "mcp__") && strings.Contains(tool, install.Product) {
		return session.Own, ""
	}
	return session.Other, ""
}

// call reads a tool_use block.
func (c *cursor) call(b block, line int) session.Call {
	call := session.Call{ID: b.id, Tool: b.name, Line: line, Input: b.input}
	var target string
	call.Action, target = actionOf(b.name)
	if call.Action == session.Other && target == "" {
		call.Outward = shape.ActsOutward(b.name)
		if b.name == "SendMessage" {
			call.Target = sentMessage(b.input)
		}
		return call
	}
	var task session.Task
	var edit session.Replacement
	status := ""
	c.input = append(c.input[:0], b.input...)
	c.reset(c.input)
	c.members(func(name []byte) {
		switch string(name) {
		case target:
			call.Target = c.text()
		case "offset", "limit", "pages":
			call.Partial = c.peek() != 'n'
		case "task_id", "bash_id", "shell_id":
			call.Background = c.text()
		case "taskId":
			task.ID = c.scalar()
		case "subject":
			task.Title = c.text()
		case "prompt":
			if c.contents && call.Action == session.Delegate {
				call.Brief = c.text()
			}
		case "description":
			task.Description = c.text()
		case "status":
			status = c.text()
		case "todos":
			call.AllTasks = true
			c.elements(func() { call.Tasks = append(call.Tasks, c.todo(len(call.Tasks)+1)) })
		case "content":
			if c.contents && call.Action == session.Write {
				call.Content, call.FirstLine = c.text(), 1
			}
		case "old_string", "new_string", "replace_all":
			c.replacementMember(name, &edit)
		case "edits":
			c.elements(func() {
				var next session.Replacement
				c.members(func(name []byte) { c.replacementMember(name, &next) })
				if next.Old != "" {
					call.Replacements = append(call.Replacements, next)
				}
			})
		case "questions":
			c.elements(func() { call.Target = strings.TrimSpace(call.Target + " " + c.field("question")) })
		}
	})
	if edit.Old != "" {
		call.Replacements = []session.Replacement{edit}
	}
	if b.name == "TaskCreate" || b.name == "TaskUpdate" && status != "" {
		task.State = stateOf(status)
		call.Tasks = []session.Task{task}
	} else if b.name == "TaskUpdate" {
		call.Reworded = task
	}
	if b.name == "Skill" && strings.Contains(call.Target, install.Product) ||
		call.Action == session.Shell && shell.OnlyRuns(install.Product, call.Target) {
		call.Action = session.Own
	}
	if call.Changes() && strings.Contains(strings.ReplaceAll(call.Target, `\`, "/"), ".claude/plans/") {
		call.Action = session.DraftPlan
	}
	return call
}

func (c *cursor) replacementMember(name []byte, r *session.Replacement) {
	if !c.contents {
		return
	}
	switch string(name) {
	case "old_string":
		r.Old = c.text()
	case "new_string":
		r.New = c.text()
	case "replace_all":
		r.All = c.flag()
	}
}

func (c *cursor) todo(number int) session.Task {
	task := session.Task{ID: strconv.Itoa(number)}
	c.members(func(name []byte) {
		switch string(name) {
		case "content":
			task.Title = c.text()
		case "status":
			task.State = stateOf(c.text())
		}
	})
	return task
}

func stateOf(status string) session.TaskState {
	switch status {
	case "in_progress":
		return session.Started
	case "completed", "deleted":
		return session.Closed
	}
	return session.Pending
}

// sentMessage returns whom a message to another agent is for, and what it says. Its input has each twice.
func sentMessage(input string) string {
	sent := decodeAs[struct {
		To      string
		Message jsontext.Value
	}]([]byte(input))
	if sent.To == "" {
		return ""
	}
	return "to " + sent.To + ": " + string(sent.Message)
}
