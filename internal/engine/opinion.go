package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"should-compact/internal/host"
	"should-compact/internal/protocol"
	"should-compact/internal/scorer"
	"should-compact/internal/store"
	"should-compact/seam"
	"should-compact/session"
	"should-compact/signals"
)

// This file gets a second opinion on a doubtful score. The answer is kept in the
// state, and counts in every judgement until the session moves on.
//
// A hook runs the scorer's command itself. A plugin does not wait long for the binary, and
// only it can reach a model. It is told to consult, and sends its event again with any answer.

const (
	// maxOpinions is how many are asked for between two compactions. Ordinary steps are so many that they
	// would use all of those at once, so they get maxRoutineOpinions, spread from the budget to the wall.
	maxOpinions, maxRoutineOpinions = 8, 4
	// maxOpinionWait is the longest that a turn waits for one.
	maxOpinionWait = 5 * time.Second
	// maxScorerTime leaves our own score time to count, as the host gives up on a hook after a minute.
	maxScorerTime = 50 * time.Second
)

// momentID identifies the end of a session by its last reply, and anything that has been asked since.
func momentID(tail session.Tail) string {
	since := ""
	for _, step := range slices.Backward(tail.Steps) {
		if step.Kind == session.Reply {
			break
		} else if step.Kind != session.Notice {
			since += step.Text + "\n"
		}
	}
	return fmt.Sprintf("%s/%x", lastReplyID(tail), host.Hash(since))
}

// applyOpinion puts an opinion that has been given about this moment in place of our own score.
func applyOpinion(j *Judgement, tail session.Tail, opinions store.Opinions) {
	if opinions.Moment == "" || opinions.Moment != momentID(tail) {
		return
	}
	latest := opinions.Latest
	if latest.Outcome != store.Used || latest.Score == nil {
		j.Reasoning += whyNotUsed(opinions.Fault)
		return
	}
	theirs := j.Rescored(*latest.Score, signals.Boundary(latest.Boundary), opinions.Reasoning)
	j.Assessment, _ = j.Adopt(theirs) // ours stands if a signal has changed since
}

func whyNotUsed(fault string) string {
	if fault == "" {
		return ""
	}
	return " The scorer's second opinion was not used, so this is our own score: " + fault + "."
}

func (s *Session) hasScorerCommand() bool {
	return s.Settings.Scorer != "" && s.Process.Getenv(scorer.Nested) == ""
}

// claimOpinion counts a question about a moment, unless it has had one or the session has had enough.
func (s *Session) claimOpinion(j Judgement, tail session.Tail, state *store.State) bool {
	opinions, limits := &state.Opinions, j.Moment.Limits
	if opinions.Count >= maxOpinions || opinions.Moment == momentID(tail) {
		return false
	}
	if j.Verdict != seam.Compact && j.Moment.Evidence.Phase != signals.BetweenTurns {
		gap := (limits.Wall - signals.Margin - limits.Budget) / maxRoutineOpinions
		if opinions.Routine >= maxRoutineOpinions || opinions.Routine > 0 && j.Moment.Size < opinions.RoutineAt+gap {
			return false
		}
		opinions.Routine++
		opinions.RoutineAt = j.Moment.Size
	}
	opinions.Count++
	opinions.Moment, opinions.Reasoning, opinions.Fault = momentID(tail), "", ""
	opinions.Latest = store.Opinion{Asked: s.Process.Now(), Outcome: store.Awaited, OurScore: j.Score}
	return true
}

func (s *Session) scorerQuestion(payload any, tail session.Tail, j Judgement) scorer.Question {
	log, _ := s.files.Log() // a scorer can do without
	return scorer.NewQuestion(payload, tail, log.Text, j.Assessment)
}

// saveOpinion notes what came of the latest question, in the state and in the history.
func (s *Session) saveOpinion(opinion scorer.Opinion, late bool, j Judgement) error {
	return s.update(func(state *store.State) {
		opinions, latest := &state.Opinions, &state.Opinions.Latest
		opinions.Fault, latest.Outcome = opinion.Fault(), outcomeOf(opinion, late)
		if said := opinion.Said; said != nil {
			latest.Score, opinions.Reasoning = &said.Score, said.Reasoning
			if said.Boundary != nil {
				latest.Boundary = string(*said.Boundary)
			}
		}
		s.record(store.Entry{
			Kind: store.Decision, Action: "consult", Opinion: latest, DryRun: s.Settings.DryRun,
			Tokens: j.Moment.Size, Budget: j.Moment.Limits.Budget, Score: &latest.OurScore,
			Milliseconds: new(s.Process.Now().Sub(latest.Asked).Milliseconds()),
		}, state.Last.At)
	})
}

func outcomeOf(opinion scorer.Opinion, late bool) store.Outcome {
	switch {
	case opinion.Said == nil:
		return store.Failed
	case late:
		return store.Late
	case opinion.Err != nil:
		return store.Inconsistent
	}
	return store.Used
}

// scorerTime returns how long a scorer may take. With waitedFor, a turn is held up meanwhile.
func (r Rules) scorerTime(waitedFor bool) time.Duration {
	if waitedFor {
		return min(time.Duration(r.Settings.Timeout), maxOpinionWait)
	}
	return min(time.Duration(r.Settings.Timeout), maxScorerTime)
}

// consultForHook runs the scorer's command about a veto that turns on a doubtful score.
func (s *Session) consultForHook(j Judgement, c circumstances, payload any, tail session.Tail) error {
	if !seam.Uncertain(j.Moment, j.Assessment, s.compactRequest(&j, c)) {
		return nil
	}
	claimed := false
	err := s.update(func(state *store.State) { claimed = s.claimOpinion(j, tail, state) })
	if err != nil || !claimed {
		return err
	}
	// A timeout that the user has set for a slow command is kept to.
	_, chosen := s.Settings.Sources["timeout"]
	timeout := s.scorerTime(!chosen)
	return s.saveOpinion(scorer.Consult(s.Settings.Scorer, timeout, s.scorerQuestion(payload, tail, j)), false, j)
}

// consultForQuery does the same for a question from outside a session, which keeps no state.
func (s *Session) consultForQuery(j *Judgement, c circumstances, payload any, tail session.Tail) {
	if !s.hasScorerCommand() || !seam.Uncertain(j.Moment, j.Assessment, s.compactRequest(j, c)) {
		return
	}
	opinion := scorer.Consult(s.Settings.Scorer, s.scorerTime(false), s.scorerQuestion(payload, tail, *j))
	if opinion.Err == nil {
		j.Assessment, _ = j.Adopt(*opinion.Said) // it has been checked
	}
	j.Reasoning += whyNotUsed(opinion.Fault())
	s.Process.Debugf("%s", j.Reasoning)
	s.decideVeto(j, c)
}

// consultsFirst tells the plugin to get an opinion, if one could change whether a
// compaction happens at this moment. The decision then waits for the event to come again.
func (x *exchange) consultsFirst(j Judgement, tail session.Tail, state *store.State,
	compacts func(Judgement) bool) bool {
	byModel := x.Settings.Scorer == "" && x.Settings.ScorerModel != ""
	if !byModel && !x.hasScorerCommand() || x.event.Consulted != "" {
		return false
	}
	turnsOnScore := j.Doubtful(func(score int) bool {
		rescored := j
		rescored.Score = score
		return compacts(rescored)
	})
	if !turnsOnScore || state.IsPending(x.Process.Now(), lastReplyID(tail)) || !x.claimOpinion(j, tail, state) {
		return false
	}
	consult := protocol.Action{Type: protocol.Consult, Name: momentID(tail)}
	consult.Milliseconds = x.opinionTime().Milliseconds()
	if byModel {
		consult.Models = []string{x.modelNamed(x.Settings.ScorerModel)}
		consult.Text = x.scorerQuestion(x.scorerPayload(), tail, j).String()
	}
	x.reply.Add(consult)
	return true
}

// consultAboutVeto has the plugin get an opinion, for the hook that is called after it.
func (x *exchange) consultAboutVeto(j Judgement, c circumstances, tail session.Tail) {
	if !x.Settings.HasScorer() {
		return
	}
	passes := func(j Judgement) bool { return !seam.Decide(j.Moment, j.Score, x.compactRequest(&j, c)).Block }
	x.logError(x.update(func(state *store.State) { x.consultsFirst(j, tail, state, passes) }))
}

func (x *exchange) opinionTime() time.Duration {
	return x.scorerTime(x.event.Type != protocol.OnTimer && x.event.Type != protocol.OnAnswer)
}

func (x *exchange) scorerPayload() any {
	return map[string]string{"host": x.Host.Name(), "event": string(x.event.Type)}
}

// takeOpinion keeps the answer that an event has come again with, or gets it from the scorer's command.
// It reports whether the session is still at the moment that was asked about, as it is for any other event.
func (x *exchange) takeOpinion(tail session.Tail) (current bool, err error) {
	if x.event.Consulted == "" {
		return true, nil
	}
	state, err := x.state()
	if err != nil || state.Opinions.Moment != x.event.Consulted || state.Opinions.Latest.Outcome != store.Awaited {
		return false, err // another question has been asked since
	}
	current = x.event.Consulted == momentID(tail) && !x.event.Occupied
	j := x.judge(tail, &state)
	opinion := scorer.Check(j.Assessment, x.event.Opinion)
	if current && x.hasScorerCommand() {
		opinion = scorer.Consult(x.Settings.Scorer, x.opinionTime(), x.scorerQuestion(x.scorerPayload(), tail, j))
	}
	return current, x.saveOpinion(opinion, !current, j)
}

// modelNamed completes a name such as haiku, in a host that lists its models. It stays with
// the session's provider, so that the conversation goes nowhere that the user has not named.
func (x *exchange) modelNamed(name string) string {
	if _, listed := x.event.Windows[name]; listed {
		return name
	}
	provider, _, _ := strings.Cut(x.event.Model, "/")
	newest := ""
	for model := range x.event.Windows {
		if id, theirs := strings.CutPrefix(model, provider+"/"); theirs && strings.Contains(id, name) {
			newest = max(newest, model)
		}
	}
	return cmp.Or(newest, name)
}
