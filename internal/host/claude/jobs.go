package claude

import (
	"cmp"
	"strings"

	"should-compact/internal/plain"
	"should-compact/session"
)

// wakeupID stands for the one wake-up that a session can have pending, which the client gives no ID.
const wakeupID = "wake-up"

// jobInput has the parameters of the tools that start and stop jobs.
type jobInput struct {
	ID, Name, Description, Prompt, Cron string
	Recurring                           *bool
	Stop                                bool
}

// recordJob notes what a call that worked has left running, or has ended.
func recordJob(call *session.Call, r result) {
	input := func() jobInput { return decodeAs[jobInput]([]byte(call.Input)) }
	head := plain.Head(r.text, 2000)
	switch {
	case call.Action == session.Collect && call.Background != "":
		call.Stops = []string{call.Background}
	case call.Tool == "CronDelete":
		call.Stops = []string{input().ID}
	case call.Tool == "TeamDelete":
		call.Stops = []string{session.AllTeammates}
	case call.Tool == "ScheduleWakeup" && input().Stop:
		call.Stops = []string{wakeupID}
	case call.Tool == "ScheduleWakeup":
		when, _, _ := strings.Cut(head, ". ")
		call.Starts = session.Job{Kind: session.ScheduleJob, ID: wakeupID, About: when,
			Prompt: input().Prompt, Once: true}
	case call.Tool == "CronCreate":
		given := input()
		id := cmp.Or(r.details.job, firstWordAfter(head, " job "), firstWordAfter(head, " task "))
		once := given.Recurring != nil && !*given.Recurring
		call.Starts = session.Job{Kind: session.ScheduleJob, ID: id, About: given.Cron,
			Prompt: given.Prompt, Once: once}
	case call.Tool == "Monitor":
		id := cmp.Or(r.details.job, plain.Between(head, "(task ", ","))
		call.Starts = session.Job{Kind: session.MonitorJob, ID: id, About: input().Description}
	case call.Tool == "Workflow" && r.details.job != "":
		call.Starts = session.Job{Kind: session.AgentJob, ID: r.details.job, About: lineAfter(head, "Summary: "),
			Output: lineAfter(head, "Transcript dir: ")}
	case call.Tool == "SendMessage" && r.details.resumed != "":
		call.Starts = session.Job{Kind: session.AgentJob, ID: r.details.resumed, About: "woken by a message"}
	case call.Action == session.Delegate && strings.HasPrefix(head, "Spawned successfully"):
		name := cmp.Or(r.details.teammate, lineAfter(head, "\nname: "), input().Name)
		call.Starts = session.Job{Kind: session.TeammateJob, ID: name, About: call.Target}
	case call.Action == session.Delegate && call.Background != "":
		call.Starts = session.Job{Kind: session.AgentJob, ID: call.Background, About: call.Target,
			Output: lineAfter(head, "output_file: ")}
	case call.Action == session.Shell && call.Background != "":
		output, _, _ := strings.Cut(lineAfter(head, "written to: "), ". ")
		about := strings.TrimPrefix(input().Description+": "+call.Target, ": ")
		call.Starts = session.Job{Kind: session.CommandJob, ID: call.Background, About: about,
			Output: strings.TrimSuffix(output, ".")}
	}
}

func lineAfter(text, lead string) string { return plain.Between(text, lead, "\n") }
