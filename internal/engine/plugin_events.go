package engine

import (
	"errors"
	"fmt"
	"slices"

	"should-compact/internal/compaction"
	"should-compact/internal/host"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
	"should-compact/session"
)

// An exchange is one event being answered.
type exchange struct {
	*Session
	event protocol.Event
	reply protocol.Reply
	// partial is set when the copy lacks some of the messages that came with the event.
	partial bool
}

// subagentEvents are those that count for a subagent, whose timing and model are left to the host.
var subagentEvents = []protocol.EventType{
	protocol.OnStep, protocol.OnCompacting, protocol.OnDeclined, protocol.OnHooked, protocol.OnWrite,
	protocol.OnRestoring,
}

// Handle answers a plugin's event. The reply is safe to carry out even with an error.
func (s *Session) Handle(event protocol.Event) (protocol.Reply, error) {
	_, mirrored := s.Host.(host.Mirror)
	if event.Type == protocol.OnDeleted && mirrored {
		return protocol.Reply{}, s.files.Remove()
	}
	if !s.Settings.Enabled && event.Type != protocol.OnCommand {
		return protocol.Reply{}, nil
	}
	x := exchange{Session: s, event: event}
	if s.IsOutdated(event) {
		err := x.turnAway()
		return x.reply, err
	}
	s.HostSettings.Replaces = s.HostSettings.Replaces && event.Major >= s.HostSettings.ReplacesFrom
	s.parent, s.hasRecall = event.Parent, event.HasRecall
	finished, err := x.receive()
	if err == nil && (!s.isSubagent() || slices.Contains(subagentEvents, event.Type)) {
		err = x.dispatch(finished)
	}
	return x.reply, err
}

// dispatch answers the event. finished is the call whose result came with it.
func (x *exchange) dispatch(finished session.Call) error {
	switch x.event.Type {
	case protocol.OnStart:
		defer x.refresh()
		return x.started()
	case protocol.OnStatus:
		x.refresh()
	case protocol.OnMoved:
		defer x.refresh()
		return x.raisePlain(compaction.Rewound)
	case protocol.OnOutput:
		return x.archiveOutput()
	case protocol.OnPrompt:
		return x.prompted()
	case protocol.OnStep:
		return x.stepBegins()
	case protocol.OnResult:
		defer x.subscribe()
		return errors.Join(x.archiveResult(finished), x.compactIfDue(nil))
	case protocol.OnTurnEnd:
		return x.turnEnded()
	case protocol.OnTimer:
		return x.timerFired()
	case protocol.OnAnswer:
		return x.analysisArrived()
	case protocol.OnNote:
		return x.noteArrived()
	case protocol.OnDeclined:
		if x.event.Name == "" {
			return x.raisePlain(compaction.Declined)
		}
		return x.raisePlain(compaction.Failed)
	case protocol.OnRewound:
		return x.restoreAfterRewind()
	case protocol.OnRestoring:
		return x.rebuildRestoration()
	case protocol.OnCompacting:
		return x.compacting()
	case protocol.OnHooked:
		return x.passOnHookRuns()
	case protocol.OnWrite:
		return x.guardWrite()
	case protocol.OnCompacted:
		defer x.refresh()
		if x.HostSettings.Hooks != nil {
			return x.announceCompaction()
		}
		return x.followUpCompaction()
	case protocol.OnCommand:
		return x.command()
	case protocol.OnTool, protocol.OnDeleted:
		// The caller runs a tool, now that the copy is up to date; only a mirrored session is ours to delete.
	}
	return nil
}

func (x *exchange) prompted() error {
	defer x.subscribe()
	x.store.Withdraw(store.PluginOutdated(x.Host.Name()))
	if x.HostSettings.Hooks != nil {
		// Where an administrator's guard keeps the plugin from compactions, it does not hear of prompts either.
		x.store.Withdraw(store.PluginMissing)
	}
	err := x.compactIfDue(x.newPrompt())
	if !x.HostSettings.RoutesEachStep {
		err = errors.Join(err, x.route())
	}
	return err
}

// stepBegins says how to change an outgoing request. The stored messages stay whole.
func (x *exchange) stepBegins() (err error) {
	if !x.HostSettings.AddsMessages && !x.Settings.DryRun {
		x.repeatRestoration()
	}
	if x.isSubagent() {
		return nil
	}
	if x.HostSettings.HidesResults {
		x.refresh()
		err = x.hidePruned()
	}
	if x.HostSettings.RoutesEachStep {
		err = errors.Join(err, x.route())
	}
	return err
}

// notify tells the user something, unless they want quiet or it is about a subagent.
func (x *exchange) notify(format string, args ...any) {
	if !x.Settings.Quiet && !x.isSubagent() {
		x.notifyFault(format, args...)
	}
}

func (x *exchange) notifyFault(format string, args ...any) {
	x.reply.AddText(protocol.Toast, fmt.Sprintf(format, args...))
}

// reportedModel is what the event says of the model, which counts only with its window.
func (x *exchange) reportedModel() ModelReport {
	if x.event.Window == 0 {
		return ModelReport{}
	}
	e := &x.event
	return ModelReport{Name: e.Model, Window: e.Window, CompactsAt: e.Threshold, Overhead: e.Overhead}
}

// Before the first reply, a host can overstate the size at which it compacts. A budget up to largestSafeBudget is
// under every size that one has been seen to correct that to.
const largestSafeBudget = 300_000

// subscribe says which optional events the settings need, as those hold the host up.
func (x *exchange) subscribe() {
	wanted := protocol.Action{
		Type: protocol.Listen, Events: []protocol.EventType{protocol.OnPrompt}, From: x.resultsWantedFrom(),
	}
	if x.Settings.Routes() && x.HostSettings.RoutesEachStep || x.Settings.Prune && x.HostSettings.HidesResults {
		wanted.Events = append(wanted.Events, protocol.OnStep)
	}
	if _, sendsOutput := x.Host.(host.OutputReader); sendsOutput && x.Settings.Archive {
		wanted.Events = append(wanted.Events, protocol.OnOutput)
	}
	if x.usesFullCheckpoint() {
		wanted.Events = append(wanted.Events, protocol.OnCompacting)
	}
	if wanted.From > 0 {
		wanted.Events = append(wanted.Events, protocol.OnResult)
	}
	x.reply.Add(wanted)
}

// resultsWantedFrom returns the size of context from which a step could end in a compaction, or zero if none could.
func (x *exchange) resultsWantedFrom() int {
	state, _ := x.state() // without it the next event corrects the size
	x.reportedModel().saveTo(&state)
	state.PluginStarts = true
	j := x.judge(session.Tail{}, &state)
	// Until the model has answered, the host does not name it, and may report too high a threshold.
	budget, answered := j.Moment.Limits.Budget, state.Peak > 0
	if !answered && (x.Settings.Budget.ByModel != nil || budget > largestSafeBudget) || state.Window == 0 {
		budget = max(x.HostSettings.LeastStart, 1)
	}
	if !j.pluginStarts || budget == 0 {
		return 0
	}
	return max(budget, x.HostSettings.LeastStart)
}

// refresh tells the plugin which events to send, and updates the status line.
func (x *exchange) refresh() {
	x.subscribe()
	// In a terminal the host's own status line may already show the same.
	if x.event.Interactive && x.HostSettings.ShowsOurStatus || x.Settings.Quiet && x.event.Type != protocol.OnStatus {
		return
	}
	if status, err := x.Status(x.reportedModel()); err == nil { // a new session has nothing to show yet
		x.reply.AddText(protocol.Status, status.StatusLine(false))
	}
}
