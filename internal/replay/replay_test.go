package replay

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"should-compact/internal/config"
	"should-compact/internal/engine"
	"should-compact/internal/process"
	tt "should-compact/internal/transcripttest"
	"should-compact/seam"
	"should-compact/session"
)

func sourceOf(t *testing.T, content string) Source {
	t.Helper()
	home := t.TempDir()
	project, _ := engine.OpenProject(process.Process{Dir: home, Getenv: func(string) string { return "" }}, "", engine.Options{})
	source, err := FileSource(project, tt.Write(t, filepath.Join(home, "s.jsonl"), content))
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func TestTheDemoShowsBothTimings(t *testing.T) {
	s, err := Replay(sourceOf(t, string(Demo)))
	if err != nil || len(s.Ours) != 1 || len(s.Compactions) != 1 {
		t.Fatalf("%v, %+v, %+v", err, s.Ours, s.Compactions)
	}
	if ours, host := s.Ours[0], s.Compactions[0]; ours.Summary != "the work is committed" || host.Verdict != seam.Hold || ours.Line > host.Line {
		t.Errorf("ours %+v; the host's %+v", ours, host)
	}
}

func TestARaceIsScoredByWhatFollowed(t *testing.T) {
	transcript := tt.New(55_000).Prompt("go").Bash("cat a.go", "func cartTotal() lineItems")
	transcript.Size = 60_000
	transcript.Edit("a.go") // the budget: two names are still needed
	transcript.Bash("grep cartTotal lineItems", "").Commit()
	transcript.Size = 101_000
	for range lookahead + 1 {
		transcript.Bash("ls", "")
	}
	s, _ := Replay(sourceOf(t, transcript.String()))
	if want := (Comparison{Races: 1, Stock: Tally{Lost: 2}, Ours: Tally{AtSeam: 1}}); s.Comparison != want {
		t.Errorf("got %+v; want %+v", s.Comparison, want)
	}
}

func TestALongTimelineIsThinned(t *testing.T) {
	transcript := tt.New(30_000)
	for range 3 * maxPoints {
		transcript.Say("ok")
	}
	s, _ := Replay(sourceOf(t, transcript.String()))
	if n := len(s.Points); n < maxPoints/2 || n >= maxPoints || s.Points[n-1].Step < s.Steps-4 {
		t.Errorf("%d points, the last at step %d of %d", n, s.Points[n-1].Step, s.Steps)
	}
}

func TestOneBadSessionDoesNotStopTheRest(t *testing.T) {
	finished := 0
	good, bad := sourceOf(t, string(Demo)), sourceOf(t, "")
	bad.Read = func(func(session.Step) bool) ([]string, error) { return nil, errors.New("unreadable") }
	h := All([]Source{good, bad, good}, 0, func(done int) { finished = done })
	if finished != 3 || h.Sessions[1].Error != "unreadable" || h.Comparison.Races != 2*h.Sessions[0].Comparison.Races || h.Comparison.Races == 0 {
		t.Errorf("got %+v", h)
	}
}

// growing is a session of commits on a model, from 30k to a size.
func growing(model string, size int) string {
	transcript := tt.New(30_000).Prompt("go")
	for ; transcript.Size < size; transcript.Size += 5000 {
		transcript.Commit()
	}
	return strings.ReplaceAll(transcript.String(), "claude-sonnet-4-6", model)
}

func TestAWholeSessionIsPlayedInItsModelsWindow(t *testing.T) {
	for _, test := range []struct {
		model               string
		size, window, stock int
	}{
		{"claude-sonnet-4-6", 175_000, 200_000, 1},
		{"claude-sonnet-4-6", 340_000, 1_000_000, 0}, // it has shown a larger one
		{"claude-sonnet-5", 400_000, 1_000_000, 0},   // it has shown that stock let it grow
	} {
		s, _ := Replay(sourceOf(t, growing(test.model, test.size)))
		stock, ours := s.Whole.Stock, s.Whole.Ours
		if s.Whole.Window != test.window || stock.Compactions != test.stock || ours.Compactions != len(s.Ours) {
			t.Errorf("%+v: got %+v", test, s.Whole)
		}
		if ours.Compactions == 0 || ours.MidTask+int(ours.Minutes) > 0 || ours.Input >= stock.Input || (stock.Minutes > 0) != (test.stock > 0) {
			t.Errorf("%+v: stock %+v; ours %+v", test, stock, ours)
		}
	}
}

func TestThePlayFollowsTheSettings(t *testing.T) {
	played := func(change func(*config.Settings)) Totals {
		source := sourceOf(t, growing("claude-sonnet-5", 350_000))
		source.Rules.Settings.Cooldown = 0
		change(&source.Rules.Settings)
		s, _ := Replay(source)
		return s.Whole.Ours
	}
	usual := played(func(*config.Settings) {})
	sooner := played(func(s *config.Settings) { s.Budget.Tokens, s.Sources["budget"] = 150_000, config.Source{} })
	summarised := played(func(s *config.Settings) { s.Summary = true })
	if sooner.Compactions <= usual.Compactions || sooner.Input >= usual.Input || summarised.Minutes == 0 || summarised.Cost <= usual.Cost {
		t.Errorf("usual %+v; sooner %+v; summarised %+v", usual, sooner, summarised)
	}
}

func TestANameIsLostUnlessItWasKeptOrSeenSince(t *testing.T) {
	p := play{Context: engine.Context{Size: 150_000}}
	p.compact(call{reply: 10, base: 20_000}, new(carried).with(replacement{}, "func cartTotal()"))
	if p.use([]reuse{{"cartTotal", 3}, {"lineItems", 10}, {"taxRate", 11}}); p.Lost != 1 {
		t.Errorf("%d lost", p.Lost)
	}
}

func TestAColdCacheIsPaidForAgain(t *testing.T) {
	for cold, want := range map[bool]float64{false: 10_000 + 1250, true: 1.25 * 101_000} {
		p := play{Context: engine.Context{Size: 101_000}, cached: 100_000}
		if p.send(call{cold: cold, writeCost: 1.25}); p.Cost != want {
			t.Errorf("cold=%t: it cost %.0f; want %.0f", cold, p.Cost, want)
		}
	}
}

func playedWhole(t *testing.T, transcript *tt.Transcript, reported map[string]int) Whole {
	t.Helper()
	home := t.TempDir()
	p := process.Process{Dir: home, Now: time.Now, Getenv: func(name string) string { return map[string]string{"HOME": home}[name] }}
	project, _ := engine.OpenProject(p, "", engine.Options{})
	source, _ := FileSource(project, transcript.File(t))
	source.Rules.Reported = reported
	s, err := Replay(source)
	if err != nil {
		t.Fatal(err)
	}
	return s.Whole
}

// grownTo adds steps of 10,000 tokens on a 1M model.
func grownTo(transcript *tt.Transcript, size int) *tt.Transcript {
	transcript.Model, transcript.Growth = "claude-opus-5", 10_000
	for transcript.Size < size {
		transcript.Commit()
	}
	return transcript
}

func TestStocksThresholdComesFromEvidenceBeforeTheTable(t *testing.T) {
	start := func() *tt.Transcript { return tt.New(20_000).Prompt("Go.") }
	for basis, test := range map[engine.Basis]struct {
		transcript  *tt.Transcript
		reported    map[string]int
		near, count int
	}{
		engine.FromTable:       {grownTo(start(), 350_000), nil, 367_000, 0},
		engine.FromPeaks:       {grownTo(start(), 560_000), nil, 967_000, 0},
		engine.FromCompactions: {grownTo(grownTo(start(), 590_000).Compact(30_000), 100_000), nil, 590_000, 1},
		engine.FromPlugin:      {grownTo(start(), 560_000), map[string]int{"claude-opus-5": 300_000}, 300_000, 1},
	} {
		w := playedWhole(t, test.transcript, test.reported)
		got := w.Thresholds[0]
		if got.Basis != basis || max(got.Lowest-test.near, test.near-got.Lowest) > 100 || w.Stock.Compactions != test.count {
			t.Errorf("%s: got %+v, and %d compactions", basis, got, w.Stock.Compactions)
		}
		// Left to its own evidence, the stock run is the recorded one.
		if share := float64(w.Stock.Input) / float64(w.Recorded); basis != engine.FromPlugin && (share < 0.9 || share > 1.1) {
			t.Errorf("%s: stock's tokens are %.2f of those recorded", basis, share)
		}
	}
}

func TestTheOneHourCacheCostsMoreToWrite(t *testing.T) {
	costOf := func(cache string) float64 {
		usage := tt.Object{"cache_creation_input_tokens": 50_000, "cache_creation": tt.Object{cache: 50_000}}
		reply := tt.Object{"type": "assistant", "message": tt.Object{"id": "m", "model": "claude-sonnet-4-6", "content": "Hello.", "usage": usage}}
		return playedWhole(t, tt.New(0).Prompt("Go.").Record(reply), nil).Stock.Cost
	}
	if short, long := costOf("ephemeral_5m_input_tokens"), costOf("ephemeral_1h_input_tokens"); short != 62_500 || long != 100_000 {
		t.Errorf("%.0f and %.0f", short, long)
	}
}

func TestAFileThatWasLeftOutIsPaidForOnce(t *testing.T) {
	p, next := play{Context: engine.Context{Size: 150_000}}, call{reply: 10, base: 20_000, writeCost: 2}
	p.compact(next, replacement{text: "a line that was kept", tokens: 1000})
	for _, e := range []edit{{"a", "a line that was kept", 3, 500}, {"b", "lost", 3, 700}, {"b", "lost too", 3, 700}, {"c", "read since", 10, 900}} {
		p.rereadFor(e, next)
	}
	if p.Rereads != 1 || p.Size != 21_700 || p.Input != 21_000 {
		t.Errorf("%d read again; size %d; input %d", p.Rereads, p.Size, p.Input)
	}
}

func trial(budget, used int, totals Totals) Trial { return Trial{budget, Range{used, used}, totals} }

func TestTheAdviceSaysWhatABudgetCostsBesideWhatItSaves(t *testing.T) {
	w := Whole{Stock: Totals{Compactions: 2, Cost: 100, Lost: 10}, Ours: Totals{Compactions: 30, Cost: 50, Lost: 300}, Off: Totals{Cost: 99, Lost: 8}}
	w.Budgets = []Trial{
		trial(150_000, 150_000, w.Ours), trial(200_000, 135_000, Totals{Compactions: 12, Cost: 70, Lost: 90}),
		trial(300_000, 300_000, Totals{Compactions: 9, Cost: 120, Lost: 40}),
	}
	w.Budget = w.suitableBudget()
	for _, want := range []string{
		"A budget of 135k suits", "costs 70% of what stock does, for 12 compactions where stock has 2, and 90 code names lost where stock loses 10",
		"it loses 8, and costs 99%",
	} {
		if advice := budgetAdvice(w); !strings.Contains(advice, want) {
			t.Errorf("%q is not in: %s", want, advice)
		}
	}
}

func TestANoteIsPaidFor(t *testing.T) {
	source := sourceOf(t, string(Demo))
	without, _ := Replay(source)
	source.Rules.Settings.Note = true
	with, _ := Replay(source)
	if ours := with.Whole.Ours; ours.Notes != 1 || without.Whole.Ours.Notes != 0 || ours.Cost < without.Whole.Ours.Cost+10_000 || with.Whole.Stock != without.Whole.Stock {
		t.Errorf("with %+v; without %+v", with.Whole, without.Whole)
	}
}

func TestEachRowNamesTheBudgetThatWasUsed(t *testing.T) {
	s, _ := Replay(sourceOf(t, string(Demo)))
	var names []string
	for _, row := range budgets(s.Whole)[1:] {
		names = append(names, row[0])
	}
	if got := strings.Join(names, "; "); got != "stock; as set, 135k; cold, 135k; budget off; 100k; 120k; 135k; 150k" {
		t.Error(got)
	}
	if off := s.Whole.Off; off.Compactions != s.Whole.Stock.Compactions || off.MidTask != s.Whole.Stock.MidTask || off.Minutes > 0 {
		t.Errorf("with no budget: %+v; stock: %+v", off, s.Whole.Stock)
	}
}
