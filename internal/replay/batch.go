package replay

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"should-compact/internal/disk"
	"should-compact/internal/engine"
	"should-compact/internal/fixture"
	"should-compact/internal/host/hosts"
	"should-compact/internal/process"
)

// A Batch is the sessions that one run replays.
type Batch struct {
	Transcripts []string
	// Title is set for a single session, which is shown under that name and not in a comparison.
	Title string
	// Charts asks for timelines.
	Charts bool
	// Progress, if set, is told how many sessions are done.
	Progress func(done int)
}

// Found is what some paths hold.
type Found struct {
	Batch
	Fixtures []string
}

// Find sorts the paths that a user has typed into sessions and fixtures.
func Find(p process.Process, paths []string) (found Found, err error) {
	for _, path := range paths {
		if strings.HasPrefix(path, "~") {
			path = p.Path(path)
		}
		info, err := os.Stat(path)
		if disk.Missing(err) {
			return found, nothingToReplay(path, "it does not exist")
		} else if err != nil {
			return found, err
		}
		if info.IsDir() {
			if err := found.addFolder(path); err != nil {
				return found, err
			}
			continue
		}
		found.Transcripts = append(found.Transcripts, path)
		if len(paths) == 1 {
			found.Title = path
		}
	}
	return found, nil
}

func (f *Found) addFolder(path string) error {
	if fixtures := fixture.Find(path); len(fixtures) > 0 {
		f.Fixtures = append(f.Fixtures, fixtures...)
		return nil
	}
	transcripts := hosts.SessionsUnder(path)
	if len(transcripts) == 0 {
		return nothingToReplay(path, "it holds no transcript (.jsonl, .jsonl.gz) and no fixture (payload.json)")
	}
	f.Transcripts = append(f.Transcripts, transcripts...)
	return nil
}

func nothingToReplay(path, why string) error {
	return fmt.Errorf("there is nothing to replay in %s: %s. `should-compact demo` replays a made-up session",
		path, why)
}

// Play replays the sessions under a project's settings. It fails only if none of them can be read.
func (b Batch) Play(project engine.Project) (history History, err error) {
	reported := project.ReportedThresholds()
	sources := make([]Source, len(b.Transcripts))
	for i, path := range b.Transcripts {
		sources[i], err = FileSource(project, path)
		if err != nil {
			return history, err
		}
		sources[i].Name, sources[i].Rules.Reported = cmp.Or(b.Title, path), reported
	}
	timelines := 0
	if b.Charts {
		timelines = MaxCharts
	}
	if b.Progress == nil {
		b.Progress = func(int) {}
	}
	// Little stays alive while streaming, so the default would collect all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	history = All(sources, timelines, b.Progress)
	if !slices.ContainsFunc(history.Sessions, func(s Session) bool { return s.Error == "" }) {
		return history, errors.New(history.Sessions[0].Error)
	}
	return history, nil
}
