package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"should-compact/internal/compaction"
	"should-compact/internal/disk"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/seam"
	"should-compact/session"
)

// This file keeps a session's state in step with what its host reports.

// A Start says how a session came to be running, in Claude Code's words. Any other is a new one in a running process.
type Start string

const launched, resumed, forked Start = "startup", "resume", "fork"

// Started notes the start of a session. It may return a line for the user.
func (s *Session) Started(how Start) (hint string, err error) {
	isNew := how != resumed && how != forked
	if hooks := s.HostSettings.Hooks; hooks != nil && s.ownSession() != "" {
		// The MCP server finds its session by the client that started it.
		left, err := s.store.NoteClient(hooks.ClientProcess(s.Process), s.ID, how == launched)
		s.logError(err)
		if isNew && left != "" && left != s.ID {
			theirs, _ := s.store.Session(left).State("") // without it the user chooses from a list
			hint = s.follows(theirs.Transcript, theirs.PluginStarts)
		}
	}
	if isNew {
		return hint, s.Tidy()
	}
	return "", s.restarted(how)
}

func (s *Session) restarted(how Start) error {
	_, err := s.raise(asHook, func(state *store.State) compaction.Event {
		state.PluginStarts, state.PluginIsOutdated = false, false
		for i := range state.Continues { // what had yet to be sent has gone with the process
			state.Continues[i].Brought = time.Time{}
		}
		return compaction.Event{Kind: compaction.Restarted}
	})
	err = errors.Join(err, s.ModelChanged("")) // the command line can change it, with no hook to say so
	// Older clients call a fork a resume, of a session that has no file yet.
	if err != nil || how == resumed && disk.Size(s.Transcript) > 0 {
		return err
	}
	return s.update(func(state *store.State) { state.Forked = cmp.Or(state.Forked, s.Process.Now()) })
}

// StepEnded notes the calls of a turn's latest step, which the transcript must
// reach before the next request can be judged.
func (s *Session) StepEnded(turn string, calls []string, model ModelReport) error {
	_, err := s.raise(asHook, func(state *store.State) compaction.Event {
		model.saveTo(state)
		state.RepeatedCallAt = time.Time{}
		if slices.ContainsFunc(calls, func(id string) bool { return slices.Contains(state.StepCalls, id) }) {
			state.RepeatedCallAt = s.Process.Now()
		}
		state.StepTurn, state.StepCalls = turn, calls
		return compaction.Event{Kind: compaction.StepEnded}
	})
	return err
}

// A TurnEnd is what a host knows better than the transcript when the agent stops.
type TurnEnd struct {
	Turn, LastMessage string
	// Running lists the background work whose end is awaited. It is nil if the host does not say.
	Running []string
}

// Stopped judges the end of a turn. It may return a line for the user.
func (s *Session) Stopped(end TurnEnd, model ModelReport) (j Judgement, advice string, err error) {
	tail, readErr := s.tail() // the window is worth noting even without a transcript
	newFork := false
	_, err = s.raise(asHook, func(state *store.State) compaction.Event {
		model.saveTo(state)
		newFork = isNewFork(state)
		state.StepTurn, state.StepCalls = "", nil
		state.BackgroundTasks, state.TurnEnded = len(end.Running), s.Process.Now()
		j = s.judge(end.complete(tail.Tail), state)
		s.logVerdict(j, state)
		advice = s.adviceAtStop(j, state)
		return compaction.Event{Kind: compaction.TurnEnded}
	})
	switch {
	case err != nil:
		return j, "", err
	case newFork && readErr == nil:
		// A fork has no transcript at its start; this is the first chance to find its parent.
		return j, advice, s.inherit()
	}
	return j, advice, readErr
}

// adviceAtStop speaks only where nothing of ours is going to compact, and says each thing once.
func (s *Session) adviceAtStop(j Judgement, state *store.State) string {
	size, budget, proof := j.Moment.Size, j.Moment.Limits.Budget, j.Moment.Evidence.Seam
	acts := (j.pluginStarts || j.armed) && !s.Settings.DryRun
	lacksPlugin := s.HostSettings.InstalledIn != "" && !j.pluginStarts && !j.armed
	switch {
	case state.PluginIsOutdated && s.store.IsNews(store.PluginOutdated(s.Host.Name())):
		return s.howToRefresh()
	case lacksPlugin && !state.PluginIsOutdated && !s.Settings.DryRun && s.store.IsNews(store.PluginMissing):
		return "the plugin is not loaded, or managed settings hide compactions from it, so " + s.Host.Title() +
			" keeps its own timing and writes summaries. Your words are restored after each. " +
			"With `should-compact install --arm` it compacts at better moments, but more often; " +
			"`should-compact doctor` says more."
	case j.Verdict != seam.Compact, proof == nil: // a seam that only a second opinion sees has no step to name
		return ""
	case budget == 0, size < budget, s.Settings.Quiet, state.Announced == proof.StepID,
		acts && !s.HostSettings.AutoCompactOff():
		return ""
	}
	state.Announced = proof.StepID
	return fmt.Sprintf("%s. %s tokens, over the budget of %s: a good moment for /compact.",
		j, tokens.Short(size), tokens.Short(budget))
}

// complete adds to a tail the closing reply, if it has not reached the file, and
// the end of the background work that is over. A nil TurnEnd adds nothing.
func (end *TurnEnd) complete(tail session.Tail) session.Tail {
	if end == nil {
		return tail
	}
	var notices []session.Step
	closed := false
	for _, step := range tail.Steps {
		if step.Kind == session.Reply || step.Kind == session.Prompt {
			closed = step.Kind == session.Reply && len(step.Calls) == 0 && step.Text != ""
		}
		for _, call := range step.Calls {
			if end.Running != nil && call.Background != "" && !slices.Contains(end.Running, call.Background) {
				notices = append(notices, session.Step{Kind: session.Notice, Text: call.Background})
			}
		}
	}
	if !closed && end.LastMessage != "" {
		notices = slices.Insert(notices, 0,
			session.Step{Kind: session.Reply, ID: "end of " + end.Turn, Text: end.LastMessage})
	}
	tail.Steps = slices.Concat(tail.Steps, notices)
	return tail
}

// ModelChanged forgets the model's window, which may now be smaller. name may be empty.
func (s *Session) ModelChanged(name string) error {
	tail, _ := s.tail() // a fork has no transcript yet, and so no reply to discount
	return s.update(func(state *store.State) {
		state.Model, state.Window, state.CompactsAt = name, 0, 0
		state.PeakModel, state.Peak, state.Overflowed = "", 0, 0
		state.ModelChanged, state.ModelChangedAfter = true, lastReplyID(tail.Tail)
	})
}
