package compaction

// An Action is something for the engine to do, once it has saved the state.
type Action uint8

// The actions.
const (
	Wait      Action = iota + 1 // have the plugin raise IdleElapsed later
	Hold                        // start nothing, and put the reason in the history
	Start                       // have the plugin start the compaction in State.Request
	Replace                     // give the plugin the checkpoint
	Summarise                   // let the host write its summary, with our instructions
	Veto                        // hold the host's compaction back; it asks again at the next step
	CallOff                     // drop our own, leave the conversation as it is, and tell the user
	Record                      // put the compaction in the history
	Restore                     // give the model a checkpoint after a summary, or its note
	Notify                      // tell the user that a summary which we asked for is done
)

// Abilities say what the raiser of an event can do. Each host lists those of its plugin.
type Abilities struct {
	// Vetoes is set for a command hook, which can hold a compaction back and has no other ability.
	Vetoes bool
	// HookFollows is set when the host raises HostCompacting twice: through the plugin, and then through a hook.
	HookFollows bool
	// Replaces is set when a checkpoint can take the place of the conversation, and HandsBack
	// when the last step can stay after it.
	Replaces, HandsBack bool
	// CallsOff is set when a compaction that has begun can be dropped.
	CallsOff bool
	// Queues is set when one that we have asked for still happens if the user sends a prompt first. Other
	// hosts take no prompt while they compact: Claude Code keeps it until they are done, and so does pi's terminal.
	Queues bool

	// The rest only bear on what the engine gathers.

	// SummarisesMidTurn is set when a turn goes on after a summary that we have asked for.
	SummarisesMidTurn bool
	// PutsAfterSummary is set when the plugin can hold a checkpoint while the summary is written, and add it then.
	PutsAfterSummary bool
	// AddsMessages is set when a text of ours can be stored in the conversation. Otherwise each request needs it.
	AddsMessages bool
	// HidesResults is set when a request can be sent with other text in place of some results.
	HidesResults bool
	// MasksRequests is set when other extensions can mask a result at the moment that it is first sent.
	MasksRequests bool
	// RoutesEachStep is set when the model is chosen for each request, and not once for a prompt.
	RoutesEachStep bool
	// CallsOwnModel is set when the session's model can be sent the conversation with one more prompt.
	CallsOwnModel bool
	// WritesLate is set when an event can come before its step is in the transcript.
	WritesLate bool
}
