package checkpoint

import (
	"slices"
	"strings"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/sessionlog"
)

// This file carries on the checkpoint of another conversation: that of a session which this one continues, or of
// the agent that it was forked from. The text is split at our own headings, and each part competes for room like the
// rest. So the user's words outlast a long chain of sessions, and nothing needs the earlier transcripts.

// A block is a part of a full checkpoint. A run of calls and remarks has no heading.
type block struct{ section, heading, text string }

func blocksOf(checkpoint string) (blocks []block) {
	var section, heading, fence string
	var text strings.Builder
	endBlock := func() {
		if heading != "" || text.Len() > 0 {
			blocks = append(blocks, block{section, heading, strings.TrimSuffix(text.String(), "\n")})
		}
		heading, fence = "", ""
		text.Reset()
	}
	for line := range strings.Lines(checkpoint) {
		switch bare := strings.TrimRight(line, "\r\n"); {
		case fence != "" && bare == fence:
			endBlock()
		case fence != "":
			text.WriteString(bare + "\n")
		case strings.HasPrefix(bare, "```"):
			fence = bare
		case strings.HasPrefix(bare, "### "):
			endBlock()
			heading = bare[len("### "):]
		case strings.HasPrefix(bare, "## "):
			endBlock()
			section = bare[len("## "):]
		}
	}
	endBlock()
	return blocks
}

// An earlier is the checkpoint of another conversation, whose lines are fetched as name:L12.
type earlier struct {
	name   string
	blocks []block
	// line is where this transcript has it. That is zero for what a fork has inherited.
	line int
}

// Inherit starts a fork's record with the checkpoint of the agent of that name, as of the fork.
func (r *Record) Inherit(name, checkpoint string) {
	r.earlier = append(r.earlier, earlier{name: name, blocks: blocksOf(checkpoint)})
}

// takeEarlier keeps the earlier session's checkpoint that a text begins with, if it does, and returns the rest.
func (r *Record) takeEarlier(text string, line int) (rest string) {
	name, body, rest := SplitEarlier(text)
	if name == "" {
		return text
	}
	r.earlier = slices.DeleteFunc(r.earlier, func(e earlier) bool { return e.name == name })
	r.earlier = append(r.earlier, earlier{name: name, blocks: blocksOf(body), line: line})
	return rest
}

// SplitEarlier takes an earlier session's checkpoint off the start of a text. If there is none, name is "".
func SplitEarlier(text string) (name, checkpoint, rest string) {
	opening, found := strings.CutPrefix(text, host.EarlierStart)
	if !found {
		return "", "", text
	}
	checkpoint, rest, _ = strings.Cut(opening, "\n"+frameEnd)
	name, _, _ = strings.Cut(plain.Head(checkpoint, 200), ",")
	return name, checkpoint, strings.TrimSpace(rest)
}

// asItStood follows the title of a section that is carried on.
const asItStood = ", as it stood then"

// pieces returns the parts that are worth carrying on, oldest first.
func (e earlier) pieces(logged sessionlog.Facts) (pieces []*piece) {
	hasConclusion, hasPlan, hasTasks := false, false, false
	for _, b := range slices.Backward(e.blocks) {
		x := &piece{entry: e.entryOf(b), tier: earlierWork}
		_, who, _ := strings.Cut(x.title, " ")
		switch {
		case b.heading == "" && onlySaysWhatIsLeftOut(b.text):
			continue
		case who == pinsTitle:
			x.tier, x.text = pins, withoutLogged(b.text, logged)
			x.size = len(x.text)
			if x.text == "" {
				continue
			}
		case who == tasksTitle+asItStood && !hasTasks:
			x.tier, hasTasks = inherited, true
		case who == stateTitle+asItStood:
			x.tier, x.text = earlierState, strings.Replace(x.text, "from git just now", "from git", 1)
		case b.section == rulesTitle && e.line == 0:
			x.tier = rules
		case strings.HasPrefix(who, "The user"), strings.HasPrefix(who, briefTitle):
			x.tier, x.kind = earlierRequests, request
			x.words = &Words{Occasion: "before this transcript"}
		case strings.HasPrefix(who, approvedPlanTitle) && !hasPlan:
			x.tier, hasPlan = inherited, true
		case strings.HasPrefix(who, "The agent") && !hasConclusion:
			x.tier, hasConclusion = inherited, true
		case strings.HasPrefix(who, "The agent"):
			x.tier = conclusions
		}
		pieces = append(pieces, x)
	}
	slices.Reverse(pieces)
	return pieces
}

// entryOf gives a block a heading whose first word says where it is from.
func (e earlier) entryOf(b block) *entry {
	title, id := b.heading, lineID(e.line)
	switch place, _, _ := strings.Cut(b.heading, " "); {
	case b.heading == "" && slices.Contains([]string{stateTitle, tasksTitle, jobsTitle}, b.section):
		title = e.name + ": " + b.section + asItStood
	case b.heading == "" && b.section == pinsTitle:
		title = e.name + ": " + b.section
	case b.heading == "":
		title = e.name + ": Calls and remarks"
	case host.IsLineID(place):
		title, id = e.name+":"+b.heading, e.name+":"+place
	case strings.Contains(place, ":L"):
		id = place
	case !strings.HasSuffix(place, ":"):
		title = e.name + ": " + b.heading
	}
	if id == lineID(0) {
		id = e.name + ":" + firstLineID(b.text)
	}
	text := strings.ReplaceAll(b.text, " left out here: id L", " left out here: id "+e.name+":L")
	return &entry{kind: document, id: id, title: escapeTags(stored.line(title, 800)), text: text, size: len(text)}
}

func firstLineID(text string) string {
	return text[:max(strings.IndexAny(text, " -"), 0)]
}

func onlySaysWhatIsLeftOut(text string) bool {
	return !strings.Contains(text, "\n") && strings.Contains(text, "[left out: ")
}

// withoutLogged leaves out the pins that this session has as its own, or has retracted.
func withoutLogged(pins string, logged sessionlog.Facts) string {
	return strings.Join(slices.DeleteFunc(strings.Split(pins, "\n"), func(line string) bool {
		return slices.ContainsFunc(logged, func(f sessionlog.Fact) bool { return strings.HasSuffix(line, ": "+f.Text) })
	}), "\n")
}
