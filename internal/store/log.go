package store

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"should-compact/internal/disk"
	"should-compact/internal/plain"
	"should-compact/internal/redact"
	"should-compact/internal/sessionlog"
)

// The fixed lines of a session log.
const (
	logHeader        = "<!-- should-compact session log, version "
	factsHeading     = "## FACTS"
	narrativeHeading = "## NARRATIVE"
	emptyLog         = logHeader + "1 -->\n\n" + factsHeading + "\n\n" + narrativeHeading + "\n"
)

func factLine(f sessionlog.Fact) string {
	note := f.Time.UTC().Format(time.RFC3339Nano)
	if f.Source != "" {
		note += " " + url.QueryEscape(f.Source) + " " + strconv.Itoa(f.Line)
	}
	return "- " + f.Kind + ": " + f.Text + " <!-- " + note + " -->\n"
}

// parseFact also reads a line that a person added, with no note and perhaps no dash.
func parseFact(line string) (sessionlog.Fact, bool) {
	kind, text, found := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "- "), ": ")
	f := sessionlog.Fact{Kind: kind, Text: text}
	if at := strings.LastIndex(text, " <!-- "); at >= 0 && strings.HasSuffix(text, " -->") {
		note := append(strings.Fields(text[at+len(" <!-- "):len(text)-len("-->")]), "", "", "")
		if when, err := time.Parse(time.RFC3339Nano, note[0]); err == nil {
			f.Text, f.Time = text[:at], when
			f.Source, _ = url.QueryUnescape(note[1]) // damage leaves a fact without its place, not lost
			f.Line, _ = strconv.Atoi(note[2])
		}
	}
	if f.Kind == sessionlog.Constraint && !f.IsPin() {
		f.Kind = sessionlog.Prompt // as earlier releases labelled one
	}
	return f, found && sessionlog.IsKind(kind) && f.Text != ""
}

// A Log is the content of a session's SESSION.md.
type Log struct {
	// Text is the file as it stands.
	Text string
	// intact is unset for a file that has lost its header or a heading.
	intact bool
}

// Facts returns every fact in the order of the file, retractions included.
func (l Log) Facts() (facts sessionlog.Facts) {
	for line := range strings.Lines(l.Text) {
		if f, ok := parseFact(line); ok {
			facts = append(facts, f)
		}
	}
	return facts
}

// With returns the log with more facts at the end of FACTS.
func (l Log) With(facts sessionlog.Facts) Log {
	if len(facts) == 0 {
		return l
	}
	before, after, _ := strings.Cut(l.Text, "\n"+narrativeHeading+"\n")
	var text strings.Builder
	text.WriteString(strings.TrimRight(before, "\n") + "\n")
	for _, f := range facts {
		text.WriteString(factLine(f))
	}
	l.Text = text.String() + "\n" + narrativeHeading + "\n" + after
	return l
}

// Without returns the log with some of its facts left out.
func (l Log) Without(unwanted func(sessionlog.Fact) bool) Log {
	var text strings.Builder
	for line := range strings.Lines(l.Text) {
		if f, ok := parseFact(line); !ok {
			text.WriteString(line)
		} else if !unwanted(f) {
			_, rest, _ := strings.Cut(line, ": ")
			text.WriteString("- " + f.Kind + ": " + rest)
		}
	}
	l.Text = text.String()
	return l
}

func (s Session) logPath() string {
	if s.Agent != "" {
		return s.Path("agent-" + s.Agent + ".md")
	}
	return s.Path("SESSION.md")
}

// HasLog reports whether anything has been logged.
func (s Session) HasLog() bool { return exists(s.logPath()) }

// Log reads the session log; a session with none has an empty one.
func (s Session) Log() (Log, error) {
	data, err := disk.Read(s.logPath(), maxDocument)
	if disk.Missing(err) {
		return Log{Text: emptyLog, intact: true}, nil
	} else if err != nil {
		return Log{}, err
	}
	text := strings.ReplaceAll(string(plain.Decode(data)), "\r\n", "\n")
	if disk.IsNewer(text, logHeader, version) {
		return Log{}, fmt.Errorf("%s was %w", s.logPath(), disk.ErrNewer)
	}
	hasHeadings := strings.Contains(text, "\n"+factsHeading+"\n") && strings.Contains(text, "\n"+narrativeHeading+"\n")
	return Log{Text: text, intact: strings.HasPrefix(text, logHeader) && hasHeadings}, nil
}

// AddFacts appends to FACTS whatever choose returns for the log as it is then.
func (s Session) AddFacts(choose func(logged sessionlog.Facts) (sessionlog.Facts, error)) error {
	return s.Locked(func() error {
		log, err := s.Log()
		if err != nil {
			return err
		}
		facts, err := choose(log.Facts())
		if err != nil || len(facts) == 0 {
			return err
		}
		return s.rewriteLog(log, facts)
	})
}

// rewriteLog saves a log with more facts. A damaged file is set aside, and the
// facts that can still be read are carried over.
func (s Session) rewriteLog(log Log, facts sessionlog.Facts) error {
	if !log.intact {
		if err := s.Store.backUpDamaged(s.logPath()); err != nil {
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

// AddLogLine appends a line to NARRATIVE. The caller holds the session's lock.
func (s Session) AddLogLine(note string) error {
	line := []byte("- " + s.Store.Now().UTC().Format(time.RFC3339) + " " + plain.Line(redact.Text(note), 300) + "\n")
	err := appendLine(s.logPath(), logHeader, line)
	if !errors.Is(err, errNoHeader) {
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
