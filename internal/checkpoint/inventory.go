package checkpoint

import (
	"slices"

	"should-compact/internal/inventory"
)

func (x *piece) countIn(t *inventory.Tally) {
	isBareCall := x.kind == toolCall && x.room == 0
	switch {
	case !x.shown, x.isFolded():
		t.LeftOut++
	case x.room < x.weight, len(x.text) < x.size, isBareCall && x.size > 0:
		t.Shortened++
	case x.isAltered:
		t.Altered++
	default:
		t.Whole++
	}
}

// inventory counts what the page was last laid out with.
func (p *page) inventory() (v inventory.Inventory) {
	for _, x := range slices.Concat(p.pins, p.rules) {
		x.countIn(&v.Rules)
	}
	for _, x := range p.conversation {
		switch {
		case x.kind == request:
			x.countIn(&v.Requests)
		case x.kind == conclusion, x.kind == plan, x.kind == ownNote:
			x.countIn(&v.Answers)
		case x.kind == report:
			x.countIn(&v.Reports)
		case x.kind == toolCall && x.call.fileName == "":
			x.countIn(&v.Calls)
		case x.tier == latestResults, x.tier == unread && x.kind == toolCall:
			x.countIn(&v.Files)
		}
		v.Requests.LeftOut += x.omitted.requests
		v.Calls.LeftOut += x.omitted.calls
	}
	return v
}
