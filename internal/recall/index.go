package recall

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"should-compact/internal/plain"
	"should-compact/session"
)

// rulesVersion is raised when the rules for what is read or redacted change, so that an older index is rebuilt.
const rulesVersion = 4

const tables = `
CREATE TABLE IF NOT EXISTS chunks (id INTEGER PRIMARY KEY, digest INTEGER UNIQUE,
  source TEXT, line INTEGER, label TEXT, file TEXT, text TEXT, retrieved INTEGER DEFAULT 0);
CREATE INDEX IF NOT EXISTS chunks_by_line ON chunks (line);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (terms, content = '',
  tokenize = "porter unicode61 remove_diacritics 2 tokenchars '_'");
CREATE TABLE IF NOT EXISTS edits (file TEXT, line INTEGER, turn INTEGER, PRIMARY KEY (file, line)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS progress (only INTEGER PRIMARY KEY, stamp TEXT,
  offset INTEGER, turn INTEGER, fingerprint TEXT);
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
}

func (x index) bookmark() (b bookmark) {
	x.query("SELECT stamp, offset, turn, fingerprint FROM progress", func(row *sqlite3.Stmt) {
		b = bookmark{row.ColumnText(0), row.ColumnInt64(1), row.ColumnInt(2), row.ColumnText(3)}
	})
	return b
}

// update indexes what has been added to the transcript.
func (x index) update() error {
	info, err := os.Stat(x.source.Transcript)
	if err != nil {
		return transcriptError{err}
	}
	stamp := fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
	current := x.count("PRAGMA user_version") == rulesVersion
	if current && x.bookmark().stamp == stamp {
		return x.err
	}
	x.script("BEGIN IMMEDIATE")
	if !current {
		// What the old rules let in is overwritten, and not just unlinked.
		x.script(`PRAGMA secure_delete = ON; DROP TABLE IF EXISTS chunks; DROP TABLE IF EXISTS words;
			DROP TABLE IF EXISTS edits; DROP TABLE IF EXISTS progress;
			PRAGMA user_version = ` + strconv.Itoa(rulesVersion))
	}
	x.script(tables)
	from := x.bookmark()
	if from.fingerprint != fingerprint(x.source.Transcript, from.offset) {
		from = bookmark{}
	}
	next, rewound, err := x.readFrom(from)
	if err == nil && rewound {
		next, _, err = x.readFrom(bookmark{})
	}
	if err != nil {
		return transcriptError{err} // closing the database rolls back
	}
	x.exec("INSERT OR REPLACE INTO progress VALUES (1, ?, ?, ?, ?)",
		stamp, next.offset, next.turn, fingerprint(x.source.Transcript, next.offset))
	x.script("COMMIT")
	return x.err
}

// readFrom indexes the steps from a bookmark on, and returns the next one. It stops
// at a rewind, since the index may hold what was taken back.
func (x index) readFrom(from bookmark) (next bookmark, rewound bool, err error) {
	if from.offset == 0 {
		x.script("DELETE FROM chunks; DELETE FROM edits; INSERT INTO words (words) VALUES ('delete-all')")
	}
	next, turn := from, from.turn
	err = x.source.Each(from.offset, func(step session.Step) bool {
		if step.Kind == session.Prompt {
			turn = step.Line
		} else if step.Kind == session.Reply && step.Offset > 0 {
			next = bookmark{offset: step.Offset, turn: turn}
		}
		rewound = step.Rewinds != 0 && from.offset > 0
		x.add(&step, turn)
		return x.err == nil && !rewound
	})
	return next, rewound, err
}

// transcriptError is a fault of the transcript, which a new index would not mend.
type transcriptError struct{ error }

func (x index) add(step *session.Step, turn int) {
	chunks(step, x.source.Expand, func(c chunk) {
		sum := sha256.Sum256([]byte(c.file + "\x00" + c.text))
		digest := int64(binary.LittleEndian.Uint64(sum[:]))
		// Text that has been seen before is kept once, at its latest place.
		x.exec("UPDATE chunks SET source = ?, line = ?, label = ? WHERE digest = ?", c.source, c.line, c.label,
			digest)
		if x.conn.Changes() > 0 {
			return
		}
		x.exec("INSERT INTO chunks (digest, source, line, label, file, text) VALUES (?, ?, ?, ?, ?, ?)", digest,
			c.source, c.line, c.label, c.file, c.text)
		var words strings.Builder
		terms(plain.Foot(c.file, 60)+" "+c.text, func(term string) {
			words.WriteString(term)
			words.WriteByte(' ')
		})
		x.exec("INSERT INTO words (rowid, terms) VALUES (?, ?)", x.conn.LastInsertRowID(), words.String())
	})
	for i := range step.Calls {
		if call := &step.Calls[i]; call.Changes() && call.Outcome == session.Done {
			x.exec("INSERT OR IGNORE INTO edits VALUES (?, ?, ?)", fileOf(call), call.Line, turn)
		}
	}
}

// fingerprint digests the first bytes of a file and the last before an offset.
func fingerprint(path string, offset int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sample, digest := make([]byte, min(offset, 4096)), sha256.New()
	for _, at := range [...]int64{0, offset - int64(len(sample))} {
		n, _ := file.ReadAt(sample, at) // a file that has shrunk gives another digest, as it should
		digest.Write(sample[:n])
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}
