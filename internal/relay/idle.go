package relay

import (
	"errors"
	"fmt"
	"time"

	"should-compact/internal/config"
	"should-compact/internal/live"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
)

// inFlight is how long a request that has not landed keeps another from being made.
const inFlight = 3 * time.Minute

// turnEnd starts the wait for idleness. All else is judged when it is over.
func (x *exchange) turnEnd() error {
	if x.event.Subagent {
		return nil
	}
	x.listen()
	status, err := x.status()
	if err != nil {
		return err
	}
	x.showStatus(status)
	if x.Settings.Idle != config.Never && !x.event.Unfinished {
		x.do(Action{Type: "timer", Milliseconds: time.Duration(x.Settings.Idle).Milliseconds()})
	}
	return x.analyseIfWanted()
}

// timer prunes first, as that may leave nothing to compact.
func (x *exchange) timer() error {
	asked, err := x.pruneAtIdle()
	if asked {
		return nil
	}
	return errors.Join(err, x.compactIfIdle())
}

func (x *exchange) compactIfIdle() error {
	tail, err := x.Tail()
	if err != nil || x.Settings.Idle == config.Never {
		return err
	}
	return x.Update(func(state *store.State) error {
		x.report(state)
		j := x.Judge(tail.Tail, state)
		lull := x.Lull(j, tail.Tail, state)
		lull.Subagent, lull.Occupied = x.event.Subagent, lull.Occupied || x.event.Occupied
		trigger := seam.Idle(j.Moment, j.Score, lull)
		if x.pull(j, trigger, store.ByIdle, state) {
			x.actions[len(x.actions)-1].Idle = true
		} else if trigger.Wait > 0 {
			x.toast("Not compacting yet: %s.", trigger.Reason)
			x.do(Action{Type: "timer", Milliseconds: trigger.Wait.Milliseconds() + 1})
		}
		return nil
	})
}

// pull records a trigger and acts on it. It reports whether it asked for a compaction.
func (x *exchange) pull(j live.Judgement, trigger seam.Trigger, origin string, state *store.State) bool {
	x.Process.Debugf("rule %s decided compact=%t: %s", trigger.Rule, trigger.Compact, trigger.Reason)
	switch {
	case trigger.Rule == seam.UnderBudget, j.Moment.Size == 0, trigger.Rule == seam.Subagent:
		return false // most turns end like this, and would drown the history
	case state.Requested.At.After(state.Compacted.At) && x.Process.Now().Sub(state.Requested.At).Abs() < inFlight:
		return false // this plugin, or a second instance of it, has just asked
	case !trigger.Compact:
		x.RecordDecision(j, "wait", trigger.Rule, *state)
		return false
	}
	x.RecordDecision(j, "compact", trigger.Rule, *state)
	if x.Settings.DryRun {
		// At the wall every step would say it again.
		if said := "dry run: " + string(trigger.Rule); trigger.Rule == seam.AtIdle || state.Announced != said {
			x.toast("Dry run: would have compacted at %s tokens (%s).", tokens.Short(j.Moment.Size), j)
			state.Announced = said
		}
		return false
	}
	x.request(j, origin, state)
	return true
}

// request asks the host to compact. The compaction carries a mark of its origin,
// so a request that never lands cannot claim a later one.
func (x *exchange) request(j live.Judgement, origin string, state *store.State) {
	now := x.Process.Now()
	id := fmt.Sprintf("msg_should_compact_%s_%d", origin, now.UnixMilli())
	state.Requested = store.Requested{At: now, Origin: origin, ID: id}
	x.toast("Compacting at %s tokens (%s).", tokens.Short(j.Moment.Size), j)
	x.do(Action{Type: "compact", Text: live.Mark(origin), Name: id})
}

// declined forgets a request that the plugin dropped, so that it starts no cooldown.
func (x *exchange) declined() error {
	return x.Update(func(state *store.State) error {
		state.Requested = store.Requested{}
		return nil
	})
}
