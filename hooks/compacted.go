package hooks

import (
	"errors"

	"should-compact/internal/checkpoint"
	"should-compact/internal/live"
)

// restore hands the checkpoint to the agent after a compaction. It is built
// here, from the transcript, so it does not depend on PreCompact having run.
func restore(s *live.Session) (Reply, error) {
	// A subagent must not get its parent's, and may not have said who it is.
	tail, _ := s.Tail()
	if s.Delegating(tail) {
		return Reply{}, nil
	}
	var c checkpoint.Checkpoint
	var unread, unsaved error
	if s.Agent == "" {
		c, unread = s.Checkpoint()
		unsaved = s.Remember(c.Facts())
	}
	unrecorded := s.Landed("SessionStart", "PostCompact", false, c.Messages)
	var reply Reply
	// Pruning drops nothing that a checkpoint holds.
	state, _ := s.State()
	if text := s.Restoration(c); text != "" && !s.Settings.DryRun && !state.Compacted.Pruned {
		reply.Output = encode(map[string]any{"hookSpecificOutput": map[string]string{"hookEventName": "SessionStart", "additionalContext": text}})
	}
	return reply, errors.Join(unread, unsaved, unrecorded)
}

// postCompact records what the summary dropped.
func postCompact(s *live.Session, payload Payload) (Reply, error) {
	tail, _ := s.Tail()
	if s.Agent != "" || s.Delegating(tail) {
		return Reply{}, nil
	}
	c, unread := s.Checkpoint()
	err := s.Landed("PostCompact", "SessionStart", payload.Trigger == "manual", c.Messages)
	if err = errors.Join(unread, err); err == nil && payload.Summary != "" && s.Settings.History {
		err = s.Store.Audit(s.ID, c.Dropped(payload.Summary))
	}
	return Reply{}, err
}
