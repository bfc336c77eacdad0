package hooks

import (
	"os"

	"should-compact/internal/claude"
	"should-compact/internal/live"
	"should-compact/internal/store"
)

// postToolBatch notes the model's window, and how far the transcript must
// reach before the next ask can be judged.
func postToolBatch(s *live.Session, payload Payload) (Reply, error) {
	return Reply{}, s.Update(func(state *store.State) error {
		payload.report(state)
		state.Prompt, state.Batch = payload.PromptID, nil
		for _, call := range payload.ToolCalls {
			if call.ID != "" {
				state.Batch = append(state.Batch, call.ID)
			}
		}
		return nil
	})
}

// postModelSwitch forgets the window, which may now be smaller.
func postModelSwitch(s *live.Session, payload Payload) (Reply, error) {
	return Reply{}, doubt(s, payload.ToModel)
}

func doubt(s *live.Session, model string) error {
	tail, _ := s.Tail() // a fork has no transcript yet, and so no reply to discount
	return s.Update(func(state *store.State) error {
		live.Doubt(state, model, tail.Tail)
		return nil
	})
}

func sessionStart(s *live.Session, payload Payload) (Reply, error) {
	if payload.Source != "compact" && claude.OwnSession(s.Process) != "" {
		// The client is our parent, and the MCP server's, which finds its session this way.
		if err := s.Store.NoteClient(os.Getppid(), s.ID, payload.Source == "startup"); err != nil {
			s.Process.Debugf("not recorded: %v", err)
		}
	}
	switch payload.Source {
	case "compact":
		return restore(s)
	case "resume", "fork":
		// The model can be changed on the command line, with no hook to say so.
		err := doubt(s, "")
		// Older clients call a fork a resume, of a session that has no file yet.
		if err == nil && (payload.Source == "fork" || s.Bytes() == 0) {
			err = s.Update(func(state *store.State) error {
				state.Forked = s.Process.Now()
				return nil
			})
		}
		return Reply{}, err
	}
	return Reply{}, s.Store.CollectNowAndThen()
}
