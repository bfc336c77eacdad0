package checkpoint

import (
	"fmt"
	"slices"
	"strings"
)

// This file writes the files in hand: whole where they are small, and otherwise in ranges around the work.

const (
	// latestFiles are in hand even when the work on them is over.
	latestFiles = 5
	// Any other file is in hand for so many replies after it was last read, or last changed.
	readFor, changedFor = 100, 200
	// smallFile is given whole, and of no file is more than maxExcerpt given. Both are in bytes.
	smallFile, maxExcerpt, maxOutline = 4000, 20_000, 900
	// The lines that are shown on each side of an edit: at the least, and if there is room.
	narrowMargin, wideMargin = 3, 20
)

// filesInHand returns them, the latest first.
func (r *Record) filesInHand() (inHand []*file) {
	finished := r.isFinished()
	for _, f := range slices.Backward(r.files) {
		age := r.replies - f.reply
		recent := age <= readFor || f.edited && age <= changedFor
		if (len(inHand) < latestFiles || recent && !finished) && (f.edited || !r.Pruned[strings.ToLower(f.source)]) {
			inHand = append(inHand, f)
		}
	}
	return inHand
}

// isFinished reports whether the turn is over, with no edit since the last commit.
func (r *Record) isFinished() bool {
	uncommitted := slices.ContainsFunc(r.files, func(f *file) bool { return f.edited && f.line > r.state.lastCommit })
	return r.turnEnded() && r.state.lastCommit > 0 && !uncommitted
}

// FilesInHand returns the paths whose text a full checkpoint wants from the disk. The agent has read or written each.
func (r *Record) FilesInHand() (paths []string) {
	for _, f := range r.filesInHand() {
		paths = append(paths, f.path)
	}
	return paths
}

// An excerpt is a file in hand, and the lines of it that have been chosen.
type excerpt struct {
	*file
	title string
	// complete is set when the file is known to end where its lines do.
	complete bool
	quotedFile
	// outlineRoom is how much may be said of what the other lines define.
	outlineRoom int
	// edits and reads are where the work has been, the latest first.
	edits, reads []lineRange
	// definitions are those of the names in play.
	definitions []lineRange
	chosen      []bool
	// weight is what the title and the chosen lines cost, at so much for each byte.
	weight  int
	perByte float64
}

// A quotedFile is a file's text as it may be shown.
type quotedFile struct {
	safe  string
	lines []string
	// defined has the name that each line defines, if any.
	defined []string
	// places has where each written text has been found. The range is empty for one that is not there.
	places map[string]lineRange
}

func quoteFile(text string) (q quotedFile) {
	q.safe = exact(strings.ReplaceAll(text, unseen, unseenMark))
	q.lines = linesOf(q.safe)
	q.places = map[string]lineRange{}
	q.defined = make([]string, len(q.lines))
	for i, line := range q.lines {
		q.defined[i] = definedBy(line)
	}
	return q
}

// placeOf returns the lines that some written text now has, or none.
func (q quotedFile) placeOf(written string) lineRange {
	place, known := q.places[written]
	if !known {
		place = locate(written, q.safe)
		q.places[written] = place
	}
	return place
}

// A lineRange is the indexes of some lines, without to.
type lineRange struct{ from, to int }

func (r lineRange) widened(by int) lineRange { return lineRange{r.from - by, r.to + by} }

// excerpts writes the files in hand within room, the latest last. What the agent is changing has the
// first claim, in any file, and then what it has read, the latest file first.
func (p *page) excerpts(room int) string {
	for i, x := range p.workingFiles {
		x.chosen, x.weight, x.outlineRoom = make([]bool, len(x.lines)), 0, 0
		if i < latestFiles && len(x.title) < room {
			x.weight = len(x.title)
			room -= x.weight
		}
	}
	latest := p.workingFiles[:min(len(p.workingFiles), latestFiles)]
	for _, x := range latest {
		// What has just been written or read is about to be built on.
		if p.record.replies-x.reply < latestReplies && x.edits == nil {
			room -= x.take(lineRange{0, len(x.lines)}, room*4/5)
		}
		room -= x.take(lineRange{0, len(x.lines)}, min(room/2, smallFile))
	}
	for _, x := range p.workingFiles {
		if outline := x.outline(min(maxOutline, room/10)); outline != "" {
			x.outlineRoom = len(outline)
			room -= x.charge(len(outline))
		}
	}
	for _, x := range p.workingFiles {
		limit := x.weight + room/5
		for _, edit := range x.edits {
			room -= x.take(edit.widened(narrowMargin), limit-x.weight)
		}
	}
	for _, x := range p.workingFiles {
		limit := x.weight + room/5
		for _, definition := range x.definitions {
			room -= x.take(definition, limit-x.weight)
		}
	}
	for _, x := range p.workingFiles {
		limit := min(x.weight+room/3, maxExcerpt)
		room -= x.take(lineRange{0, len(x.lines)}, min(room, smallFile-x.weight))
		for _, read := range x.reads {
			room -= x.take(x.startOf(read, limit-x.weight), min(room, limit-x.weight))
		}
	}
	for _, x := range p.workingFiles {
		for _, edit := range x.edits {
			room -= x.take(edit.widened(wideMargin), min(room, maxExcerpt-x.weight))
		}
		for _, read := range x.reads {
			room -= x.take(read, min(room, maxExcerpt-x.weight))
		}
	}
	var texts []string
	for _, x := range slices.Backward(p.workingFiles) {
		if x.weight > 0 {
			texts = append(texts, x.String())
		}
	}
	return section("Files in hand", strings.Join(texts, ""))
}

func (p *page) excerptOf(f *file, inPlay map[string]bool) *excerpt {
	x := &excerpt{file: f, title: "### " + escapeTags(oneLine(withoutFolder(f.path, p.dir), 400))}
	text, how := f.text, "as last seen; it may have changed since"
	if p.Disk != nil {
		onDisk := p.Disk.Files[f.path]
		text, how = onDisk.Text, "as it is on the disk now"
		x.complete = true
		if onDisk.Problem != "" {
			how = onDisk.Problem
		}
	}
	x.title += " (" + how + ")\n"
	x.quotedFile = f.quoted.of(text, quoteFile)
	x.definitions = x.definitionsOf(inPlay)
	for _, s := range slices.Backward(f.spots) {
		if s.written == "" {
			x.reads = append(x.reads, lineRange{s.first - 1, s.last})
		} else if edit := x.placeOf(s.written); edit.to > edit.from {
			x.edits = append(x.edits, edit)
		}
	}
	x.perByte = float64(p.weigh(text)) / float64(max(len(text), 1))
	return x
}

// unseenMark is [unseen] in a form that survives the removal of control characters.
const unseenMark = "\uFFFF\n"

// locate finds the lines that an edit wrote. After a formatter or a later edit, one of them has to do.
func locate(written, text string) lineRange {
	const telling = 20 // a shorter line is found in many places
	at, before := strings.Index(text, written), -1
	for line := range strings.Lines(written) {
		before++
		if line = strings.TrimSpace(line); at < 0 && len(line) >= telling {
			at = strings.Index(text, line)
		}
		if at >= 0 {
			break
		}
	}
	if at < 0 {
		return lineRange{}
	}
	from := strings.Count(text[:at], "\n") - before
	return lineRange{from, from + strings.Count(written, "\n") + 1}
}

// rangeBytes is what a range costs besides its lines.
const rangeBytes = len("lines 100-200:\n```\n```\n")

// startOf returns as much of a range as fits in room, up to a blank line, or nothing if that would be a scrap.
func (x *excerpt) startOf(r lineRange, room int) lineRange {
	const scrap = 1000 // bytes
	bytes, end := 0, r.from
	for i := max(r.from, 0); i < min(r.to, len(x.lines)); i++ {
		if !x.chosen[i] {
			bytes += len(x.lines[i])
		}
		if int(float64(bytes+rangeBytes+len(x.title))*x.perByte) > room {
			return lineRange{r.from, end}
		}
		if bytes >= scrap && strings.TrimSpace(x.lines[i]) == "" {
			end = i
		}
	}
	return r
}

// take chooses some lines if they fit in room, and returns what that cost.
func (x *excerpt) take(r lineRange, room int) (cost int) {
	from, to := max(r.from, 0), min(r.to, len(x.lines))
	// A gap of a few lines costs more than they do.
	const smallGap = 4
	if from < to && slices.Contains(x.chosen[max(from-smallGap, 0):from], true) {
		from = max(from-smallGap, 0)
	}
	if from < to && slices.Contains(x.chosen[to:min(to+smallGap, len(x.lines))], true) {
		to = min(to+smallGap, len(x.lines))
	}
	bytes := 0
	for i := from; i < to; i++ {
		if !x.chosen[i] && x.lines[i] != unseenMark {
			bytes += len(x.lines[i])
		}
	}
	cost = int(float64(bytes)*x.perByte) + rangeBytes
	if bytes == 0 || cost > room || x.weight == 0 && cost+len(x.title) > room {
		return 0
	}
	for i := from; i < to; i++ {
		x.chosen[i] = x.lines[i] != unseenMark
	}
	return x.charge(cost)
}

// charge adds to an excerpt's weight, and returns by how much. The first thing that it shows pays for the title.
func (x *excerpt) charge(cost int) int {
	if x.weight == 0 {
		cost += len(x.title)
	}
	x.weight += cost
	return cost
}

func (x *excerpt) String() string {
	if !slices.Contains(x.chosen, false) && x.complete && len(x.lines) > 0 {
		return x.title + "all of it:\n" + fenced(strings.Join(x.lines, ""))
	}
	var text strings.Builder
	for from := 0; from < len(x.lines); from++ {
		if !x.chosen[from] {
			continue
		}
		to := from + 1
		for to < len(x.lines) && x.chosen[to] {
			to++
		}
		fmt.Fprintf(&text, "lines %d-%d:\n%s", from+1, to, fenced(strings.Join(x.lines[from:to], "")))
		from = to
	}
	return x.title + text.String() + x.outline(x.outlineRoom)
}
