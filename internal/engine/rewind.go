package engine

import (
	"slices"

	"should-compact/internal/checkpoint"
	"should-compact/internal/protocol"
	"should-compact/session"
)

// restoreAfterRewind makes a checkpoint again, for a conversation that has lost its own
// because the user rewound to it. The transcript does not show that rewind yet.
func (x *exchange) restoreAfterRewind() error {
	// A host puts a longer text that comes with a prompt in a file.
	const mostTokens = 28_000
	line, err := x.rewoundCompaction()
	if line == 0 || x.Settings.Keep == 0 || x.Settings.DryRun {
		return err
	}
	before := *x.Session
	before.endsAt = line
	r, err := before.readInFull(sameModel)
	if err != nil {
		return err
	}
	state, _ := x.state() // without it the window is guessed
	keep := withinFreeRoom(x.checkpointLimit(x.judge(session.Tail{}, &state).Moment.Limits), freeRoom(r, &state))
	text, _ := x.writeFull(r, min(keep, mostTokens), checkpoint.Options{})
	if text == "" {
		return nil
	}
	x.reply.AddText(protocol.Restore, text)
	x.notify("The rewind took the checkpoint away, so it has been put back.")
	return nil
}

// rewoundCompaction returns the line after the first compaction since the call
// that the event names, or after the last of all, if that left a checkpoint.
func (x *exchange) rewoundCompaction() (line int, err error) {
	called := false
	err = x.each(func(step session.Step) bool {
		if step.Kind != session.Compaction {
			named := func(call session.Call) bool { return call.HostID() == x.event.LastCall }
			called = called || slices.ContainsFunc(step.Calls, named)
			return true
		}
		line = 0
		if step.Checkpoint {
			line = step.Line + 1
		}
		return !called
	})
	return line, err
}
