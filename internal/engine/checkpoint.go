package engine

import (
	"cmp"
	"errors"
	"runtime/debug"
	"sync"

	"should-compact/internal/checkpoint"
	"should-compact/internal/host"
	"should-compact/internal/workspace"
	"should-compact/session"
)

// Checkpoints builds the checkpoints of a session.
type Checkpoints struct{ *Session }

// A reading is the session as a checkpoint needs it.
type reading struct {
	*checkpoint.Record
	// logged are the facts of the session log, and gaps what could not be read of the transcript.
	logged checkpoint.Facts
	gaps   []string
}

func (r reading) short() checkpoint.Checkpoint {
	c := r.Short(r.logged)
	c.Gaps = r.gaps
	return c
}

// Short builds the session's short checkpoint, and writes nothing. When either
// the transcript or the log cannot be read, it returns what the other holds
// along with the error.
func (cp Checkpoints) Short() (checkpoint.Checkpoint, error) {
	r, err := cp.readRecord(cp.ReadOptions(), nil)
	return r.short(), err
}

// readRecord reads the session into a record, which leaves out the results that are pruned.
func (cp Checkpoints) readRecord(options host.ReadOptions, pruned map[string]bool) (reading, error) {
	r := reading{Record: &checkpoint.Record{Pruned: pruned}}
	var gone rewound
	add, wait := r.Add, func() {}
	begin := func() {
		if options.Contents { // never in a hook, which could not recover from a panic in another goroutine
			add, wait = inOwnGoroutine(r.Add)
		}
	}
	options.Withdrawn = gone.add
	options.Restart = func() {
		wait()
		*r.Record = checkpoint.Record{Pruned: pruned}
		begin()
	}
	begin()
	gaps, readErr := cp.read(options, func(step session.Step) bool { return add(step) })
	wait()
	r.gaps = gaps
	if cp.options.Line > 0 { // subagents' files and the log also hold what came later
		return r, readErr
	}
	if delegator, ok := cp.Host.(host.Delegator); ok && cp.Agent == "" {
		theirs := cp.Project.ReadOptions()
		theirs.AsRecorded = true // nobody rewinds a subagent
		for _, transcript := range delegator.Subagents(cp.Transcript) {
			if !gone.started(delegator, transcript) {
				_, _ = cp.Host.Read(transcript, theirs, r.AddDelegated) // one that cannot be read shows no edits
			}
		}
	}
	log, logErr := cp.Facts().logWithout(gone)
	r.logged = log.Facts()
	return r, errors.Join(readErr, logErr)
}

// inOwnGoroutine moves a visitor to a goroutine of its own, as reading and building take about as long.
func inOwnGoroutine(visit func(session.Step) bool) (send func(session.Step) bool, wait func()) {
	steps := make(chan session.Step, 64)
	var visiting sync.WaitGroup
	visiting.Go(func() {
		for step := range steps {
			visit(step)
		}
	})
	send = func(step session.Step) bool {
		steps <- step
		return true
	}
	return send, func() {
		close(steps)
		visiting.Wait()
	}
}

// ShortText returns the text of a short checkpoint, which goes after a host's summary.
func (cp Checkpoints) ShortText(c checkpoint.Checkpoint) string {
	return c.Render(int(cp.Settings.RestoreChars), cp.recallHint())
}

func (cp Checkpoints) recallHint() string {
	prefix := cp.HostSettings.ToolPrefix
	return "For what is left out, the tool " + prefix + host.RecallTool + " searches the whole session, and " +
		prefix + host.FetchTool + " fetches a message or result by its id."
}

// Full returns the text that would replace the conversation, with its lists, and writes nothing.
func (cp Checkpoints) Full() (lists func() checkpoint.Checkpoint, text string, err error) {
	tail, err := cp.tail()
	if err != nil {
		return nil, "", err
	}
	state, _ := cp.state() // without it the window is guessed
	r, err := cp.readInFull()
	if err != nil {
		return nil, "", err
	}
	keep := cp.checkpointLimit(cp.judge(tail.Tail, &state).Moment.Limits)
	if state.CompactsAt > 0 || state.Overflowed > 0 {
		keep = min(keep, withinFreeRoom(keep, freeRoom(r, &state))+r.UnreadTokens())
	}
	text, _ = cp.writeFull(r, checkpoint.Options{Tokens: keep})
	return r.short, text, nil
}

// readInFull reads the session with its contents.
func (cp Checkpoints) readInFull() (reading, error) {
	// Little stays alive while reading, so the default would collect all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(200))
	pruned := map[string]bool{}
	// Without the marks nothing is left out.
	if marks, _ := cp.files.Pruned(); cp.Settings.Prune && len(marks.Calls) > 0 {
		p, _ := cp.Results().pruning() // a fault comes up again below
		for id := range p.Standing(marks.Calls) {
			pruned[id] = true
		}
	}
	options := cp.ReadOptions()
	options.Contents = true
	return cp.readRecord(options, pruned)
}

// writeFull asks the disk, unless the moment that is meant is past, and writes the full checkpoint.
func (cp Checkpoints) writeFull(r reading, options checkpoint.Options) (string, checkpoint.Inventory) {
	options.Logged, options.Gaps, options.Hint = r.logged, r.gaps, cp.recallHint()
	if cp.options.Line == 0 {
		state, _ := cp.state() // it has the folder of a session whose messages do not name it
		options.Disk = workspace.Read(cp.Process, cmp.Or(r.Dir(), state.Dir), r.FilesInHand(), r.Began())
	}
	return r.FullWithInventory(options)
}
