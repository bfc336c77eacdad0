package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"should-compact/internal/compaction"
	"should-compact/internal/config"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/protocol"
	"should-compact/internal/shell"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
	"should-compact/session"
)

// This file raises the events at which we may start a compaction.

// turnEnded starts the wait for idleness. All else is judged when that is over.
func (x *exchange) turnEnded() error {
	x.refresh()
	tail, err := x.tail()
	if err != nil {
		return err
	}
	unfinished, newFork := x.event.Unfinished, false
	t, err := x.raise(x.HostSettings.Abilities, func(state *store.State) compaction.Event {
		if x.HostSettings.Hooks == nil { // otherwise a hook has seen to these
			unfinished = unfinished || len(tail.Steps) > 0 && tail.Steps[len(tail.Steps)-1].Kind != session.Reply
			newFork = isNewFork(state)
			state.BackgroundTasks = len(slices.DeleteFunc(slices.Clone(x.event.Running), shell.NeverEnds))
			x.logVerdict(x.judge(tail.Tail, state), state)
		}
		waits := x.Settings.Idle != config.Never && !unfinished
		return compaction.Event{Kind: compaction.TurnEnded, LastReply: lastReplyID(tail.Tail), Waits: waits}
	})
	if t.has(compaction.Wait) {
		x.startTimer(time.Duration(x.Settings.Idle))
	}
	if newFork {
		err = errors.Join(err, x.inherit())
	}
	return errors.Join(err, x.analyseIfWanted())
}

func (x *exchange) startTimer(delay time.Duration) {
	x.reply.Add(protocol.Action{Type: protocol.Timer, Milliseconds: delay.Milliseconds()})
}

// timerFired prunes first, as that may leave nothing to compact.
func (x *exchange) timerFired() error {
	err := x.pruneAtIdle()
	if x.reply.Has(protocol.CallModel) {
		return err
	}
	return errors.Join(err, x.compactIfIdle())
}

func (x *exchange) compactIfIdle() error {
	tail, err := x.tail()
	if err != nil || x.Settings.Idle == config.Never {
		return err
	}
	if current, err := x.takeOpinion(tail.Tail); !current {
		return err
	}
	return x.startIfChosen(compaction.IdleElapsed, tail.Tail, func(state *store.State) choice {
		j, c := x.judge(tail.Tail, state), x.circumstances(tail.Tail, state)
		c.occupied, c.restricted = c.occupied || x.event.Occupied, x.event.Restricted
		if x.consultsFirst(j, tail.Tail, state, func(j Judgement) bool { return x.atIdle(&j, c).Compact }) {
			return choice{awaitsOpinion: true}
		}
		decision := x.atIdle(&j, c)
		return choice{judgement: j, StartDecision: decision, origin: compaction.ByIdle}
	})
}

// newPrompt returns the prompt that the event brings, as a step.
func (x *exchange) newPrompt() *session.Step {
	return &session.Step{Kind: session.Prompt, Text: x.event.Text, Added: tokens.Estimate(len(x.event.Text))}
}

// compactIfDue starts a compaction between two steps. next is a prompt that the host has yet to store, or nil.
func (x *exchange) compactIfDue(next *session.Step) error {
	kind := compaction.StepEnded
	if next != nil {
		kind = compaction.Prompted
	}
	var tail session.Tail
	var usable bool
	var err error
	if x.skipsSummary() || x.HostSettings.SummarisesMidTurn {
		tail, usable, err = x.tailBetweenSteps(next != nil)
	}
	if next != nil {
		tail.Steps = slices.Clone(tail.Steps)
		tail.Push(*next)
	}
	if current, opinionErr := x.takeOpinion(tail); !current {
		return errors.Join(err, opinionErr)
	}
	return errors.Join(err, x.startIfChosen(kind, tail, func(state *store.State) choice {
		state.PluginStarts = true
		j, c := x.judge(tail, state), x.circumstances(tail, state)
		// Of parallel calls, the last will ask again.
		if !usable || !j.pluginStarts || j.Signals.OpenToolChain || x.event.Occupied {
			return choice{}
		}
		cold := next != nil && x.cacheExpired(tail) && x.Settings.Cold && x.skipsSummary()
		if x.consultsFirst(j, tail, state, func(j Judgement) bool { return x.betweenSteps(j, c, cold).Compact }) {
			return choice{awaitsOpinion: true}
		}
		x.logVerdict(j, state)
		return x.betweenSteps(j, c, cold)
	}))
}

// A choice is whether to start a compaction, and why. The zero value is none, with nothing to say.
type choice struct {
	seam.StartDecision
	judgement     Judgement
	origin        compaction.Origin
	awaitsOpinion bool
}

func (c choice) verb() string {
	if c.Compact {
		return "compact"
	}
	return "wait"
}

// betweenSteps decides whether to compact before the next request. With cold, that finds the prompt cache expired.
func (r Rules) betweenSteps(j Judgement, c circumstances, cold bool) choice {
	decision, origin := r.atNextStep(&j, c), compaction.ByGate
	if !decision.Compact && cold {
		if onReturn := r.onColdReturn(&j, c, r.checkpointLimit(j.Moment.Limits)); onReturn.Compact {
			decision, origin = onReturn, compaction.ByCold
		}
	}
	return choice{StartDecision: decision, judgement: j, origin: origin}
}

// cacheExpired goes by the clock where the host has no word of its cache, as just after a resume.
func (x *exchange) cacheExpired(tail session.Tail) bool {
	const longestCacheLife = time.Hour
	reply := tail.LastReply()
	return x.event.Cold ||
		!x.HostSettings.Queues && reply != nil && !reply.Time.IsZero() &&
			x.Process.Now().Sub(reply.Time) > longestCacheLife
}

// tailBetweenSteps waits for the transcript to have the step, or the turn, that has just ended.
func (x *exchange) tailBetweenSteps(beforePrompt bool) (tail session.Tail, usable bool, err error) {
	var read host.Tail
	behind := false
	switch {
	case x.received == nil && disk.Size(x.Transcript) == 0:
		return tail, false, nil // the first turn has none yet
	case !x.HostSettings.WritesLate:
		read, err = x.tail()
	case beforePrompt:
		state, _ := x.state() // an error comes up again when it is written
		time.Sleep(usualLag - x.Process.Now().Sub(state.TurnEnded).Abs())
		read, err = x.tail()
	default:
		read, behind, err = x.tailAtRequest(CompactRequest{Trigger: Automatic, Turn: x.event.Turn})
	}
	return read.Tail, err == nil && !behind, err
}

// startIfChosen raises an event with what choose makes of the moment, and carries out the actions.
func (x *exchange) startIfChosen(kind compaction.Kind, tail session.Tail, choose func(*store.State) choice) error {
	var c choice
	isNews := false
	t, err := x.raise(x.HostSettings.Abilities, func(state *store.State) compaction.Event {
		x.reportedModel().saveTo(state)
		c = choose(state)
		event := compaction.Event{Kind: kind, LastReply: lastReplyID(tail), Waits: c.Wait > 0 || c.awaitsOpinion}
		switch said := "dry run: " + string(c.Rule); {
		case c.Compact && x.Settings.DryRun && kind != compaction.Commanded:
			isNews = c.Rule == seam.AtIdle || state.Announced != said // at the wall every step would say it again
			state.Announced = said
		case c.Compact:
			event.Due = x.requestFor(c, state)
		}
		return event
	})
	x.Process.Debugf("rule %s decided compact=%t: %s", c.Rule, c.Compact, c.Reason)
	j, size := c.judgement, tokens.Short(c.judgement.Moment.Size)
	// Most turns end under the budget, and would drown the history.
	if len(t.actions) > 0 && c.Rule != "" && c.Rule != seam.UnderBudget && j.Moment.Size > 0 {
		x.recordDecision(j, c.verb(), c.Rule, t.before.Last.At)
	}
	switch {
	case t.has(compaction.Start):
		if !x.skipsSummary() {
			x.notify("Compacting at %s tokens (%s).", size, j)
		}
		x.reply.Add(startAction(t.after.Request))
	case t.has(compaction.Wait) && !c.awaitsOpinion: // an opinion brings the event again by itself
		x.notify("Not compacting yet: %s.", c.Reason)
		x.startTimer(c.Wait + time.Millisecond)
	case t.has(compaction.Hold) && isNews:
		x.notify("Dry run: would have compacted at %s tokens (%s).", size, j)
	}
	return err
}

func (x *exchange) requestFor(c choice, state *store.State) *compaction.Request {
	size := c.judgement.Moment.Size
	// Past its own threshold the host needs a compaction of some kind.
	isNeeded := c.origin == compaction.ByCommand || state.CompactsAt > 0 && size >= state.CompactsAt
	id := fmt.Sprintf("msg_should_compact_%s_%d", c.origin, x.Process.Now().UnixMilli()) // as OpenCode needs it
	return &compaction.Request{ID: id, Origin: c.origin, Tokens: size, Optional: x.skipsSummary() && !isNeeded}
}

// startAction marks a compaction with its origin, so that a request which never lands cannot claim a later one.
func startAction(request compaction.Request) protocol.Action {
	origin := request.Origin
	return protocol.Action{
		Type: protocol.Compact, Name: request.ID, Text: originMark(origin), Optional: request.Optional,
		Idle: origin == compaction.ByIdle, MidTurn: origin == compaction.ByGate || origin == compaction.ByCold,
	}
}

// originMark returns the instructions by which a compaction is known to be ours.
func originMark(origin compaction.Origin) string { return "(should-compact: " + string(origin) + ")" }

// originMarked returns the origin of a manual compaction with these instructions.
func originMarked(instructions string) compaction.Origin {
	ours := [...]compaction.Origin{compaction.ByIdle, compaction.ByCommand, compaction.ByGate, compaction.ByCold}
	for _, origin := range ours {
		if strings.TrimSpace(instructions) == originMark(origin) {
			return origin
		}
	}
	return compaction.ByUser
}
