package checkpoint

import (
	"slices"
	"strings"

	"should-compact/session"
)

// This file says what has the first claim on a full checkpoint's room. What cannot be
// read again may use all of it. The rest has shares, and what is left over stays unused.

// The shares, in percent.
const (
	// firstShare is for each thing that must not be crowded out, before any of them grows.
	firstShare = 8
	// The files get leastFilesShare before long pasted prompts grow, and no more once the work is finished.
	leastFilesShare, filesShare, outlinesShare = 20, 60, 8
	// The trail is the routine tool calls, and the agent's remarks between them.
	trailShare, inputsShare, resultsShare = 10, 10, 6
	// Before the files grow, the older conclusions have conclusionsShare for their starts and their ends.
	conclusionsShare, reportsShare, briefsShare = 12, 15, 10
	earlierSkillsShare                          = 5
)

const (
	// latestConclusions come before the user's older requests.
	latestConclusions, latestBriefs = 3, 2
	// These are ages, in replies. Up to them, calls keep their results, calls keep their inputs, and briefs are kept.
	resultsFor, inputsFor, lately = 6, 12, 40
	// longestTyped is the size from which a request has probably been pasted.
	longestTyped = 8000
	// explanation is the size from which a remark does more than announce a call.
	explanation = 800
)

// groups are the parts of a checkpoint by their claim. Each has the newest first.
type groups struct {
	unread, currentRequests, requests, guidance, earlierSkills []*part
	latestConclusions, conclusions, reports, landmarks         []*part
	// responses are the replies that explain something, and those that follow a
	// request in the middle of a turn, so that an order stands beside what was done about it.
	responses, trail, briefs []*part
	// These are calls, which are in another group too.
	inputs, results []*part
}

func (p *page) groupByClaim() (g groups) {
	responds, asks := map[int]bool{}, map[int]bool{}
	for _, x := range p.conversation {
		switch {
		case x.kind == request && !x.startsTurn:
			responds[x.replyIndex+1] = true
		case x.kind == remark && x.size >= explanation:
			responds[x.replyIndex] = true
		case x.kind == toolCall && x.call.action == session.Question:
			asks[x.replyIndex] = true
		}
	}
	hasPlan := false
	for _, x := range slices.Backward(p.conversation) {
		inCurrentTurn := x.line >= p.requestLine
		// What leads up to a question is meant for the user, as the end of a turn is.
		concludes := x.kind == conclusion || x.kind == remark && asks[x.replyIndex]
		group := &g.trail
		switch {
		case x.kind == request && inCurrentTurn:
			group = &g.currentRequests
		case x.kind == ownNote:
			group = &g.guidance
		case x.unread:
			group = &g.unread
		case x.kind == request:
			group = &g.requests
		case x.kind == plan && !hasPlan:
			group, hasPlan = &g.guidance, true
		case x.kind == conclusion && len(g.latestConclusions) < latestConclusions:
			group = &g.latestConclusions
		case concludes, x.kind == plan:
			group = &g.conclusions
		case x.kind == report && x.text != "" && (inCurrentTurn || len(g.latestConclusions) < 2):
			group = &g.reports
		case x.kind == brief && len(g.briefs) < latestBriefs && p.age(x) <= lately:
			group = &g.briefs
		case x.kind == report && x.text != "", x.kind == brief, x.kind == gap:
			continue // the conclusion of its turn has what came of it
		case !x.isRoutine() && x.kind != remark:
			group = &g.landmarks
		case responds[x.replyIndex]:
			group = &g.responses
		}
		*group = append(*group, x)
	}
	// The opening request often holds the rules of the whole session.
	if last := len(g.requests) - 1; last > 0 {
		g.requests = slices.Concat(g.requests[last:], g.requests[:last])
	}
	for _, x := range slices.Backward(p.rules) {
		if x.line < p.requestLine && slices.Contains(p.record.state.skills, x.entry) {
			g.earlierSkills = append(g.earlierSkills, x)
		} else {
			g.guidance = append(g.guidance, x)
		}
	}
	g.inputs, g.results = p.callsToDetail()
	return g
}

func (p *page) age(x *part) int { return p.record.replies - x.replyIndex }

// callsToDetail returns the calls that are worth more than a line, for their input or for their result.
func (p *page) callsToDetail() (inputs, results []*part) {
	for _, x := range slices.Backward(p.conversation) {
		if x.kind != toolCall || x.unread {
			continue
		}
		if x.call.input != "" {
			inputs = append(inputs, x)
		}
		if p.resultMatters(x) {
			results = append(results, x)
		}
	}
	return inputs, results
}

// resultMatters reports whether a result says more than its gist, and may be about to be used: one
// of the latest, or prose that this turn has fetched, such as a ticket or a page of a manual.
func (p *page) resultMatters(x *part) bool {
	if x.line < p.requestLine || x.call.isFolded() || x.call.resultShownElsewhere ||
		!x.call.readOnly && len(x.text) <= maxGist {
		return false
	}
	latest := p.age(x) < resultsFor && x.line > p.record.state.lastCommit
	return !p.record.turnEnded() && (latest || !x.call.landmark && isMostlyProse(x.text))
}

func isMostlyProse(text string) bool {
	const sentence = 6 // words
	prose := 0
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.Count(line, " ") >= sentence && isProse(line) {
			prose += len(line)
		}
	}
	return len(text) >= explanation && prose*2 > len(text)
}

// shareOutRoom gives each part and each file its room. The order of the calls is the order of the claims.
func (p *page) shareOutRoom() {
	p.giveToEssentials(p.groups)
	p.giveToWorkInHand(p.groups)
	p.giveWhatIsLeft(p.groups)
}

// share returns a percentage of the room. A model that takes fewer tokens for a
// text has no more need of it, so a share is the same amount of text for any model.
func (p *page) share(percent int) int {
	return min(p.room, p.Tokens*fewestBytesPerToken) * percent / 100
}

// giveToEssentials gives each a little first, so that none crowds another out. Then they grow, and old pastes last.
func (p *page) giveToEssentials(g groups) {
	alive, carried := slices.Concat(p.jobs, p.tasks), slices.Clone(p.carried)
	slices.Reverse(carried)
	essentials := [][]*part{g.currentRequests, g.unread, p.pins, alive, g.guidance, g.latestConclusions}
	for _, parts := range append(essentials, carried, g.requests) {
		p.shareOut(parts, p.share(firstShare), uncut)
	}
	p.shareOut(g.landmarks, p.share(firstShare), leastText)
	p.giveByReply(g.responses, p.share(firstShare/2))
	p.giveByReply(g.trail, p.share(firstShare))
	for _, longest := range [...]int{p.room / 4, uncut} {
		for _, parts := range essentials {
			p.shareOut(parts, p.roomLeft, longest)
		}
	}
	p.shareOut(g.requests, p.roomLeft, longestTyped)
	p.giveToFiles(min(p.share(leastFilesShare), p.roomLeft/3))
	p.shareOut(carried, p.roomLeft, uncut)
	p.shareOut(g.requests, p.roomLeft, uncut)
}

func (p *page) giveToWorkInHand(g groups) {
	p.shareOut(g.conclusions, p.share(conclusionsShare), explanation)
	p.giveToOutlines(p.share(outlinesShare))
	p.giveInputs(g.inputs, p.share(inputsShare))
	p.shareOut(g.reports, p.share(reportsShare), uncut)
	p.giveInTurn(g.briefs, p.share(briefsShare))
	if !p.record.isFinished() {
		p.giveToFiles(min(p.share(filesShare), p.filesWeight+p.roomLeft*3/4))
	}
	for _, x := range g.results {
		p.includeResult(x)
	}
	p.shareOut(g.results, p.share(resultsShare), maxResult)
}

// giveWhatIsLeft sees that no message stays cut while there is room for it.
func (p *page) giveWhatIsLeft(g groups) {
	p.shareOut(g.landmarks, p.roomLeft, leastText)
	p.giveInTurn(g.conclusions, p.roomLeft)
	p.shareOut(g.reports, p.roomLeft, uncut)
	p.shareOut(g.earlierSkills, p.share(earlierSkillsShare), uncut)
	p.giveByReply(g.responses, p.share(firstShare/2))
	p.giveByReply(p.unreported(g.trail), p.share(trailShare))
	p.shareOut(shownOf(slices.Concat(g.earlierSkills, g.briefs, g.responses)), p.roomLeft, uncut)
}

// unreported returns the parts of the trail that no commit or conclusion has since summed up.
func (p *page) unreported(trail []*part) []*part {
	if p.record.turnEnded() {
		return nil
	}
	since := max(p.requestLine, p.record.state.lastCommit)
	return slices.DeleteFunc(slices.Clone(trail), func(x *part) bool { return x.line < since })
}

func shownOf(parts []*part) []*part {
	return slices.DeleteFunc(slices.Clone(parts), func(x *part) bool { return !x.shown || x.kind == toolCall })
}
