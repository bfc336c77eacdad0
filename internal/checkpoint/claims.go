package checkpoint

import (
	"slices"
	"strings"
)

// This file says what has the first claim on a full checkpoint's room. What cannot be read
// again may use all of it. What can be has a share, in percent, and the rest stays unused.

const (
	// usualShare is where a checkpoint stops, unless what cannot be read again needs more.
	usualShare = 83
	// The files get leastFilesShare before long pasted prompts grow. Unless the work is committed and the turn is
	// over, they get usualFilesShare before older conclusions are added.
	leastFilesShare, usualFilesShare = 20, 45
	// The trail is the routine tool calls, and the agent's remarks between them. These are the shares for that of
	// the current turn, and that of the turns before it.
	trailShare, earlierTrailShare = 12, 4
	resultsShare                  = 6
	reportsShare, briefsShare     = 15, 5
	earlierSkillsShare            = 5
)

const (
	// latestConclusions come before the user's older requests, and latestReplies keep their results.
	latestConclusions, latestReplies = 3, 6
	latestBriefs                     = 2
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
	responses, trail, earlierTrail, results, briefs []*part
}

func (p *page) groups() (g groups) {
	responding := map[int]bool{}
	for _, x := range p.conversation {
		responding[x.replyIndex+1] = responding[x.replyIndex+1] || x.kind == request && !x.startsTurn
		responding[x.replyIndex] = responding[x.replyIndex] || x.kind == remark && x.size >= explanation
	}
	hasPlan := false
	for _, x := range slices.Backward(p.conversation) {
		inCurrentTurn := x.line >= p.requestLine
		group := &g.earlierTrail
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
		case x.kind == conclusion, x.kind == plan:
			group = &g.conclusions
		case x.kind == report && x.text != "" && (inCurrentTurn || len(g.latestConclusions) < 2):
			group = &g.reports
		case x.kind == brief && len(g.briefs) < latestBriefs:
			group = &g.briefs
		case x.kind == report && x.text != "", x.kind == brief, x.kind == gap:
			continue // the conclusion of its turn has what came of it
		case !x.isRoutine() && x.kind != remark:
			group = &g.landmarks
		case responding[x.replyIndex]:
			group = &g.responses
		case inCurrentTurn || len(g.latestConclusions) < 2 && !p.record.turnEnded():
			group = &g.trail
		}
		*group = append(*group, x)
		if x.kind == toolCall && !x.unread && p.resultMatters(x) {
			g.results = append(g.results, x)
		}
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
	return g
}

// resultMatters reports whether a result says more than its gist, and may be about to be used: one
// of the latest, or prose that this turn has fetched, such as a ticket or a page of a manual.
func (p *page) resultMatters(x *part) bool {
	if x.line < p.requestLine || x.call.isFolded() || x.call.resultShownElsewhere ||
		!x.call.readOnly && len(x.text) <= maxGist {
		return false
	}
	latest := p.record.replies-x.replyIndex < latestReplies && x.line > p.record.state.lastCommit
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

// shareOutRoom gives each part its room, and writes the files in hand in theirs.
func (p *page) shareOutRoom(room int) (files string) {
	g, share := p.groups(), func(percent int) int { return room * percent / 100 }
	alive, carried := slices.Concat(p.jobs, p.tasks), slices.Clone(p.carried)
	slices.Reverse(carried)
	// filesWithin writes the files again, with some of the room that is left as well as what they have.
	filesWithin := func(limit, more int) {
		had := p.weigh(files)
		if p.record.isFinished() {
			limit = min(limit, share(leastFilesShare))
		}
		if limit = min(limit, had+max(more, 0)); limit-had < leastText && files != "" {
			return
		}
		files = p.excerpts(limit)
		p.roomLeft -= p.weigh(files) - had
	}

	// Each essential gets a little first, so that none can crowd another out. Then they grow, and old pastes last.
	essentials := [][]*part{g.currentRequests, g.unread, p.pins, alive, g.guidance, g.latestConclusions}
	for _, parts := range append(essentials, carried, g.requests) {
		p.shareOut(parts, share(8), room)
	}
	p.shareOut(g.landmarks, share(8), leastText)
	p.giveByReply(g.responses, share(4))
	p.giveByReply(g.trail, share(6))
	for _, longest := range [...]int{share(25), room} {
		for _, parts := range essentials {
			p.shareOut(parts, room, longest)
		}
	}
	p.shareOut(g.requests, room, longestTyped)
	filesWithin(share(leastFilesShare), p.roomLeft/3)
	p.shareOut(carried, room, room)
	p.shareOut(g.requests, room, room)

	filesWithin(share(usualFilesShare), p.roomLeft*2/3)
	p.shareOut(g.reports, share(reportsShare), room)
	p.shareOut(g.landmarks, share(8), leastText)
	for _, x := range g.results {
		p.includeResult(x)
	}
	p.shareOut(g.results, share(resultsShare), maxResult)
	p.giveInTurn(g.conclusions, room)
	p.shareOut(g.earlierSkills, share(earlierSkillsShare), room)

	headroom := min(share(100-usualShare), p.roomLeft)
	p.roomLeft -= headroom
	p.giveByReply(g.responses, share(earlierTrailShare))
	p.giveByReply(g.trail, share(trailShare))
	p.giveInTurn(g.briefs, share(briefsShare))
	p.giveByReply(g.earlierTrail, share(earlierTrailShare))
	filesWithin(room, p.roomLeft)
	if !p.record.isFinished() {
		p.giveByReply(g.trail, room)
	}

	// No text stays cut while there is room for it.
	p.roomLeft += headroom
	p.shareOut(g.landmarks, room, leastText)
	p.shareOut(g.reports, room, room)
	p.shareOut(shownOf(slices.Concat(g.earlierSkills, g.briefs)), room, room)
	return files
}

func shownOf(parts []*part) []*part {
	return slices.DeleteFunc(slices.Clone(parts), func(x *part) bool { return !x.shown })
}
