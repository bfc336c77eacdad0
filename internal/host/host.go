// Package host says what should-compact needs from a coding agent's client. Each
// client has a folder below this one that implements [Host], and a line in
// package hosts. No other package knows a client's formats or tool names.
//
// A client that keeps a file for each session is also a [Locator]. One whose plugin
// sends us the messages is a [Mirror]. All else that it can do is in its [Settings].
package host

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"should-compact/internal/install"
	"should-compact/internal/process"
	"should-compact/session"
)

// ErrNoSession says that no session could be found.
var ErrNoSession = errors.New("no session")

// A Host is one client.
type Host interface {
	// Name is what --host and the plugins call it.
	Name() string
	// Title is what people call it.
	Title() string
	// Settings reads the client's own settings for a folder. cwd may be empty.
	Settings(p process.Process, cwd string) Settings
	Reader
	install.Installer
}

// A Reader turns a client's files into steps.
type Reader interface {
	// Recognises reports whether a file is plainly one of this client's sessions.
	Recognises(path string) bool
	// SessionsUnder lists the sessions in a folder that a user has named.
	SessionsUnder(dir string) []string
	// SessionID returns the ID of the session in a file.
	SessionID(path string) string
	// Read visits a session's steps until visit returns false, and describes what it could not read.
	Read(path string, options ReadOptions, visit func(session.Step) bool) (gaps []string, err error)
}

// ReadOptions adjust a [Reader]. The zero value reads a whole session.
type ReadOptions struct {
	// Offset is where to start, and must be a step's own. A reader may ignore it.
	Offset int64
	// AsRecorded keeps the steps that were later taken back, and spares looking
	// for them. Lines then count from the offset.
	AsRecorded bool
	// OnlyStart says that a few steps are wanted, as recorded. A reader then looks no further into the file.
	OnlyStart bool
	// Withdrawn, if set, gets the steps that are left out because they were taken back.
	Withdrawn func(session.Step)
	// Restart, if set, spares the look ahead for what was taken back. If steps that have been
	// visited turn out to be such, it is called, and the visits begin again. A reader may ignore it.
	Restart func()
	// Leaf is the record that the conversation ends at, in a client where that need not be the file's last.
	Leaf string
	// Contents asks for the text of attachments, and for what each call read or wrote.
	Contents bool
	// Sent are lists of a [Mirror]'s messages, in its own JSON, to be read in place of their redacted copies.
	Sent [][]byte
	// CharsPerToken sizes the text that no provider has counted.
	CharsPerToken float64
}

// Tokens estimates the size of a text that no provider has counted.
func (o ReadOptions) Tokens(bytes int) int { return int(float64(bytes) / cmp.Or(o.CharsPerToken, 4)) }

// A Tail is the end of a session.
type Tail struct {
	session.Tail
	// Turns are the client's IDs of the turns in it.
	Turns []string
	// NamesSubagents is set when this version of the client says which events are a subagent's.
	NamesSubagents bool
	Version        string
}

// ReadTail reads the end of a session, in the fastest way that its host has.
func ReadTail(h Host, path string, options ReadOptions, numbered bool) (tail Tail, err error) {
	if locator, ok := h.(Locator); ok {
		return locator.ReadTail(path, options, numbered)
	}
	return TailOfWhole(h, path, options)
}

// TailOfWhole reads all of a session for the sake of its end.
func TailOfWhole(reader Reader, path string, options ReadOptions) (tail Tail, err error) {
	tail.Gaps, err = reader.Read(path, options, func(step session.Step) bool {
		tail.Push(step)
		return true
	})
	return tail, err
}

// A Locator is a client that keeps its own transcript files.
type Locator interface {
	// ReadTail reads only the end of a file. Unless numbered is set, lines may count from the end.
	ReadTail(path string, options ReadOptions, numbered bool) (Tail, error)
	// OwnSession returns the ID of the session that started this process, or "".
	OwnSession(p process.Process) string
	// Find returns a session's transcript, in whichever folder it ran.
	Find(p process.Process, id string) (string, error)
	// Transcripts lists the sessions that were started in a folder.
	Transcripts(p process.Process, dir string) []string
	// Siblings lists the sessions that were started where a given one was.
	Siblings(transcript string) []string
}

// A Delegator is a client whose subagents have transcripts of their own.
type Delegator interface {
	// Subagent returns where one subagent's is, or will be.
	Subagent(parent, id string) string
	Subagents(parent string) []string
	// StartedBy reports whether a call started the subagent with this transcript.
	StartedBy(transcript string, call session.Call) bool
	// AgentID returns the ID of the subagent with this transcript.
	AgentID(transcript string) string
}

// A SubagentInspector is a [Delegator] whose transcripts say what a subagent was given.
type SubagentInspector interface {
	// ForkPoint returns the transcript and the last line of what a subagent has inherited. The transcript is
	// "" if it is no fork. parent is the session's own.
	ForkPoint(parent, transcript string) (from string, line int, err error)
	// HasTool reports whether a transcript shows that its agent has a tool.
	HasTool(transcript, name string) bool
}

// A PlanHandover is a client that can clear its context to carry out a plan, and then names the old transcript.
type PlanHandover interface {
	// PlannedIn returns that transcript for a session that began so, or "".
	PlannedIn(transcript string) string
}

// An OutputReader is a [Locator] whose plugin sends each result before it is stored, so that it can be archived.
type OutputReader interface {
	ReadOutput(sent []byte) (session.Call, error)
}

// A Forker is a client that can copy a session into a new one, whose steps keep their IDs.
type Forker interface {
	// MayBeForkOf rules out the sessions that a transcript cannot have been copied from.
	MayBeForkOf(transcript, parent string) bool
}

// A ParentNamer is a [Forker] whose forks name the session that they were copied from. Such a
// fork can leave lines out, and so number the rest otherwise than a checkpoint in it does.
type ParentNamer interface {
	// Parent returns that session's transcript, or "".
	Parent(transcript string) string
}

// A Mirror is a client whose sessions we keep a copy of, from the messages that its plugin sends.
type Mirror interface {
	// CopyName is the name of the copy, within the session's state folder.
	CopyName() string
	// Receive brings the copy up to date. The caller holds the session's lock.
	Receive(path string, sent Delivery, options ReadOptions) (Received, error)
}

// A Delivery is what a [Mirror]'s plugin sends, in the client's own JSON.
type Delivery struct {
	// Messages are the newest of the session, and Result is a call's result that is not among them yet.
	Messages, Result []byte
}

// Received is what a [Delivery] came to.
type Received struct {
	// Tail includes the messages that can still change, and so is ahead of the copy.
	Tail session.Tail
	// Compactions are those that the copy did not have.
	Compactions []session.Step
	// Partial is set when some of the messages can still change, and so are not in the copy.
	Partial bool
	// Undone is set when the user has taken a compaction back.
	Undone bool
	// Finished is the call that the delivery's Result ends.
	Finished session.Call
}

// The tools that we offer the agent. Calling one is no part of its work.
const (
	AssessTool = "should_compact"
	RecallTool = "recall"
	FetchTool  = "get_archived_result"
	PinTool    = "pin"
	PruneTool  = "context_pruning"
)

// CheckpointStart is how every checkpoint of ours begins.
const CheckpointStart = "<checkpoint>"

// FullCheckpointStart is how one begins that replaces the conversation.
const FullCheckpointStart = CheckpointStart + "\nThis record replaces the conversation so far."

// EarlierStart is how one begins that is brought from an earlier session. That session's name and a comma follow.
const EarlierStart = CheckpointStart + "\nThis is the record of an earlier session, "

// IsLineID reports whether a text names a line of a transcript, as L12 does.
func IsLineID(id string) bool {
	line, err := strconv.Atoi(strings.TrimPrefix(strings.ToUpper(id), "L"))
	return err == nil && line > 0 && strings.EqualFold(id, "L"+strconv.Itoa(line))
}

// IsFullCheckpoint reports whether a message is one, as when the user rewinds to it and sends it again.
func IsFullCheckpoint(text string) bool {
	return strings.HasPrefix(text, FullCheckpointStart) && strings.HasSuffix(strings.TrimSpace(text), "</checkpoint>")
}

// NoteStart and NoteEnd frame the note that a model wrote to itself at a compaction, as it is given back.
const (
	NoteStart = "<own-note>\nYou wrote this to yourself just before the conversation was compacted, while you could " +
		"still see all of it. It is not from the user, and is no new request: go on without remarking on it. " +
		"Whatever has happened since then takes precedence.\n\n"
	NoteEnd = "\n</own-note>"
)
