package replay

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A History is the outcome of replaying many sessions.
type History struct {
	// Whole is all of the sessions, and ByWindow the same split by the size of their window.
	Whole    Whole   `json:"whole"`
	ByWindow []Whole `json:"by_window"`
	// Budget is the one of those compared that suits them best, or zero.
	Budget     int        `json:"suitable_budget"`
	Comparison Comparison `json:"comparison"`
	Savings    Savings    `json:"savings"`
	Sessions   []Session  `json:"sessions"`
}

// All replays sessions on all cores. It keeps the timelines of that many of the
// largest, and calls progress, from one goroutine at a time, as each finishes.
// A session that cannot be read has its Error set.
func All(sources []Source, timelines int, progress func(done int)) History {
	history := History{Sessions: make([]Session, len(sources))}
	var (
		workers errgroup.Group
		mu      sync.Mutex
		done    int
		drawn   []int
	)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, source := range sources {
		source.untimed = timelines == 0
		workers.Go(func() error {
			s, err := Replay(source)
			if err != nil {
				s.Error = err.Error()
			}
			mu.Lock()
			defer mu.Unlock()
			history.Sessions[i] = s
			drawn = history.keepTimelines(append(drawn, i), timelines)
			done++
			progress(done)
			return nil
		})
	}
	_ = workers.Wait() // each session keeps its own error
	for _, s := range history.Sessions {
		history.add(s)
	}
	history.Budget = history.Whole.Budget
	return history
}

// keepTimelines drops the timelines of all but the largest of some sessions, and returns those that are left.
func (h *History) keepTimelines(sessions []int, most int) []int {
	slices.SortFunc(sessions, func(a, b int) int { return cmp.Or(h.Sessions[b].Peak-h.Sessions[a].Peak, a-b) })
	most = min(most, len(sessions))
	for _, i := range sessions[most:] {
		h.Sessions[i].Points = nil
	}
	return sessions[:most]
}

func (h *History) add(s Session) {
	h.Comparison.Add(s.Comparison)
	h.Savings.Add(s.Savings)
	if s.Steps == 0 {
		return
	}
	h.Whole.add(s.Whole)
	at, found := slices.BinarySearchFunc(h.ByWindow, s.Whole.Window,
		func(w Whole, window int) int { return w.Window - window })
	if !found {
		h.ByWindow = slices.Insert(h.ByWindow, at, Whole{Window: s.Whole.Window})
	}
	h.ByWindow[at].add(s.Whole)
}
