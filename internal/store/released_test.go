package store

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	tt "should-compact/internal/transcripttest"

	"should-compact/internal/compaction"
	"should-compact/internal/summary"
	"should-compact/session"
	"should-compact/transcript"
)

// testdata/state has a sample of each format that has been released. Never
// change one: add a folder for the next version.
func TestVersion1StillOpens(t *testing.T) {
	s := Store{Dir: t.TempDir(), Now: time.Now}
	if err := os.CopyFS(s.Dir, os.DirFS("../../testdata/state/v1")); err != nil {
		t.Fatal(err)
	}
	inClaude, inOpenCode := s.Session("claude-1"), s.Session("ses_1")
	state, _ := inClaude.State("")
	log, _ := inClaude.Log()
	facts := log.Facts().Standing()
	history, _ := s.History()
	archived, _, _ := inClaude.Archived("t20")
	pruned, _ := inOpenCode.Pruned()
	copied, _ := transcript.ReadTail(inOpenCode.Path("messages.jsonl"))
	for format, opens := range map[string]bool{
		"state":       state.Window == 200_000 && state.Last.Origin == compaction.ByGate && len(state.Beginnings) == 1,
		"log":         log.intact && len(facts) == 3 && facts[0].Text == "staging is called juniper" && facts[1].Source == "u1",
		"history":     len(history) == 2 && history[0].Rule == "bar" && history[1].Dropped["edited_files"] == summary.Share{Count: 1, Of: 1},
		"archive":     strings.HasPrefix(archived, "1\n2\n") && strings.HasSuffix(archived, "\n2500\n"),
		"pruned":      pruned.Calls["c1"].Applied && pruned.Calls["c1"].Reason == "duplicate",
		"copy":        slices.ContainsFunc(copied.Steps, func(s session.Step) bool { return s.ID == "msg_2" && s.Line == 4 }),
		"restoration": strings.Contains(inOpenCode.Restoration().Text, "We never round twice."),
		"client":      s.CurrentSession(4711, "provisional", time.Time{}, false) == "claude-1",
	} {
		if !opens {
			t.Errorf("the %s sample no longer opens whole", format)
		}
	}
}

func TestWhatTheSecondReleaseAddedStillOpens(t *testing.T) {
	s := Store{Dir: t.TempDir(), Now: time.Now}
	if err := os.CopyFS(s.Dir, os.DirFS("../../testdata/state/1cbe604")); err != nil {
		t.Fatal(err)
	}
	inClaude, inOpenCode := s.Session("claude-2"), s.Session("ses_2")
	state, _ := inClaude.State("")
	log, _ := inClaude.Log()
	facts := log.Facts().Standing()
	history, _ := s.History()
	archived, _, _ := inClaude.Archived("toolu_00010")
	pruned, _ := inOpenCode.Pruned()
	copied, _ := transcript.ReadTail(inOpenCode.Path("messages.jsonl"))
	for format, opens := range map[string]bool{
		"state":   state.CompactsAt == 167_000 && state.PluginStarts && state.Request.Origin == compaction.ByGate && state.Last.Kept == 982,
		"log":     log.intact && len(facts) == 3 && facts[1].Source == "toolu_00040" && facts[2].Text == "staging is called juniper",
		"history": len(history) == 4 && history[1].Why == "the work is committed" && history[2].Kept == 982 && history[2].NoSummary,
		"archive": strings.HasSuffix(archived, "\n2500"),
		"pruned":  pruned.DroppedCount == 2 && slices.Equal(pruned.Hidden, []string{"c1"}),
		"copy":    len(copied.Steps) == 3 && copied.Steps[0].Checkpoint,
	} {
		if !opens {
			t.Errorf("the %s sample no longer opens whole", format)
		}
	}
}

func TestWhatTheThirdReleaseAddedStillOpens(t *testing.T) {
	s := Store{Dir: "../../testdata/state/c434879"}
	log, _ := s.Session("claude-3").Log()
	facts := log.Facts()
	history, _ := s.History()
	landed := slices.IndexFunc(history, Entry.IsCompaction)
	if len(facts) != 3 || facts[0].Kind != "PROMPT" || !facts[2].IsPin() || history[5].Opinion.OurScore != 5 || history[landed].Inventory.Calls.Shortened != 7 {
		t.Errorf("the facts are %+v, and the history %+v", facts, history)
	}
}

func TestEveryReleasesStateIsWrittenBackWhole(t *testing.T) {
	samples, _ := filepath.Glob("../../testdata/state/*/sessions/*/state.json")
	if len(samples) < 3 {
		t.Fatalf("the samples are %q", samples)
	}
	for _, sample := range samples {
		stored, _ := os.ReadFile(sample)
		files := Store{Dir: t.TempDir(), Now: time.Now}.Session("s")
		tt.Write(t, files.Path("state.json"), string(stored))
		if err := files.Update("", func(*State) {}); err != nil {
			t.Fatal(err)
		}
		written, _ := os.ReadFile(files.Path("state.json"))
		var before, after any
		if err := errors.Join(json.Unmarshal(stored, &before), json.Unmarshal(written, &after)); err != nil || !cmp.Equal(before, after) {
			t.Errorf("%s: %v\n%s", sample, err, cmp.Diff(before, after))
		}
	}
}
