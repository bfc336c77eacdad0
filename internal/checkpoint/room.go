package checkpoint

import (
	"math"
	"slices"
	"sort"
)

// This file hands out room, which is counted in bytes by [weigh]. A part never loses what it has been given.

// costAt returns what it takes for a part to show up to so much of its text, beyond what it has.
func (p *page) costAt(x *part, room int) int {
	p.prepare(x)
	cost := max(x.roomFor(room)-x.room, 0)
	switch {
	case x.shown:
		return cost
	case x.kind == toolCall && x.call.isFolded() && !x.unread:
		return omissionBytes / 2 // it shares a line with its like
	case x.isRoutine():
		return cost + x.overhead
	}
	return cost + x.overhead + omissionBytes
}

// roomFor returns how much a part takes of what it is offered. A cut that would save little is not made.
func (x *part) roomFor(offered int) int {
	if offered > 0 && x.weight <= offered+leastText/2 {
		return x.weight
	}
	return offered
}

// omissionBytes allows for the line before a part that says what is left out there.
const omissionBytes = 60

func (p *page) give(x *part, room int) (cost int) {
	cost = p.costAt(x, room)
	p.roomLeft -= cost
	x.shown, x.room = true, max(x.roomFor(room), x.room)
	return cost
}

// uncut, as the longest that a part may be, sets no limit.
const uncut = math.MaxInt

// shareOut gives up to limit to some parts. It cuts the long ones to one length, the greatest that fits,
// so that short ones stay whole. Only when that is not enough do the last of them stay out.
func (p *page) shareOut(parts []*part, limit, longest int) {
	limit, longest = min(limit, p.roomLeft), min(longest, p.room)
	admitted := 0
	for spare := limit; admitted < len(parts); admitted++ {
		spare -= p.costAt(parts[admitted], min(leastText, longest))
		if spare < 0 {
			break
		}
	}
	parts = parts[:admitted]
	tooLong := sort.Search(longest+1, func(length int) bool {
		cost := 0
		for _, x := range parts {
			cost += p.costAt(x, length)
		}
		return cost > limit
	})
	for _, x := range parts {
		p.give(x, tooLong-1)
	}
}

// giveInTurn gives up to limit to some parts, each whole before the next has any.
func (p *page) giveInTurn(parts []*part, limit int) {
	limit = min(limit, p.roomLeft)
	for _, x := range parts {
		least := p.costAt(x, leastText)
		if least > limit {
			return
		}
		limit -= p.give(x, max(x.room, leastText)+limit-least)
	}
}

// giveByReply gives up to limit to the parts of the trail, which have the newest first. Those of
// one reply stand or fall together, so that what the agent said it would do is never without its calls.
func (p *page) giveByReply(parts []*part, limit int) {
	limit = min(limit, p.roomLeft)
	for len(parts) > 0 {
		end := slices.IndexFunc(parts, func(x *part) bool { return x.replyIndex != parts[0].replyIndex })
		if end < 0 {
			end = len(parts)
		}
		cost := 0
		for _, x := range parts[:end] {
			cost += p.costAt(x, x.trailRoom(limit))
		}
		if cost > limit {
			return
		}
		for _, x := range parts[:end] {
			p.give(x, x.trailRoom(limit))
		}
		limit -= cost
		parts = parts[end:]
	}
}

// trailRoom is the most that a part of the trail may have of what is left for that.
func (x *part) trailRoom(left int) int {
	switch x.kind {
	case remark:
		return max(left/2, leastText)
	case hostMessage:
		return maxResult
	default:
		return 0
	}
}

// giveInputs gives up to limit to some calls, each of which then shows its input in place of its heading.
func (p *page) giveInputs(parts []*part, limit int) {
	limit = min(limit, p.roomLeft)
	for _, x := range parts {
		cost := p.costAt(x, 0)
		heading := x.inputHeading.of(p.dir, func(dir string) string {
			return x.call.headingWithInput(dir, lineID(x.line))
		})
		extra := p.weigh(heading) - len(x.heading)
		if cost+extra > limit {
			return
		}
		p.give(x, 0)
		x.withInput = heading
		p.roomLeft -= extra
		limit -= cost + extra
	}
}
