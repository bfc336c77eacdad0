package engine

import (
	"errors"
	"math"
	"regexp"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/redact"
	"should-compact/session"
)

// Excerpt returns a transcript of only the steps that are judged, without secrets or home folders, and with
// each text cut to about longest bytes, and the name for its file. extra is added to its size.
func (s *Session) Excerpt(longest, extra int) (name string, content []byte, err error) {
	excerpter, ok := s.Host.(host.Excerpter)
	if !ok {
		return "", nil, errors.New("a moment cannot be cut out of a session of " + s.Host.Name())
	}
	want := host.Excerpt{Lines: host.Span{Last: math.MaxInt}, Clean: cleaner(longest), AddTokens: extra}
	var tail session.Tail
	options := s.ReadOptions()
	options.AsRecorded = true
	_, err = s.Host.Read(s.Transcript, options, func(step session.Step) bool {
		if !s.reaches(&step) {
			want.Lines.Last = step.Line - 1
			return false
		}
		tail.Push(step)
		return true
	})
	if err != nil {
		return "", nil, err
	}
	if len(tail.Steps) == 0 {
		return "", nil, errors.New("there is no step to judge there")
	}
	want.Lines.First = tail.Steps[0].Line
	if reply := tail.LastReply(); reply != nil {
		want.Counted = reply.Line
	}
	return excerpter.Excerpt(s.Transcript, want)
}

func cleaner(longest int) func(string) string {
	// The second form is a home folder within the name that a host gives to a project's folder.
	home := regexp.MustCompile(`(?i)([/\\]+(?:home|Users)[/\\]+)[^/\\\s"':]+|(-(?:home|Users)-)[^-/\\\s"':]+`)
	return func(text string) string {
		text = home.ReplaceAllString(redact.Text(text), "${1}${2}user")
		if len(text) > longest {
			text = plain.Head(text, longest/2) + "\n[…]\n" + plain.Foot(text, longest/2)
		}
		return text
	}
}
