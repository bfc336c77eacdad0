package engine

import (
	"cmp"
	"os"
	"slices"

	"should-compact/internal/compaction"
	"should-compact/internal/host"
	"should-compact/seam"
	"should-compact/session"
)

// A subagent's events carry its parent's session and transcript, and older
// clients leave out the agent's ID, which is all that tells them apart.

// earliestStockCompaction is the smallest size at which a client that nobody has set
// to ask early has been seen to compact.
const earliestStockCompaction = 155_000

// mayBeFromSubagent reports whether an event about a compaction that names no agent may be a subagent's.
func (s *Session) mayBeFromSubagent(tail host.Tail) bool {
	delegator, ok := s.Host.(host.Delegator)
	if !ok || s.Agent != "" || s.HostSettings.Veto == nil {
		return false
	}
	// One that runs in the background leaves no call open, but has a transcript.
	return awaitsSubagent(tail.Tail) ||
		!tail.NamesSubagents && slices.ContainsFunc(delegator.Subagents(s.Transcript), s.mayBeCompacting)
}

func awaitsSubagent(tail session.Tail) bool {
	return slices.ContainsFunc(latestCalls(tail), func(call session.Call) bool {
		return call.Action == session.Delegate && isOpen(call)
	})
}

// mayBeCompacting reports whether the subagent with this transcript is at work,
// and either large enough for the host to ask or just compacted.
func (s *Session) mayBeCompacting(transcript string) bool {
	info, err := os.Stat(transcript)
	if err != nil || s.Process.Now().Sub(info.ModTime()) > compaction.MaxSummaryTime {
		return false
	}
	subagent := Session{Project: s.Project, Transcript: transcript}
	tail, _ := subagent.tail() // one that cannot be read has no steps
	reply := tail.LastReply()
	if reply == nil {
		return startsAtCompaction(tail.Tail)
	}
	askPoint := cmp.Or(s.HostSettings.Veto.AskPoint(reply.Model, 0), earliestStockCompaction)
	return len(reply.Calls) > 0 && seam.Reaches(tail.Size(), askPoint)
}
