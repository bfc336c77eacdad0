// Package hindsight replays recorded sessions. It scores each moment from its
// past alone, as a hook would have, and then judges the choice of moment by
// what really followed. Its memory does not grow with the length of a session.
// Start at [Replay].
package hindsight

import (
	"slices"
	"sync"

	"should-compact/seam"
	"should-compact/session"
	"should-compact/signals"
)

// A Source feeds a session's steps to visit, and describes what it could not read.
type Source func(visit func(session.Step) bool) (gaps []string, err error)

// Policy is the settings that a replay applies.
type Policy struct {
	Setup       seam.Setup
	Threshold   int
	ArchiveOver int
	Protect     []string
}

// A Session is the outcome of replaying one session.
type Session struct {
	Name  string `json:"name"`
	Steps int    `json:"steps"`
	Peak  int    `json:"peak_tokens"`
	// Budget and Wall are those in force at the end.
	Budget int `json:"budget"`
	Wall   int `json:"wall"`
	// Points is the score along the session, thinned evenly in a long one.
	Points []Point `json:"points,omitempty"`
	// Compactions are the host's, and Ours where we would have compacted.
	Compactions []Point    `json:"compactions"`
	Ours        []Point    `json:"ours"`
	Comparison  Comparison `json:"comparison"`
	Savings     Savings    `json:"savings"`
	Gaps        []string   `json:"gaps,omitempty"`
	Error       string     `json:"error,omitempty"`
}

// A Point is one moment of a session.
type Point struct {
	// Step counts the model's replies so far.
	Step      int          `json:"step"`
	Line      int          `json:"line"`
	Tokens    int          `json:"tokens"`
	Score     int          `json:"score"`
	Verdict   seam.Verdict `json:"verdict"`
	Summary   string       `json:"summary"`
	Reasoning string       `json:"reasoning"`
	// Cause says what triggered a compaction.
	Cause string `json:"cause,omitempty"`
}

const (
	// mostPoints bounds the timeline.
	mostPoints = 2000
	// residue is the context after a simulated compaction: the median of real ones.
	residue = 48_000
)

// Replay reads a session to its end.
func Replay(name string, source Source, policy Policy) (Session, error) {
	r := replay{Session: Session{Name: name}, policy: policy, stride: 1, races: races{threshold: policy.Threshold}}
	// Reading, counting and judging each take about a third of the time, so they overlap.
	const batchSize, inFlight = 16, 8
	read, counted := make(chan []costed, inFlight), make(chan []costed, inFlight)
	saved := saver{policy: policy}
	var stages sync.WaitGroup
	stages.Go(func() {
		var names carry
		for batch := range read {
			for i := range batch {
				batch[i] = names.observe(batch[i].Step)
				saved.observe(&batch[i].Step)
			}
			counted <- batch
		}
		close(counted)
		saved.settle()
	})
	stages.Go(func() {
		for batch := range counted {
			for i := range batch {
				r.follow(&batch[i])
			}
		}
	})
	batch := make([]costed, 0, batchSize)
	gaps, err := source(func(step session.Step) bool {
		if batch = append(batch, costed{Step: step}); len(batch) == batchSize {
			read <- batch
			batch = make([]costed, 0, batchSize)
		}
		return true
	})
	read <- batch
	close(read)
	stages.Wait()
	r.Gaps, r.Comparison, r.Savings = gaps, r.races.result, saved.Savings
	return r.Session, err
}

type replay struct {
	Session
	policy Policy
	tail   session.Tail
	reader signals.Reader
	model  seam.Model
	races  races

	last            Point
	moments, stride int
	// dropped is how much smaller the context would be for our compactions so
	// far, and since the progress after the latest of anyone's.
	dropped int
	since   *seam.Progress
	base    int
}

func (r *replay) follow(next *costed) {
	step := &next.Step
	r.tail.Push(*step)
	r.races.observe(next)
	switch step.Kind {
	case session.Compaction:
		r.compacted(step)
	case session.Reply:
		r.Steps++
		if step.Model != r.model.Name {
			r.model = seam.Model{Name: step.Model}
		}
		r.model.Peak = max(r.model.Peak, step.Tokens)
		if r.since != nil {
			r.since.Steps++
		}
		r.judge(step)
	case session.Prompt:
		r.judge(step)
	}
}

func (r *replay) compacted(step *session.Step) {
	// A session that was forked from another can begin with a compaction.
	if r.last.Tokens > 0 {
		point := r.last
		point.Line, point.Cause = step.Line, "automatic"
		if step.Manual {
			point.Cause = "manual"
		}
		if step.Tokens > 0 {
			point.Tokens = step.Tokens
		}
		r.Compactions, r.Peak = append(r.Compactions, point), max(r.Peak, point.Tokens)
	}
	r.last, r.dropped, r.since, r.base = Point{}, 0, &seam.Progress{}, 0
}

func (r *replay) judge(step *session.Step) {
	m := seam.Moment{Evidence: r.reader.Read(r.tail), Size: r.tail.Size(), Limits: r.policy.Setup.Limits(r.model)}
	if m.Size == 0 {
		return
	}
	a := seam.Assess(m)
	r.last = Point{Step: r.Steps, Line: step.Line, Tokens: m.Size, Score: a.Score, Verdict: a.Verdict, Summary: a.Summary, Reasoning: a.Reasoning}
	r.Peak, r.Budget, r.Wall = max(r.Peak, m.Size), m.Limits.Budget, m.Limits.Wall
	r.plot(r.last)
	// The host asks before each model call: after a step's results, or a prompt.
	if step.Kind == session.Prompt || len(step.Calls) > 0 && m.Evidence.OpenCall == nil {
		r.races.ask(step, m, a.Score)
		r.simulate(m)
	}
}

func (r *replay) plot(point Point) {
	if r.moments%r.stride == 0 {
		r.Points = append(r.Points, point)
	}
	if r.moments++; len(r.Points) == mostPoints {
		for i := range mostPoints / 2 {
			r.Points[i] = r.Points[2*i]
		}
		r.Points, r.stride = slices.Delete(r.Points, mostPoints/2, mostPoints), 2*r.stride
	}
}

// simulate asks the gate as the armed host would, had our compactions happened.
func (r *replay) simulate(m seam.Moment) {
	m.Size = max(m.Size-r.dropped, min(m.Size, residue))
	if r.since != nil {
		if r.base == 0 {
			r.base = m.Size
		}
		r.since.Tokens = m.Size - r.base
	}
	if m.Limits.Budget == 0 || m.Size < m.Limits.Budget {
		return
	}
	d := seam.Decide(m, r.last.Score, seam.Ask{Threshold: r.policy.Threshold, Live: &seam.Live{AskPoint: m.Limits.Budget, Since: r.since}})
	if d.Block || d.Rule == seam.Unmeasured {
		return
	}
	point := r.last
	point.Cause = d.Reason
	r.Ours = append(r.Ours, point)
	r.dropped, r.since, r.base = r.last.Tokens-residue, &seam.Progress{}, 0
}
