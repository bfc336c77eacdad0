package checkpoint

import (
	"math"
	"slices"

	"should-compact/session"
	"should-compact/signals"
)

// This file says what a checkpoint holds. Each piece has a tier, and [page.fit] gives out room by this table.

type tier uint8

// The tiers, in the order of their claim to room.
const (
	unread            tier = iota // the last step, and all that came after it
	currentRequest                // what started the turn in hand, whatever has steered it, and a brief
	pins                          // pinned facts, and the agent's note to itself
	standing                      // git, the checks, the files by name, open tasks and running jobs
	failures                      // the output of each check that still fails
	earlierRequests               // the first, and then the newest
	questions                     // the agent's messages that the user answered in a word, or by number
	rules                         // rules files, the latest plan, and the skills of this request
	latestConclusions             // the messages that ended the last three turns
	inherited                     // what a fork begins with; an earlier session's tasks, plan and last word
	reports                       // those of subagents and of background work
	latestResults                 // the last calls of the work in hand, with their inputs and results
	landmarks                     // commits, refusals, dropped approaches, outside acts, what followed an order
	conclusions                   // the messages that ended earlier turns, and earlier plans
	earlierState                  // how things stood in earlier sessions
	earlierWork                   // the rest of an earlier session's checkpoint
	explanations                  // what the agent said between calls, if it is long or gives a reason
	hostMessages                  // whatever else the client told the model
	earlierSkills                 // those that do not fit are named
	trail                         // a line for each other call and remark
	tierCount
)

// A quota is a tier's sizes, in bytes. A token is about two and a half.
type quota struct {
	// Each piece gets short, and then each gets long. A call that gets less than leastText is only a line.
	short, long int
	// full and brief are the most that the tier takes of the full checkpoint and of the short one.
	full, brief int
}

// all sets no limit, and leastText is the least of a text that is worth showing.
const all, leastText = math.MaxInt32, 300

var quotas = [tierCount]quota{
	unread:            {short: 300, long: all, full: all},
	currentRequest:    {short: 300, long: all, full: all, brief: 4000},
	pins:              {short: 300, long: all, full: all, brief: 5000},
	standing:          {short: 300, long: all, full: all, brief: 4000},
	failures:          {short: 600, long: 4000, full: 8000, brief: 1000},
	earlierRequests:   {short: 300, long: 30_000, full: all, brief: all},
	questions:         {short: 4000, long: all, full: 12_000, brief: 3000},
	rules:             {short: 300, long: all, full: all},
	latestConclusions: {short: 300, long: all, full: all, brief: 1500},
	inherited:         {short: 300, long: 30_000, full: all, brief: 1500},
	reports:           {short: 8000, long: all, full: 20_000, brief: 3000},
	latestResults:     {short: 200, long: 8000, full: 20_000},
	landmarks:         {short: 300, long: 1000, full: 8000, brief: 1500},
	conclusions:       {short: 800, long: 800, full: all},
	earlierState:      {short: 600, long: 3000, full: 6000},
	earlierWork:       {short: 600, long: 8000, full: 12_000},
	explanations:      {short: 600, long: 2000, full: 5000},
	hostMessages:      {short: 300, long: 2500, full: 4000},
	earlierSkills:     {short: all, long: all, full: 4000},
	trail:             {short: 300, long: 300, full: 6000},
}

const (
	// lastConclusions and lastCalls are how many count as the latest.
	lastConclusions, lastCalls = 3, 20
	// longRemark is the size from which a remark does more than announce a call.
	longRemark = 400
)

// assignTiers sorts the conversation.
func (p *page) assignTiers() {
	r := p.record
	// These hold the numbers of replies.
	followsOrder, asks := map[int]bool{}, map[int]bool{}
	for _, e := range r.entries {
		if e.kind == request && !e.startsTurn {
			followsOrder[e.reply+1] = true
		} else if e.kind == toolCall && e.call.action == session.Question {
			asks[e.reply] = true
		}
	}
	ended, planned := 0, false
	for _, x := range slices.Backward(p.conversation) {
		switch {
		case x.kind == request && x.line >= r.requestLine, x.isBrief:
			x.tier = currentRequest
		case x.kind == ownNote:
			x.tier = pins
		case r.isUnread(x.entry) && !p.isShort:
			x.tier = unread
		case x.kind == request:
			x.tier = earlierRequests
		case x.kind == plan && !planned:
			x.tier, planned = rules, true
		case x.kind == conclusion && ended < lastConclusions && !x.isAnswered:
			x.tier = latestConclusions
		case x.isAnswered, x.kind == remark && asks[x.reply]:
			x.tier = questions
		case x.kind == conclusion, x.kind == plan:
			x.tier = conclusions
		case x.kind == report && x.text != "":
			x.tier = reports
		case x.kind == hostMessage:
			x.tier = hostMessages
		case x.kind == toolCall && r.checks.stillFails(x.entry):
			x.tier = failures
		case x.kind == toolCall && x.call.isLatest && !p.isShort && !r.isClosed():
			x.tier = latestResults
		case x.kind == remark && !x.givesUp && (x.size >= longRemark || signals.Explains(x.text)):
			x.tier = explanations
		case x.givesUp, x.kind == report, x.kind == toolCall && (x.call.isLandmark || r.isUnread(x.entry)),
			!p.isShort && (x.kind == event || followsOrder[x.reply]):
			x.tier = landmarks
		default:
			x.tier = trail
		}
		if x.kind == conclusion {
			ended++
		}
	}
}
