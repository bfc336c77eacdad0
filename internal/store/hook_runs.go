package store

import (
	"os"

	"should-compact/internal/disk"
	"should-compact/internal/plain"
	"should-compact/internal/redact"
)

// maxHookOutput is the most that is kept of what one hook printed, as in Claude Code.
const maxHookOutput = 10_000

// A HookRun is how another tool's hook ended. Output is its message if it failed, and otherwise what it printed.
type HookRun struct {
	Command string `json:"command"`
	Output  string `json:"output"`
	Failed  bool   `json:"failed,omitzero"`
}

type hookRuns struct {
	Versioned
	Runs []HookRun `json:"runs"`
}

func (s Session) hookRunsPath(agent string) string { return s.Path("hooks-" + agent + ".json") }

// AddHookRun keeps a run, without its secrets.
func (s Session) AddHookRun(agent string, run HookRun) error {
	run.Command, run.Output = redact.Text(run.Command), plain.Clip(redact.Text(run.Output), maxHookOutput)
	return update(s.Store, s.hookRunsPath(agent), func(all *hookRuns) { all.Runs = append(all.Runs, run) })
}

// TakeHookRuns returns the runs that are kept, and forgets them.
func (s Session) TakeHookRuns(agent string) ([]HookRun, error) {
	all, err := read[hookRuns](s.hookRunsPath(agent))
	if err == nil {
		err = os.Remove(s.hookRunsPath(agent))
	}
	if disk.Missing(err) {
		return nil, nil
	}
	return all.Runs, err
}
