package claude

import (
	"cmp"
	"slices"
	"strings"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/shell"
	"should-compact/session"
)

// recordResult records a call's result.
func recordResult(call *session.Call, r result, contents bool) {
	call.Output, call.Media = r.text, r.media > 0
	if call.Action == session.Shell {
		call.Output = withoutFolderNotice(r.text)
	}
	call.Outcome, call.Said = outcomeOf(call, r)
	call.RefusedByUser = call.Outcome == session.Denied && (call.Said != "" || isUsersRefusal(r))
	head := plain.Head(r.text, 1000)
	call.Saved = strings.HasPrefix(head, "<persisted-output>")
	call.Repeat = call.Action == session.Read && len(r.text) < 400 && strings.Contains(head, "unchanged since")
	if call.Action == session.Delegate {
		call.Agent = r.details.background
	}
	if contents && call.Action == session.Read && call.Outcome == session.Done {
		call.Content, call.FirstLine = host.NumberedLines(r.text)
	}
	switch {
	case call.Action == session.Collect:
		if tagged(head, "status") == "running" || call.Outcome != session.Done {
			call.Background = ""
		}
	case call.Outcome != session.Done: // it started nothing
	case r.details.async:
		call.Background = r.details.background
	case call.Action == session.Shell && strings.HasPrefix(head, "Command running in background with ID: "):
		call.Background = firstWordAfter(head, "ID: ")
	case call.Action == session.Delegate && strings.HasPrefix(head, "Async agent launched"):
		call.Background = firstWordAfter(head, "agentId: ")
	case call.Tool == "TaskCreate":
		call.Tasks[0].ID = cmp.Or(r.details.task, firstWordAfter(head, "Task #"))
	case call.Tool == "TaskList": // it shows what other agents have done
		call.Tasks = listedTasks(r.text)
	case call.Tool == "TeamDelete": // a team's tasks go with it
		call.AllTasks = true
	case call.Tool == "ToolSearch":
		call.Loads = r.details.tools
	case call.Action == session.OfferPlan: // the user may have edited it
		if _, approved, found := strings.Cut(r.text, "## Approved Plan"); found {
			_, plan, _ := strings.Cut(approved, "\n")
			call.Target = cmp.Or(plan, call.Target)
		}
	case call.Action == session.Question:
		said := slices.Compact(slices.Concat(r.details.answers, r.details.notes))
		said = slices.DeleteFunc(said, func(words string) bool { return words == "" })
		call.Said = cmp.Or(strings.Join(said, "; "), host.Answers(r.text))
	}
	if call.Outcome == session.Done {
		recordJob(call, r)
	}
}

// withoutFolderNotice drops the line that the client adds after a command that moved out of the project.
func withoutFolderNotice(output string) string {
	lastLine := strings.LastIndexByte(output, '\n') + 1
	if strings.HasPrefix(output[lastLine:], "Shell cwd was reset to ") {
		return output[:max(lastLine-1, 0)]
	}
	return output
}

func isUsersRefusal(r result) bool {
	namesUser := strings.Contains(strings.ToLower(plain.Head(r.text, 30)), "user ")
	return r.denial == "user-rejected" || r.denial == "" && namesUser
}

// listedTasks reads lines such as "#3 [completed] Write the tests".
func listedTasks(text string) (tasks []session.Task) {
	for line := range strings.Lines(text) {
		id, rest, _ := strings.Cut(line, " [")
		if status, title, found := strings.Cut(rest, "] "); found && strings.HasPrefix(id, "#") {
			tasks = append(tasks, session.Task{ID: id[1:], Title: strings.TrimSpace(title), State: stateOf(status)})
		}
	}
	return tasks
}

// refusal is how the client begins the result of a call that the user said no to.
const refusal = "The user doesn't want to "

// outcomeOf tells a failure from the other results that the client flags as errors,
// and returns what the user said in refusing the call.
func outcomeOf(call *session.Call, r result) (outcome session.Outcome, said string) {
	if !r.failed {
		return session.Done, ""
	}
	text := strings.TrimPrefix(r.text, "<tool_use_error>")
	starts := func(leads ...string) bool { return plain.StartsWith(text, leads...) }
	const interrupted = "[Request interrupted by user"
	switch {
	case r.denial == "user-rejected", r.denial == "" && starts(refusal) && wordsItsOwnErrors(call):
		return session.Denied, statedReason(call, text)
	case r.denial != "",
		starts(refusal, "User chose to stay in plan mode", "Permission to use ", "Permission for this ",
			"Claude requested permissions"), starts("User rejected") && wordsItsOwnErrors(call):
		return session.Denied, ""
	case starts("Sibling tool call errored", "Cancelled: "),
		strings.Contains(plain.Head(text, 200), interrupted), strings.Contains(plain.Foot(text, 200), interrupted):
		return session.Cancelled, ""
	case starts("PreToolUse:") && shell.FailureIn(strings.Replace(text, "hook error", "", 1)) == "":
		return session.Denied, ""
	case bareDenial(call, r):
		return session.Denied, text
	}
	return session.Failed, ""
}

// wordsItsOwnErrors reports whether the start of a call's error is always the client's. Older clients
// do not mark a denial, and a server, a web page or a subagent can return any text at all.
func wordsItsOwnErrors(call *session.Call) bool {
	return !plain.StartsWith(call.Tool, "mcp__", "Web") &&
		call.Action != session.Delegate && call.Action != session.Collect
}

// bareDenial matches the denials of early 2.0 clients, which hold the user's
// words and nothing else: one line, unlike anything that a program prints.
func bareDenial(call *session.Call, r result) bool {
	return strings.HasPrefix(r.version, "2.0.") && older(r.version, "2.0.37") &&
		(call.Action == session.Shell || call.Changes()) &&
		strings.Contains(r.text, " ") && !strings.ContainsAny(r.text, "\n:<") &&
		!plain.StartsWith(r.text, "Exit code", "Command ") && !shell.IsFailure(r.text)
}

func statedReason(call *session.Call, text string) string {
	sentence, words, _ := strings.Cut(text, ":")
	if !strings.HasSuffix(sentence, "the user said") && !strings.HasSuffix(sentence, "reason for the rejection") {
		return ""
	}
	words, _, _ = strings.Cut(words, "\n\nNote: The user")
	// When the user leaves some questions to talk instead, the client writes this part, and lists the answers so far.
	if _, questions, found := strings.Cut(words, "Questions asked"); found && call.Action == session.Question {
		var answers []string
		for line := range strings.Lines(questions) {
			if answer, found := strings.CutPrefix(strings.TrimSpace(line), "Answer: "); found {
				answers = append(answers, answer)
			}
		}
		return strings.Join(answers, "; ")
	}
	return strings.TrimSpace(withoutWrappers(words))
}

func firstWordAfter(text, lead string) string {
	_, rest, _ := strings.Cut(text, lead)
	if end := strings.IndexAny(rest, " .\n"); end >= 0 {
		return rest[:end]
	}
	return rest
}
