package engine

import (
	"cmp"
	"math"

	"should-compact/internal/store"
	"should-compact/seam"
)

// This file sizes a full checkpoint. As in the setting, "keep" is the most tokens that it may take.

// summaryTokens is the usual length of a host's summary. Where room is tight, a checkpoint is no larger.
const summaryTokens = 4500

// checkpointLimit returns the most that a checkpoint may take. In a small window, or under a small budget, it is less
// than the setting.
func (r Rules) checkpointLimit(limits seam.Limits) int {
	keep := int(r.Settings.Keep)
	if limits.Wall > 0 {
		keep = min(keep, limits.Wall/4)
	}
	if limits.Budget > 0 {
		keep = min(keep, limits.Budget/2)
	}
	return keep
}

// withinShareOfContext lowers the size of a checkpoint, so that it makes a context of a known size clearly smaller.
func withinShareOfContext(keep, size int) int {
	if size == 0 {
		return keep
	}
	return min(keep, size*2/5)
}

// hostLimit returns the size at which the host would compact again, as far as that is known.
func hostLimit(state *store.State) int { return cmp.Or(state.CompactsAt, state.Window, math.MaxInt32) }

// freeRoom returns what a conversation can grow to, above the system prompt and the
// tools, before the host compacts it or the provider refuses it.
func freeRoom(r reading, state *store.State) int {
	limit := hostLimit(state)
	if state.Overflowed > 0 {
		limit = min(limit, state.Overflowed)
	}
	return limit - r.Overhead()
}

// withinFreeRoom lowers the size of a checkpoint, so that most of the free room is left for the work.
func withinFreeRoom(keep, free int) int { return min(keep, max(free/4, summaryTokens)) }
