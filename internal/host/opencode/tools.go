package opencode

import (
	"cmp"
	"strconv"
	"strings"

	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/plain"
	"should-compact/internal/shape"
	"should-compact/internal/shell"
	"should-compact/session"
)

// parameters are the members of a tool's input that we use.
type parameters struct {
	Path        string `json:"path"`
	FilePath    string `json:"filePath"`
	Command     string `json:"command"`
	Workdir     string `json:"workdir"`
	Pattern     string `json:"pattern"`
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
	Name        string `json:"name"`
	Content     string `json:"content"`
	OldString   string `json:"oldString"`
	NewString   string `json:"newString"`
	ReplaceAll  bool   `json:"replaceAll"`
	PatchText   string `json:"patchText"`
	Offset      any    `json:"offset"`
	Limit       any    `json:"limit"`
	ToolCalls   []any  `json:"tool_calls"`
	Todos       []struct {
		Content string `json:"content"`
		Status  string `json:"status"`
	} `json:"todos"`
	Questions []struct {
		Question string `json:"question"`
	} `json:"questions"`
}

// callOf describes a tool's use in no host's terms.
func callOf(tool toolUse) session.Call {
	call := session.Call{ID: tool.ID, Tool: tool.Name, Input: string(tool.Input), Output: tool.Output,
		Media: tool.Media, Saved: tool.Saved}
	call.Outcome, call.Said = outcomeOf(tool)
	p := host.DecodeAs[parameters](tool.Input)
	file := cmp.Or(p.FilePath, p.Path)
	switch tool.Name {
	case "read":
		call.Action, call.Target = session.Read, file
		call.Partial = p.Offset != nil || p.Limit != nil || tool.Saved
	case "edit", "multiedit":
		call.Action, call.Target = session.Edit, file
	case "patch", "apply_patch":
		call.Action = session.Edit
		if files := shape.PatchedFiles(p.PatchText); files != nil {
			call.Target, call.Files = files[0], files[1:]
		}
	case "write":
		call.Action, call.Target = session.Write, file
	case "bash", "shell":
		call.Action, call.Target = session.Shell, shell.RunIn(p.Workdir, p.Command)
		if shell.OnlyRuns(install.Product, p.Command) {
			call.Action = session.Own
		}
	case "glob", "grep", "list", "lsp", "webfetch", "websearch", "codesearch":
		call.Action, call.Target = session.Search, p.Pattern
	case "task", "subagent":
		call.Action, call.Target = session.Delegate, p.Description
		call.Agent = tool.Child
	case "plan_enter":
		call.Action = session.EnterPlan
	case "plan_exit":
		call.Action = session.OfferPlan
	case "todowrite", "todoread":
		call.Action, call.AllTasks = session.Checklist, p.Todos != nil
		for i, todo := range p.Todos {
			state := map[string]session.TaskState{"in_progress": session.Started, "completed": session.Closed,
				"cancelled": session.Closed}[todo.Status]
			call.Tasks = append(call.Tasks, session.Task{ID: strconv.Itoa(i + 1), Title: todo.Content, State: state})
		}
	case "question":
		for _, q := range p.Questions {
			call.Target = strings.TrimSpace(call.Target + " " + q.Question)
		}
		call.Action = session.Question
		if call.Outcome == session.Done {
			call.Said = host.Answers(tool.Output)
		}
	case "skill":
		call.Saved = true // instructions are of no use in preview
	case host.AssessTool, host.RecallTool, host.FetchTool, host.PinTool, host.PruneTool:
		call.Action = session.Own
	default:
		call.Outward = shape.ActsOutward(tool.Name)
	}
	if call.Changes() && strings.Contains(strings.ReplaceAll(call.Target, `\`, "/"), "opencode/plans/") {
		call.Action = session.DraftPlan
	}
	// A server's tool, or a web page, can fail with any text at all.
	if call.Action == session.Other || call.Action == session.Search || call.Action == session.Delegate {
		call.Said = ""
	}
	call.Starts = startedJob(&call)
	call.RefusedByUser = call.Outcome == session.Denied &&
		(call.Said != "" || strings.Contains(strings.ToLower(plain.Head(tool.Output, 30)), "user "))
	return call
}

func outcomeOf(tool toolUse) (outcome session.Outcome, said string) {
	lower := strings.ToLower(tool.Output[:min(len(tool.Output), 200)])
	switch {
	case tool.Status == "completed" && tool.Exit == 0 && !tool.Failed:
		return session.Done, ""
	case tool.Status == "completed":
		return session.Failed, ""
	case tool.Status != "error":
		return session.Open, ""
	case strings.HasPrefix(lower, "the user rejected"), strings.HasPrefix(lower, "permission."):
		_, said, _ = strings.Cut(tool.Output, "feedback: ")
		return session.Denied, said
	case strings.Contains(lower, "user rejected"), strings.Contains(lower, "user dismissed"),
		strings.HasPrefix(lower, "permission"):
		return session.Denied, ""
	case strings.Contains(lower, "aborted"), strings.Contains(lower, "interrupted"):
		return session.Cancelled, ""
	}
	return session.Failed, ""
}

// addContents fills in the text that a call read, wrote or loaded.
func addContents(call *session.Call, tool toolUse, step *session.Step) {
	switch p := host.DecodeAs[parameters](tool.Input); {
	case call.Outcome != session.Done: // it has none
	case call.Action == session.Read:
		call.Content, call.FirstLine = host.NumberedLines(tool.Output)
		step.Attachments = append(step.Attachments, rulesAfter(tool.Output)...)
	case call.Action == session.Write:
		call.Content, call.FirstLine = p.Content, 1
	case call.Action == session.Delegate:
		call.Brief = p.Prompt
	case p.OldString != "":
		call.Replacements = []session.Replacement{{Old: p.OldString, New: p.NewString, All: p.ReplaceAll}}
	case tool.Name == "skill":
		skill := session.Attachment{Kind: session.Instructions, Name: cmp.Or(p.Name, tool.Name), Text: tool.Output}
		step.Attachments = append(step.Attachments, skill)
	}
}

// rulesAfter returns the folders' instructions that the host has added to a read, after the file's numbered lines.
func rulesAfter(output string) (rules []session.Attachment) {
	reminder := strings.TrimSpace(output[len(host.WithoutReminder(output)):])
	reminder = strings.TrimSuffix(reminder, "</"+host.ReminderTag+">")
	return rulesIn(reminder)
}

// rulesIn parts a text of the host's into the files of instructions that it quotes.
func rulesIn(text string) (rules []session.Attachment) {
	for _, file := range strings.Split("\n"+text, "\nInstructions from: ")[1:] {
		path, instructions, _ := strings.Cut(file, "\n")
		rules = append(rules, session.Attachment{Kind: session.FolderRules, Name: path, Text: instructions})
	}
	return rules
}
