package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"should-compact/internal/install"
	"should-compact/internal/plain"
	"should-compact/internal/store"
	"should-compact/internal/style"
	"should-compact/internal/tokens"
	"should-compact/seam"
)

// StatusLine returns a session's numbers as one short line: muted under the
// budget, and past it coloured, with what happens next.
func (s Status) StatusLine(painter style.Painter) string {
	m := s.Judgement.Moment
	if m.Size == 0 && s.Left > 0 {
		return painter.Paint(style.Muted, "ctx just compacted")
	}
	line := gauge(m.Size, cmp.Or(m.Limits.Budget, m.Limits.Wall))
	// Under the budget a verdict would read as advice to compact.
	if m.Size > 0 && m.Size >= m.Limits.Budget {
		line += fmt.Sprintf(" · %d/10 %s", s.Assessment.Score, s.Assessment.Verdict)
	}
	colour, outlook := style.Yellow, "holding for a seam"
	switch {
	case !s.Enabled:
		return painter.Paint(style.Muted, line+" · off")
	case m.Limits.Budget == 0 || m.Size < m.Limits.Budget:
		return painter.Paint(style.Muted, line)
	case s.AtIdle.Compacts && !s.InTurn:
		colour, outlook = style.Green, "compacts at idle"
	case s.Assessment.Signals.AtTheWall:
		colour, outlook = style.Red, "at the wall"
	case s.Gate.Rule == seam.Unarmed:
		outlook = "no plugin, and not armed"
	case s.Gate.Compacts && !s.Judgement.Decision.WouldBlock:
		colour, outlook = style.Green, "compacts at the next step"
	}
	if s.DryRun {
		outlook += " (dry run)"
	}
	return painter.Paint(colour, line+" · "+outlook)
}

// gauge returns a size against a limit. Either is zero when unknown.
func gauge(size, limit int) string {
	switch {
	case size == 0:
		return "ctx –"
	case limit == 0:
		return "ctx " + tokens.Short(size)
	}
	return fmt.Sprintf("ctx %s/%s %s", tokens.Short(size), tokens.Short(limit), tokens.Percent(size, limit))
}

// Table returns a session's numbers in full.
func (s Status) Table() string {
	m := s.Judgement.Moment
	choose := func(yes bool, a, b string) string {
		if yes {
			return a
		}
		return b
	}
	last := "none seen"
	if c := s.LastCompaction; c != nil {
		last = fmt.Sprintf("%s, at %s tokens, origin %s", c.Time.Local().Format(time.DateTime),
			tokens.ShortOr(c.Tokens, "unknown"), c.Origin)
	}
	gate := choose(s.Gate.Compacts, "would compact between steps: ", "would not compact between steps: ")
	if s.Vetoes {
		gate = choose(s.Gate.Compacts, "would let a compaction through: ", "would hold a compaction back: ")
	}
	rows := [][2]string{
		{"assessment", s.Line},
		{"reasoning", s.Assessment.Reasoning},
		{"size", tokens.ShortOr(m.Size, "unknown")},
		{"budget", s.describeBudget()},
		{"wall", tokens.ShortOr(m.Limits.Wall, "unknown") +
			choose(m.Limits.Wall > 0, " (from the "+string(m.Limits.Source)+")", "")},
		{"gate", gate + s.Gate.Reason},
		{"idle", s.Idle + choose(s.AtIdle.Compacts, "; would compact: ", "; would not compact: ") + s.AtIdle.Reason},
		{"cooldown", s.Cooldown},
		{"dry run", choose(s.DryRun, "on", "off")},
		{"last compaction", last},
	}
	if c := s.LastCompaction; c != nil && c.Inventory != nil {
		for _, row := range c.Inventory.Rows() {
			rows = append(rows, [2]string{"  " + row[0], row[1]})
		}
	}
	if count := len(s.Subagents); count > 0 {
		c := s.Subagents[count-1]
		rows = append(rows, [2]string{"subagents", fmt.Sprintf("%s; the last was of %s, at %s tokens, to %s",
			plain.Count(count, "compaction"), c.Agent, tokens.ShortOr(c.Tokens, "unknown"),
			choose(c.Kept > 0, "a checkpoint of "+tokens.Short(c.Kept), "a summary"))})
	}
	rows = append(rows, [][2]string{
		{"pruned", plain.Count(s.Pruned.Results, "result") + ", " + tokens.Short(s.Pruned.Tokens) + " tokens saved" +
			choose(s.ToPrune.Results > 0,
				fmt.Sprintf("; %d more marked (%s tokens)", s.ToPrune.Results, tokens.Short(s.ToPrune.Tokens)), "")},
		{"session", s.Session + choose(s.Model != "", " on "+s.Model, "")},
	}...)
	if s.SecondOpinion != nil {
		rows = slices.Insert(rows, 2, [2]string{"second opinion", s.SecondOpinion.String()})
	}
	var out strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&out, "%-16s %s\n", row[0], plain.Line(row[1], 1000))
	}
	return strings.TrimSpace(out.String())
}

// describeBudget says at what size the session's model is compacted.
func (s Status) describeBudget() string {
	limits := s.Judgement.Moment.Limits
	if limits.Budget == 0 {
		return "none, so the client chooses the moment; " + install.HowToChangeBudget
	}
	text := tokens.Short(limits.Budget)
	if s.UnreachableBudget > 0 {
		text += " (lowered from " + tokens.Short(s.UnreachableBudget) +
			", which leaves no room for a seam before the wall)"
	}
	return text + ": this model is compacted at the first seam past that; " + install.HowToChangeBudget
}

func (o *SecondOpinion) String() string {
	if o.Latest == nil {
		return "not asked yet; it is asked when a compaction turns on a score from 4 to 7"
	}
	text := fmt.Sprintf("asked at %s: %s", o.Latest.Asked.Local().Format(time.TimeOnly), o.Latest)
	if o.Fault != "" && o.Latest.Outcome != store.Late {
		text += " (" + o.Fault + ")"
	}
	return fmt.Sprintf("%s; %d of %d used since the last compaction", text, o.Asked, o.Limit)
}
