package opencode

import (
	"strings"

	"should-compact/internal/plain"
	"should-compact/session"
)

// startedJob returns the command or the subagent that a call has left running, if any.
func startedJob(call *session.Call) session.Job {
	head := plain.Head(call.Output, 1000)
	job := session.Job{About: call.Target}
	switch {
	case call.Action == session.Shell && strings.HasPrefix(head, "Command moved to the background"):
		job.Kind, job.ID = session.CommandJob, plain.Between(head, "ID: ", ")")
		job.Output = plain.Between(head, "streaming to: ", "\n")
	case call.Action == session.Delegate && strings.HasPrefix(head, "The subagent is working in the background"):
		job.Kind, job.ID = session.AgentJob, plain.Between(head, "sessionID: ", ")")
	case call.Action == session.Delegate && jobState(head) == "running":
		job.Kind, job.ID = session.AgentJob, plain.Between(head, `="`, `"`)
	default:
		return session.Job{}
	}
	return job
}

// jobState returns the state in the element that a job's report starts with, or "" for any other text.
func jobState(text string) string {
	if plain.StartsWith(text, `<shell id="`, `<subagent sessionID="`, `<task id="`) {
		return plain.Between(text, ` state="`, `"`)
	}
	return ""
}

// endedJob returns the ID of the job whose end a message of the host's announces, or "".
func endedJob(text string) string {
	if state := jobState(text); state == "" || state == "running" {
		return ""
	}
	return plain.Between(text, `="`, `"`)
}

// noticeContents returns what a message of the host's showed the model.
func noticeContents(text string) []session.Attachment {
	switch {
	case jobState(text) != "":
		return []session.Attachment{{Kind: session.Report, Name: "background work", Text: text}}
	case strings.HasPrefix(text, "Instructions from: "):
		return rulesIn(text)
	}
	return []session.Attachment{{Kind: session.Note, Text: text}}
}
