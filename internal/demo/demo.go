// Package demo holds a made-up Claude Code session for the demo command.
package demo

import (
	_ "embed" // for the session
	"strings"

	"should-compact/internal/claude"
	"should-compact/session"
)

//go:embed session.jsonl
var transcript string

// Name describes the session.
const Name = "Demo: a shop moves its prices to whole cents, then adds refunds"

// Each feeds the session's steps to visit.
func Each(visit func(session.Step) bool) ([]string, error) {
	return claude.Stream(strings.NewReader(transcript), false, visit)
}
