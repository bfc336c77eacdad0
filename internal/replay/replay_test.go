package replay

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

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
		{"claude-sonnet-4-6", 300_000, 1_000_000, 0}, // it has shown a larger one
		{"claude-sonnet-5", 400_000, 1_000_000, 1},
		{"claude-opus-5", 400_000, 1_000_000, 0},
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
	later := played(func(s *config.Settings) { s.Budget.Tokens, s.Sources["budget"] = 300_000, config.Source{} })
	summarised := played(func(s *config.Settings) { s.Summary = true })
	if later.Compactions >= usual.Compactions || later.Input <= usual.Input || summarised.Minutes == 0 || summarised.Cost <= usual.Cost {
		t.Errorf("usual %+v; later %+v; summarised %+v", usual, later, summarised)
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
		if p.send(call{cold: cold}); p.Cost != want {
			t.Errorf("cold=%t: it cost %.0f; want %.0f", cold, p.Cost, want)
		}
	}
}
