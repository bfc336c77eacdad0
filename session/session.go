// Package session describes what happened in a coding session without using
// any host's tool names or file formats. Host readers produce [Step] values;
// everything that judges, restores or searches a session consumes them.
package session

import (
	"strings"
	"time"
)

// Kind says who or what produced a [Step].
type Kind uint8

// The kinds of step.
const (
	Reply      Kind = iota // one model call, with the results of its tool calls
	Prompt                 // words from the user that start a turn
	Aside                  // words from the user that arrive during a turn
	Interrupt              // the user stopped the turn
	Notice                 // background work reported that it is over
	Compaction             // the conversation was replaced by a summary
	Overflow               // the provider refused the conversation as too long
	Switch                 // the user chose another model
	Directive              // a request that the user did not type, such as a schedule's prompt
)

// A Sender is where a [Directive] came from.
type Sender uint8

// The senders.
const (
	FromHost     Sender = iota // the host does not say more
	FromSchedule               // a job that the agent scheduled
	FromChannel                // a chat or a service; the text has the address to reply to
	FromHook                   // a hook or a plugin that sent the agent back to work
)

// A Step is one event of a session.
type Step struct {
	Kind Kind
	// ID is the host's identifier. A fork keeps the IDs of the steps it copies.
	ID string
	// Line locates the step in its transcript, counting from 1. It is negative,
	// counting from the end, when the start of the file was not read.
	Line int
	// Offset is the byte at which it starts, when reading can resume from there; otherwise zero.
	Offset int64
	Time   time.Time
	// Text is what the model or the user said, a directive, a compaction's summary,
	// or the identifier of the work that a notice is about.
	Text   string
	Sender Sender
	Model  string
	Branch string
	// Dir is the working folder.
	Dir string
	// Tokens is the size of the context once a reply was given, or the size
	// that a compaction started from.
	Tokens int
	// Written is the part of a reply's Tokens that the model wrote, or the host's
	// estimate of what a compaction left.
	Written int
	// Cached is the part of a reply's Tokens that was read from the prompt cache, or zero if the host does not say.
	Cached int
	// CachedForAnHour marks a reply whose request was written to the cache that lasts an hour, and costs more.
	CachedForAnHour bool
	// Added estimates the tokens that this step sent after its own Tokens were
	// counted: tool results, a prompt, attached files.
	Added int
	Calls []Call
	// Attachments are what the host gave the model after this step, besides results.
	Attachments []Attachment
	// CutOff marks a reply that the limit on output has ended.
	CutOff bool
	// Manual marks a compaction that was asked for rather than automatic.
	Manual bool
	// Checkpoint marks a compaction whose Text is a checkpoint of ours, and not a summary.
	Checkpoint bool
	// Plan marks a prompt that hands over an approved plan.
	Plan bool
	// Rewinds is the Line from which the user took the session back before this
	// step, or zero. Readers leave out what was taken back.
	Rewinds int
}

// AttachmentKind says what an [Attachment] is.
type AttachmentKind uint8

// The kinds of attachment.
const (
	AttachedFile AttachmentKind = iota // a file's whole text
	// Numbered lines of a file that something other than the agent's tools has changed.
	ChangedFile
	Instructions // the text of a skill or a command
	Report       // what background work, another agent or the user's own shell had to say
	PlanModeOn   // Name is the plan's file and Text the mode's instructions, if they are known
	PlanModeOff
	FolderRules // instructions that came with a file, for its folder or its path
	Image       // an image or another file that came with the step, and is not kept; Name is where it is
	// What the host tells the model once in each context, such as a server's
	// instructions. It replaces any earlier one of that Name, and may be empty.
	Standing
	Note // anything else that the host showed the model
	// What the model wrote for itself as the conversation was last compacted, given back to it.
	OwnNote
)

// An Attachment is something that the model was given, besides results and what the user wrote.
type Attachment struct {
	Kind AttachmentKind
	// Name is the file, the skill or the sender.
	Name, Text string
}

// Action is what a tool call is for.
type Action uint8

// The actions that a host's tools are sorted into.
const (
	Other     Action = iota
	Read             // shows one file
	Search           // looks through files or the web
	Edit             // changes part of a file
	Write            // creates or replaces a file
	Shell            // runs a command line
	Delegate         // hands work to a subagent
	EnterPlan        // starts planning
	DraftPlan        // writes to the host's plan file
	OfferPlan        // asks the user to approve a plan
	Checklist        // changes the list of tasks
	Question         // puts a question to the user
	Collect          // fetches the outcome of background work, or stops it
	Own              // uses should-compact itself, which is no part of the work
	Script           // runs code that calls other tools, whose calls follow it
)

// Outcome is how a tool call ended.
type Outcome uint8

// The outcomes of a call.
const (
	Open      Outcome = iota // no result yet
	Done                     // the host reported no error; the output may still show one
	Failed                   // the tool refused, or the command's exit code was not zero
	Denied                   // the user or a permission rule said no
	Cancelled                // stopped through no fault of its own
)

// A Call is one use of a tool and what came of it.
type Call struct {
	// ID is the host's, with [RepeatMark] and a number after it if the host has used it before.
	ID     string
	Tool   string // the host's name for the tool, for display and comparison only
	Action Action
	Line   int
	// Parent is the call that this one was batched in, if any. InScript is set when that is a
	// script, so that this one is no part of the model's context.
	Parent   string
	InScript bool
	// Input is the call's parameters, as JSON.
	Input string
	// Target is the file, the command line, the question or the plan.
	Target string
	// Partial marks a read of only some of the file.
	Partial bool
	// Files are those that a patch changes besides its Target.
	Files []string
	// Content is the text that a read showed, from the line FirstLine on, or that a write left.
	Content   string
	FirstLine int
	// Replacements are what an edit does, if they are known.
	Replacements []Replacement
	// Agent identifies the subagent that a Delegate call started.
	Agent string
	// Brief is what a Delegate call asked of it.
	Brief string
	// Tasks are the items that a Checklist call sets. AllTasks says that they
	// replace the whole list.
	Tasks    []Task
	AllTasks bool
	// KeepsList marks a tool that keeps tasks in a form which is not known, so that only its results tell.
	KeepsList bool
	// Reworded is a task whose title or description the call changes, and not its state.
	Reworded Task
	// Starts is the job that the call left running, and Stops the IDs of those that it ended.
	Starts Job
	Stops  []string
	// Loads names the tools that the call made available, until the next compaction.
	Loads []string
	// Outward marks a tool that acts outside the project, as in filing a ticket. For a command, its line tells.
	Outward bool

	Outcome Outcome
	Output  string
	// Media marks a result that holds more than text.
	Media bool
	// Saved marks a result that the host has put in a file and shows a preview of.
	Saved bool
	// Repeat marks a result that only refers the model to an earlier one.
	Repeat bool
	// Said holds the user's own words in a denial or an answer.
	Said string
	// RefusedByUser marks a denial that was the user's own, and not a rule's.
	RefusedByUser bool
	// Background identifies work that the call left running, or, for Collect,
	// work that it found to be over.
	Background string
}

// A Job is something that goes on after the call that started it.
type Job struct {
	Kind JobKind
	// ID is what the agent addresses or stops it by, and About what it is for.
	ID, About string
	// Output is the file that it writes to, if any.
	Output string
	// Prompt is what a schedule sends. Once marks one that is then over.
	Prompt string
	Once   bool
}

// JobKind says what a [Job] is. It is empty for none.
type JobKind string

// The kinds of job.
const (
	CommandJob  JobKind = "command"
	MonitorJob  JobKind = "monitor"
	AgentJob    JobKind = "agent"
	TeammateJob JobKind = "teammate"
	ScheduleJob JobKind = "schedule"
)

// AllTeammates stands in [Call.Stops] for each job of that kind.
const AllTeammates = "all teammates"

// A Replacement is one change of an edit.
type Replacement struct {
	Old, New string
	All      bool
}

// RepeatMark parts an ID that a host has used more than once from what makes it unique.
const RepeatMark = "~"

// HostID returns the ID by which the host knows the call.
func (c *Call) HostID() string {
	id, _, _ := strings.Cut(c.ID, RepeatMark)
	return id
}

// Changes reports whether the call is meant to change a file of the project.
func (c *Call) Changes() bool { return c.Action == Edit || c.Action == Write }

// TaskState is how far a [Task] has come.
type TaskState uint8

// The states of a task.
const (
	Pending TaskState = iota
	Started
	Closed // completed or dropped
)

// A Task is one item of the agent's checklist. An update may leave Title and Description empty.
type Task struct {
	ID          string
	Title       string
	State       TaskState
	Description string
}
