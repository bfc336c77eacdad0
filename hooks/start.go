package hooks

import (
	"should-compact/internal/live"
	"should-compact/internal/store"
)

func sessionStart(s *live.Session, payload Payload) (Reply, error) {
	switch payload.Source {
	case "resume", "fork":
		// The model can be changed on the command line, with no hook to say so.
		return Reply{}, doubt(s, "")
	case "compact":
		return Reply{}, s.Update(func(state *store.State) error {
			state.Prompt, state.Batch = "", nil
			state.Compacted = store.Compacted{At: s.Process.Now(), Offset: sizeOf(s.Transcript)}
			return nil
		})
	}
	return Reply{}, nil
}
