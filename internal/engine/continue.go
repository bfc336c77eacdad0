package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/protocol"
	"should-compact/internal/sessionlog"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/session"
)

// This file answers /compact-continue, and keeps the sessions that one continues.

// maxContinued is how far back a chain of sessions is followed.
const maxContinued = 20

// follows notes the session that the client's process has left for this one, and returns a hint for the user, or "".
func (s *Session) follows(transcript string, hasCommand bool) (hint string) {
	s.logError(s.update(func(state *store.State) { state.Previous = transcript }))
	if !hasCommand || s.Settings.Quiet || s.Settings.DryRun || disk.Size(transcript) == 0 {
		return ""
	}
	return "/compact-continue brings the last session's work into this one."
}

// continueByCommand gives the model an earlier session, and returns what to tell the user.
func (x *exchange) continueByCommand() string {
	x.logError(x.update(func(state *store.State) { x.reportedModel().saveTo(state) }))
	state, err := x.state()
	if err != nil {
		return "Nothing was brought: " + err.Error() + "."
	}
	wanted := strings.TrimSpace(x.event.Text)
	if wanted == "--list" {
		return x.offerChoices()
	}
	from, err := x.chooseEarlier(wanted, &state)
	if err == nil && x.hasBrought(from, &state) {
		return "This session already has " + from.Describe(x.Process.Now()) + "."
	}
	var h Handover
	if err == nil {
		h, err = x.handOver(from, x.Session)
	}
	if err == nil {
		err = x.adopt(h)
	}
	if err != nil {
		return "Nothing was brought: " + err.Error() + ". " + x.offerChoices()
	}
	x.reply.AddText(protocol.Restore, h.Text)
	return fmt.Sprintf("Brought %s: %s tokens.", from.Describe(x.Process.Now()), tokens.Short(h.Tokens))
}

func (s *Session) earlierThanThis() []Earlier {
	return slices.DeleteFunc(s.EarlierSessions(), func(e Earlier) bool { return e.ID == s.ID })
}

// offerChoices lists the sessions, and keeps their order, so that a number still means what was shown.
func (s *Session) offerChoices() string {
	sessions := s.earlierThanThis()
	s.logError(s.update(func(state *store.State) {
		state.Listed = nil
		for _, e := range sessions[:min(len(sessions), maxChoices)] {
			state.Listed = append(state.Listed, e.Transcript)
		}
	}))
	return s.choices("Run /compact-continue with a number or the start of an id:", sessions)
}

// chooseEarlier returns the session that the user has named, or else the one that plainly came before.
func (s *Session) chooseEarlier(wanted string, state *store.State) (Earlier, error) {
	if n, err := strconv.Atoi(wanted); err == nil && wanted[0] != '0' && n >= 1 && n <= len(state.Listed) {
		return s.glanceAt(state.Listed[n-1]), nil
	}
	// The user may have cleared twice, which leaves a session with nothing in it.
	for previous, n := state.Previous, 0; wanted == "" && previous != "" && n < maxContinued; n++ {
		e := s.glanceAt(previous)
		theirs, _ := s.store.Session(e.ID).State("") // without it the chain ends here
		if wasUsed := theirs.Peak > 0; e.Request != "" || e.Fault != "" && wasUsed {
			return e, nil
		}
		previous = theirs.Previous
	}
	switch sessions := s.earlierThanThis(); {
	case len(sessions) == 0:
		return Earlier{}, errors.New("there is no earlier session")
	case wanted == "" && len(sessions) > 1:
		return Earlier{}, errors.New("there are several earlier sessions")
	default:
		return pick(sessions, cmp.Or(wanted, "1"))
	}
}

// hasBrought reports whether the conversation has an earlier session, or will with the next prompt. A rewind undoes it.
func (s *Session) hasBrought(from Earlier, state *store.State) (has bool) {
	at := slices.IndexFunc(state.Continues, func(c store.Continued) bool { return c.ID == from.ID })
	if at < 0 {
		return false
	}
	brought := state.Continues[at].Brought
	isWaiting := !brought.IsZero()
	isIt := func(a session.Attachment) bool { return strings.HasPrefix(a.Text, host.EarlierStart+from.name()) }
	options := s.ReadOptions()
	options.Contents = true
	options.Withdrawn = func(step session.Step) { isWaiting = isWaiting && step.Time.Before(brought) }
	_, _ = s.read(options, func(step session.Step) bool { // a new session has no transcript yet
		options.Withdrawn(step)
		has = slices.ContainsFunc(step.Attachments, isIt)
		return !has
	})
	return has || isWaiting
}

// adopt takes an earlier session's pins, and lets recall reach it and those that it continued.
func (s *Session) adopt(h Handover) error {
	err := s.addFacts(func(logged sessionlog.Facts) (sessionlog.Facts, error) {
		return slices.DeleteFunc(h.pins, func(pin sessionlog.Fact) bool {
			return slices.ContainsFunc(logged, func(f sessionlog.Fact) bool { return f.Text == pin.Text })
		}), nil
	})
	if err != nil {
		return err
	}
	theirs, _ := s.store.Session(h.From.ID).State("") // without it recall reaches only that session
	chain := theirs.Continues
	for i := range chain {
		chain[i].Brought = time.Time{}
	}
	chain = append(chain, store.Continued{ID: h.From.ID, Transcript: h.From.Transcript, Brought: s.Process.Now()})
	return s.update(func(state *store.State) {
		for _, link := range chain {
			isSame := func(c store.Continued) bool { return c.ID == link.ID }
			state.Continues = append(slices.DeleteFunc(state.Continues, isSame), link)
		}
		state.Continues = state.Continues[max(len(state.Continues)-maxContinued, 0):]
	})
}

// continued returns the sessions whose work this one carries on, the nearest first.
func (s *Session) continued() (found []*Session) {
	state, _ := s.state() // without it there are none
	var transcripts []string
	for _, link := range slices.Backward(state.Continues) {
		transcripts = append(transcripts, link.Transcript)
	}
	if handover, ok := s.Host.(host.PlanHandover); ok {
		transcripts = append(transcripts, handover.PlannedIn(s.Transcript))
	}
	for _, transcript := range transcripts {
		if transcript == s.Transcript || disk.Size(transcript) == 0 {
			continue
		}
		if earlier, err := s.openAny(transcript); err == nil {
			found = append(found, earlier)
		}
	}
	return found
}
