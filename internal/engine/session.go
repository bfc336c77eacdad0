package engine

import (
	"should-compact/internal/host"
	"should-compact/internal/store"
	"should-compact/session"
)

// A Session is one conversation, or one subagent's part of it.
type Session struct {
	Project
	ID, Agent, Transcript string

	files store.Session
	// mainTranscript is the session's own, of which Transcript may be a subagent's.
	mainTranscript string
	// parent is the session that launched this one, in a host whose subagents are sessions.
	// hasRecall is set if that host has said that it has our recall tool.
	parent    string
	hasRecall bool
	// leaf is the record that the conversation ends at, or "" for the transcript's last.
	leaf string
	// received is the tail that a plugin has sent, which is ahead of our copy.
	received *host.Tail
	// sent are the lists of messages that it has sent, which unlike our copy have their secrets.
	sent [][]byte
	// endsAt, unless zero, is the line before which its contents are wanted: the rest is a fork's, or was rewound.
	endsAt int
	// isInherited marks a conversation that is read for a fork of it, which has seen nothing of the other subagents.
	isInherited bool
}

// tail reads the end of the session.
func (s *Session) tail() (host.Tail, error) {
	if s.received != nil {
		return *s.received, nil
	}
	if s.options.Line > 0 {
		var tail host.Tail
		gaps, err := s.read(s.ReadOptions(), func(step session.Step) bool {
			tail.Push(step)
			return true
		})
		tail.Gaps = gaps
		return tail, err
	}
	return host.ReadTail(s.Host, s.Transcript, s.ReadOptions(), !s.options.Quick)
}

// ReadOptions returns what the settings say about reading a session.
func (p Project) ReadOptions() host.ReadOptions {
	return host.ReadOptions{CharsPerToken: float64(p.Settings.CharsPerToken)}
}

// ReadOptions returns those for the session's own transcript.
func (s *Session) ReadOptions() host.ReadOptions {
	options := s.Project.ReadOptions()
	options.Leaf = s.leaf
	return options
}

// read reads the session up to the moment that is meant, which is usually its end.
func (s *Session) read(options host.ReadOptions, visit func(session.Step) bool) (gaps []string, err error) {
	options.AsRecorded = options.AsRecorded || s.options.Line > 0 // what was taken back later stood then
	return s.Host.Read(s.Transcript, options, func(step session.Step) bool { return s.reaches(&step) && visit(step) })
}

// reaches reports whether a step had begun by the moment that is meant.
func (s *Session) reaches(step *session.Step) bool {
	last := s.options.Line
	if s.endsAt > 0 && step.Line >= s.endsAt {
		return false
	}
	// A compaction is cited by its own line, and the moment meant is the one that it fell at.
	return last == 0 || step.Line < last || step.Line == last && step.Kind != session.Compaction
}

// each reads the session from its start, until visit returns false.
func (s *Session) each(visit func(session.Step) bool) error {
	_, err := s.Host.Read(s.Transcript, s.ReadOptions(), visit)
	return err
}

// eachFrom reads it from a byte offset, with its contents.
func (s *Session) eachFrom(offset int64, visit func(session.Step) bool) error {
	options := s.ReadOptions()
	options.Offset, options.Contents = offset, true
	_, err := s.read(options, visit)
	return err
}

func (s *Session) state() (store.State, error) {
	if s.options.Line > 0 {
		return store.State{}, nil
	}
	return s.files.State(s.Agent)
}

// update changes the session's state while holding its lock.
func (s *Session) update(change func(*store.State)) error {
	return s.files.Update(s.Agent, func(state *store.State) {
		state.Transcript = s.Transcript
		change(state)
	})
}
