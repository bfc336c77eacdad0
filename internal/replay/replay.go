// Package replay plays back recorded sessions. It scores each moment from its
// past alone, as a hook would have, plays the whole session with our compactions
// and with the host's, and judges both by what really followed. Its
// memory does not grow with the length of a session. Start at [Replay].
package replay

import (
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"should-compact/internal/engine"
	"should-compact/internal/host/hosts"
	"should-compact/internal/prune"
	"should-compact/seam"
	"should-compact/session"
)

// A Source is a recorded session, and the rules of the host that it ran in.
type Source struct {
	Name  string
	Rules engine.Rules
	// untimed spares working out a timeline that nobody will draw.
	untimed bool
	// Read feeds its steps to visit, and describes what it could not read.
	Read func(visit func(session.Step) bool) (gaps []string, err error)
}

// FileSource returns the session in a file of any host.
func FileSource(project engine.Project, path string) (Source, error) {
	project, err := project.For(hosts.ForFile(path))
	read := func(visit func(session.Step) bool) ([]string, error) {
		options := project.ReadOptions()
		options.AsRecorded = true // what was later taken back did fill the context
		options.Contents = true
		return project.Host.Read(path, options, visit)
	}
	return Source{Name: path, Rules: project.Rules, Read: read}, err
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
	Whole       Whole      `json:"whole"`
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
	// OurTokens is the size that the context would have had with our compactions, where Tokens is the recorded one.
	OurTokens int `json:"our_tokens"`
	// Cause says what triggered a compaction.
	Cause string `json:"cause,omitempty"`
}

// maxPoints bounds the timeline.
const maxPoints = 2000

// Replay reads a session to its end.
func Replay(source Source) (Session, error) {
	// The scout follows only the sizes, as they are read, and so is well ahead of the playing.
	scout := source.Rules.Playback()
	s, err := replay(source, source.Rules.Playback(), func(step session.Step) bool {
		scout.Add(step)
		return !scout.Revised
	})
	if err != nil || !scout.Revised {
		return s, err
	}
	// Its start was played with the wrong window or threshold.
	return replay(source, scout.Again(), func(session.Step) bool { return true })
}

// replay plays a session. worthPlaying is shown every step, and the playing is given up once it returns false.
func replay(source Source, playback *engine.Playback, worthPlaying func(session.Step) bool) (Session, error) {
	r := player{Session: Session{Name: source.Name}, playback: playback, stride: 1, untimed: source.untimed}
	settings := source.Rules.Settings
	r.plays.playback, r.plays.settings = playback, settings
	r.plays.carried = carried{shown: map[string]shownFile{}, made: map[int]replacement{}}
	r.races.threshold = int(settings.Threshold)
	// Reading, counting and judging each take about a third of the time, so they overlap.
	const batchSize, inFlight = 16, 8
	read, counted := make(chan []costedStep, inFlight), make(chan []costedStep, inFlight)
	saved := savingsCounter{settings: settings, context: prune.NewContext(settings.PruneProtect)}
	var givenUp atomic.Bool
	var stages sync.WaitGroup
	stages.Go(func() {
		names := lossCounter{seed: maphash.MakeSeed(), firstCut: map[uint64]int{}}
		for batch := range read {
			for i := 0; i < len(batch) && !givenUp.Load(); i++ {
				batch[i] = names.observe(batch[i].Step)
				saved.observe(&batch[i].Step)
			}
			counted <- batch
		}
		close(counted)
		if !givenUp.Load() {
			saved.countPrunable()
		}
	})
	stages.Go(func() {
		for batch := range counted {
			for i := 0; i < len(batch) && !givenUp.Load(); i++ {
				r.follow(&batch[i])
			}
		}
	})
	batch := make([]costedStep, 0, batchSize)
	gaps, err := source.Read(func(step session.Step) bool {
		if !worthPlaying(step) {
			givenUp.Store(true)
			return true
		}
		batch = append(batch, costedStep{Step: step})
		if len(batch) == batchSize {
			read <- batch
			batch = make([]costedStep, 0, batchSize)
		}
		return true
	})
	read <- batch
	close(read)
	stages.Wait()
	if givenUp.Load() {
		return r.Session, err
	}
	r.listOurs(r.plays.end())
	r.Gaps, r.Whole = gaps, r.plays.result()
	r.Comparison, r.Savings = r.races.result, saved.Savings
	return r.Session, err
}

// A player follows one session.
type player struct {
	Session
	playback *engine.Playback
	races    races
	plays    plays

	last Point
	// recorded is the reasoning of last at its recorded size.
	recorded        string
	moments, stride int
	untimed         bool
	// line is that of the latest step that was judged.
	line int
}

func (r *player) follow(next *costedStep) {
	step := &next.Step
	r.playback.Add(*step)
	r.races.observe(next)
	if step.Kind == session.Reply && step.Tokens > 0 {
		r.listOurs(r.plays.request(next))
	}
	r.plays.carried.add(*step)
	switch step.Kind {
	case session.Compaction:
		r.compacted(step)
		r.plays.byUser = step.Manual && !step.Checkpoint
	case session.Reply:
		r.Steps++
		r.plays.replies++
		r.judge(step)
	case session.Prompt:
		r.judge(step)
	}
}

func (r *player) compacted(step *session.Step) {
	// A session that was forked from another can begin with a compaction.
	if r.last.Tokens > 0 {
		point := r.last
		point.Line, point.Cause = step.Line, "automatic"
		point.Reasoning = r.recorded
		if step.Manual {
			point.Cause = "manual"
		}
		if step.Tokens > 0 {
			point.Tokens = step.Tokens
		}
		r.Compactions = append(r.Compactions, point)
		r.Peak = max(r.Peak, point.Tokens)
	}
	r.last, r.plays.recorded = Point{}, 0
}

// listOurs lists a compaction of ours, if there is a reason for one.
func (r *player) listOurs(j engine.Judgement, reason string) {
	if reason == "" {
		return
	}
	j.Resize(j.Moment.Size)
	point := r.last
	point.Step, point.Line = r.Steps, r.line
	point.OurTokens, point.Cause = j.Moment.Size, reason
	point.Score, point.Verdict = j.Score, j.Verdict
	point.Summary, point.Reasoning = j.Summary, j.Reasoning
	r.Ours = append(r.Ours, point)
}

func (r *player) judge(step *session.Step) {
	j := r.playback.Judge()
	m := j.Moment
	r.plays.note(step, j)
	r.line = step.Line
	if m.Size == 0 {
		return
	}
	ours := r.plays.ours.Size
	if r.plays.recorded > 0 {
		ours += m.Size - r.plays.recorded
	}
	a := j.Assessment
	if ours != m.Size && r.moments%r.stride == 0 && !r.untimed {
		j.Resize(ours)
	}
	r.recorded = a.Reasoning
	r.last = Point{Step: r.Steps, Line: step.Line, Tokens: m.Size, Score: a.Score, Verdict: a.Verdict,
		Summary: a.Summary, Reasoning: j.Reasoning, OurTokens: ours}
	r.Peak = max(r.Peak, m.Size)
	r.Budget, r.Wall = m.Limits.Budget, m.Limits.Wall
	r.plot(r.last)
	// The host asks before each model call: after a step's results, or a prompt.
	if r.plays.asked {
		r.races.offer(step, m, a.Score, r.plays.atSeam)
	}
}

func (r *player) plot(point Point) {
	if r.moments%r.stride == 0 {
		r.Points = append(r.Points, point)
	}
	r.moments++
	if len(r.Points) == maxPoints {
		for i := range maxPoints / 2 {
			r.Points[i] = r.Points[2*i]
		}
		r.Points, r.stride = slices.Delete(r.Points, maxPoints/2, maxPoints), 2*r.stride
	}
}
