package host

import (
	"should-compact/internal/compaction"
	"should-compact/internal/config"
	"should-compact/internal/process"
)

// Settings are what a client's own settings say to us, and what it can do under them.
type Settings struct {
	// Dir is the project that they apply to.
	Dir string
	// InstalledIn is where the installation in force is, or "". Observe says that it only records.
	InstalledIn string
	Observe     bool
	// RefreshCommand updates the plugin, where our own install did not put it there.
	RefreshCommand string
	// Options are settings of ours that the client's files hold, and Variables
	// those that the user's own file gives to our hooks.
	Options   []config.Layer
	Variables map[string]string
	// ToolPrefix is what the client puts before the names of our tools.
	ToolPrefix string
	// ShowsOurStatus is set when the client's status line runs our command.
	ShowsOurStatus bool

	// AutoCompactOff reports whether the user has turned the client's own compaction off. It can be slow.
	AutoCompactOff func() bool
	// Reserve is how many tokens short of its window the client compacts by itself.
	Reserve int
	// CompactsLargeWindowsEarly is set when it does so at the thresholds in the table of models instead.
	CompactsLargeWindowsEarly bool
	// LeastStart is the smallest context at which its plugin can start a compaction mid-turn.
	LeastStart int

	// Hooks is nil for a client that runs no commands of ours. Its plugin then reports
	// the starts of sessions, the ends of turns and the compactions that have happened.
	Hooks Hooks
	// Veto is nil for a client whose own compactions we never hold back.
	Veto Veto
	// Abilities are those of its plugin, but that Replaces only from the major version ReplacesFrom on.
	compaction.Abilities
	ReplacesFrom int
}

// Hooks describe how a client runs our command at its events.
type Hooks interface {
	// Registrations returns how many times the client calls us for one event.
	Registrations(event string) int
	// DefersToSettings reports whether this call is for an event that another registration of ours answers.
	DefersToSettings(event string) bool
	// HasUnheardHook reports whether another tool has a hook for compactions whose output only a summary gets.
	HasUnheardHook() bool
	// ClientProcess returns the ID of the client's process, for a hook that it has started.
	ClientProcess(p process.Process) int
}

// Veto is the timing of a client that asks before it compacts. Sizes are in tokens, and zero is none.
type Veto interface {
	// Windows returns the auto-compact window in force, and the one that would be if it were not armed.
	Windows(model string) (inForce, users int)
	// AskPoint returns the size from which the client asks before each model call.
	AskPoint(model string, modelWindow int) int
	// BlockingLimit returns the size at which the client ends the turn, if the user has moved it.
	BlockingLimit() int
}
