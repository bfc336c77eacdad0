package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/names"
)

// This file writes the files in hand. It ranks their blocks by the attention that the
// work has lately paid them, and gives the best of those. Of the others it gives an outline.

const (
	// latestFiles are in hand even when the work on them is over.
	latestFiles = 5
	// leastAttention is what a block must have to be given: as much as one look at it, 40 replies ago.
	leastAttention = 0.2
	// maxOutline is the most that is said of what a file declares, in bytes.
	maxOutline = 1500
)

// attentionAfter returns what one look is worth so many replies later: half after 10, a third after 20, and so on.
func attentionAfter(replies int) float64 { return 10 / float64(10+replies) }

// An excerpt is a file in hand, with what has been chosen of it.
type excerpt struct {
	name, title string
	// unavailable is set when the disk has no text for it, and unnumbered when its lines may have moved.
	unavailable, unnumbered bool
	// lineCount is known only from the disk.
	lineCount int
	// candidates are in the file's order, and bestFirst has them by attention.
	candidates, bestFirst []*candidate
	// outlineRoom is how much may be said of the blocks that are not chosen.
	outlineRoom int
}

// A candidate is a block that may be chosen.
type candidate struct {
	block
	of        *excerpt
	attention float64
	chosen    bool
}

func isChosen(c *candidate) bool      { return c.chosen }
func byAttention(a, b *candidate) int { return cmp.Compare(b.attention, a.attention) }

// addFiles lists the files in hand, and ranks their blocks. The best block of each of the latest files comes first.
func (p *page) addFiles() {
	inUse := p.record.namesInUse()
	var first, others []*candidate
	for _, f := range p.record.filesInHand() {
		if p.unreadStepShows(f) {
			continue
		}
		x := p.excerptOf(f, inUse)
		for i, c := range x.bestFirst {
			if i == 0 && len(p.excerpts) < latestFiles && c.attention > 0 {
				first = append(first, c)
			} else if c.attention >= leastAttention {
				others = append(others, c)
			}
		}
		p.excerpts = append(p.excerpts, x)
	}
	slices.SortStableFunc(others, byAttention)
	p.ranked = p.withoutRepeats(append(first, others...))
}

// unreadStepShows reports whether the last step has all of a file as it now is, so that it need not be given twice.
func (p *page) unreadStepShows(f *file) bool {
	current := p.Disk == nil || strings.TrimSpace(p.Disk.Files[f.path].Text) == strings.TrimSpace(f.text)
	return f.reply == p.record.replies && current && (f.readWhole || f.writtenWhole && p.HostKeepsUnread)
}

// namesInUse returns the code names in what has lately been asked, said, run and written, and the attention of each.
func (r *Record) namesInUse() map[string]float64 {
	inUse := map[string]float64{}
	note := func(text string, reply int) {
		if age := r.replies - reply; age <= lately {
			for name := range names.In(text) {
				inUse[name] = max(inUse[name], attentionAfter(age))
			}
		}
	}
	for _, e := range r.entries {
		if e.kind == toolCall {
			note(e.call.target, e.replyIndex)
		} else {
			note(e.text, e.replyIndex)
		}
	}
	for _, f := range r.files {
		for _, s := range f.spots {
			note(s.written, s.reply)
		}
	}
	return inUse
}

// excerptOf adds up the attention of a file's blocks. Writing to one
// counts as two looks at it, and using a name that it declares as one. It counts
// half once the file has been left since a commit, and a new request has come.
func (p *page) excerptOf(f *file, inUse map[string]float64) *excerpt {
	x := &excerpt{name: oneLine(withoutFolder(f.path, p.dir), 400), unnumbered: f.unplacedEdits > 0}
	text, how := f.text, "as last seen; it may have changed since"
	if p.Disk != nil {
		onDisk := p.Disk.Files[f.path]
		text, how = f.quotable(onDisk.Text), cmp.Or(onDisk.Problem, "as it is on the disk now")
		x.unavailable, x.unnumbered, x.lineCount = onDisk.Problem != "" && f.opened, false, len(linesOf(text))
	}
	x.title = "### " + escapeTags(x.name) + " (" + how + ")\n"
	quoted := f.quoted.of(text, quoteFile)
	for _, b := range quoted.blocks {
		c := &candidate{block: b, of: x}
		for _, name := range b.declares {
			c.attention = max(c.attention, inUse[name])
		}
		x.candidates = append(x.candidates, c)
	}
	isPutAway := f.line <= p.record.state.lastCommit && p.record.state.lastCommit < p.requestLine
	for _, s := range f.spots {
		attention := attentionAfter(p.record.replies - s.reply)
		if s.isWrite {
			attention *= 2
		}
		if isPutAway {
			attention /= 2
		}
		for _, i := range quoted.blocksAt(s) {
			x.candidates[i].attention += attention
		}
	}
	x.bestFirst = slices.SortedStableFunc(slices.Values(x.candidates), byAttention)
	return x
}

// withoutRepeats drops each block whose every line is in an earlier one, a request or a plan.
func (p *page) withoutRepeats(ranked []*candidate) []*candidate {
	given := map[string]bool{"": true}
	note := func(text string) (isNew bool) {
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			isNew = isNew || !given[line]
			given[line] = true
		}
		return isNew
	}
	for _, x := range p.conversation {
		if x.kind == request || x.kind == plan {
			note(x.text)
		}
	}
	return slices.DeleteFunc(ranked, func(c *candidate) bool { return !note(c.text) && len(c.text) >= leastBlock })
}

// giveToFiles chooses blocks in their order, until the files have limit in all.
func (p *page) giveToFiles(limit int) {
	for _, c := range p.ranked {
		if c.chosen {
			continue
		}
		cost := p.weigh(c.text) + len("lines 1-99:\n")
		if !slices.ContainsFunc(c.of.candidates, isChosen) {
			cost += len(c.of.title)
		}
		switch {
		case cost <= min(limit-p.filesWeight, p.roomLeft):
			c.chosen = true
			p.filesWeight += cost
			p.roomLeft -= cost
		case cost <= longestBlock: // what is left would only go to scraps
			return
		}
	}
}

// giveToOutlines gives up to limit to the outlines, the latest file first.
func (p *page) giveToOutlines(limit int) {
	limit = min(limit, p.roomLeft)
	for _, x := range p.excerpts {
		x.outlineRoom = len(x.outline(min(maxOutline, limit)))
		limit -= x.outlineRoom
		p.roomLeft -= x.outlineRoom
	}
}

// outline returns a line of at most limit bytes, or "". It names what is
// declared in the blocks that the agent has looked at and that are not chosen.
func (x *excerpt) outline(limit int) string {
	var listed []string
	limit -= len(x.name + ":\n")
	for _, c := range x.bestFirst {
		for _, name := range c.declares {
			if c.attention > 0 && !c.chosen && len(name) < limit && !slices.Contains(listed, name) {
				listed = append(listed, name)
				limit -= len(" " + name)
			}
		}
	}
	if listed == nil {
		return ""
	}
	return x.name + ": " + strings.Join(listed, " ") + "\n"
}

const outlinesTitle = "### Some names that files declare, in lines that were seen and are not given here\n"

// writeFiles returns the outlines and the files, the latest last.
func (p *page) writeFiles() string {
	var outlines, texts string
	for i, x := range slices.Backward(p.excerpts) {
		outlines += x.outline(x.outlineRoom)
		if ranges := x.ranges(); ranges != "" || x.unavailable && i < latestFiles {
			texts += x.title + ranges
		}
	}
	if outlines != "" {
		outlines = outlinesTitle + fenced(outlines)
	}
	return outlines + texts
}

// ranges writes the chosen blocks, and joins those that meet.
func (x *excerpt) ranges() (text string) {
	var runs []block
	for _, c := range x.candidates {
		last := len(runs) - 1
		switch {
		case !c.chosen:
		case last >= 0 && runs[last].last+1 == c.first:
			runs[last].last = c.last
			runs[last].text += c.text
		default:
			runs = append(runs, c.block)
		}
	}
	for _, run := range runs {
		place := fmt.Sprintf("lines %d-%d", run.first, run.last)
		if run.first == 1 && run.last == x.lineCount {
			place = "all of it"
		} else if x.unnumbered {
			place = "a part"
		}
		text += place + ":\n" + fenced(run.text)
	}
	return text
}
