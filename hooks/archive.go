package hooks

import (
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/claude"
	"should-compact/internal/live"
)

// postToolUse swaps a large result for a stub. The host keeps no other copy, so
// the stub is sent only once the result is safely stored. Of several hooks the
// last rewrite wins, so an unchanged result is never sent back.
func postToolUse(s *live.Session, payload Payload) (Reply, error) {
	if !s.Settings.Archive {
		return Reply{}, nil
	}
	response := claude.ParseResponse(payload.ToolUseID, payload.ToolName, payload.ToolInput, payload.ToolResponse)
	stub, err := s.Shelve(&response.Call)
	if stub == "" {
		return Reply{}, err
	}
	output := map[string]any{"hookEventName": "PostToolUse", "updatedToolOutput": jsontext.Value(response.With(stub))}
	return Reply{Output: encode(map[string]any{"hookSpecificOutput": output})}, nil
}
