package recall

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"should-compact/internal/disk"
	"should-compact/internal/plain"
	"should-compact/internal/redact"
	"should-compact/session"
)

// rulesVersion is raised when the rules for what is read or redacted change, so that an older index is rebuilt.
const rulesVersion = 5

// maxSubagentBytes bounds the time that one subagent can add to a query.
const maxSubagentBytes = 64 << 20

const tables = `
CREATE TABLE chunks (id INTEGER PRIMARY KEY, digest INTEGER UNIQUE, agent TEXT,
  source TEXT, line INTEGER, label TEXT, file TEXT, text TEXT, retrieved INTEGER DEFAULT 0);
CREATE INDEX chunks_by_line ON chunks (agent, line);
CREATE VIRTUAL TABLE words USING fts5 (terms, content = '', contentless_delete = 1,
  tokenize = "porter unicode61 remove_diacritics 2 tokenchars '_'");
INSERT INTO words (words, rank) VALUES ('automerge', 16); -- the default of 4 rewrites each term more often
CREATE TABLE edits (agent TEXT, file TEXT, line INTEGER, turn INTEGER, PRIMARY KEY (agent, file, line)) WITHOUT ROWID;
CREATE TABLE progress (agent TEXT PRIMARY KEY, stamp TEXT,
  offset INTEGER, turn INTEGER, fingerprint TEXT, fault TEXT) WITHOUT ROWID;
CREATE TABLE launches (agent TEXT PRIMARY KEY, task TEXT) WITHOUT ROWID;
`

// An index makes one session searchable.
type index struct {
	*database
	source Source
}

// A bookmark is where the next update starts: the latest reply, whose results
// may not all have been written, or the start of the file.
type bookmark struct {
	// stamp identifies the state of the transcript that was read.
	stamp  string
	offset int64
	// turn is the line of the prompt in force there.
	turn int
	// fingerprint is a digest of the bytes before offset, to notice a file that was replaced.
	fingerprint string
	// fault says what could not be read of a subagent's.
	fault string
}

// withdrawn is the stamp of a subagent that a rewind has taken back.
const withdrawn = "withdrawn"

// bookmarks returns that of each agent, or nil if the index has yet to be built by the present rules.
func (x index) bookmarks() map[string]bookmark {
	if x.count("PRAGMA user_version") != rulesVersion {
		return nil
	}
	marks := map[string]bookmark{}
	x.query("SELECT agent, stamp, offset, turn, fingerprint, fault FROM progress", func(row *sqlite3.Stmt) {
		marks[row.ColumnText(0)] = bookmark{
			row.ColumnText(1), row.ColumnInt64(2), row.ColumnInt(3), row.ColumnText(4), row.ColumnText(5),
		}
	})
	return marks
}

func stampOf(transcript string) string {
	info, err := os.Stat(transcript)
	if err != nil {
		return "missing"
	}
	return strconv.FormatInt(info.Size(), 10) + " " + strconv.FormatInt(info.ModTime().UnixNano(), 10)
}

// update indexes what has been added to the transcripts.
func (x index) update() error {
	parts, marks := x.source.Parts, x.bookmarks()
	hasChanged := func(part Part) bool {
		stamp := marks[part.Agent].stamp
		return stamp != withdrawn && stamp != stampOf(part.Transcript)
	}
	if len(marks) == len(parts) && !slices.ContainsFunc(parts, hasChanged) {
		return x.err
	}
	x.script("BEGIN IMMEDIATE")
	if marks = x.bookmarks(); marks == nil { // another process may have got there first
		// What the old rules let in is overwritten, and not just unlinked.
		x.script(`PRAGMA secure_delete = ON; DROP TABLE IF EXISTS chunks; DROP TABLE IF EXISTS words;
			DROP TABLE IF EXISTS edits; DROP TABLE IF EXISTS progress; DROP TABLE IF EXISTS launches;
			PRAGMA user_version = ` + strconv.Itoa(rulesVersion) + ";" + tables)
	}
	mayHaveRewound := false
	if hasChanged(parts[0]) {
		var err error
		if mayHaveRewound, err = x.updatePart(parts[0], marks[""]); err != nil {
			return transcriptError{err} // closing the database rolls back
		}
	}
	for _, part := range parts[1:] {
		switch mark := marks[part.Agent]; {
		case mayHaveRewound && part.IsWithdrawn():
			x.forget(part.Agent)
			x.saveBookmark(part.Agent, bookmark{stamp: withdrawn})
		case hasChanged(part), mayHaveRewound && mark.stamp == withdrawn:
			x.updateSubagent(part, mark)
		}
		delete(marks, part.Agent)
	}
	delete(marks, "")
	for gone := range marks {
		x.forget(gone)
	}
	x.script("COMMIT")
	return x.err
}

// updateSubagent notes a fault of the transcript, which must not fail the query.
func (x index) updateSubagent(part Part, from bookmark) {
	fault := ""
	if size := disk.Size(part.Transcript); size > maxSubagentBytes {
		fault = fmt.Sprintf("it was not searched, as its transcript has over %d MiB", maxSubagentBytes>>20)
	} else if _, err := x.updatePart(part, from); disk.Missing(err) {
		fault = missing
	} else if err != nil {
		fault = "it was not searched: " + err.Error()
	}
	if fault != "" {
		x.forget(part.Agent)
		x.saveBookmark(part.Agent, bookmark{stamp: stampOf(part.Transcript), fault: fault})
	}
}

// updatePart indexes a conversation from its bookmark on, and reports whether it had to go back to the start.
func (x index) updatePart(part Part, from bookmark) (restarted bool, err error) {
	stamp := stampOf(part.Transcript)
	if from.fingerprint != fingerprint(part.Transcript, from.offset) || from.fault != "" {
		from = bookmark{}
	}
	next, rewound, err := x.readFrom(part, from)
	if err == nil && rewound {
		next, _, err = x.readFrom(part, bookmark{})
	}
	next.stamp, next.fingerprint = stamp, fingerprint(part.Transcript, next.offset)
	if part.Agent == "" {
		next.fault = ""
	}
	x.saveBookmark(part.Agent, next)
	return from.offset == 0 || rewound, err
}

func (x index) saveBookmark(agent string, b bookmark) {
	x.exec("INSERT OR REPLACE INTO progress VALUES (?, ?, ?, ?, ?, ?)",
		agent, b.stamp, b.offset, b.turn, b.fingerprint, b.fault)
}

// forget takes all of an agent's conversation out.
func (x index) forget(agent string) {
	if x.count("SELECT count(*) FROM progress WHERE agent != ?", agent) == 0 {
		x.script("INSERT INTO words (words) VALUES ('delete-all')") // which is much faster
	} else {
		x.exec("DELETE FROM words WHERE rowid IN (SELECT id FROM chunks WHERE agent = ?)", agent)
	}
	for _, table := range [...]string{"chunks", "edits", "progress"} {
		x.exec("DELETE FROM "+table+" WHERE agent = ?", agent)
	}
	if agent == "" {
		x.script("DELETE FROM launches")
	}
}

// readFrom indexes the steps from a bookmark on, and returns the next one. It stops
// at a rewind, since the index may hold what was taken back.
func (x index) readFrom(part Part, from bookmark) (next bookmark, rewound bool, err error) {
	if from.offset == 0 && x.count("SELECT 1 FROM chunks WHERE agent = ? LIMIT 1", part.Agent) > 0 {
		x.forget(part.Agent)
	}
	next, turn := from, from.turn
	gaps, err := part.Each(from.offset, func(step session.Step) bool {
		if step.Kind == session.Prompt {
			turn = step.Line
		} else if step.Kind == session.Reply && step.Offset > 0 {
			next = bookmark{offset: step.Offset, turn: turn}
		}
		rewound = step.Rewinds != 0 && from.offset > 0
		x.add(part.Agent, &step, turn)
		return x.err == nil && !rewound
	})
	if gaps != nil {
		next.fault = "in its transcript, " + gaps[0]
	}
	return next, rewound, err
}

// transcriptError is a fault of the transcript, which a new index would not mend.
type transcriptError struct{ error }

func (x index) add(agent string, step *session.Step, turn int) {
	chunks(step, x.source.Expand, func(c chunk) {
		sum := sha256.Sum256([]byte(agent + "\x00" + c.file + "\x00" + c.text))
		if agent != "" && c.label == fromUser && c.source == step.ID {
			c.label = "a message to the subagent"
		}
		digest := int64(binary.LittleEndian.Uint64(sum[:]))
		x.exec("INSERT OR IGNORE INTO chunks (digest, agent, source, line, label, file, text) "+
			"VALUES (?, ?, ?, ?, ?, ?, ?)", digest, agent, c.source, c.line, c.label, c.file, c.text)
		if x.conn.Changes() == 0 { // text that has been seen before is kept once, at its latest place
			x.exec("UPDATE chunks SET source = ?, line = ?, label = ? WHERE digest = ?",
				c.source, c.line, c.label, digest)
			return
		}
		var words strings.Builder
		terms(plain.Foot(c.file, 60)+" "+c.text, func(term string) {
			words.WriteString(term)
			words.WriteByte(' ')
		})
		x.exec("INSERT INTO words (rowid, terms) VALUES (?, ?)", x.conn.LastInsertRowID(), words.String())
	})
	for i := range step.Calls {
		call := &step.Calls[i]
		if call.Changes() && call.Outcome == session.Done {
			x.exec("INSERT OR IGNORE INTO edits VALUES (?, ?, ?, ?)", agent, fileOf(call), call.Line, turn)
		}
		if call.Agent != "" && agent == "" {
			x.exec("INSERT OR IGNORE INTO launches VALUES (?, ?)", call.Agent, plain.Line(redact.Text(call.Target), 60))
		}
	}
}
