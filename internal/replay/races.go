package replay

import (
	"slices"
	"strings"

	"should-compact/internal/shell"
	"should-compact/seam"
	"should-compact/session"
	"should-compact/signals"
)

// Few real sessions compact often enough to compare timings on. So a race
// starts at every interval of every session, as if the budget were there: stock
// timing cuts at once, and ours has raceLength more tokens in which to find a seam.
const (
	firstBudget = 60_000
	interval    = 10_000
	raceLength  = 40_000
)

// A Comparison adds up races between stock timing and ours.
type Comparison struct {
	Races int   `json:"races"`
	Stock Tally `json:"stock"`
	Ours  Tally `json:"ours"`
}

// A Tally counts the cuts that one side made.
type Tally struct {
	// AtSeam counts cuts just after a new prompt, a commit or a push.
	AtSeam int `json:"at_a_seam"`
	// Lost adds up the carry-over, in code names.
	Lost int `json:"names_lost"`
	// Forced counts cuts at the very end of the race.
	Forced int `json:"forced"`
}

// Add merges another comparison into this one.
func (c *Comparison) Add(other Comparison) {
	c.Races += other.Races
	c.Stock.add(other.Stock)
	c.Ours.add(other.Ours)
}

func (t *Tally) add(other Tally) {
	t.AtSeam += other.AtSeam
	t.Lost += other.Lost
	t.Forced += other.Forced
}

// A chance is a moment at which a race could end.
type chance struct {
	reply, counted int // the latest reply, and the size of its request
	moment         seam.Moment
	score          int
	atSeam         bool
}

type race struct {
	budget  int
	decided bool
	Comparison
}

type races struct {
	threshold      int
	reply, counted int
	// waiting holds the asks whose cost the next replies have yet to show.
	waiting []chance
	running []race
	next    int // the budget of the next race to start; zero before a segment's first request
	result  Comparison
}

func (r *races) observe(step *costedStep) {
	switch step.Kind {
	case session.Compaction:
		r.waiting = nil
		r.running = nil
		r.next = 0
	case session.Reply:
		r.reply++
		r.counted = step.Tokens - step.Written
		for len(r.waiting) > 0 && r.waiting[0].reply == r.reply-lookahead {
			r.run(r.waiting[0], step.cost)
			r.waiting = slices.Delete(r.waiting, 0, 1)
		}
	}
}

func (r *races) offer(step *session.Step, m seam.Moment, score int, atSeam bool) {
	a := chance{reply: r.reply, counted: r.counted, moment: m, score: score, atSeam: atSeam}
	// Of several prompts in a row, only the last led to a model call.
	if last := len(r.waiting) - 1; step.Kind == session.Prompt && last >= 0 && r.waiting[last].reply == a.reply &&
		r.waiting[last].moment.Evidence.Phase == signals.BetweenTurns {
		r.waiting = r.waiting[:last]
	}
	r.waiting = append(r.waiting, a)
}

func delivers(call session.Call) bool {
	return call.Action == session.Shell && call.Outcome == session.Done &&
		(strings.Contains(call.Target, " commit") || strings.Contains(call.Target, "git push")) &&
		shell.Read(call.Target, "", false).Did&(shell.Commit|shell.Publish) != 0
}

func (r *races) run(a chance, cost int) {
	cut := Tally{Lost: cost}
	if a.atSeam {
		cut.AtSeam = 1
	}
	if r.next == 0 {
		r.next = max(firstBudget, (a.counted+interval-1)/interval*interval)
	}
	// No model has a window of more than a few hundred intervals; a larger jump is a broken record.
	for r.next = max(r.next, a.counted/interval*interval-200*interval); r.next <= a.counted; r.next += interval {
		r.running = append(r.running, race{budget: r.next, Comparison: Comparison{Races: 1, Stock: cut}})
	}
	for i := range r.running {
		race := &r.running[i]
		over := a.counted >= race.budget+raceLength
		a.moment.Limits = seam.Limits{Budget: race.budget, Wall: race.budget + raceLength + signals.Margin}
		request := seam.CompactRequest{Threshold: r.threshold}
		if !race.decided && (over || !seam.Decide(a.moment, a.score, request).Block) {
			race.decided = true
			race.Ours = cut
			if over {
				race.Ours.Forced = 1
			}
		}
		// A race counts only if the session outlasted it, however early it was decided.
		if over {
			r.result.Add(race.Comparison)
		}
	}
	r.running = slices.DeleteFunc(r.running, func(race race) bool { return a.counted >= race.budget+raceLength })
}
