package checkpoint

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"should-compact/internal/inventory"
	"should-compact/internal/process"
	tt "should-compact/internal/transcripttest"
	"should-compact/internal/workspace"
	"should-compact/session"
)

// withCall adds a request and a step that makes one call, on line 2.
func withCall(r *Record, call session.Call) *Record {
	call.Line = 2
	r.Add(session.Step{Kind: session.Prompt, Line: 1, Text: "Fix it."})
	r.Add(session.Step{Kind: session.Reply, ID: "r1", Line: 2, Calls: []session.Call{call}})
	return r
}

func ran(command, output string, outcome session.Outcome) session.Call {
	return session.Call{ID: "c1", Tool: "Bash", Action: session.Shell, Target: command, Output: output, Outcome: outcome}
}

func TestTheLineOfAnOldCallSaysWhatItCameTo(t *testing.T) {
	words := func(count int) string { return strings.TrimSpace(strings.Repeat("word ", count)) }
	search := func(output string) session.Call {
		return session.Call{Tool: "Grep", Action: session.Search, Target: "total", Output: output, Outcome: session.Done}
	}
	for name, test := range map[string]struct {
		call session.Call
		want string
	}{
		"a short search":   {search("a.go"), "Grep: total → a.go"},
		"a longer one":     {search(words(20)), "Grep: total → 99 bytes"},
		"a look":           {ran("ls", words(20), session.Done), "Bash: ls → 99 bytes"},
		"a program":        {ran("./count", words(20), session.Done), "Bash: ./count → " + words(20)},
		"a long output":    {ran("./count", words(40)+"\nretries=7350", session.Done), "Bash: ./count → 212 bytes, ending: retries=7350"},
		"a failed command": {ran("mv a b", words(40), session.Failed), "Bash: mv a b (failed) → " + words(40)},
		"another tool":     {session.Call{Tool: "tracker", Output: words(40), Outcome: session.Done}, "tracker → " + words(40)},
		"a commit":         {ran("git commit -am Sum", "[main 1a2b3c4] Sum\n 1 file changed", session.Done), "Bash: git commit -am Sum → [main 1a2b3c4] Sum"},
		"a long command":   {ran("./count "+words(20), "", session.Done), "Bash: ./count " + words(20)},
		"a long refusal":   {ran("./count "+words(50), "", session.Denied), "Bash: ./count " + words(50) + " (refused)"},
		"a failure, mended": {ran("go test ./...", words(40)+"\n--- FAIL: TestRate (0.00s)\n"+words(40), session.Failed),
			"Bash: go test ./... (failed) → 426 bytes, with: --- FAIL: TestRate (0.00s)"},
	} {
		r, pass := withCall(&Record{}, test.call), ran("go test ./...", "ok  \tshop", session.Done)
		pass.Line = 3
		r.Add(session.Step{Kind: session.Reply, Line: 3, Calls: []session.Call{pass}})
		r.Add(session.Step{Kind: session.Reply, Line: 4, Text: "Done."})
		if text := r.fullIn(9000, Options{}); !strings.Contains(text, "\nL2 "+test.want+"\n") {
			t.Errorf("%s: want %q in\n%s", name, test.want, text)
		}
	}
}

func TestOnlyTheResultsOfTheUnsentStepStayOut(t *testing.T) {
	call := ran("./show", "a customer's address", session.Done)
	text := withCall(&Record{Unsent: "r1"}, call).fullIn(9000, Options{})
	inOrder(t, text, "L2 Bash: ./show → [20 bytes that you have yet to read; id L2]\n")
	absent(t, text, call.Output)
	inOrder(t, withCall(&Record{Unsent: "r2"}, call).fullIn(9000, Options{}), call.Output)
	absent(t, withCall(&Record{Unsent: "r1"}, ran("./show", "", session.Done)).fullIn(9000, Options{}), "yet to read")
}

func TestACutResultNamesAnIDThatFetchesIt(t *testing.T) {
	for id, want := range map[string]string{"toolu_1~2": "toolu_1~2", "": "L2", "two words": "L2", "a]b": "L2", "é": "L2"} {
		call := ran("./show", numberedList(2000, "a row of the table"), session.Done)
		call.ID = id
		inOrder(t, withCall(&Record{}, call).fullIn(3000, Options{}), "left out here: id "+want+"]")
	}
}

func TestALongCommandOfTheWorkInHandIsGivenWhole(t *testing.T) {
	command := "./count " + strings.Repeat("--option ", 30) + "last"
	inOrder(t, withCall(&Record{}, ran(command, "7", session.Done)).fullIn(9000, Options{}), "Its input:\n"+command+"\nIts result:\n7\n")
}

func TestAnImageThatTheModelHasYetToSeeIsMentioned(t *testing.T) {
	call := session.Call{Tool: "screenshot", Outcome: session.Done, Output: "taken", Media: true}
	inOrder(t, withCall(&Record{}, call).fullIn(9000, Options{}), "make the call again to see it")
}

func TestAResultCountsAsAlteredOnlyIfItWas(t *testing.T) {
	for text, want := range map[string]inventory.Tally{"HOST=db": {Whole: 1}, "DB_PASSWORD=swordfish": {Altered: 1}} {
		_, printed := withCall(&Record{}, ran("./show", text, session.Done)).Full(9000, Options{})
		_, saved := record(t, written("/p/.env", text).Say("Saved.")).Full(9000, Options{})
		if printed.Calls != want || saved.Files != want {
			t.Errorf("%s: %+v as a result, and %+v as a file", text, printed.Calls, saved.Files)
		}
	}
}

func TestALineThatHasGrownOnTheDiskIsNotGivenButAnEditWithinOneIs(t *testing.T) {
	dir := t.TempDir()
	path := tt.Write(t, filepath.Join(dir, "tax.go"), "const taxRate = 77\n")
	given := func(call session.Call) string {
		call.Target, call.Outcome = path, session.Done
		return withCall(&Record{}, call).fullIn(9000, Options{Project: workspace.Read(process.Current(), dir, time.Time{})})
	}
	absent(t, given(session.Call{Action: session.Read, Content: "const taxRate = 7", FirstLine: 1}), "taxRate")
	inOrder(t, given(session.Call{Action: session.Edit, Replacements: []session.Replacement{{Old: "rate", New: "taxRate"}}}), "taxRate")
}

func TestAFileThatACommandWroteCountsAsEdited(t *testing.T) {
	inOrder(t, howThingsStand(t, inShop().Bash("sed -i s/7/8/ tax.go", "").Say("Raised.")), "tax.go")
}
