package engine

import (
	"fmt"
	"strings"

	"should-compact/internal/checkpoint"
	"should-compact/internal/plain"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
)

// What other tools' hooks print before a compaction, Claude Code gives only to the model that summarises.
// So the plugin has them run through us, and we put it in the checkpoint.

// A HookRun is how one of those hooks ended.
type HookRun = store.HookRun

// KeepHookRun stores a run until the plugin reports that all have ended.
func (s *Session) KeepHookRun(run HookRun) error { return s.files.AddHookRun(s.Agent, run) }

// passOnHookRuns gives the model what the hooks have printed, and tells the user of those that failed.
func (x *exchange) passOnHookRuns() error {
	runs, err := x.files.TakeHookRuns(x.Agent)
	var printed []string
	for _, run := range runs {
		if run.Failed {
			x.reply.AddText(protocol.Log,
				fmt.Sprintf("PreCompact [%s] failed: %s", plain.Line(run.Command, 200), plain.Line(run.Output, 1000)))
		} else if strings.TrimSpace(run.Output) != "" {
			printed = append(printed, run.Output)
		}
	}
	if printed != nil {
		x.reply.AddText(protocol.Conversation, checkpoint.WithHookOutput(x.event.Text, printed))
	}
	return err
}
