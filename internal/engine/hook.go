package engine

import (
	"cmp"
	"time"

	"should-compact/internal/config"
	"should-compact/internal/process"
	"should-compact/internal/store"
)

// This file keeps a host safe from a registration that has gone wrong.

// A Hook describes the event that a host has called us for.
type Hook struct {
	Event string
	// IsPreCompact is set for the announcement of a compaction, and GateNeedsIt for an event that the gate depends on.
	IsPreCompact, GateNeedsIt bool
	// Concurrent is set when calls for the event overlap anyway, so that a repeat cannot be told by counting.
	Concurrent bool
}

// OpenForHook is [Open], but returns no session where the hook has nothing to do. If our
// settings are broken it returns the error, and with it a session that is turned off if that must still gate.
func OpenForHook(p process.Process, ref Ref, options Options, hook Hook) (*Session, error) {
	project, settingsErr := OpenProject(p, ref.Cwd, options)
	if settingsErr != nil {
		project.Settings = config.Off()
	}
	s, err := project.Session(ref)
	if err != nil {
		return nil, cmp.Or(settingsErr, err)
	}
	mustGate := (hook.IsPreCompact || hook.GateNeedsIt) && s.gateIsOn()
	wanted := s.Settings.Enabled || mustGate || hook.IsPreCompact && settingsErr == nil
	if !wanted || s.isDuplicateCall(hook) {
		return nil, settingsErr
	}
	return s, settingsErr
}

// gateIsOn reports whether requests are judged. An armed host's requests are judged even when we are disabled.
// Otherwise it would compact at each one, and soon give up on the turn.
func (s *Session) gateIsOn() bool {
	if s.Settings.Enabled || s.HostSettings.Veto == nil {
		return s.Settings.Enabled
	}
	effective, usersOwn := s.HostSettings.Veto.Windows("")
	return effective != usersOwn
}

// isDuplicateCall reports whether this call repeats one for the same event, because we are registered more than once.
func (s *Session) isDuplicateCall(hook Hook) (echo bool) {
	// A host starts all the hooks of an event together.
	const together = 2 * time.Second
	if s.HostSettings.Hooks == nil {
		return false
	}
	if s.HostSettings.Hooks.DefersToSettings(hook.Event) {
		return true
	}
	calls := s.HostSettings.Hooks.Registrations(hook.Event)
	if calls < 2 || hook.Concurrent {
		return false
	}
	s.logError(s.update(func(state *store.State) {
		last, now := &state.LastHook, s.Process.Now()
		echo = last.Event == hook.Event && last.Calls < calls && now.Sub(last.At).Abs() < together
		if !echo {
			*last = store.HookCalls{Event: hook.Event, At: now}
		}
		last.Calls++
	}))
	return echo
}
