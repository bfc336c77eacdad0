package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"should-compact/internal/plain"
	"should-compact/internal/tokens"
)

// This file words the comparison, for the terminal and for the page alike.

// A table has its headings in its first row and column.
type table [][]string

// assumptions are those of every comparison.
const assumptions = "Assumed: the agent takes the same steps whatever is kept; a summary takes 89 s and holds 36% " +
	"of the code names needed next. Cost is in tokens of plain input, with the cache cold where the records show it."

// A comparison is what is said of the sessions of one size of window. Budgets and Advice may be empty.
type comparison struct {
	Totals, Budgets table
	Notes, Advice   string
}

// comparisons returns one for each size of window, with the other budgets if those are wanted.
func comparisons(h History, withBudgets bool) (all []comparison) {
	for _, w := range h.ByWindow {
		if w.Window == 0 && len(h.ByWindow) > 1 {
			continue // nobody compacts in a window that is unknown
		}
		title := plain.Count(w.Sessions, "session") + ", window " + tokens.ShortOr(w.Window, "unknown")
		t := table{{title, "stock", "should-compact", "of stock"}}
		// A count can be so small that a share of it would mislead.
		count := func(name string, stock, ours int) {
			t = append(t, []string{name, strconv.Itoa(stock), strconv.Itoa(ours), ""})
		}
		amount := func(name string, stock, ours float64) {
			t = append(t, []string{name, short(stock), short(ours), share(ours, stock)})
		}
		count("compactions", w.Stock.Compactions, w.Ours.Compactions)
		count("of them mid-task", w.Stock.MidTask, w.Ours.MidTask)
		t = append(t, []string{"minutes waited", tenths(w.Stock.Minutes), tenths(w.Ours.Minutes), ""})
		amount("input tokens", float64(w.Stock.Input), float64(w.Ours.Input))
		amount("estimated cost", w.Stock.Cost, w.Ours.Cost)
		count("code names lost", w.Stock.Lost, w.Ours.Lost)
		count("files read again", w.Stock.Rereads, w.Ours.Rereads)
		if w.Ours.Notes > 0 {
			count("notes, in the cost", 0, w.Ours.Notes)
		}
		worse := shortfall("As set, should-compact", w.Ours, w.Stock)
		c := comparison{Totals: t, Notes: strings.TrimSpace(thresholdNote(w) + " " + worse)}
		if withBudgets {
			c.Budgets, c.Advice = budgets(w), budgetAdvice(w)
		}
		all = append(all, c)
	}
	return all
}

// thresholdNote says where stock was taken to compact, and why.
func thresholdNote(w Whole) string {
	var parts []string
	for _, t := range w.Thresholds {
		size := tokens.Short(t.Lowest)
		if highest := tokens.Short(t.Highest); highest != size {
			size += " to " + highest
		}
		sessions := plain.Count(t.Sessions, "session")
		parts = append(parts, fmt.Sprintf("at %s in %s, going by %s", size, sessions, t.Basis))
	}
	if parts == nil {
		return ""
	}
	return "Stock is taken to compact " + strings.Join(parts, "; ") + "."
}

// shortfall says in which ways a play comes out worse than stock, or returns "".
func shortfall(subject string, ours, stock Totals) string {
	var ways []string
	if ours.Lost > stock.Lost {
		ways = append(ways, fmt.Sprintf("loses more code names (%d against %d)", ours.Lost, stock.Lost))
	}
	if ours.Cost > stock.Cost*1.005 {
		ways = append(ways, "costs more ("+share(ours.Cost, stock.Cost)+")")
	}
	if ours.Compactions > stock.Compactions {
		ways = append(ways, fmt.Sprintf("compacts more often (%d against %d)", ours.Compactions, stock.Compactions))
	}
	if ways == nil {
		return ""
	}
	return subject + " comes out worse than stock in that it " + strings.Join(ways, ", and ") + "."
}

// budgets compares the trial budgets, or returns nil if none made a difference.
func budgets(w Whole) table {
	if w.Budget == 0 {
		return nil
	}
	t := table{{"budget", "compactions", "mid-task", "cost, of stock", "names lost"}}
	row := func(name string, totals Totals) {
		t = append(t, []string{name, strconv.Itoa(totals.Compactions), strconv.Itoa(totals.MidTask),
			share(totals.Cost, w.Stock.Cost), strconv.Itoa(totals.Lost)})
	}
	row("stock", w.Stock)
	row("as set, "+w.BudgetUsed.String(), w.Ours)
	row("cold, "+w.BudgetUsed.String(), w.Cold)
	row("budget off", w.Off)
	// Those that this window cannot reach are all lowered to the same one.
	lowestFirst := func(a, b Trial) int { return a.Used.Highest - b.Used.Highest }
	trials := slices.SortedFunc(slices.Values(w.Budgets), lowestFirst)
	for _, trial := range slices.CompactFunc(trials, func(a, b Trial) bool { return a.Used == b.Used }) {
		row(trial.Used.String(), trial.Totals)
	}
	return t
}

func budgetAdvice(w Whole) string {
	at := slices.IndexFunc(w.Budgets, func(t Trial) bool { return t.Budget == w.Budget })
	if at < 0 {
		return "No budget of 100k or more would have led to a compaction."
	}
	best := w.Budgets[at]
	advice := fmt.Sprintf("A budget of %s suits these sessions, going first by cost, then by what is lost, and then "+
		"by the number of compactions. It costs %s of what stock does, for %s where stock has %d, and %s lost "+
		"where stock loses %d.", best.Used, share(best.Cost, w.Stock.Cost), plain.Count(best.Compactions, "compaction"),
		w.Stock.Compactions, plain.Count(best.Lost, "code name"), w.Stock.Lost)
	if w.Ours == best.Totals {
		advice += " Your present budget comes to the same."
	}
	if best.Lost > w.Stock.Lost {
		advice += fmt.Sprintf(" A budget of `off` keeps the client's own timing: it loses %d, and costs %s.",
			w.Off.Lost, share(w.Off.Cost, w.Stock.Cost))
	}
	return advice
}

func tenths(n float64) string { return strconv.FormatFloat(n, 'f', 1, 64) }

func whole(n float64) string { return strconv.FormatFloat(n, 'f', 0, 64) }

func short(n float64) string {
	if n >= 1e7 {
		return whole(n/1e6) + "M"
	}
	return cmp.Or(tokens.Short(int(n)), "0")
}

func share(part, of float64) string {
	if of == 0 {
		return "–"
	}
	return whole(100*part/of) + "%"
}

// savings says what the two optional features would have saved, if it is worth saying.
func savings(s Savings) string {
	if s.Archive+s.Prune < 1000 {
		return ""
	}
	return fmt.Sprintf("Of %s tokens of tool results, archive would save %s (%s) and prune %s (%s). "+
		"Pruning rewrites old history, which breaks the prompt cache and can cost more than it saves.",
		tokens.Short(s.Results), tokens.Short(s.Archive), tokens.Percent(s.Archive, s.Results), tokens.Short(s.Prune),
		tokens.Percent(s.Prune, s.Results))
}

// overview sums up the real compactions of many sessions.
func overview(h History) string {
	steps := 0
	automatic := 0
	midTask := 0
	for _, s := range h.Sessions {
		steps += s.Steps
		for _, point := range s.Compactions {
			if point.Cause == "automatic" {
				automatic++
				if point.Score < 6 {
					midTask++
				}
			}
		}
	}
	unknown := ""
	if len(h.ByWindow) > 0 && h.ByWindow[0].Window == 0 {
		unknown = " The window is unknown in " + plain.Count(h.ByWindow[0].Sessions, "session") +
			": give --wall, or add the model to the models setting."
	}
	return fmt.Sprintf("%s, %s. As recorded, %d of %s fell mid-task.%s", plain.Count(len(h.Sessions), "session"),
		plain.Count(steps, "step"), midTask, plain.Count(automatic, "automatic compaction"), unknown)
}
