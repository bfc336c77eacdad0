package checkpoint

import (
	"cmp"
	"slices"
	"strings"

	"should-compact/internal/sessionlog"
	"should-compact/internal/workspace"
)

// Options say how to write a checkpoint.
type Options struct {
	// Logged are the facts of the session log, and Gaps what could not be read of the transcript.
	Logged sessionlog.Facts
	Gaps   []string
	// Handover is set when the checkpoint is for another session.
	Handover *Handover
	// Hint says how to get more.
	Hint string
	// Project is the working folder on the disk, if that can be asked.
	Project *workspace.Project
	// HostKeepsUnread is set when the host keeps what the model has yet to read, as messages after the checkpoint.
	HostKeepsUnread bool
	// IncludeHostInstructions is set when the next request would lack them, as it would those of MCP servers.
	IncludeHostInstructions bool
}

// A page is a checkpoint that is being laid out.
type page struct {
	Options
	quoter
	record  *Record
	isShort bool
	// weigh measures a text as the room is measured.
	weigh func(string) int

	// These are its sections, in the order of their text, and tiers has the same pieces in the order of their claim.
	pins, rules, carried, conversation, overview, tasks, jobs []*piece
	tiers                                                     [tierCount][]*piece
}

// A piece is an entry in one checkpoint, with the room that it has been given.
type piece struct {
	*entry
	tier  tier
	shown bool
	room  int
	// sameAs is the line of a later entry that has the same text.
	sameAs int

	// These are worked out when it is first considered. summary is all that is shown of a call that gets no room.
	prepared               bool
	heading, body, summary string
	overhead, weight       int
	// isAltered marks a body that differs from what the model saw.
	isAltered bool
}

// gather makes the pieces of a page, and sorts them into tiers.
func (p *page) gather() {
	s := &p.record.state
	p.addConversation()
	p.assignTiers()
	p.addInherited()
	p.overview = piecesOf(standing, p.howThingsStand())
	p.tasks, p.jobs = piecesOf(standing, s.taskEntries()), piecesOf(standing, s.jobEntries(p.quoter))
	if !p.isShort { // a host restores these after its own summary
		p.addRules()
	}
	// The last of these to be added is the first to get room.
	for _, x := range slices.Backward(slices.Concat(
		p.rules, p.carried, p.conversation, p.pins, p.overview, p.tasks, p.jobs)) {
		p.tiers[x.tier] = append(p.tiers[x.tier], x)
	}
	// The opening request often holds the rules of the whole session.
	if earlier := p.tiers[earlierRequests]; len(earlier) > 1 {
		p.tiers[earlierRequests] = slices.Concat(earlier[len(earlier)-1:], earlier[:len(earlier)-1])
	}
}

func piecesOf(t tier, entries []*entry) (pieces []*piece) {
	for _, e := range entries {
		pieces = append(pieces, &piece{entry: e, tier: t})
	}
	return pieces
}

func (p *page) addConversation() {
	r, retracted := p.record, p.Logged.RetractedSources()
	latest := map[string]int{}
	for _, e := range slices.Backward(r.entries) {
		x := &piece{entry: e}
		if e.kind == hostMessage || e.kind == request && len(e.text) > leastText {
			x.sameAs = latest[e.text]
			latest[e.text] = cmp.Or(x.sameAs, e.line)
		}
		// A host keeps the user's prompt, and all of a step. It may not keep what else follows a turn's end.
		handedBack := p.HostKeepsUnread && r.isUnread(e) && (len(r.lastReply.Calls) > 0 || e.words != nil)
		withdrawn := e.words != nil && retracted[e.id]
		if !handedBack && !withdrawn && (e.kind != hostMessage || x.sameAs == 0) {
			p.conversation = append(p.conversation, x)
		}
	}
	slices.Reverse(p.conversation)
}

func (p *page) addRules() {
	s := &p.record.state
	if p.IncludeHostInstructions {
		p.rules = piecesOf(rules, s.standing)
	}
	if s.planning && s.planInstructions != nil && p.Handover == nil {
		p.rules = append(p.rules, &piece{entry: s.planInstructions, tier: rules})
	}
	p.rules = append(p.rules, piecesOf(rules, s.rules)...)
	for _, skill := range piecesOf(rules, s.skills) {
		if skill.line < p.record.requestLine {
			skill.tier = earlierSkills
		}
		p.rules = append(p.rules, skill)
	}
}

// addInherited adds the pins, and the only record of what came before this transcript: a
// summary or a checkpoint, and the facts that the log has from a session that this one was forked from.
func (p *page) addInherited() {
	carried := p.record.carried
	opening := &entry{kind: document, id: carried.ID, text: carried.Text}
	opening.title = "A model's summary of what came before, which is not in the user's words"
	if _, sections, found := strings.Cut(carried.Text, "\n## "); found && carried.Checkpoint {
		opening.title = "The checkpoint that this transcript begins with, as it was then, " +
			"with an earlier transcript's lines"
		opening.text = "## " + strings.TrimSuffix(strings.TrimSpace(sections), frameEnd)
	}
	if opening.text != "" && !p.isShort {
		p.carried = piecesOf(inherited, []*entry{opening})
	}
	for _, e := range p.record.earlier {
		p.carried = append(p.carried, e.pieces(p.Logged)...)
	}
	flat := strings.Join(strings.Fields(opening.text), " ")
	for _, fact := range p.record.notInTranscript(p.Logged) {
		e := &entry{kind: listItem, title: fact.Kind, id: fact.Source, text: fact.Text}
		switch {
		case fact.IsPin():
			p.pins = append(p.pins, &piece{entry: e, tier: pins})
		case !fact.IsUsersWords():
			p.carried = append(p.carried, &piece{entry: e, tier: inherited})
		case p.isShort || !carried.Checkpoint || !strings.Contains(flat, fact.Text):
			e.kind, e.title = request, "The user, in an earlier transcript"
			e.words = &Words{Occasion: "in an earlier transcript"}
			p.carried = append(p.carried, &piece{entry: e, tier: earlierRequests})
		}
	}
}

// render returns a page's sections within its frame, or "" if there is no room for them within a limit.
func (p *page) render(preamble string, limit int, sections func() string) string {
	opening := preamble + " " + p.Hint
	for _, gap := range p.Gaps {
		opening += " In the transcript, " + gap + "."
	}
	opening = strings.TrimSpace(opening) + "\n"
	p.gather()
	// The lines that stand for what is left out are only estimated, so a layout can come out too long.
	for room := limit - len(opening); room > 2*leastText; {
		p.fit(room)
		body := sections()
		text := opening + body + frameEnd
		over := p.weigh(text+"\n") - limit
		if body == "" {
			return ""
		} else if over <= 0 {
			return text
		}
		room -= min(max(over, limit/100), room/4)
	}
	return ""
}
