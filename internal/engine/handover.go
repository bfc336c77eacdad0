package engine

import (
	"cmp"
	"errors"
	"fmt"

	"mvdan.cc/sh/v3/syntax"

	"should-compact/internal/checkpoint"
	"should-compact/internal/config"
	"should-compact/internal/disk"
	"should-compact/internal/host/hosts"
	"should-compact/internal/sessionlog"
	"should-compact/session"
)

// This file writes a session's checkpoint for another to begin with.

// maxHandoverBytes is well within one argument of a command on Linux, and what a command can give Claude Code.
const maxHandoverBytes = 100_000

// A Handover is the text that carries a session's work into another.
type Handover struct {
	From   Earlier
	Text   string
	Tokens int

	pins sessionlog.Facts
}

// Continue returns the handover of a session, for any agent. wanted is a number or the start of an ID, and
// transcript a file. With neither, it is the folder's latest.
func (p Project) Continue(wanted, transcript string) (h Handover, err error) {
	var sessions []Earlier
	var from Earlier
	if transcript != "" {
		from = p.glanceAt(p.Process.Path(transcript))
	} else if sessions = p.EarlierSessions(); len(sessions) == 0 {
		err = errors.New("there is no session to continue")
	} else {
		from, err = pick(sessions, cmp.Or(wanted, "1"))
	}
	if err == nil {
		h, err = p.handOver(from, nil)
	}
	if err == nil {
		return h, nil
	}
	if transcript != "" {
		sessions = p.EarlierSessions()
	}
	return h, fmt.Errorf("%w.\n%s", err, p.choices("Give a number or the start of an id:", sessions))
}

// handOver builds the checkpoint of an earlier session, for one of ours or, with to nil, for any agent.
func (p Project) handOver(from Earlier, to *Session) (Handover, error) {
	s, err := p.openAny(from.Transcript)
	if err != nil {
		return Handover{}, err
	}
	r, err := s.readInFull(anotherModel)
	switch {
	case disk.Missing(err):
		return Handover{}, fmt.Errorf("the transcript %s is gone, or was never there", from.Transcript)
	case err != nil:
		return Handover{}, err
	case r.gaps != nil:
		return Handover{}, fmt.Errorf("the transcript %s is damaged: %s. "+
			"`should-compact checkpoint --full --transcript FILE` prints what can be read", from.Transcript, r.gaps[0])
	}
	about := &checkpoint.Handover{Name: from.name(), Client: from.title, Age: ago(p.Process.Now(), from.LastActive)}
	options := checkpoint.Options{Handover: about, Hint: commandLineHint(from.Transcript)}
	keep := cmp.Or(int(p.Settings.Keep), config.DefaultKeep)
	if to != nil {
		about.IsSameClient = to.Host == s.Host
		options.Hint = to.recallHint() + " Both reach that session, whose L12 has the id " + from.name() + ":L12."
		state, _ := to.state() // without it the window is guessed
		keep = cmp.Or(to.checkpointLimit(to.judge(session.Tail{}, &state).Moment.Limits), keep)
	}
	text, _ := s.writeFull(r, min(keep, r.TokensIn(maxHandoverBytes)), options)
	for len(text) > maxHandoverBytes { // some scripts have more bytes to a token
		text, _ = s.writeFull(r, r.Tokens(text)*(maxHandoverBytes*9/10)/len(text), options)
	}
	if text == "" && from.Request == "" {
		return Handover{}, fmt.Errorf("the transcript %s has no conversation", from.Transcript)
	} else if text == "" {
		return Handover{}, fmt.Errorf("a checkpoint has no room in %d tokens; raise the keep setting", keep)
	}
	return Handover{From: from, Text: text, Tokens: r.Tokens(text), pins: r.logged.Standing().Pins()}, nil
}

func commandLineHint(transcript string) string {
	quoted, _ := syntax.Quote(transcript, syntax.LangBash) // only a NUL, which no path has, is refused
	return "For what is left out, the command `should-compact recall --transcript " + quoted + " WORDS` searches " +
		"that whole session. With `--id L12` in place of the words, it prints one line or result."
}

// openAny opens a session of any client.
func (p Project) openAny(transcript string) (*Session, error) {
	theirs, err := p.For(hosts.ForFile(transcript))
	if err != nil {
		return nil, err
	}
	return theirs.Session(Ref{Transcript: transcript})
}
