package seam

import (
	"math/rand/v2"
	"testing"
)

// A simulated session follows Claude Code's rules: once armed it asks before
// every call from its ask point on, and whatever the answer it ends the turn
// rather than send a request within cutOff of the model's window. The stock
// client compacts whenever it asks, so it survives every one of these.
type simulated struct {
	*rand.Rand
	setup Setup
	// reports is unset for a client that never tells hooks the model's window.
	reports bool

	window, providerLimit int
	model                 Model
	size, unseenError     int
	estimated             int
	since                 *Progress
	vetoes                int
}

func (s *simulated) chooseModel() {
	s.window = []int{standardWindow, largeWindow}[s.IntN(2)]
	// Behind a gateway the real limit can be lower than the client believes.
	if s.providerLimit = s.window; s.IntN(10) == 0 {
		s.providerLimit = 130_000 + s.IntN(s.window-130_000)
	}
}

// survives runs one agent for some steps.
func (s *simulated) survives(steps int, subagent bool) bool {
	for range steps {
		switch roll := s.IntN(100); {
		case roll == 0:
			s.chooseModel()
			s.model = Model{Name: s.model.Name, Changed: true}
		case roll == 1 && !subagent:
			child := simulated{Rand: s.Rand, setup: s.setup, reports: s.reports, size: 25_000, model: Model{Name: s.model.Name}}
			if child.chooseModel(); !child.survives(40, true) {
				return false
			}
		}
		if !s.call(subagent) {
			return false
		}
		s.step()
	}
	return true
}

func (s *simulated) call(subagent bool) bool {
	const askPoint = 120_000
	for askedTwice := false; s.size >= askPoint; askedTwice = true {
		// Every score is the worst, so that only the safety rules can save the turn.
		m := Moment{Size: s.size - s.unseenError, Estimated: s.estimated, Limits: s.setup.Limits(s.model)}
		live := &Live{AskPoint: askPoint, AskedTwice: askedTwice, Subagent: subagent, Since: s.since}
		if live.Behind = s.IntN(50) == 0; live.Behind {
			m.Size, m.Estimated = m.Size-m.Estimated, 0
		}
		if !Decide(m, 0, Ask{Threshold: 4, Live: live}).Block {
			s.size, s.since = 24_000+s.IntN(57_000), &Progress{}
			break
		}
		if s.vetoes++; s.size >= s.window-cutOff || askedTwice {
			return false
		}
		if s.size <= s.providerLimit {
			break
		}
	}
	return true
}

// step is a reply and its results. Most are small, and a few reach 60k tokens,
// which we may take for a third less than the client does.
func (s *simulated) step() {
	s.model.Peak = max(s.model.Peak, s.size)
	if s.reports {
		s.model.Reported, s.model.Changed = s.window, false
	}
	added := s.IntN([]int{1500, 1500, 1500, 12_000, 60_000}[s.IntN(5)])
	s.unseenError = s.IntN(added/3 + 1)
	s.size, s.estimated = s.size+added, added-s.unseenError
	if s.since != nil {
		s.since = &Progress{s.since.Steps + 1, s.since.Tokens + added}
	}
}

func simulate(sessions int, configure func(*simulated)) (deaths, vetoes int) {
	for seed := range sessions {
		s := simulated{Rand: rand.New(rand.NewPCG(1, uint64(seed))), setup: Setup{Budget: AutoBudget}, size: 25_000, model: Model{Name: "claude-x"}}
		s.chooseModel()
		if configure(&s); !s.survives(150, false) {
			deaths++
		}
		vetoes += s.vetoes
	}
	return deaths, vetoes
}

func TestNoVetoEndsATurn(t *testing.T) {
	for name, configure := range map[string]func(*simulated){
		"as installed":          func(s *simulated) { s.reports = true },
		"any wall":              func(s *simulated) { s.reports, s.setup.Wall = true, 150_000+s.IntN(2_000_000) },
		"an older client":       func(*simulated) {},
		"its user's own window": func(s *simulated) { s.setup.HostWindow = 150_000 + s.IntN(850_000) },
	} {
		if deaths, vetoes := simulate(5000, configure); deaths > 0 || vetoes < 50_000 {
			t.Errorf("%s: %d turns ended by %d vetoes", name, deaths, vetoes)
		}
	}
}

// A supplied wall is used exactly, so one above the real window is fatal where
// the client does not report that window. The manual says so.
func TestAWallAboveAnUnreportedWindowIsTheKnownLimit(t *testing.T) {
	if deaths, _ := simulate(200, func(s *simulated) { s.setup.Wall = largeWindow }); deaths == 0 {
		t.Error("the simulation cannot find a death even where there must be one")
	}
}
