package checkpoint

import "slices"

// fit gives out room in three rounds. Each goes tier by tier, and within a tier from the newest piece to the oldest.
//
//  1. Each tier gets up to a twentieth of the room, so that none is crowded out.
//  2. Each tier gets up to its limit.
//  3. In the tiers that have no limit, what is still cut is made whole.
//
// What is left stays unused, as every later step would pay for it.
func (p *page) fit(room int) {
	var taken [tierCount]int
	left := room
	grow := func(t tier, length, most int) {
		for _, x := range p.tiers[t] {
			cost := p.give(x, length, min(min(most, p.limitOf(t))-taken[t], left))
			if !x.shown {
				return
			}
			taken[t] += cost
			left -= cost
		}
	}
	for _, x := range slices.Concat(p.tiers[:]...) {
		x.shown, x.room = false, 0
	}
	for _, most := range [...]int{room / 20, room} {
		for t := range tierCount {
			grow(t, quotas[t].short, most)
			grow(t, quotas[t].long, most)
		}
	}
	for t := range tierCount {
		if p.limitOf(t) == all {
			grow(t, all, room)
		}
	}
}

func (p *page) limitOf(t tier) int {
	if p.isShort {
		return quotas[t].brief
	}
	return quotas[t].full
}

// give shows up to length of a piece's text, for no more than it is allowed, and returns what that has cost.
func (p *page) give(x *piece, length, allowed int) (cost int) {
	p.prepare(x)
	if !x.shown {
		cost = x.overhead
	}
	affordable := x.room + allowed - cost
	room := max(min(length, affordable), x.room)
	switch {
	case x.weight <= affordable && x.weight-leastText/2 <= length: // a cut that would save little is not made
		room = x.weight
	case room >= leastText && affordable >= 0:
	case x.kind == toolCall && affordable >= 0:
		room = x.room
	default:
		return 0
	}
	cost += room - x.room
	x.shown, x.room = true, room
	return cost
}
