package replay

import (
	"slices"
)

// A column is a stretch of a session, shown by one of its moments.
type column struct {
	Point
	Host, Ours bool
}

// columns spreads a session over at most width columns. A stretch is shown by
// the moment at which someone compacted, or else by its last.
func columns(s Session, width int) []column {
	count := min(width, len(s.Points))
	all := make([]column, count)
	for i := range all {
		all[i].Point = s.Points[(i+1)*len(s.Points)/count-1]
	}
	if count == 0 {
		return all
	}
	byLine := func(c column, line int) int { return c.Line - line }
	// A compaction takes the column before the drop in size, and ours stay left of the host's.
	ends := slices.Clone(all)
	for _, point := range s.Compactions {
		at, _ := slices.BinarySearchFunc(ends, point.Line, byLine)
		all[max(at-1, 0)].Point, all[max(at-1, 0)].Host = point, true
	}
	for _, point := range s.Ours {
		at, _ := slices.BinarySearchFunc(ends, point.Line, byLine)
		at = min(at, count-1)
		if at > 0 && (all[at].Host || all[at-1].Host && point.Line < all[at-1].Line) {
			at--
		}
		if all[at].Host && at > 0 {
			at--
		}
		all[at].Point, all[at].Ours = point, true
	}
	return all
}

// events returns a column for each compaction, real or ours.
func events(s Session) []column {
	var all []column
	for _, point := range s.Compactions {
		all = append(all, column{Point: point, Host: true})
	}
	for _, point := range s.Ours {
		all = append(all, column{Point: point, Ours: true})
	}
	slices.SortStableFunc(all, func(a, b column) int { return a.Line - b.Line })
	return all
}

// Title says who compacted.
func (c column) Title() string {
	if c.Ours {
		return "should-compact would compact"
	}
	return "the host compacted (" + c.Cause + ")"
}

// Size is that of the context which was compacted.
func (c column) Size() int {
	if c.Ours {
		return c.OurTokens
	}
	return c.Tokens
}

// top returns the largest size on a session's chart.
func top(s Session) int {
	largest := max(s.Peak, 1)
	for _, point := range slices.Concat(s.Points, s.Ours) {
		largest = max(largest, point.OurTokens)
	}
	return largest
}
