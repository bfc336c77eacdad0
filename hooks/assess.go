package hooks

import (
	"should-compact/internal/disk"
	"should-compact/internal/live"
	"should-compact/internal/process"
	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
)

// This file answers payloads that are piped in by hand or by another program.
// None of it writes anything, or waits for the transcript.

// Assess judges a payload without state. A size above zero replaces the measured one.
func Assess(p process.Process, payload Payload, options live.Options, size int) (live.Judgement, error) {
	s, tail, j, err := judge(p, payload, options, size)
	if err == nil && (payload.Event == "PreCompact" || payload.Event == "") {
		s.Decide(&j, payload.Trigger != "auto" && payload.Trigger != "", nil)
		s.Consult(&j, payload, tail)
	}
	return j, err
}

// Route advises on a tier of model for a payload's session.
func Route(p process.Process, payload Payload, options live.Options, size int) (seam.Advice, error) {
	s, tail, j, err := judge(p, payload, options, size)
	if err != nil {
		return seam.Advice{}, err
	}
	advice := seam.Route(j.Moment, tail)
	advice.Model = s.Settings.ModelFor(advice.Tier)
	return advice, nil
}

func judge(p process.Process, payload Payload, options live.Options, size int) (s *live.Session, tail session.Tail, j live.Judgement, err error) {
	if s, err = open(p, payload, options); err != nil {
		return s, tail, j, err
	}
	read, err := s.Tail()
	if err != nil {
		return s, tail, j, err
	}
	var state store.State
	payload.report(&state)
	tail = payload.complete(read.Tail)
	if j = s.Judge(tail, &state); size > 0 {
		j.Resize(size)
	}
	return s, tail, j, nil
}

// Status returns the status of the session that a status line's payload is about.
func Status(p process.Process, payload Payload, options live.Options) (live.Status, error) {
	s, err := open(p, payload, options)
	if err != nil {
		return live.Status{}, err
	}
	status, err := s.Status(payload.report)
	if disk.Missing(err) {
		// The status line is drawn before the first prompt creates the transcript.
		return live.Status{Enabled: s.Settings.Enabled}, nil
	}
	return status, err
}
