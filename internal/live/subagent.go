package live

import (
	"cmp"
	"os"
	"slices"

	"should-compact/internal/claude"
	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
)

// A subagent's events carry its parent's session and transcript, and older
// clients leave out the agent's ID, which is all that tells them apart.

// earliestStockAsk is the smallest size at which a client that nobody has set
// to ask early has been seen to compact.
const earliestStockAsk = 155_000

// Delegating reports whether an event about a compaction that names no agent
// may be a subagent's.
func (s *Session) Delegating(tail claude.Tail) bool {
	switch {
	case s.Agent != "":
		return false
	case awaitsSubagent(tail.Tail):
		return true
	case claude.NamesAgents(tail.Version):
		return false
	}
	// One that runs in the background leaves no call open, but has a transcript.
	return slices.ContainsFunc(claude.Subagents(s.Transcript), s.mayBeCompacting)
}

func awaitsSubagent(tail session.Tail) bool {
	return hasCall(tail, true, func(c session.Call) bool { return c.Action == session.Delegate && c.Outcome == session.Open })
}

// mayBeCompacting reports whether the subagent with this transcript is at work,
// and either large enough for the host to ask or just compacted.
func (s *Session) mayBeCompacting(transcript string) bool {
	info, err := os.Stat(transcript)
	if err != nil || s.Process.Now().Sub(info.ModTime()) > store.Landing {
		return false
	}
	tail, err := claude.ReadTail(transcript, false)
	if err != nil || len(tail.Steps) == 0 {
		return false
	}
	reply := tail.LastReply()
	if reply == nil {
		return tail.Steps[0].Kind == session.Compaction
	}
	return len(reply.Calls) > 0 && seam.Reaches(tail.Size(), cmp.Or(s.Host.AskPoint(reply.Model, 0), earliestStockAsk))
}
