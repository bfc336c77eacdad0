package replay

import (
	"cmp"
	"slices"
	"time"

	"should-compact/internal/config"
	"should-compact/internal/engine"
	"should-compact/internal/tokens"
	"should-compact/seam"
	"should-compact/session"
)

// trialBudgets are compared in every run. Each is lowered on a model that cannot reach it.
var trialBudgets = [...]int{100_000, 120_000, 150_000, 200_000, 300_000}

// A Whole is some sessions played from start to end, by stock and by us.
type Whole struct {
	// Window is the largest of their models, or zero where they differ or it is unknown.
	Window   int    `json:"window"`
	Sessions int    `json:"sessions"`
	Stock    Totals `json:"stock"`
	Ours     Totals `json:"ours"`
	// Budgets are ours at other budgets, and Budget is the one of those that suits best, or zero.
	Budgets []Trial `json:"budgets"`
	Budget  int     `json:"suitable_budget"`
	// Off is ours with no budget, and Cold ours with that setting on. BudgetUsed is the budget that ours had.
	Off        Totals `json:"budget_off"`
	Cold       Totals `json:"cold"`
	BudgetUsed Range  `json:"budget_used"`
	// Recorded is the sum of the input tokens in the sessions' own usage records.
	Recorded int64 `json:"recorded_input_tokens"`
	// Thresholds are the sizes at which stock was taken to compact.
	Thresholds []Threshold `json:"stock_thresholds"`
}

// A Threshold is where stock was taken to compact in some sessions, and why.
type Threshold struct {
	Basis    engine.Basis `json:"basis"`
	Lowest   int          `json:"lowest"`
	Highest  int          `json:"highest"`
	Sessions int          `json:"sessions"`
}

// A Trial is what another budget would have come to.
type Trial struct {
	Budget int `json:"budget"`
	// Used is what that was lowered to.
	Used Range `json:"budget_used"`
	Totals
}

// A Range is the sizes that a budget came to in some sessions. It is zero if there was none.
type Range struct {
	Lowest  int `json:"lowest"`
	Highest int `json:"highest"`
}

func (r *Range) add(other Range) {
	if other.Lowest > 0 {
		*r = Range{min(cmp.Or(r.Lowest, other.Lowest), other.Lowest), max(r.Highest, other.Highest)}
	}
}

func (r Range) String() string {
	if r.Lowest == r.Highest {
		return tokens.ShortOr(r.Lowest, "off")
	}
	return tokens.Short(r.Lowest) + "-" + tokens.Short(r.Highest)
}

func (w *Whole) add(other Whole) {
	if w.Budgets == nil {
		w.Budgets = make([]Trial, len(other.Budgets))
	}
	w.Sessions += other.Sessions
	w.Stock.add(other.Stock)
	w.Ours.add(other.Ours)
	w.Off.add(other.Off)
	w.Cold.add(other.Cold)
	w.BudgetUsed.add(other.BudgetUsed)
	for i, trial := range other.Budgets {
		w.Budgets[i].Budget = trial.Budget
		w.Budgets[i].Used.add(trial.Used)
		w.Budgets[i].add(trial.Totals)
	}
	w.Recorded += other.Recorded
	for _, more := range other.Thresholds {
		at := slices.IndexFunc(w.Thresholds, func(t Threshold) bool { return t.Basis == more.Basis })
		if at < 0 {
			w.Thresholds = append(w.Thresholds, more)
			continue
		}
		t := &w.Thresholds[at]
		t.Lowest, t.Highest = min(t.Lowest, more.Lowest), max(t.Highest, more.Highest)
		t.Sessions += more.Sessions
	}
	w.Budget = w.suitableBudget()
}

// suitableBudget returns the budget with the fewest compactions, of those that cost no more than stock and
// lose little more than the best of them. It is zero if no budget makes a difference.
func (w Whole) suitableBudget() int {
	if !slices.ContainsFunc(w.Budgets, func(t Trial) bool { return t.Compactions > 0 }) {
		return 0
	}
	cheapest := slices.MinFunc(w.Budgets, func(a, b Trial) int { return cmp.Compare(a.Cost, b.Cost) })
	dear := func(t Trial) bool { return t.Cost > max(w.Stock.Cost, cheapest.Cost) }
	affordable := slices.DeleteFunc(slices.Clone(w.Budgets), dear)
	least := slices.MinFunc(affordable, func(a, b Trial) int { return a.Lost - b.Lost })
	near := slices.DeleteFunc(affordable, func(t Trial) bool { return t.Lost*10 > least.Lost*11 })
	return slices.MinFunc(near, func(a, b Trial) int { return a.Compactions - b.Compactions }).Budget
}

// plays follows one session as stock, as us, and as us with other settings.
type plays struct {
	playback *engine.Playback
	settings config.Settings
	carried  carried

	stock, ours, off, cold play
	trials                 [len(trialBudgets)]play
	window                 int
	// pause gathers what has happened since the last reply. asked is set once the host would ask us in it.
	pause         engine.Pause
	asked, atSeam bool
	// recorded is the size of the latest real request, or zero after a real compaction, and sent its time.
	recorded, replies, base int
	sent                    time.Time
	recordedInput           int64
	// byUser is set from a /compact of the user's until the next call, and hourCache once that cache has been written.
	byUser, hourCache bool
	threshold         Threshold
}

func (p *plays) all() []*play {
	all := []*play{&p.stock, &p.ours, &p.off, &p.cold}
	for i := range p.trials {
		all = append(all, &p.trials[i])
	}
	return all
}

// note keeps the judgement of the moment after a step.
func (p *plays) note(step *session.Step, j engine.Judgement) {
	if step.Kind == session.Reply && len(step.Calls) == 0 {
		p.pause.Stop = &j
	}
	if step.Kind == session.Prompt {
		p.pause.Away = step.Time.Sub(p.sent)
	}
	p.pause.Last, p.pause.Now = j, step.Time
	p.asked = step.Kind == session.Prompt || len(step.Calls) > 0 && j.Moment.Evidence.OpenCall == nil
	p.atSeam = step.Kind == session.Prompt || slices.ContainsFunc(step.Calls, delivers)
}

func (p *plays) request(reply *costedStep) (at engine.Judgement, reason string) {
	next, size := p.callFor(reply), reply.Tokens-reply.Written
	at, reason = p.reach(size, next)
	edits := p.carried.editsIn(&reply.Step)
	for _, each := range p.all() {
		each.send(next)
		each.use(reply.reused)
		for _, e := range edits {
			each.rereadFor(e, next)
		}
	}
	p.recordedInput += int64(size)
	p.byUser = false
	p.recorded, p.sent = size, reply.Time
	p.pause, p.asked, p.atSeam = engine.Pause{Last: p.pause.Last}, false, false
	return at, reason
}

// end is [plays.request] for the call that was due when the record stops, which is not paid for.
func (p *plays) end() (at engine.Judgement, reason string) {
	if !p.asked || p.recorded == 0 {
		return at, ""
	}
	return p.reach(p.pause.Last.Moment.Size, p.callAt(p.pause.Now))
}

// reach grows each context as the recorded one grew to a size, and compacts those that are due before a call.
func (p *plays) reach(size int, next call) (at engine.Judgement, reason string) {
	for _, each := range p.all() {
		if each.Size == 0 {
			each.Size = size
		} else if p.recorded > 0 {
			each.grow(max(size-p.recorded, 0))
			// The host also drops old thinking and results, which only a context that has them can lose.
			if size < p.recorded && each.Size >= p.recorded {
				each.Size -= p.recorded - size
			}
		}
	}
	if next.reply == 0 {
		return at, "" // there is no conversation yet
	}
	// The user's own /compact is a part of the stock run, unless that has just compacted anyway.
	byUser := p.byUser && p.stock.Size > 2*size
	if byUser || next.model.Threshold > 0 && p.stock.Size >= next.model.Threshold {
		next := next
		next.atSeam = next.atSeam || byUser
		p.stock.compact(next, p.carried.byStock())
	}
	for i := range p.trials {
		p.trials[i].Budget = trialBudgets[i]
		p.compactIfDue(&p.trials[i], next, size)
	}
	p.off.Budget, p.cold.Cold = engine.NoBudget, true
	p.compactIfDue(&p.off, next, size)
	p.compactIfDue(&p.cold, next, size)
	return p.compactIfDue(&p.ours, next, size)
}

func (p *plays) callFor(reply *costedStep) call {
	const (
		// A first request that is larger than largestBase has conversation in it.
		largestBase = 45_000
		// The shortest time for which a prompt cache is kept.
		cacheLife = 5 * time.Minute
	)
	p.base = cmp.Or(p.base, min(reply.Tokens-reply.Written, largestBase))
	if model := p.playback.Model; model.Window >= p.window {
		p.window, p.threshold = model.Window, Threshold{p.playback.Basis, model.Threshold, model.Threshold, 1}
	}
	p.hourCache = p.hourCache || reply.CachedForAnHour
	p.pause.Cold = !p.sent.IsZero() && reply.Time.Sub(p.sent) > cacheLife && reply.Cached < p.recorded/2
	return p.callAt(reply.Time)
}

func (p *plays) callAt(at time.Time) call {
	c := call{
		reply: p.replies, base: p.base, at: at, atSeam: p.atSeam, cold: p.pause.Cold, model: p.playback.Model,
		writeCost: tokens.CacheWriteCost,
	}
	if p.hourCache {
		c.writeCost = tokens.HourCacheWriteCost
	}
	return c
}

// compactIfDue plays our side before a call, whose size in the record is given.
func (p *plays) compactIfDue(ours *play, next call, recorded int) (at engine.Judgement, reason string) {
	at, decision := p.playback.Compacts(&p.pause, ours.Context)
	if next.model.Window == p.window {
		ours.budgetUsed = Range{at.Moment.Limits.Budget, at.Moment.Limits.Budget}
	}
	switch {
	case decision.Compact && p.asked:
		reason = decision.Reason
	case next.model.Threshold > 0 && ours.Size >= next.model.Threshold:
		reason = "the host's own threshold is reached"
	case p.byUser && ours.Size > 2*recorded:
		reason, next.atSeam = "the user ran /compact", true
	default:
		return at, ""
	}
	with := p.carried.byUs(p.settings, p.playback.Keep(at, next.base))
	// One at idle finds the cache warm, however long the user then stays away.
	if atIdle := decision.Rule == seam.AtIdle; p.playback.WantsNote(at, next.cold && !atIdle) {
		with.tokens += ours.writeNote(next)
	}
	ours.compact(next, with)
	return at, reason
}

func (p *plays) result() Whole {
	w := Whole{Window: p.window, Sessions: 1, Stock: p.stock.Totals, Ours: p.ours.Totals, Recorded: p.recordedInput}
	w.Off, w.Cold, w.BudgetUsed = p.off.Totals, p.cold.Totals, p.ours.budgetUsed
	if p.threshold.Lowest > 0 {
		w.Thresholds = []Threshold{p.threshold}
	}
	for i, trial := range p.trials {
		w.Budgets = append(w.Budgets, Trial{trialBudgets[i], trial.budgetUsed, trial.Totals})
	}
	w.Budget = w.suitableBudget()
	return w
}
