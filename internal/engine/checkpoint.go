package engine

import (
	"errors"
	"runtime/debug"
	"sync"

	"should-compact/internal/checkpoint"
	"should-compact/internal/host"
	"should-compact/internal/inventory"
	"should-compact/internal/sessionlog"
	"should-compact/internal/workspace"
	"should-compact/session"
)

// A reading is the session as a checkpoint needs it.
type reading struct {
	*checkpoint.Record
	// logged are the facts of the session log, and gaps what could not be read of the transcript.
	logged sessionlog.Facts
	gaps   []string
}

func (r reading) lists() checkpoint.Checkpoint {
	c := r.Lists(r.logged)
	c.Gaps = r.gaps
	return c
}

// An audience is who a checkpoint is for.
type audience uint8

const (
	anyone       audience = iota // what is stored or printed has no secrets
	sameModel                    // has seen the session, and may see its secrets again
	anotherModel                 // gets neither those, nor what the session's own has yet to be sent
)

// ShortCheckpoint builds the session's short checkpoint with its lists, and writes nothing. When either
// the transcript or the log cannot be read, it returns what the other holds along with the error.
func (s *Session) ShortCheckpoint() (lists checkpoint.Checkpoint, text string, err error) {
	r, err := s.readRecord(anyone, inThisGoroutine)
	return r.lists(), s.writeShort(r), err
}

// A runner says where a visitor runs. wait returns once it has had every step.
type runner func(visit func(session.Step) bool) (send func(session.Step) bool, wait func())

// readRecord reads the session into a record, which leaves out the results that are pruned.
func (s *Session) readRecord(to audience, run runner) (reading, error) {
	empty := checkpoint.Record{Pruned: s.prunedCalls(), Live: to == sameModel, IsSubagent: s.isSubagent()}
	if s.HostSettings.MasksRequests && to != anyone {
		tail, _ := s.tail() // a fault comes up again below
		empty.Unsent = lastReplyID(tail.Tail)
	}
	r := reading{Record: new(empty)}
	options := s.ReadOptions()
	options.Contents = true
	if to == sameModel {
		options.Sent = s.sent
	}
	var gone rewound
	add, wait := run(r.Add)
	options.Withdrawn = gone.add
	options.Restart = func() {
		wait()
		*r.Record = empty
		add, wait = run(r.Add)
	}
	gaps, readErr := s.read(options, func(step session.Step) bool { return add(step) })
	wait()
	r.gaps = gaps
	if s.options.Line > 0 { // subagents' files and the log also hold what came later
		return r, readErr
	}
	if delegator, ok := s.Host.(host.Delegator); ok && s.Agent == "" && !s.isInherited {
		theirs := s.Project.ReadOptions()
		theirs.AsRecorded = true // nobody rewinds a subagent
		for _, transcript := range delegator.Subagents(s.Transcript) {
			if !gone.started(delegator, transcript) {
				_, _ = s.Host.Read(transcript, theirs, r.AddDelegated) // one that cannot be read shows no edits
			}
		}
	}
	log, logErr := s.logWithout(gone)
	r.logged = log.Facts()
	return r, errors.Join(readErr, logErr)
}

// inThisGoroutine is for a hook, which could not recover from a panic in another.
func inThisGoroutine(visit func(session.Step) bool) (send func(session.Step) bool, wait func()) {
	return visit, func() {}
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

// writeShort writes the checkpoint that goes after a host's summary.
func (s *Session) writeShort(r reading) string {
	options := checkpoint.Options{Logged: r.logged, Gaps: r.gaps, Hint: s.recallHint()}
	return r.Short(int(s.Settings.RestoreChars), options)
}

func (s *Session) recallHint() string {
	if !s.canRecall() {
		return ""
	}
	prefix := s.HostSettings.ToolPrefix
	return "For what is left out, the tool " + prefix + host.RecallTool + " searches the whole session, and " +
		prefix + host.FetchTool + " fetches a message or result by its id."
}

// FullCheckpoint returns the text that would replace the conversation, with its lists, and writes nothing.
func (s *Session) FullCheckpoint() (lists func() checkpoint.Checkpoint, text string, err error) {
	tail, err := s.tail()
	if err != nil {
		return nil, "", err
	}
	state, _ := s.state() // without it the window is guessed
	r, err := s.readInFull(anyone)
	if err != nil {
		return nil, "", err
	}
	keep := s.checkpointLimit(s.judge(tail.Tail, &state).Moment.Limits)
	if state.CompactsAt > 0 || state.Overflowed > 0 {
		keep = min(keep, withinFreeRoom(keep, freeRoom(r, &state))+r.UnreadTokens())
	}
	text, _ = s.writeFull(r, keep, checkpoint.Options{})
	return r.lists, text, nil
}

// readInFull reads the session for a full checkpoint.
func (s *Session) readInFull(to audience) (reading, error) {
	// Little stays alive while reading, so the default would collect all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(200))
	r, err := s.readRecord(to, inOwnGoroutine)
	if err == nil {
		err = s.inheritFromFork(r, to)
	}
	return r, err
}

// writeFull asks the disk, unless the moment that is meant is past, and writes the full checkpoint in keep tokens.
func (s *Session) writeFull(r reading, keep int, options checkpoint.Options) (string, inventory.Inventory) {
	options.Logged, options.Gaps = r.logged, r.gaps
	if options.Hint == "" {
		options.Hint = s.recallHint()
	}
	if s.options.Line == 0 {
		state, _ := s.state() // it has the folder of a session whose messages do not name it
		r.AssumeDir(state.Dir)
		options.Project = workspace.Read(s.Process, r.Dir(), r.Began())
	}
	return r.Full(keep, options)
}
