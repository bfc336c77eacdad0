package store

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"should-compact/internal/compaction"
	"should-compact/internal/disk"
	"should-compact/internal/inventory"
	"should-compact/internal/summary"
)

const (
	// maxEntries is how many entries are kept. The file is cut back to that
	// when it passes maxHistoryBytes, so that most writes are one append.
	maxEntries      = 2000
	maxHistoryBytes = 768 << 10
	// lineHeader starts each line of a file that has one JSON object a line.
	lineHeader = `{"version":`
)

// The kinds of history entry.
const (
	Decision   = "decision"
	Compaction = "compaction"
	// audit adds Dropped or Inventory to the session's latest compaction.
	audit = "audit"
)

// An Entry is a decision or a compaction. It holds counts, never content.
type Entry struct {
	Versioned
	Time    time.Time `json:"time"`
	Kind    string    `json:"kind"`
	Session string    `json:"session"`
	Agent   string    `json:"agent,omitzero"`

	// Action is block or pass for a request, and compact or wait for a trigger of ours.
	// It is consult for a second opinion, and note for a note.
	Action string `json:"action,omitzero"`
	Rule   string `json:"rule,omitzero"`
	// Why is the main reason for a decision's score, in our own words.
	Why    string            `json:"why,omitzero"`
	DryRun bool              `json:"dry_run,omitzero"`
	Origin compaction.Origin `json:"origin,omitzero"`
	// Unseen marks a compaction that the gate was not asked about.
	Unseen bool `json:"unseen,omitzero"`
	// Pruned marks one in which the first release let pruning take the place of a summary.
	Pruned bool `json:"pruned,omitzero"`
	// Kept is the tokens of the full checkpoint, and NoSummary is set if that was all.
	Kept      int  `json:"kept,omitzero"`
	NoSummary bool `json:"no_summary,omitzero"`
	// Inventory counts what the full checkpoint kept and cut.
	Inventory *inventory.Inventory `json:"inventory,omitzero"`
	// Milliseconds is how long the compaction took.
	Milliseconds *int64 `json:"ms,omitzero"`

	Tokens   int    `json:"tokens,omitzero"`
	Budget   int    `json:"budget,omitzero"`
	Score    *int   `json:"score,omitzero"`
	Messages int    `json:"messages,omitzero"`
	Model    string `json:"model,omitzero"`
	// Since is the seconds since the session's last compaction.
	Since *int `json:"seconds_since_compaction,omitzero"`
	// Dropped counts, by kind, the items of the checkpoint that the summary left out.
	Dropped map[string]summary.Share `json:"dropped,omitzero"`
	// Opinion is what came of a consult.
	Opinion *Opinion `json:"opinion,omitzero"`
	// Note is what came of asking for one.
	Note *Note `json:"note,omitzero"`
}

// A Note is what came of asking the model for a note to itself, and the tokens that it took.
type Note struct {
	Outcome    Outcome `json:"outcome"`
	Input      int     `json:"input_tokens"`
	CacheRead  int     `json:"cache_read_tokens"`
	CacheWrite int     `json:"cache_write_tokens"`
	Output     int     `json:"output_tokens"`
}

func (s Store) historyPath() string { return filepath.Join(s.Dir, "history.jsonl") }

// Audit records what the summary of a session's latest compaction dropped.
func (s Store) Audit(session, agent string, dropped map[string]summary.Share) error {
	return s.Record(Entry{Kind: audit, Session: session, Agent: agent, Dropped: dropped})
}

// AddInventory records what the checkpoint that followed a session's latest summary holds.
func (s Store) AddInventory(session, agent string, counts inventory.Inventory) error {
	return s.Record(Entry{Kind: audit, Session: session, Agent: agent, Inventory: &counts})
}

// Record adds an entry to the history.
func (s Store) Record(entry Entry) error {
	entry.Time = s.Now().UTC().Truncate(time.Millisecond)
	line, err := encode(&entry)
	if err != nil {
		return err
	}
	path := s.historyPath()
	return s.locked(filepath.Join(s.Dir, "history.lock"), func() error {
		err := appendLine(path, lineHeader, line)
		if errors.Is(err, errNoHeader) {
			return s.rewriteHistory(line)
		}
		if err == nil && disk.Size(path) > maxHistoryBytes {
			return s.rewriteHistory(nil)
		}
		return err
	})
}

// rewriteHistory keeps the newest entries, and a copy of a file with damaged lines.
func (s Store) rewriteHistory(last []byte) error {
	entries, damaged, err := s.readHistory()
	if err == nil && damaged {
		err = s.backUpDamaged(s.historyPath())
	}
	if err != nil {
		return err
	}
	var content []byte
	for i := range entries {
		line, err := encode(&entries[i])
		if err != nil {
			return err
		}
		content = append(content, line...)
	}
	return disk.Replace(s.historyPath(), append(content, last...), 0o600, false)
}

// History returns the newest entries, oldest first.
func (s Store) History() ([]Entry, error) {
	entries, _, err := s.readHistory()
	return entries, err
}

func (s Store) readHistory() (entries []Entry, damaged bool, err error) {
	data, err := disk.Read(s.historyPath(), maxDocument)
	if err != nil && !disk.Missing(err) {
		return nil, false, err
	}
	for line := range bytes.Lines(data) {
		var entry Entry
		switch err := json.Unmarshal(line, &entry); {
		case disk.IsNewer(string(line[:min(len(line), 32)]), lineHeader, version):
			return nil, false, fmt.Errorf("%s was %w", s.historyPath(), disk.ErrNewer)
		case err != nil || entry.Version != version:
			damaged = true
		case entry.Kind != audit:
			entries = append(entries, entry)
		default:
			for i, earlier := range slices.Backward(entries) {
				if earlier.IsCompaction() && earlier.Session == entry.Session && earlier.Agent == entry.Agent {
					entries[i].amend(entry)
					break
				}
			}
		}
	}
	return entries[max(len(entries)-maxEntries, 0):], damaged, nil
}

// IsCompaction tells a compaction from a decision.
func (e Entry) IsCompaction() bool { return e.Kind == Compaction }

func (e *Entry) amend(audit Entry) {
	if audit.Inventory != nil {
		e.Inventory = audit.Inventory
	} else {
		e.Dropped = audit.Dropped
	}
}
