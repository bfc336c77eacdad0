package seam

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"
)

// The host here is written from what Claude Code does, with numbers of its own and none of
// ours. It asks before each call from its threshold on, refuses to send past its blocking limit,
// asks once more when the provider refuses, and gives up after three compactions in quick succession.

// A world is the conditions of some sessions.
type world struct {
	setup Setup
	// unreported is set for a client that never tells us the model's window.
	unreported bool
	// providerLimit and blockingLimit are zero where they follow from the window.
	providerLimit, blockingLimit int
	// dense is set when results can be data, at down to 1.5 bytes a token, and not only code and prose.
	dense bool
	// vanishes is set when the binary is removed at some step, and errs when model calls can fail and end a turn.
	vanishes, errs bool
}

// A way is how we take part in a session.
type way int

const (
	stock way = iota
	plugin
	armed
)

type simulated struct {
	*rand.Rand
	world
	way    way
	gone   bool
	window int
	model  Model
	// size is the truth, counted what the provider last said, and estimated our guess at the rest.
	size, counted, estimated int
	since                    *Progress
	// quick counts the compactions in a row that came within three steps of another, and acts what we vetoed or started.
	quick, acts int
}

const armedAt = 120_000

func (s *simulated) chooseModel() { s.window = []int{200_000, 1_000_000}[s.IntN(2)] }

func (s *simulated) threshold() int {
	if s.way == armed {
		return armedAt
	}
	return min(s.window, 400_000) - 33_000
}

func (s *simulated) compact() {
	s.quick++
	if s.since == nil || s.since.Steps > 3 {
		s.quick = 0
	}
	s.size = 24_000 + s.IntN(57_000)
	s.counted, s.estimated, s.since = s.size, 0, &Progress{}
}

func (s *simulated) moment() Moment {
	setup := s.setup
	setup.Budget, setup.Armed, setup.BlockingLimit = AutoBudget, s.way == armed, s.blockingLimit
	if s.way == plugin {
		setup.HostWall = s.threshold() + 33_000
	}
	return Moment{Size: s.counted + s.estimated, Estimated: s.estimated, Limits: setup.Limits(s.model)}
}

// vetoed asks the gate. Every score is the worst, so that only the safety rules can save the turn.
func (s *simulated) vetoed(again bool) bool {
	live := &Live{Armed: s.way == armed, AskedTwice: again, Since: s.since, Behind: s.IntN(50) == 0}
	if s.way == armed {
		live.AskPoint = armedAt
	}
	if s.way != stock && !s.gone && Decide(s.moment(), 0, CompactRequest{Threshold: 4, Live: live}).Block {
		s.acts++
		return true
	}
	s.compact()
	return false
}

// call reports whether the turn survives one model call.
func (s *simulated) call() bool {
	if s.way == plugin && !s.gone && MidTurn(s.moment(), s.IntN(11), 4, Conditions{Since: s.since}).Compact && s.size >= 67_000 {
		s.acts++
		s.compact()
	}
	blocking := cmp.Or(s.blockingLimit, s.window-23_000)
	asked := s.size >= min(s.threshold(), blocking)
	if asked && s.vetoed(false) && s.size >= blocking {
		return false
	}
	if s.errs && s.IntN(20) == 0 {
		return s.call() // the user tries again, in a new turn
	}
	return s.quick < 3 && (s.size <= cmp.Or(s.providerLimit, s.window) || !s.vetoed(asked))
}

// step is a reply and its results. Half of them add under 550 tokens and one in a
// hundred over 12,000, as in real sessions. We take four bytes for a token.
func (s *simulated) step() {
	s.model.Peak = max(s.model.Peak, s.size)
	if !s.unreported || s.way == plugin {
		s.model.Reported, s.model.Changed = s.window, false
	}
	added := min(int(550*math.Exp(1.35*s.NormFloat64())), 100_000)
	bytesPerToken := 2.8 + 1.7*s.Float64()
	if s.dense && s.IntN(4) == 0 {
		bytesPerToken = 1.5 + s.Float64()
	}
	s.counted, s.estimated = s.size, int(float64(added)*bytesPerToken/4)
	s.size += added
	if s.since != nil {
		s.since = &Progress{s.since.Steps + 1, s.since.Tokens + added}
	}
}

func (s *simulated) survives() bool {
	for range 300 {
		if s.IntN(200) == 0 {
			s.chooseModel()
			s.model = Model{Name: s.model.Name, Changed: true}
		}
		s.gone = s.gone || s.vanishes && s.IntN(150) == 0
		if !s.call() {
			return false
		}
		s.step()
	}
	return true
}

func (w world) simulate(way way, sessions int) (lost, acts int) {
	for seed := range sessions {
		s := simulated{Rand: rand.New(rand.NewPCG(1, uint64(seed))), world: w, way: way, size: 25_000, model: Model{Name: "claude-x"}}
		s.chooseModel()
		if !s.survives() {
			lost++
		}
		acts += s.acts
	}
	return lost, acts
}

// The plugin loses no turn. The worlds in which a veto can are those that the manual lists.
func TestWhereATurnIsLost(t *testing.T) {
	const sessions = 2500
	for name, test := range map[string]struct {
		world
		vetoIsFatal bool
	}{
		"as installed":                     {world{}, false},
		"an unreported window":             {world{unreported: true}, false},
		"the user's own window":            {world{setup: Setup{HostWindow: 500_000}}, false},
		"a vanishing binary":               {world{vanishes: true}, false},
		"API errors":                       {world{errs: true}, false},
		"a provider's limit of 140k":       {world{providerLimit: 140_000, errs: true}, false},
		"a lowered blocking limit":         {world{blockingLimit: 140_000}, false},
		"dense results":                    {world{dense: true}, true},
		"a provider's limit of 110k":       {world{providerLimit: 110_000}, true},
		"a wall over an unreported window": {world{unreported: true, setup: Setup{Wall: 1_000_000}}, true},
	} {
		byStock, _ := test.simulate(stock, sessions)
		byPlugin, starts := test.simulate(plugin, sessions)
		byVeto, vetoes := test.simulate(armed, sessions)
		t.Logf("%s: of %d sessions, %d lost a turn in stock, %d with the plugin and %d armed", name, sessions, byStock, byPlugin, byVeto)
		if byStock > 0 || byPlugin > 0 || (byVeto > 0) != test.vetoIsFatal || starts+vetoes == 0 {
			t.Errorf("%s: the manual is wrong about it", name)
		}
	}
}
