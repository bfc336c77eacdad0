package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"should-compact/internal/config"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
	"should-compact/session"
)

// pending reports whether a compaction that we asked for has yet to land.
func (s *Session) pending(state *store.State, tail session.Tail) bool {
	return state.Pending(s.Process.Now(), lastReplyID(tail))
}

// midTurn reports whether the turn goes on after a compaction of this origin.
func midTurn(origin store.Origin) bool { return origin == store.ByGate || origin == store.ByCold }

// turnEnded starts the wait for idleness. All else is judged when that is over.
func (x *exchange) turnEnded() error {
	x.refresh()
	tail, err := x.tail()
	if err != nil {
		return err
	}
	unfinished := x.event.Unfinished
	if x.HostSettings.Hooks == nil {
		unfinished = unfinished || len(tail.Steps) > 0 && tail.Steps[len(tail.Steps)-1].Kind != session.Reply
		newFork := false
		err = x.update(func(state *store.State) {
			newFork = isNewFork(state)
			x.journal().logVerdict(x.judge(tail.Tail, state), state)
		})
		if newFork {
			err = errors.Join(err, x.relatives().inherit())
		}
	}
	if x.Settings.Idle != config.Never && !unfinished {
		x.startTimer(time.Duration(x.Settings.Idle))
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
	return x.update(func(state *store.State) {
		x.reportedModel().saveTo(state)
		j := x.judge(tail.Tail, state)
		c := x.circumstances(tail.Tail, state)
		c.occupied, c.restricted = c.occupied || x.event.Occupied, x.event.Restricted
		if x.consultsFirst(j, tail.Tail, state, func(j Judgement) bool { return x.atIdle(&j, c).Compact }) {
			return
		}
		decision := x.atIdle(&j, c)
		x.startCompaction(j, decision, store.ByIdle, tail.Tail, state)
		if decision.Wait > 0 {
			x.notify("Not compacting yet: %s.", decision.Reason)
			x.startTimer(decision.Wait + time.Millisecond)
		}
	})
}

// newPrompt returns the prompt that the event brings, as a step.
func (x *exchange) newPrompt() *session.Step {
	return &session.Step{Kind: session.Prompt, Text: x.event.Text, Added: tokens.Estimate(len(x.event.Text))}
}

func (x *exchange) compactBeforePrompt() error {
	if x.event.Occupied && !x.event.HasAbility(protocol.CanStart) {
		return nil
	}
	return x.compactIfDue(x.newPrompt())
}

// compactIfDue starts a compaction between two steps. next is a step that the host has yet to store.
func (x *exchange) compactIfDue(next *session.Step) error {
	starts := x.HostSettings.StartsMidTurn || x.event.HasAbility(protocol.CanStart)
	if !starts || !x.skipsSummary() && !x.HostSettings.SummarisesMidTurn {
		return nil
	}
	tail, usable, err := x.tailBetweenSteps(next != nil)
	if next != nil {
		tail.Steps = slices.Clone(tail.Steps)
		tail.Push(*next)
	}
	if current, opinionErr := x.takeOpinion(tail); !current {
		return errors.Join(err, opinionErr)
	}
	return errors.Join(err, x.update(func(state *store.State) {
		x.saveHostFacts(state)
		if next != nil && !x.event.Occupied && !x.HostSettings.QueuesCompactions {
			state.CancelPending() // such a host takes no prompt while it compacts
		}
		j, c := x.judge(tail, state), x.circumstances(tail, state)
		// Of parallel calls, the last will ask again.
		if !usable || !j.pluginStarts || j.Signals.OpenToolChain || x.event.Occupied {
			return
		}
		cold := next != nil && x.cacheExpired(tail) && x.Settings.Cold && x.skipsSummary()
		compacts := func(j Judgement) bool {
			decision, _ := x.betweenSteps(&j, c, cold)
			return decision.Compact
		}
		if x.consultsFirst(j, tail, state, compacts) {
			return
		}
		x.journal().logVerdict(j, state)
		decision, origin := x.betweenSteps(&j, c, cold)
		x.startCompaction(j, decision, origin, tail, state)
	}))
}

// betweenSteps decides whether to compact before the next request. With cold, that finds the prompt cache expired.
func (r Rules) betweenSteps(j *Judgement, c circumstances, cold bool) (seam.StartDecision, store.Origin) {
	decision := r.atNextStep(j, c)
	if !decision.Compact && cold {
		if onReturn := r.onColdReturn(j, c, r.checkpointLimit(j.Moment.Limits)); onReturn.Compact {
			return onReturn, store.ByCold
		}
	}
	return decision, store.ByGate
}

// cacheExpired goes by the clock where the host has no word of its cache, as just after a resume.
func (x *exchange) cacheExpired(tail session.Tail) bool {
	const longestCacheLife = time.Hour
	reply := tail.LastReply()
	return x.event.Cold ||
		x.event.HasAbility(protocol.CanStart) && reply != nil && !reply.Time.IsZero() &&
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
		read, behind, err = x.waiter().tailAtRequest(CompactRequest{Trigger: Automatic, Turn: x.event.Turn})
	}
	return read.Tail, err == nil && !behind, err
}

// startCompaction records a decision, and acts on it.
func (x *exchange) startCompaction(j Judgement, decision seam.StartDecision, origin store.Origin, tail session.Tail,
	state *store.State) {
	x.Process.Debugf("rule %s decided compact=%t: %s", decision.Rule, decision.Compact, decision.Reason)
	switch {
	case decision.Rule == seam.UnderBudget, j.Moment.Size == 0:
		return // most turns end like this, and would drown the history
	case x.pending(state, tail):
		return // this plugin, or a second instance of it, has just asked
	case !decision.Compact:
		x.journal().recordDecision(j, "wait", decision.Rule, state.Compacted.At)
		return
	}
	x.journal().recordDecision(j, "compact", decision.Rule, state.Compacted.At)
	if !x.Settings.DryRun {
		x.askPluginToCompact(j, origin, tail, state)
		return
	}
	// At the wall every step would say it again.
	if said := "dry run: " + string(decision.Rule); decision.Rule == seam.AtIdle || state.Announced != said {
		x.notify("Dry run: would have compacted at %s tokens (%s).", tokens.Short(j.Moment.Size), j)
		state.Announced = said
	}
}

// askPluginToCompact has the plugin start a compaction. That carries a mark of its origin, so a
// request that never lands cannot claim a later compaction.
func (x *exchange) askPluginToCompact(j Judgement, origin store.Origin, tail session.Tail, state *store.State) {
	now := x.Process.Now()
	id := fmt.Sprintf("%sshould_compact_%s_%d", x.HostSettings.MessageIDPrefix, origin, now.UnixMilli())
	// Past its own threshold the host needs a compaction of some kind.
	needed := state.CompactsAt > 0 && j.Moment.Size >= state.CompactsAt
	optional := x.skipsSummary() && origin != store.ByCommand && !needed
	state.Request(store.Requested{
		At: now, Origin: origin, ID: id, After: lastReplyID(tail), Tokens: j.Moment.Size, Optional: optional,
	})
	if !x.skipsSummary() {
		x.notify("Compacting at %s tokens (%s).", tokens.Short(j.Moment.Size), j)
	}
	x.reply.Add(protocol.Action{
		Type: protocol.Compact, Name: id, Text: originMark(origin),
		Idle: origin == store.ByIdle, MidTurn: midTurn(origin), Optional: optional,
	})
}

// declined ends a compaction that the plugin has dropped. With a reason, it failed or was vetoed.
func (x *exchange) declined() error {
	return x.update(func(state *store.State) {
		if x.event.Name == "" {
			state.CancelPending()
			return
		}
		state.CallOff()
	})
}

// announceCompaction tells the user of a compaction that we asked for, once it has reached the transcript.
func (x *exchange) announceCompaction() error {
	state, err := x.state()
	if err != nil || state.Requested.At.IsZero() || state.CalledOffAt > 0 {
		return err
	}
	if state.Compacted.At.Before(state.Requested.At) {
		x.notifyFault("The compaction did not happen, or no hook reported it. `should-compact doctor` checks those.")
		return nil
	}
	var status Status
	x.waiter().await(func() bool {
		status, err = x.Status(x.reportedModel())
		return err != nil || status.Left > 0
	})
	if err == nil && state.Compacted.Kept == 0 { // a checkpoint is announced as it is made
		x.notifyCompacted(state.Compacted.Tokens, status.Left)
	}
	x.refresh()
	return err
}

func (x *exchange) notifyCompacted(before, after int) {
	if after == 0 {
		x.notify("Compacted from %s tokens.", tokens.Short(before))
		return
	}
	x.notify("Compacted from %s to about %s tokens, plus the system prompt.", tokens.Short(before), tokens.Short(after))
}
