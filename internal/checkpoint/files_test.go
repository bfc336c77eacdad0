package checkpoint

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"should-compact/internal/process"
	tt "should-compact/internal/transcripttest"
	"should-compact/internal/workspace"
	"should-compact/session"
)

func inShop() *tt.Transcript { return tt.New(50_000).User("Fix it.", tt.Object{"cwd": "/shop"}) }

const seenTax = "const taxRate = 7\nconst taxFloor = 1\n"

func readTax(transcript *tt.Transcript, path string) *tt.Transcript {
	return transcript.Call("Read", tt.Object{"file_path": path}).Result("1\tconst taxRate = 7\n2\tconst taxFloor = 1")
}

func TestTheDiskOnlyTakesAway(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "tax.go")
	start := func() *tt.Transcript { return tt.New(50_000).User("Fix it.", tt.Object{"cwd": dir}) }
	for name, transcript := range map[string]*tt.Transcript{
		"read":    readTax(start(), path),
		"written": start().Call("Write", tt.Object{"file_path": path, "content": seenTax}).Result("ok"),
		"printed": start().Bash("cat tax.go", seenTax),
		"edited":  start().Call("Edit", tt.Object{"file_path": path, "old_string": "x", "new_string": seenTax}).Result("ok"),
	} {
		r := record(t, transcript.Bash("ls", ""))
		withDisk := func(text string) string {
			tt.Write(t, path, text)
			return r.fullIn(9000, Options{Project: workspace.Read(process.Current(), dir, time.Time{})})
		}
		t.Run(name, func(t *testing.T) {
			grown := withDisk(seenTax + "const private = 3\n")
			inOrder(t, grown, seenTax)
			absent(t, grown, "private", "may have changed")
			absent(t, withDisk("const taxRate = 77\nconst taxFloor = 1\n"), "taxRate")
		})
	}
}

func TestAResultThatQuotesAFileGoesWhenThatIsWritten(t *testing.T) {
	dir := t.TempDir()
	tt.Write(t, filepath.Join(dir, "tax.go"), "new")
	for when, holds := range map[time.Time]bool{time.Now().Add(time.Hour): true, time.Now().Add(-time.Hour): false} {
		r := &Record{}
		r.AssumeDir(dir)
		call := session.Call{Tool: "Bash", Action: session.Shell, Outcome: session.Done, Target: "grep -n Rate tax.go", Output: "1:taxRate = 7"}
		r.Add(session.Step{Kind: session.Reply, Time: when, Calls: []session.Call{call}})
		text := r.fullIn(9000, Options{Project: workspace.Read(process.Current(), dir, time.Time{})})
		if strings.Contains(text, "taxRate = 7") != holds {
			t.Errorf("it holds: %t\n%s", holds, text)
		}
	}
}

func TestOfAFileThatWasEditedTheOtherLinesStay(t *testing.T) {
	edit := tt.Object{"file_path": "/shop/tax.go", "old_string": "= 7", "new_string": "= 9"}
	text := full(t, readTax(inShop(), "/shop/tax.go").Call("Edit", edit).Result("ok").Say("Raised."))
	inOrder(t, text, "Read: tax.go, lines 1-2 (it may have changed since) →\n[edited since]\nconst taxFloor = 1\n", "= 9")
	absent(t, text, "= 7")
}

func TestWithoutADiskTheSessionSaysWhatNoLongerHolds(t *testing.T) {
	script := "python3 - <<'E'\nopen('tax.go','w').write('')\nE"
	for _, command := range []string{script, "echo new > tax.go", "sed -i s/7/8/ tax.go", "git switch release", "git checkout .", "gofmt -w ."} {
		for _, seen := range []*tt.Transcript{readTax(inShop(), "/shop/tax.go"), inShop().Bash("cat -n tax.go | head", seenTax)} {
			inOrder(t, full(t, seen.Bash("git checkout -b cents; echo x > other.go", "")), "taxRate = 7")
			absent(t, full(t, seen.Bash(command, "")), "taxRate = 7")
		}
	}
}
