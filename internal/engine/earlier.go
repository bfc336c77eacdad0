package engine

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"should-compact/internal/checkpoint"
	"should-compact/internal/host"
	"should-compact/internal/host/hosts"
	"should-compact/internal/plain"
	"should-compact/internal/redact"
	"should-compact/internal/store"
	"should-compact/internal/tokens"
	"should-compact/session"
)

// This file lists a folder's sessions in every client, and picks one.

// An Earlier is a session that can be continued, as its two ends show it.
type Earlier struct {
	ID         string    `json:"id"`
	Client     string    `json:"client"`
	Transcript string    `json:"transcript"`
	LastActive time.Time `json:"last_active"`
	// Tokens is the size of its context, or zero if that is not known.
	Tokens int `json:"tokens"`
	// Request is the start of its first, without secrets. Fault says why it cannot be read, if so.
	Request string `json:"first_request"`
	Fault   string `json:"fault,omitzero"`

	title string
}

// nameLength is how much of an ID stands for a session. Those of pi and OpenCode begin with the time, to a millisecond.
const nameLength = 13

func (e Earlier) name() string { return plain.Line(plain.Head(e.ID, nameLength), nameLength) }

// Describe says which session it is, in one line.
func (e Earlier) Describe(now time.Time) string {
	return fmt.Sprintf("session %s of %s, last active %s, which began “%s”",
		e.name(), e.title, ago(now, e.LastActive), plain.Clip(e.Request, 80))
}

func ago(now, then time.Time) string {
	switch age := now.Sub(then); {
	case age < time.Minute:
		return "less than a minute ago"
	case age < 2*time.Hour:
		return plain.Count(int(age.Minutes()), "minute") + " ago"
	case age < 48*time.Hour:
		return plain.Count(int(age.Hours()), "hour") + " ago"
	default:
		return plain.Count(int(age.Hours()/24), "day") + " ago"
	}
}

// TableOf numbers some sessions, from 1.
func TableOf(sessions []Earlier, now time.Time) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "N\tID\tCLIENT\tLAST ACTIVE\tSIZE\tFIRST REQUEST")
	for i, e := range sessions {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", i+1, e.name(), e.title, ago(now, e.LastActive),
			tokens.ShortOr(e.Tokens, "–"), plain.Clip(cmp.Or(e.Request, "(it cannot be read)"), 60))
	}
	_ = table.Flush() // a builder cannot fail
	return strings.TrimSuffix(out.String(), "\n")
}

// EarlierSessions lists those of the closest folder that has any, newest first. One with no request is left out.
func (p Project) EarlierSessions() (sessions []Earlier) {
	for _, path := range p.closestSessions(p.HostSettings.Dir) {
		if e := p.glanceAt(path); e.Request != "" || e.Fault != "" {
			sessions = append(sessions, e)
		}
	}
	slices.SortStableFunc(sessions, func(a, b Earlier) int { return b.LastActive.Compare(a.LastActive) })
	return sessions
}

// glanceAt reads the two ends of a transcript.
func (p Project) glanceAt(path string) Earlier {
	const firstSteps = 20
	h := hosts.ForFile(path)
	e := Earlier{ID: store.SafeID(h.SessionID(path)), Client: h.Name(), Transcript: path, title: h.Title()}
	if info, err := os.Stat(path); err == nil {
		e.LastActive = info.ModTime()
	}
	seen := 0
	_, err := h.Read(path, host.ReadOptions{AsRecorded: true, OnlyStart: true}, func(step session.Step) bool {
		name, _, request := checkpoint.SplitEarlier(step.Text)
		switch seen++; {
		case step.Kind == session.Prompt && request != "":
			e.Request = plain.Line(redact.Text(plain.Head(request, 4000)), 200)
			return false
		case step.Kind == session.Reply, step.Kind == session.Compaction, name != "":
			e.Request = "(it begins with no typed request)"
		}
		return seen < firstSteps
	})
	if err != nil {
		e.Fault = err.Error()
	}
	locator, keepsFiles := h.(host.Locator)
	if !keepsFiles {
		state, _ := p.store.Session(e.ID).State("") // without it the size is unknown
		e.Tokens = state.Size
		return e
	}
	tail, _ := locator.ReadTail(path, p.ReadOptions(), false) // a fault comes up again if it is continued
	e.Tokens = tail.Size()
	// A client can write to the file long after the last word, as at its exit.
	if reply := tail.LastReply(); reply != nil && !reply.Time.IsZero() {
		e.LastActive = reply.Time
	}
	return e
}

// pick returns the session with a number in a list, or whose ID begins with a text.
func pick(sessions []Earlier, wanted string) (Earlier, error) {
	const longestNumber = 3
	n, err := strconv.Atoi(wanted)
	isNumber := err == nil && len(wanted) <= longestNumber && wanted[0] != '0'
	if isNumber && n >= 1 && n <= len(sessions) {
		return sessions[n-1], nil
	} else if isNumber {
		return Earlier{}, fmt.Errorf("the list has no number %d", n)
	}
	isAnother := func(e Earlier) bool { return !strings.HasPrefix(e.ID, wanted) }
	matches, shown := slices.DeleteFunc(slices.Clone(sessions), isAnother), plain.Line(wanted, 60)
	switch {
	case len(matches) == 0:
		return Earlier{}, fmt.Errorf("no earlier session of this folder has an id that begins %q", shown)
	case len(matches) > 1 && !slices.ContainsFunc(matches, func(e Earlier) bool { return e.ID == wanted }):
		return Earlier{}, fmt.Errorf("%d sessions have an id that begins %q", len(matches), shown)
	}
	return slices.MinFunc(matches, func(a, b Earlier) int { return len(a.ID) - len(b.ID) }), nil
}

// maxChoices is how many sessions a message lists.
const maxChoices = 10

// choices lists what could be continued, after the words that say how.
func (p Project) choices(how string, sessions []Earlier) string {
	if len(sessions) == 0 {
		return "This folder has no other session of Claude Code or pi, and none of OpenCode since the plugin " +
			"was installed."
	}
	text := how + "\n" + TableOf(sessions[:min(len(sessions), maxChoices)], p.Process.Now())
	if more := len(sessions) - maxChoices; more > 0 {
		text += fmt.Sprintf("\n`should-compact continue --list` shows %d more.", more)
	}
	return text
}
