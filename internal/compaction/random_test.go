package compaction

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A world is a host and its plugin, which reach the state machine through a binary that keeps failing.
type world struct {
	*rand.Rand
	can   Abilities
	state State
	now   time.Time
	log   []string

	replies int
	// isLarge is set while a compaction is due. It stays set after one whose report got through, until the
	// next reply, as if the transcript lagged: then only the state machine stands in the way of a second.
	isLarge, isReliable bool
	// starts counts the Start actions that the host has yet to act on, and timers those of Wait.
	starts, timers int
	// isCompacting is set from a compaction's beginning to its end, and wasHeard if we know of that beginning.
	isCompacting, wasHeard bool
	// landedAfter is the reply that the last compaction followed, and twice is set once we start another there.
	landedAfter int
	twice       bool
}

// raise delivers an event once or twice, loses it, or crashes between saving the state and replying.
func (w *world) raise(e Event) (actions []Action, saved bool) {
	fate := "once"
	if !w.isReliable {
		fate = []string{"once", "once", "once", "twice", "lost", "crash"}[w.IntN(6)]
	}
	for range map[string]int{"once": 1, "twice": 2, "crash": 1}[fate] {
		w.now = w.now.Add(time.Millisecond)
		e.At, e.Begun.At, e.LastReply = w.now, w.now, strconv.Itoa(w.replies)
		e.IsOurs = w.state.IsPending(w.now, e.LastReply)
		var more []Action
		w.state, more = Next(w.state, e, w.can)
		w.log = append(w.log, strconv.Itoa(int(e.Kind))+" "+fate+": "+outcome(w.state, more))
		if fate == "crash" {
			return nil, true
		}
		if actions = append(actions, more...); slices.Contains(more, Wait) {
			w.timers++
		}
		if slices.Contains(more, Start) {
			if !w.can.Queues {
				w.starts = 0 // it only makes the host compact before its next request, however often it is said
			}
			w.starts++
			w.twice = w.twice || w.starts > 1 || w.isCompacting || w.landedAfter == w.replies
		}
	}
	return actions, fate != "lost"
}

func (w *world) offer(kind Kind) []Action {
	e := Event{Kind: kind}
	if w.isLarge {
		e.Due = due
	}
	actions, _ := w.raise(e)
	return actions
}

func (w *world) reply() {
	w.replies++
	w.isLarge = w.isReliable || w.IntN(3) > 0
}

func (w *world) begin() {
	w.starts = 0
	actions, saved := w.raise(Event{Kind: HostCompacting, Begun: Begun{Kept: 900 * w.IntN(2)}})
	w.isCompacting, w.wasHeard = !slices.Contains(actions, CallOff), saved && !slices.Contains(actions, CallOff)
	if len(actions) == 0 && w.can.CallsOff {
		w.raise(Event{Kind: Failed})
		w.isCompacting, w.wasHeard = w.IntN(2) == 0, false // the plugin calls it off, or the host summarises
	}
}

func (w *world) end() {
	w.isCompacting = false
	if w.IntN(4) == 0 {
		w.raise(Event{Kind: Failed})
		return
	}
	_, saved := w.raise(Event{Kind: Compacted, Report: Report{Name: "done"}})
	w.landedAfter, w.isLarge = w.replies, saved
}

// move makes one of the moves that the host could make now.
func (w *world) move() {
	switch move := w.IntN(8); {
	case move == 0 && w.timers > 0:
		w.timers--
		if !w.isCompacting && w.starts == 0 || w.wasHeard { // else the plugin says that the host is busy
			w.offer(IdleElapsed)
		}
	case move == 1 && w.can.Queues && (!w.isCompacting || w.wasHeard):
		w.offer(Prompted)
	case move == 2 && w.starts == 0:
		w.now = w.now.Add(time.Duration(w.IntN(30)) * time.Second)
	case w.isCompacting:
		w.end()
	case w.starts > 0 && move == 3:
		w.starts = 0
		w.raise(Event{Kind: Declined})
	case w.starts > 0, move == 3:
		w.begin()
	case move == 4:
		w.offer(Prompted)
	case move == 5:
		w.reply()
		w.raise(Event{Kind: TurnEnded, Waits: true})
	case move == 6 && w.IntN(4) == 0:
		w.timers = 0
		w.raise(Event{Kind: Restarted})
	default:
		w.reply()
		w.offer(StepEnded)
	}
	w.wasHeard = w.wasHeard && w.isCompacting
}

func TestNoSessionIsLeftStuckOrCompactedTwice(t *testing.T) {
	visited := map[Phase]bool{}
	for seed := range uint64(6000) {
		w := world{Rand: rand.New(rand.NewPCG(seed, 0)), can: []Abilities{claude, pi, openCode}[seed%3], now: noon, landedAfter: -1}
		for range 1 + w.IntN(60) {
			w.move()
			visited[w.state.Phase] = true
		}
		if w.twice {
			t.Fatalf("seed %d: compacted twice:\n%s", seed, strings.Join(w.log, "\n"))
		}
		// Wherever that has left it, the next reply frees it, and so does time alone.
		byTime := w.state.asOf(w.now.Add(MaxSummaryTime), "")
		w.isReliable = true
		w.reply()
		if byTime.isUnderWay() || !slices.Contains(w.offer(StepEnded), Start) {
			t.Fatalf("seed %d: stuck:\n%s", seed, strings.Join(w.log, "\n"))
		}
	}
	for _, phase := range phases {
		if !visited[phase] {
			t.Errorf("no session reached %s", phase)
		}
	}
}
