package hooks

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"should-compact/internal/archive"
	"should-compact/internal/store"
	tt "should-compact/internal/transcripttest"
)

func buildLog() string {
	var log strings.Builder
	for i := 1; i <= 600; i++ {
		fmt.Fprintf(&log, "step %d of the buïld \x1b[32mok\x1b[0m\r\n", i)
		if i == 300 {
			log.WriteString("--- FAIL: TestBuriedDeep\n")
		}
	}
	return log.String()
}

func archiving(t *testing.T) *host {
	t.Helper()
	h := newHost(t, editing(50_000))
	h.env["SHOULD_COMPACT_ARCHIVE"] = "1"
	return h
}

func bashResult(stdout string) tt.Object {
	return tt.Object{"tool_name": "Bash", "tool_use_id": "T9", "tool_input": tt.Object{"command": "go test"}, "tool_response": tt.Object{"stdout": stdout, "stderr": "warning", "isImage": false}}
}

func stubIn(t *testing.T, reply Reply) string {
	t.Helper()
	var parsed struct {
		HookSpecificOutput struct {
			UpdatedToolOutput struct{ Stdout, Stderr string }
		}
	}
	if err := json.Unmarshal([]byte(reply.Output), &parsed); err != nil || parsed.HookSpecificOutput.UpdatedToolOutput.Stderr != "warning" {
		t.Fatalf("the response lost its shape: %s", reply.Output)
	}
	return parsed.HookSpecificOutput.UpdatedToolOutput.Stdout
}

func TestALargeResultComesBackWhole(t *testing.T) {
	h, log := archiving(t), buildLog()
	stub := stubIn(t, h.send("PostToolUse", bashResult(log)))
	if len(stub) > len(log)/10 || !strings.Contains(stub, "step 1 of") || !strings.Contains(stub, "step 600 of") || !strings.Contains(stub, "[line 301]\n--- FAIL: TestBuriedDeep") {
		t.Error(stub)
	}
	h.transcript.Bash("go test", stub)
	for _, id := range []string{archive.IDIn(stub), "t9"} {
		if got, err := h.session().Fetch(id); got != log {
			t.Errorf("%s came back as %d bytes: %v", id, len(got), err)
		}
	}
	if got, _ := archive.Lines(log, "301-301"); got != "--- FAIL: TestBuriedDeep\n" {
		t.Errorf("line 301 is %q", got)
	}
	if bundle, _ := h.session().Recall("450", 500, false); !strings.Contains(bundle.String(), "step 450 of") {
		t.Errorf("recall does not see into the archive: %s", bundle)
	}
	stranger := &host{t, h.env, "s2", filepath.Join(filepath.Dir(h.path), "s2.jsonl"), editing(50_000)}
	if _, err := stranger.session().Fetch(archive.IDIn(stub)); err == nil {
		t.Error("another session got the result")
	}
}

func TestSomeResultsPassUnchanged(t *testing.T) {
	log := buildLog()
	response := func(tool string, body any) tt.Object { return tt.Object{"tool_name": tool, "tool_response": body} }
	for name, members := range map[string]tt.Object{
		"small":         bashResult("ok"),
		"a secret":      bashResult(log + "AWS_SECRET_ACCESS_KEY=abcd1234abcd1234"),
		"a file read":   response("Read", tt.Object{"file": tt.Object{"content": log}}),
		"an edit":       response("Edit", tt.Object{"originalFile": log}),
		"an image":      response("mcp__shots__take", []tt.Object{{"type": "image", "data": log}}),
		"already saved": response("Bash", tt.Object{"stdout": log, "persistedOutputPath": "/x"}),
		"our own":       response("mcp__plugin_should-compact_context__recall", []tt.Object{tt.Text(log)}),
	} {
		if output := archiving(t).send("PostToolUse", members).Output; output != "" {
			t.Errorf("%s: got %.100s", name, output)
		}
	}
	if output := newHost(t, editing(50_000)).send("PostToolUse", bashResult(log)).Output; output != "" {
		t.Error("archived with the setting off")
	}
	h := archiving(t)
	tt.Write(t, filepath.Join(h.store().Dir, "archive", "v1"), "in the way")
	if reply, err := h.try("PostToolUse", bashResult(log)); err == nil || reply.Output != "" {
		t.Errorf("a stub for a result that was not stored: %v", err)
	}
}

func TestTheCapNeverEvictsALiveSessionsResult(t *testing.T) {
	incompressible := func() (text string) {
		for range 40 {
			var noise [15_000]byte
			_, _ = rand.Read(noise[:])
			text += fmt.Sprintf("%x\n", noise)
		}
		return text
	}
	first, kept := archiving(t), incompressible()
	first.env["SHOULD_COMPACT_ARCHIVE_MEGABYTES"] = "1"
	second := &host{t, first.env, "s2", filepath.Join(filepath.Dir(first.path), "s2.jsonl"), editing(50_000)}
	id := archive.IDIn(stubIn(t, first.send("PostToolUse", bashResult(kept))))
	stubIn(t, second.send("PostToolUse", bashResult(kept))) // the same again takes no room
	if reply, err := second.try("PostToolUse", bashResult(incompressible())); !errors.Is(err, store.ErrArchiveFull) || reply.Output != "" {
		t.Errorf("past the cap: %v", err)
	}
	s := second.store()
	for i, path := range []string{first.path, second.path} {
		_ = os.Remove(path)
		_, _ = s.Collect(0, false)
		if _, err := s.Result(id); (err == nil) != (i == 0) {
			t.Errorf("with %d of 2 sessions gone: %v", i+1, err)
		}
	}
}
