package compaction

import "time"

// A Kind is a kind of event. Command hooks and plugins raise the same ones.
type Kind uint8

// The kinds.
const (
	StepEnded      Kind = iota + 1 // the results of a step are in, and the model is about to be called
	TurnEnded                      // the agent has stopped
	Prompted                       // the host has taken a prompt from the user; typing alone raises nothing
	IdleElapsed                    // the timer of a [Wait] has run out
	Commanded                      // the user has run /compact-now
	HostCompacting                 // the host is beginning a compaction, whoever asked for it
	Compacted                      // the host reports that one is done
	Declined                       // the plugin has dropped a [Start], as the user is typing or the host is busy
	Failed                         // one has broken off, another tool has vetoed it, or the plugin got no checkpoint
	NoteWritten                    // the model has written the note that it was asked for
	Rewound                        // the user has gone back to before the last compaction
	Restarted                      // the session has been resumed, in a new process
)

// An Event is something that has happened, with what the engine has gathered about it.
type Event struct {
	Kind Kind
	At   time.Time
	// LastReply is the ID of the model's latest reply. It is empty if there is none, or nobody has looked.
	LastReply string

	// Due is set if the rules call for a compaction now, which they never do at idle while a draft is typed.
	// It goes with StepEnded, Prompted, IdleElapsed and Commanded.
	Due *Request
	// Waits is set if the session should be looked at again later. It goes with TurnEnded and IdleElapsed.
	Waits bool

	// Begun describes the compaction, with the checkpoint if one could be built. With Compacted, it is
	// only used for one whose beginning we did not see.
	Begun Begun
	// IsOurs marks the one that we asked for, and IsIllTimed one that the rules would hold back.
	// They go with HostCompacting.
	IsOurs, IsIllTimed bool

	Report Report
	// Note names the note that is asked for with a checkpoint, or that has been written.
	Note string
}

// A Report is what a host says of a compaction that is done.
type Report struct {
	// Name tells it from the Other report of a host that makes two, in either order.
	Name, Other string
	// ID and Began are the host's own for the compaction, if it gives them.
	ID    string
	Began time.Time
	// IsManual is set if a command started it, and HasSummary if the report shows that a model wrote one.
	IsManual, HasSummary bool
	// Offset is the size of the transcript.
	Offset int64
}
