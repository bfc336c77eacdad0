package checkpoint

import (
	"fmt"
	"strings"
	"testing"

	tt "should-compact/internal/transcripttest"
)

func crashes(transcript *tt.Transcript, count int) *tt.Transcript {
	for n := range count {
		transcript.Call("Bash", tt.Object{"command": fmt.Sprintf("python3 job%d.py", n)}).Error("Exit code 1\nKeyError: 'a'")
	}
	return transcript
}

func howThingsStand(t *testing.T, transcript *tt.Transcript) string {
	t.Helper()
	_, text, _ := strings.Cut(full(t, transcript), "## How things stand")
	return text
}

func TestOnlyTheLastCrashesOfOtherProgramsAreListed(t *testing.T) {
	text := howThingsStand(t, crashes(inShop().Fail(), 4).Say("They crash."))
	inOrder(t, text, "go test", "job1.py", "job2.py", "job3.py")
	absent(t, text, "job0.py")
}

func TestOlderFailuresAreCountedWhenThereAreTooManyToList(t *testing.T) {
	transcript := inShop()
	for n := range 6 {
		transcript.Bash(fmt.Sprint("go test ./part", n), "--- FAIL: TestTotal (0.00s)\nFAIL")
	}
	inOrder(t, howThingsStand(t, transcript), "./part0", "./part5")
	absent(t, howThingsStand(t, transcript), "left out")
	text := howThingsStand(t, transcript.Bash("go test ./part6", "--- FAIL: TestTotal (0.00s)\nFAIL"))
	inOrder(t, text, "[left out: 1 older failure]", "./part1", "./part6")
	absent(t, text, "./part0")
}

func TestAnEditInTheSameCommandAsACheckIsNotALaterOne(t *testing.T) {
	text := howThingsStand(t, inShop().Bash("sed -i s/7/8/ tax.go && go test ./...", "ok  \tshop"))
	inOrder(t, text, "passed")
	absent(t, text, "before later edits")
}

func TestATurnStaysOpenWhileACheckOfItsOwnFails(t *testing.T) {
	rows := numberedList(30, "a row of the table")
	inOrder(t, full(t, inShop().Bash("./report", rows).Fail().Say("It fails.")), rows)
	absent(t, full(t, inShop().Fail().Say("It fails.").Prompt("Show the report.").Bash("./report", rows).Say("Shown.")), rows)
}
