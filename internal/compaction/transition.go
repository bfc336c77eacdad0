package compaction

import (
	"cmp"
	"slices"
	"time"
)

// Next returns the state after an event, and what is to be done about it.
func Next(s State, e Event, can Abilities) (State, []Action) {
	if e.Kind == Compacted {
		return s.asOf(e.At, "").compacted(e) // this report can come after the next reply
	}
	s = s.asOf(e.At, e.LastReply)
	switch e.Kind {
	case StepEnded:
		return s.startIfDue(e)
	case Prompted:
		if !can.Queues {
			s = s.dropped() // whatever was under way is over, or the host would not have taken the prompt
		}
		return s.startIfDue(e)
	case TurnEnded:
		if e.Waits && !s.isUnderWay() {
			return s.in(Waiting), []Action{Wait}
		}
	case IdleElapsed:
		switch {
		case s.Phase != Waiting: // the timer is late, and something has happened since the turn ended
		case e.Waits:
			return s, []Action{Hold, Wait}
		default:
			return s.startIfDue(e)
		}
	case Commanded:
		if e.Due != nil {
			return s.start(e) // the user has asked, so nothing holds it back
		}
	case HostCompacting:
		return s.hostCompacting(e, can)
	case Declined, Restarted:
		return s.dropped(), nil
	case Failed:
		return s.calledOff(), nil
	case NoteWritten:
		if s.Note != "" && s.Note == e.Note { // otherwise another compaction has begun since
			s.Note = ""
			return s, []Action{Restore}
		}
	case Rewound:
		s.Current, s.Last = Begun{}, Landed{}
		return s.in(Idle), nil
	case Compacted:
	}
	return s, nil
}

func (s State) in(phase Phase) State {
	s.Phase = phase
	return s
}

// startIfDue starts a compaction, unless one is under way or has landed since the model's last reply.
func (s State) startIfDue(e Event) (State, []Action) {
	switch {
	case s.isUnderWay():
		return s, nil
	case e.Due == nil:
		return s.in(Idle), []Action{Hold}
	case e.LastReply != "" && e.LastReply == s.Last.After:
		return s.in(Idle), nil
	}
	return s.start(e)
}

func (s State) start(e Event) (State, []Action) {
	s.Request = *e.Due
	s.Request.At, s.Request.After = e.At, e.LastReply
	return s.in(Requested), []Action{Start}
}

// hostCompacting answers a compaction with the best that there is: a checkpoint, no compaction at all, or a summary.
func (s State) hostCompacting(e Event, can Abilities) (State, []Action) {
	switch {
	case can.Vetoes && s.HasJustGivenCheckpoint(e.At, Answering):
		return s, nil // the plugin has set the hooks off for the sake of other tools
	case can.Vetoes && e.IsIllTimed:
		return s.dropped(), []Action{Veto}
	case can.Vetoes && s.HasJustGivenCheckpoint(e.At, Summarising):
		return s, []Action{Summarise}
	case e.IsIllTimed:
		return s, nil // the hook will veto it
	case e.Begun.Kept > 0 && e.Begun.Summarised:
		return s.begin(Summarising, e), []Action{Replace}
	case e.Begun.Kept > 0:
		return s.begin(Answering, e), []Action{Replace}
	case e.IsOurs && s.Request.Optional && can.CallsOff:
		return s.calledOff(), []Action{CallOff}
	case can.HookFollows:
		return s, nil
	}
	return s.begin(Summarising, e), []Action{Summarise}
}

func (s State) begin(phase Phase, e Event) State {
	s.Current, s.Note = e.Begun, e.Note
	s.Current.After = e.LastReply
	s.Last.AwaitedReport = ""
	s.Beginnings = slices.Concat(s.Beginnings[max(len(s.Beginnings)+1-maxBeginnings, 0):], []time.Time{s.Current.At})
	return s.in(phase)
}

// dropped forgets a compaction that has come to nothing, so that it holds no other up.
func (s State) dropped() State {
	if s.IsUnanswered() {
		s.Request = Request{}
	}
	s.Current = Begun{}
	return s.in(Idle)
}

// calledOff is dropped, for one that would fail again if it were tried at once.
func (s State) calledOff() State {
	if s.IsUnanswered() {
		s.CalledOffAt = s.Request.Tokens
	}
	return s.dropped()
}

func (s State) compacted(e Event) (_ State, actions []Action) {
	if awaited := s.Last.AwaitedReport; awaited != "" && awaited == e.Report.Name {
		s.Last.AwaitedReport = ""
	} else {
		wasAskedFor := s.wasAskedFor(e.Report)
		s.Last = s.landing(e, wasAskedFor)
		s.Phase, s.Current, s.CalledOffAt = Idle, Begun{}, 0
		actions = append(actions, Record)
		if wasAskedFor && !s.Last.NoSummary {
			actions = append(actions, Notify)
		}
	}
	if s.Last.Kept == 0 { // of two reports, only one has a way to reach the model
		actions = append(actions, Restore)
	}
	return s, actions
}

// wasAskedFor reports whether a compaction has the ID of our request, or began just after it.
func (s State) wasAskedFor(report Report) bool {
	delay := report.Began.Sub(s.Request.At)
	return s.IsUnanswered() && !s.Current.At.IsZero() &&
		(report.ID == s.Request.ID || delay > -time.Second && delay < MaxStartTime)
}

func (s State) landing(e Event, wasAskedFor bool) Landed {
	begun := s.Current
	if begun.At.IsZero() {
		begun = e.Begun
	}
	if e.Report.HasSummary && !begun.Summarised { // any checkpoint did not reach the host
		begun.Kept, begun.Inventory = 0, nil
	}
	switch {
	case wasAskedFor:
		begun.Origin = s.Request.Origin
	case begun.Origin == "" && e.Report.IsManual:
		begun.Origin = ByUser
	case begun.Origin == "":
		begun.Origin = ByHost
	}
	begun.At, begun.After = e.At, cmp.Or(e.LastReply, begun.After)
	return Landed{
		Begun: begun, NoSummary: begun.Kept > 0 && !begun.Summarised,
		AwaitedReport: e.Report.Other, Offset: e.Report.Offset,
	}
}
