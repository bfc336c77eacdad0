package recall

import (
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/ncruces/go-sqlite3"

	"should-compact/internal/plain"
)

// This file notices what is wrong with a transcript.

const missing = "its transcript is missing"

// notes says which subagents could not be searched in full, in about so many bytes at most.
func (x index) notes(room int) (notes []string) {
	const most = 3
	count := 0
	x.query(`SELECT agent, fault FROM progress WHERE fault != '' UNION
		SELECT agent, ? FROM launches WHERE agent NOT IN (SELECT agent FROM progress)`, func(row *sqlite3.Stmt) {
		note := plain.Line("Subagent "+row.ColumnText(0)+": "+row.ColumnText(1)+".", 300)
		count++
		if len(notes) < most && len(note) < room {
			notes, room = append(notes, note), room-len(note)
		}
	}, missing)
	if more := count - len(notes); more > 0 && notes != nil {
		notes = append(notes, plain.Count(more, "more subagent")+" could not be searched in full.")
	}
	return notes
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
