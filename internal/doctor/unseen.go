package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"should-compact/internal/claude"
	"should-compact/internal/disk"
	"should-compact/internal/store"
	"should-compact/session"
)

// How far back compactions are looked for.
const (
	recent          = 7 * 24 * time.Hour
	mostTranscripts = 50
)

// unseen counts the recent compactions that the gate was not asked about.
func (e *exam) unseen(installed time.Time) {
	since := e.Process.Now().Add(-recent)
	if installed.After(since) {
		since = installed
	}
	all, missed, example := 0, 0, ""
	for _, file := range e.recentTranscripts(since) {
		state, _ := e.Store.Session(store.SafeID(claude.SessionID(file.Path))).State("")
		passes := state.Passes
		_, _ = claude.Each(file.Path, 0, func(step session.Step) bool { // one that cannot be read has none
			when := step.Time
			if when.IsZero() {
				when = file.Changed
			}
			// A fork starts with a copy of its parent's compaction.
			if step.Kind != session.Compaction || when.Before(since) || when.Before(state.Forked) || state.Forgot(when) {
				return true
			}
			all++
			if at := slices.IndexFunc(passes, func(pass time.Time) bool { return when.Sub(pass).Abs() < store.Landing }); at >= 0 {
				passes = passes[at+1:]
			} else {
				missed, example = missed+1, file.Path
			}
			return true
		})
	}
	if missed == 0 {
		e.ok("compactions", "%d since %s, none of them unseen", all, since.Local().Format(time.DateOnly))
		return
	}
	e.fault("compactions", fmt.Sprintf("%d of the %d since %s went by unseen, as in %s", missed, all, since.Local().Format(time.DateOnly), example),
		"restart sessions that began before the install, do not use --bare, and update Claude Code: some releases fail to call PreCompact")
}

func (e *exam) recentTranscripts(since time.Time) []disk.Dated {
	paths := claude.Transcripts(e.Process, e.Dir)
	if r, _ := e.Host.Registration(); r.Scope == claude.User {
		paths = claude.TranscriptsUnder(filepath.Join(claude.Home(e.Process), "projects"))
	}
	found := slices.DeleteFunc(disk.NewestFirst(paths), func(file disk.Dated) bool { return file.Changed.Before(since) })
	return found[:min(len(found), mostTranscripts)]
}
