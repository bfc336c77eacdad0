package replay

import (
	"fmt"
	"io"
	"strings"

	"should-compact/internal/plain"
	"should-compact/internal/style"
	"should-compact/internal/tokens"
	"should-compact/seam"
)

const (
	chartRows = 8
	gutter    = 8
	// maxEvents bounds the list under a chart; JSON has them all.
	maxEvents = 40
)

// A Terminal draws reports as text.
type Terminal struct {
	Out     io.Writer
	Painter style.Painter
	// Width is the terminal's, or zero.
	Width int
}

func (t Terminal) width() int {
	if t.Width == 0 {
		return 100
	}
	return min(max(t.Width, 40), 140)
}

// Session draws the timeline of a history's one session, and lists its compactions.
func (t Terminal) Session(h History) {
	s := h.Sessions[0]
	fmt.Fprintln(t.Out, t.Painter.Paint(style.Bold, plain.Line(s.Name, 200)))
	if len(s.Points) == 0 {
		fmt.Fprintln(t.Out, "There is no model call in it.")
	} else {
		fmt.Fprintf(t.Out, "%s\n\n", describeSession(s))
		t.chart(s)
		t.events(s)
		t.comparison(h, false)
		t.paragraph(savings(s.Savings))
	}
	for _, gap := range s.Gaps {
		fmt.Fprintln(t.Out, "Note:", gap)
	}
}

func describeSession(s Session) string {
	text := plain.Count(s.Steps, "step") + ", up to " + tokens.Short(s.Peak) + " tokens"
	if s.Budget == 0 || s.Wall == 0 {
		return text + "; give --wall and --budget to see where should-compact would compact"
	}
	return text + "; budget " + tokens.Short(s.Budget) + ", wall " + tokens.Short(s.Wall)
}

func (t Terminal) chart(s Session) {
	all, peak := columns(s, t.width()-gutter-1), top(s)
	row := func(label string, cell func(column) (style.Colour, string)) {
		line := ""
		for _, c := range all {
			if colour, text := cell(c); text == " " {
				line += text
			} else {
				line += t.Painter.Paint(colour, text)
			}
		}
		fmt.Fprintf(t.Out, "%*s %s\n", gutter-1, label, strings.TrimRight(line, " "))
	}
	row("", markOf)
	eighths := []rune(" ▁▂▃▄▅▆▇█")
	for level := chartRows - 1; level >= 0; level-- {
		label := ""
		if level%2 == 1 {
			label = tokens.Short(peak * (level + 1) / chartRows)
		}
		row(label, func(c column) (style.Colour, string) {
			filled := min(max(c.OurTokens*8*chartRows/peak-8*level, 0), 8)
			recorded := min(c.Tokens*chartRows/peak, chartRows-1) == level
			switch {
			case recorded && (filled == 0 || filled == 8 && c.OurTokens-c.Tokens > peak/chartRows):
				return style.Violet, "·"
			case filled == 0 && s.Budget > 0 && s.Budget*chartRows/peak == level:
				return style.Muted, "╌"
			}
			return colourOf(c.Verdict), string(eighths[filled])
		})
	}
	row("score",
		func(c column) (style.Colour, string) { return colourOf(c.Verdict), "0123456789X"[c.Score : c.Score+1] })
	paint := t.Painter.Paint
	fmt.Fprintf(t.Out, "\n%*sbars: the context with should-compact  %s as recorded  %s budget\n", gutter, "",
		paint(style.Violet, "·"), paint(style.Muted, "╌"))
	fmt.Fprintf(t.Out, "%*s%s  %s  %s  %s ours  %s the host's\n", gutter, "",
		paint(colourOf(seam.Hold), "0-3 hold"), paint(colourOf(seam.Wait), "4-6 wait"),
		paint(colourOf(seam.Compact), "7-X compact"),
		paint(style.Blue, "◆"), paint(style.Violet, "▼"))
}

// markOf shows who compacted in a column, if anyone did.
func markOf(c column) (style.Colour, string) {
	switch {
	case c.Ours:
		return style.Blue, "◆"
	case c.Host:
		return style.Violet, "▼"
	}
	return "", " "
}

func colourOf(verdict seam.Verdict) style.Colour {
	switch verdict {
	case seam.Hold:
		return style.Red
	case seam.Compact:
		return style.Green
	}
	return style.Muted
}

func (t Terminal) events(s Session) {
	all := events(s)
	if len(all) == 0 {
		fmt.Fprintln(t.Out, "\nNobody compacted, and should-compact would not have either.")
	}
	for _, e := range all[:min(len(all), maxEvents)] {
		mark := t.Painter.Paint(markOf(e))
		fmt.Fprintf(t.Out, "\n%s %s, line %d: %s at %s\n", mark, tokens.Short(e.Size()), e.Line, e.Title(),
			t.Painter.Paint(colourOf(e.Verdict), fmt.Sprintf("%d/10 %s", e.Score, e.Verdict)))
		t.wrap("  ", e.Reasoning)
	}
	if len(all) > maxEvents {
		fmt.Fprintf(t.Out, "\n… and %d more; --json lists them all.\n", len(all)-maxEvents)
	}
}

// History prints the comparison over many sessions.
func (t Terminal) History(h History) {
	for _, s := range h.Sessions {
		if s.Error != "" {
			fmt.Fprintln(t.Out, "Skipped:", plain.Line(s.Error, 400))
		}
	}
	t.wrap("", overview(h))
	t.comparison(h, true)
	t.paragraph(savings(h.Savings))
}

func (t Terminal) comparison(h History, withBudgets bool) {
	for _, c := range comparisons(h, withBudgets) {
		t.table(c.Totals)
		t.paragraph(c.Notes)
		t.table(c.Budgets)
		t.paragraph(c.Advice)
	}
	t.paragraph(assumptions)
}

func (t Terminal) paragraph(text string) {
	if text != "" {
		fmt.Fprintln(t.Out)
		t.wrap("", text)
	}
}

func (t Terminal) table(rows table) {
	for i, row := range rows {
		line := fmt.Sprintf("%-28s%12s%16s%16s", row[0], row[1], row[2], row[3])
		if len(row) > 4 {
			line = fmt.Sprintf("%-18s%12s%11s%17s%14s", row[0], row[1], row[2], row[3], row[4])
		}
		if i == 0 {
			line = "\n" + t.Painter.Paint(style.Bold, line)
		}
		fmt.Fprintln(t.Out, strings.TrimRight(line, " "))
	}
}

func (t Terminal) wrap(indent, text string) {
	line := indent
	for word := range strings.FieldsSeq(plain.Text(text)) {
		if line != indent && len([]rune(line+word)) >= t.width() {
			fmt.Fprintln(t.Out, strings.TrimRight(line, " "))
			line = indent
		}
		line += word + " "
	}
	fmt.Fprintln(t.Out, strings.TrimRight(line, " "))
}

// Progress returns a function that redraws a progress bar, and clears it at the end.
func Progress(out io.Writer, total int) func(done int) {
	const width = 30
	return func(done int) {
		filled := width * done / total
		fmt.Fprintf(out, "\r%s%s %d/%d", strings.Repeat("█", filled), strings.Repeat("░", width-filled), done, total)
		if done == total {
			fmt.Fprint(out, "\r\x1b[K")
		}
	}
}
