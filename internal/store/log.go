package store

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"should-compact/internal/disk"
	"should-compact/internal/plain"
	"should-compact/internal/redact"
)

// The fixed lines of a session log.
const (
	logHeader        = "<!-- should-compact session log, version "
	factsHeading     = "## FACTS"
	narrativeHeading = "## NARRATIVE"
	emptyLog         = logHeader + "1 -->\n\n" + factsHeading + "\n\n" + narrativeHeading + "\n"
)

// The kinds of fact. Retracted cancels an earlier one, as facts are only ever appended.
const (
	Constraint = "CONSTRAINT"
	Correction = "CORRECTION"
	Rejected   = "REJECTED"
	Identifier = "ID"
	Retracted  = "RETRACTED"
)

// A Fact is one line under FACTS.
type Fact struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
	// Source is the step or call that it was taken from, at Line. A pin has none.
	Source string    `json:"source,omitzero"`
	Line   int       `json:"line,omitzero"`
	Time   time.Time `json:"time,omitzero"`
}

// NewFact makes a fact of one line without secrets. A text that starts with a
// kind, as in "ID: 1234", is of that kind and otherwise of the one given.
func NewFact(kind, text string) Fact {
	text = strings.Join(strings.Fields(plain.Text(redact.Text(text))), " ")
	if own, rest, found := strings.Cut(text, ": "); found && own != Retracted && isKind(own) {
		kind, text = own, rest
	}
	return Fact{Kind: kind, Text: text}
}

func isKind(word string) bool {
	return slices.Contains([]string{Constraint, Correction, Rejected, Identifier, Retracted}, word)
}

// same reports whether two lines of a log are copies of each other.
func (f Fact) same(other Fact) bool {
	return f.Kind == other.Kind && f.Text == other.Text && f.Source == other.Source && f.Time.Equal(other.Time)
}

func (f Fact) line() string {
	note := f.Time.UTC().Format(time.RFC3339Nano)
	if f.Source != "" {
		note += " " + url.QueryEscape(f.Source) + " " + strconv.Itoa(f.Line)
	}
	return "- " + f.Kind + ": " + f.Text + " <!-- " + note + " -->\n"
}

// parseFact also reads a line that a person added, with no note and perhaps no dash.
func parseFact(line string) (Fact, bool) {
	kind, text, found := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "- "), ": ")
	f := Fact{Kind: kind, Text: text}
	if at := strings.LastIndex(text, " <!-- "); at >= 0 && strings.HasSuffix(text, " -->") {
		note := append(strings.Fields(text[at+len(" <!-- "):len(text)-len("-->")]), "", "", "")
		if when, err := time.Parse(time.RFC3339Nano, note[0]); err == nil {
			f.Text, f.Time = text[:at], when
			f.Source, _ = url.QueryUnescape(note[1]) // damage leaves a fact without its place, not lost
			f.Line, _ = strconv.Atoi(note[2])
		}
	}
	return f, found && isKind(kind) && f.Text != ""
}

// A Log is the content of a session's SESSION.md.
type Log struct {
	// Text is the file as it stands.
	Text string
	// intact is unset for a file that has lost its header or a heading.
	intact bool
}

// Facts returns every fact in the order of the file, retractions included.
func (l Log) Facts() (facts []Fact) {
	for line := range strings.Lines(l.Text) {
		if f, ok := parseFact(line); ok {
			facts = append(facts, f)
		}
	}
	return facts
}

// Standing returns the facts that have not been retracted.
func (l Log) Standing() (facts []Fact) {
	for _, f := range l.Facts() {
		if f.Kind == Retracted {
			facts = slices.DeleteFunc(facts, func(old Fact) bool { return old.Text == f.Text })
		} else {
			facts = append(facts, f)
		}
	}
	return facts
}

// Lacking returns those of some facts that the log has no copy of.
func (l Log) Lacking(facts []Fact) (lacking []Fact) {
	if len(facts) == 0 {
		return nil
	}
	own := l.Facts()
	for _, f := range facts {
		if !slices.ContainsFunc(own, f.same) {
			lacking = append(lacking, f)
		}
	}
	return lacking
}

// With returns the log with more facts at the end of FACTS.
func (l Log) With(facts []Fact) Log {
	if len(facts) == 0 {
		return l
	}
	before, after, _ := strings.Cut(l.Text, "\n"+narrativeHeading+"\n")
	var text strings.Builder
	text.WriteString(strings.TrimRight(before, "\n") + "\n")
	for _, f := range facts {
		text.WriteString(f.line())
	}
	l.Text = text.String() + "\n" + narrativeHeading + "\n" + after
	return l
}

func (s Session) logPath() string { return s.Path("SESSION.md") }

// HasLog reports whether anything has been logged.
func (s Session) HasLog() bool {
	_, err := os.Stat(s.logPath())
	return err == nil
}

// Log reads the session log; a session with none has an empty one.
func (s Session) Log() (Log, error) {
	data, err := disk.Read(s.logPath(), maxDocument)
	if disk.Missing(err) {
		return Log{Text: emptyLog, intact: true}, nil
	} else if err != nil {
		return Log{}, err
	}
	text := strings.ReplaceAll(string(plain.Decode(data)), "\r\n", "\n")
	if isNewer(text, logHeader) {
		return Log{}, fmt.Errorf("%s was %w", s.logPath(), ErrNewer)
	}
	return Log{text, strings.HasPrefix(text, logHeader) && strings.Contains(text, "\n"+factsHeading+"\n") && strings.Contains(text, "\n"+narrativeHeading+"\n")}, nil
}

// isNewer reports whether a text starts with a header and a later version than ours.
func isNewer(text, header string) bool {
	var found int
	rest, ok := strings.CutPrefix(text, header)
	_, err := fmt.Sscanf(rest[:min(len(rest), 9)], "%d", &found)
	return ok && err == nil && found > version
}

// AddFacts appends to FACTS whatever choose returns for the log as it is then.
func (s Session) AddFacts(choose func(Log) ([]Fact, error)) error {
	return s.Locked(func() error {
		log, err := s.Log()
		if err != nil {
			return err
		}
		facts, err := choose(log)
		if err != nil || len(facts) == 0 {
			return err
		}
		return s.rewriteLog(log, facts)
	})
}

// rewriteLog saves a log with more facts. A damaged file is set aside, and the
// facts that can still be read are carried over.
func (s Session) rewriteLog(log Log, facts []Fact) error {
	if !log.intact {
		if err := s.Store.keepCopy(s.logPath()); err != nil {
			return err
		}
		facts, log.Text = append(log.Facts(), facts...), emptyLog
	}
	for i := range facts {
		if facts[i].Time.IsZero() {
			facts[i].Time = s.Store.Now()
		}
	}
	return disk.Replace(s.logPath(), []byte(log.With(facts).Text), 0o600, len(facts) > 0)
}

// Narrate appends a line to NARRATIVE. The caller holds the session's lock.
func (s Session) Narrate(note string) error {
	line := []byte("- " + s.Store.Now().UTC().Format(time.RFC3339) + " " + plain.Line(redact.Text(note), 300) + "\n")
	err := appendLine(s.logPath(), logHeader, line)
	if !errors.Is(err, errUnstarted) {
		return err
	}
	log, err := s.Log()
	if err == nil {
		err = s.rewriteLog(log, nil)
	}
	if err != nil {
		return err
	}
	return appendLine(s.logPath(), logHeader, line)
}
