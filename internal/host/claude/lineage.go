package claude

import (
	"bytes"
	"cmp"
	"slices"

	"should-compact/internal/host"
	"should-compact/internal/plain"
)

// A transcript is only ever appended to. A rewind shows as a message that starts
// from the same place in the conversation as an earlier one, and takes back that
// one and all that followed. A rewind to before the first prompt may show only as a mark
// after the new prompt. The client can also append old records again.

// A lineage follows the links between records, in the order of the file.
type lineage struct {
	records host.IDs
	// anchors maps a record that is no message to the nearest message above it.
	anchors map[uint64]uint64
	// branches are the prompts and compactions that still stand.
	branches []branch
	// branched holds each anchor that has had one, which spares searching for most.
	branched  map[uint64]bool
	withdrawn host.Spans
	// linked is set once any record has had a parent; a file written by hand may have none.
	linked bool
	// compacted is set from a compaction to the next reply.
	compacted bool
	// prompt is the line of the latest message that the user can have typed.
	prompt int
}

type branch struct {
	anchor uint64
	line   int
}

// add follows a record. It reports whether the record is a copy of an earlier
// one, and otherwise the line that it takes the session back to, or zero.
func (l *lineage) add(r *record) (copied bool, rewinds int) {
	if r.kind == restartMark {
		return false, l.restart()
	}
	if r.uuid == "" {
		return false, 0
	}
	if !l.records.Add(r.uuid) || r.kind == "assistant" && l.records.Has(r.copyOf) {
		return true, 0
	}
	if l.anchors == nil {
		l.anchors, l.branched = map[uint64]uint64{}, map[uint64]bool{}
	}
	anchor := l.anchorOf(cmp.Or(r.logicalParent, r.parent))
	l.linked = l.linked || r.parent != ""
	if r.isSpoken() && !r.meta {
		l.prompt = r.line
	}
	l.compacted = r.isBoundary() || l.compacted && r.kind != "assistant"
	switch {
	case r.meta && l.compacted:
		// Some clients hang the records of /compact itself on what came before it.
	case r.isBoundary():
		// Its null parent does not mean the start of the session. In a fork, what it
		// followed can be written after it, and the next message then follows that too.
		if l.records.Has(cmp.Or(r.logicalParent, r.parent)) {
			l.addBranch(anchor, r.line)
		}
	case r.kind != "user" && r.kind != "assistant":
		l.anchors[host.Hash(r.uuid)] = anchor
	case r.isSpoken() && !r.summary && (r.parent != "" || r.root):
		return false, l.branchOff(r, anchor)
	}
	return false, 0
}

// restartMark is our name for the record that says that the conversation has begun again with the latest prompt.
const restartMark = "restart"

func isRestartMark(line []byte) bool {
	return len(line) < 512 && bytes.Contains(line, []byte(`"00000000-0000-0000-0000-000000000000"`)) &&
		bytes.Contains(line, []byte(`"last-prompt"`)) && bytes.Contains(line, []byte(`"explicit"`))
}

// restart takes back all that came before the latest prompt, and returns the first line of that, or zero.
func (l *lineage) restart() (rewinds int) {
	// The client also writes the mark after a rewind to a checkpoint, which the links have shown.
	shown := slices.ContainsFunc(l.withdrawn, func(s host.Span) bool { return s.Last == l.prompt-1 })
	if shown || len(l.branches) == 0 || l.branches[0].line >= l.prompt {
		return 0
	}
	rewinds = l.branches[0].line
	l.branches = slices.DeleteFunc(l.branches, func(b branch) bool { return b.line < l.prompt })
	l.withdrawn = append(l.withdrawn, host.Span{First: rewinds, Last: l.prompt - 1})
	return rewinds
}

func (l *lineage) anchorOf(uuid string) uint64 {
	hash := host.Hash(uuid)
	return cmp.Or(l.anchors[hash], hash)
}

func (l *lineage) branchOff(r *record, anchor uint64) (rewinds int) {
	at := -1
	if l.linked && l.branched[anchor] {
		at = slices.IndexFunc(l.branches, func(b branch) bool { return b.anchor == anchor })
	}
	if at >= 0 {
		rewinds = l.branches[at].line
		l.branches = l.branches[:at]
		l.withdrawn = append(l.withdrawn, host.Span{First: rewinds, Last: r.line - 1})
	}
	l.addBranch(anchor, r.line)
	return rewinds
}

func (l *lineage) addBranch(anchor uint64, line int) {
	l.branched[anchor] = true
	l.branches = append(l.branches, branch{anchor, line})
}

// outline reads no more of a line than a lineage needs.
func (c *cursor) outline(line []byte, r *record) bool {
	c.reset(bytes.TrimPrefix(line, []byte(plain.BOM)))
	c.members(func(name []byte) {
		switch string(name) {
		case "type", "subtype", "uuid", "parentUuid", "logicalParentUuid", "copyOf", "isSidechain", "isMeta",
			"isCompactSummary":
			c.recordMember(name, r)
		case "message":
			c.members(func(name []byte) {
				switch string(name) {
				case "id":
					r.messageID = c.text()
				case "content":
					c.elements(func() { r.blocks = append(r.blocks, c.blockOutline()) })
				}
			})
		}
	})
	return c.finished()
}

func (c *cursor) blockOutline() (b block) {
	c.members(func(name []byte) {
		switch string(name) {
		case "type":
			b.kind = c.text()
		case "id":
			b.id = c.text()
		}
	})
	return b
}

// A chainCheck watches records from the last to the first, for a message that does
// not follow on from the one before it. Only a reading from the start can sort that out.
type chainCheck struct {
	// parent is the record that the latest spoken message leads back to, while waiting is set.
	parent          string
	waiting, broken bool
	// passed is set once a reply has gone by while waiting.
	passed bool
}

func (c *chainCheck) add(r *record) {
	switch {
	case r.kind == restartMark:
		c.broken = true
	case !c.waiting || r.uuid == "": // there is nothing to compare
	case r.uuid == c.parent && r.kind != "user" && r.kind != "assistant" && !r.isBoundary():
		c.parent = r.parent
	case r.uuid == c.parent:
		c.waiting = false
	case r.isSpoken() || r.isBoundary():
		c.broken = true
	case r.kind == "assistant":
		c.passed = true
	}
	if r.isSpoken() && r.uuid != "" && !r.summary && (r.parent != "" || r.root) {
		*c = chainCheck{parent: r.parent, waiting: true, broken: c.broken}
	}
}

// skip notes a line that is not parsed, since older clients put such records in the chain.
func (c *chainCheck) skip(line []byte) {
	if c.waiting && c.parent != "" && bytes.Contains(line, []byte(`"uuid":"`+c.parent+`"`)) {
		c.waiting = false
	}
}

func (c *chainCheck) isBroken() bool { return c.broken || c.waiting && c.passed }
