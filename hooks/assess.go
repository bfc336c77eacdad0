package hooks

import (
	"should-compact/internal/disk"
	"should-compact/internal/engine"
	"should-compact/seam"
)

// This file answers payloads that are piped in by hand or by another program.
// None of it writes anything, or waits for the transcript.

// Assess judges a payload without state. A size above zero replaces the measured one.
func Assess(p Process, payload Payload, options Options, size int) (Judgement, error) {
	s, err := open(p, payload, options)
	if err != nil {
		return Judgement{}, err
	}
	return s.Assess(payload.query(size))
}

// Route advises on a tier of model for a payload's session.
func Route(p Process, payload Payload, options Options, size int) (seam.Advice, error) {
	s, err := open(p, payload, options)
	if err != nil {
		return seam.Advice{}, err
	}
	return s.Advise(payload.query(size))
}

// Status returns the status of the session that a status line's payload is about.
func Status(p Process, payload Payload, options Options) (engine.Status, error) {
	s, err := open(p, payload, options)
	if err != nil {
		return engine.Status{}, err
	}
	status, err := s.Status(payload.model())
	if disk.Missing(err) {
		// The status line is drawn before the first prompt creates the transcript.
		return engine.Status{Enabled: s.Settings.Enabled}, nil
	}
	return status, err
}

func open(p Process, payload Payload, options Options) (*engine.Session, error) {
	ref, err := payload.ref()
	if err != nil {
		return nil, err
	}
	return engine.Open(p, ref, options)
}
