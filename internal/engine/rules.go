package engine

import (
	"cmp"
	"time"

	"should-compact/internal/compaction"
	"should-compact/internal/config"
	"should-compact/internal/host"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
	"should-compact/session"
	"should-compact/signals"
)

// Rules turn the settings and a moment into a decision. The hook, the plugins,
// status and replay all decide here, so they cannot disagree. (Replay's trials of timing
// alone use no settings, and go to package seam directly.)
type Rules struct {
	Settings     config.Settings
	HostSettings host.Settings
	// Reported has, for a playback, the size at which the client last said that it would compact each model.
	Reported map[string]int
	// playedBack is set for a past session, which is judged as if our plugin had been in it.
	playedBack bool
}

// A Judgement is a moment of a session and what was made of it.
type Judgement struct {
	seam.Assessment
	Moment seam.Moment
	Model  seam.Model
	// Decision is set once a request has been answered.
	Decision seam.Decision

	// armed is set when the host asks early, and pluginStarts when it is left to a plugin to start compactions.
	overflowed, armed, pluginStarts bool
	// hostCompactsAt is the size from which a host with our plugin asks, or zero without one.
	hostCompactsAt int
}

// Resize judges the same moment at another size.
func (j *Judgement) Resize(size int) {
	j.Moment.Size, j.Moment.Estimated = size, 0
	j.Assessment = seam.Assess(j.Moment)
}

// A Trigger is the host's word on why it is about to compact.
type Trigger string

// Automatic is the host's own wish. Any other word means that someone asked.
const Automatic Trigger = "auto"

// circumstances are what a decision needs beside the moment.
type circumstances struct {
	trigger Trigger
	// stateless is set for a caller that only has the transcript.
	stateless bool
	// hypothetical is set when nobody is asking, and the question is what a request would come to.
	hypothetical                             bool
	askedTwice, behind, delegating, subagent bool
	occupied                                 bool
	// restricted is set when the plugin has not seen that it can replace the conversation.
	restricted bool
	// overhead is the host's count of what no compaction can free, and calledOffAt the size at which one failed.
	overhead, calledOffAt int
	// requested is the origin of a compaction that we have just started mid-turn, or "".
	requested compaction.Origin
	// since is the progress since the last compaction, and last the time of that or of a request for one.
	since     *seam.Progress
	now, last time.Time
}

// manual reports whether somebody asked for the compaction. A payload with no
// trigger comes from a person who wants the gate's answer, if it is piped in by
// hand. In a running session it could be the user's own /compact, which must pass.
func (c circumstances) manual() bool {
	return c.requested != "" || c.trigger != Automatic && (c.trigger != "" || !c.stateless)
}

// judge scores the end of a session. It notes in state what the tail shows of the model.
func (r Rules) judge(tail session.Tail, state *store.State, reader *signals.Reader) Judgement {
	j := Judgement{Model: modelOf(tail, state)}
	setup := r.setup(j.Model.Name, state)
	j.armed = setup.Armed
	// Until a turn has ended without a word from it, an installation is taken to have its plugin.
	hasPlugin := state.PluginStarts || r.playedBack || r.HostSettings.InstalledIn != "" && state.TurnEnded.IsZero()
	j.pluginStarts = r.HostSettings.Veto == nil || hasPlugin && !j.armed
	j.Moment = seam.MomentOf(reader.Read(tail), tail, setup.Limits(j.Model))
	j.Assessment = seam.Assess(j.Moment)
	// A host that has reported no size only asks at the wall, when it is too late for a veto.
	if state.PluginStarts {
		j.hostCompactsAt = cmp.Or(state.CompactsAt, j.Moment.Limits.Wall)
	}
	for i := range tail.Steps {
		kind := tail.Steps[i].Kind
		j.overflowed = kind == session.Overflow || j.overflowed && kind != session.Reply
	}
	return j
}

// setup joins what the user and the host have said about sizes.
func (r Rules) setup(model string, state *store.State) seam.Setup {
	setup := r.Settings.Setup(model)
	if veto := r.HostSettings.Veto; veto != nil {
		effective, usersOwn := veto.Windows(model)
		setup.HostWindow, setup.Armed, setup.BlockingLimit = usersOwn, effective != usersOwn, veto.BlockingLimit()
	}
	if state.CompactsAt > 0 && !setup.Armed { // an armed host reports the size from which it asks
		setup.HostWall = state.CompactsAt + r.HostSettings.Reserve
	}
	return setup
}

func (r Rules) compactRequest(j *Judgement, c circumstances) seam.CompactRequest {
	request := seam.CompactRequest{
		Manual: c.manual(), Overflowed: j.overflowed,
		Disabled: !r.Settings.Enabled, DryRun: r.Settings.DryRun, Threshold: int(r.Settings.Threshold),
	}
	if c.stateless || r.HostSettings.Veto == nil {
		return request
	}
	request.Live = &seam.Live{
		Armed: j.armed, AskPoint: r.askPoint(j), AskedTwice: c.askedTwice, Behind: c.behind,
		Delegating: c.delegating, Subagent: c.subagent, Since: c.since,
	}
	if c.hypothetical {
		// The rule for a request that comes too early does not apply to one that is only imagined.
		request.Live.AskPoint = min(request.Live.AskPoint, j.Moment.Size)
	}
	return request
}

func (r Rules) askPoint(j *Judgement) int {
	if j.pluginStarts && !j.Moment.Limits.Supplied() {
		return 0 // nothing is gained by a veto, so none is risked
	}
	return cmp.Or(r.HostSettings.Veto.AskPoint(j.Model.Name, j.Moment.Limits.Window), j.hostCompactsAt)
}

// decideVeto decides a request.
func (r Rules) decideVeto(j *Judgement, c circumstances) {
	j.Decision = seam.Decide(j.Moment, j.Score, r.compactRequest(j, c))
	j.Block = j.Decision.Block
}

func (r Rules) startConditions(j *Judgement, c circumstances) seam.Conditions {
	budget := j.Moment.Limits.Budget
	return seam.Conditions{
		Disabled: !r.Settings.Enabled, Subagent: c.subagent, Occupied: c.occupied, Since: c.since,
		Now: c.now, Last: c.last, Cooldown: time.Duration(r.Settings.Cooldown),
		// This can read a large file, and only matters over budget.
		HostOff: budget > 0 && j.Moment.Size >= budget && r.HostSettings.AutoCompactOff(),
	}
}

// atIdle decides whether to compact while the user is away.
func (r Rules) atIdle(j *Judgement, c circumstances) seam.StartDecision {
	if r.Settings.Idle == config.Never {
		return seam.StartDecision{Rule: seam.Disabled, Reason: "idle is off"}
	}
	decision := seam.Idle(j.Moment, j.Score, r.startConditions(j, c))
	// If we cannot supply a checkpoint, compacting early only adds lossy summaries, so the timing is left to the
	// host.
	cannotReplace := c.restricted || r.HostSettings.InstalledIn != "" && !j.pluginStarts
	wantsSummaries := j.armed || r.Settings.Summary || r.Settings.Keep == 0
	if (decision.Compact || decision.Wait > 0) && cannotReplace && !wantsSummaries {
		return seam.StartDecision{Rule: seam.Unarmed, Reason: "the plugin cannot replace the conversation here"}
	}
	return unlessFutile(decision, j, c)
}

// unlessFutile holds back a compaction that would free too little, or that has just been called off.
func unlessFutile(decision seam.StartDecision, j *Judgement, c circumstances) seam.StartDecision {
	const retryAfter = 10_000 // tokens
	size, lowest := j.Moment.Size, c.overhead+summaryTokens
	if c.since != nil && c.since.Tokens > 0 {
		lowest = max(lowest, size-c.since.Tokens) // where the last one landed
	}
	switch {
	case !decision.Compact: // there is none to hold back
	case size-lowest < size/5:
		reason := "about " + tokens.Short(lowest) + " tokens would remain"
		return seam.StartDecision{Rule: seam.LittleToFree, Reason: reason}
	case c.calledOffAt > 0 && size < c.calledOffAt+retryAfter:
		return seam.StartDecision{Rule: seam.CalledOff, Reason: "one was called off at " + tokens.Short(c.calledOffAt)}
	}
	return decision
}

// atNextStep decides whether to compact before the next model call: by letting
// the host's request through, or by having the plugin start it.
func (r Rules) atNextStep(j *Judgement, c circumstances) seam.StartDecision {
	c.trigger, c.hypothetical = Automatic, true
	r.decideVeto(j, c)
	switch {
	case !j.pluginStarts:
		return seam.StartDecision{Compact: !j.Block, Rule: j.Decision.Rule, Reason: j.Decision.Reason}
	case j.Moment.Size > 0 && j.Moment.Size < r.HostSettings.LeastStart:
		return seam.StartDecision{
			Rule: seam.UnderBudget, Reason: "the host starts none under " + tokens.Short(r.HostSettings.LeastStart),
		}
	}
	return unlessFutile(seam.MidTurn(j.Moment, j.Score, int(r.Settings.Threshold), r.startConditions(j, c)), j, c)
}

// onColdReturn decides whether to compact before a prompt that finds the prompt cache expired.
func (r Rules) onColdReturn(j *Judgement, c circumstances, keep int) seam.StartDecision {
	conditions := r.startConditions(j, c)
	decision := seam.ColdReturn(j.Moment, j.Score, keep, conditions)
	decision.Compact = decision.Compact && j.Moment.Size >= r.HostSettings.LeastStart &&
		!r.HostSettings.AutoCompactOff()
	return unlessFutile(decision, j, c)
}
