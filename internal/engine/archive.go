package engine

import (
	"should-compact/internal/archive"
	"should-compact/internal/host"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
	"should-compact/session"
)

// Archive stores a call's result if the settings and the result allow it, and
// returns the stub to send in its place, or "".
func (s *Session) Archive(call *session.Call) (string, error) {
	if !s.Settings.Archive || s.Settings.DryRun || !archive.Suits(call, int(s.Settings.ArchiveOver)) {
		return "", nil
	}
	// A subagent's results are kept with its parent's, whose tools it shares.
	err := s.files.Update("", func(state *store.State) {
		if s.Agent == "" {
			state.Transcript = s.Transcript
		}
	})
	if err == nil {
		err = s.files.Archive(call.ID, call.Output, int64(s.Settings.ArchiveMegabytes)<<20)
	}
	if err != nil {
		return "", err
	}
	return archive.Stub(call.Output), nil
}

func (x *exchange) archiveResult(call session.Call) error {
	stub, err := x.Archive(&call)
	if stub != "" {
		x.reply.Add(protocol.Action{Type: protocol.ReplaceResults, Results: map[string]string{call.ID: stub}})
	}
	return err
}

func (x *exchange) archiveOutput() error {
	reader, ok := x.Host.(host.OutputReader)
	if !ok {
		return nil
	}
	call, err := reader.ReadOutput(x.event.Input)
	if err != nil {
		return err
	}
	return x.archiveResult(call)
}
