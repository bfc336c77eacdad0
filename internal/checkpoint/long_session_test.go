package checkpoint

import (
	"fmt"
	"strings"
	"testing"

	"should-compact/session"
)

func calling(calls ...session.Call) session.Step {
	return session.Step{Kind: session.Reply, Calls: calls}
}

func TestHugeRequestsLoseTheirMiddlesButTheUnreadOneStaysWhole(t *testing.T) {
	r, paste := &Record{}, strings.Repeat("a line of a paste\n", 55_000)
	for n := range 13 {
		r.Add(session.Step{Kind: session.Reply, Line: 2*n + 1, Text: "Read."})
		r.Add(session.Step{Kind: session.Prompt, Line: 2*n + 2, Text: fmt.Sprint("start ", n, "\n", paste, "end")})
	}
	held := 0
	for _, e := range r.entries {
		held += len(e.text)
	}
	first, last := r.entries[1].text, r.entries[len(r.entries)-1].text
	if held != r.heldBytes || held > maxHeldBytes/2 || len(last) < len(paste) {
		t.Errorf("%d bytes are held, %d are counted, and the last request has %d", held, r.heldBytes, len(last))
	}
	inOrder(t, first, "start 0\n", "left out here: id L2]", "end")
}

func TestAFailureOutlastsThousandsOfRoutineCalls(t *testing.T) {
	r := withCall(&Record{}, ran("go test ./...", "--- FAIL: TestRefund\n    refund 7350 was booked twice\nFAIL", session.Failed))
	for n := range maxEntries {
		r.Add(session.Step{Kind: session.Reply, Line: n + 3, Calls: []session.Call{{Tool: "tracker", Line: n + 3, Outcome: session.Done}}})
	}
	inOrder(t, r.fullIn(9000, Options{}), "refund 7350 was booked twice")
}

func TestTheUnreadStepIsSizedWithItsInputAndAllOfItsResult(t *testing.T) {
	call := ran(strings.Repeat("word ", 20_000), strings.Repeat("some words ", 200_000), session.Done)
	r := withCall(&Record{}, call)
	if got, want := r.UnreadTokens(), r.Tokens(call.Target+call.Output); got < want*99/100 || got > want*101/100 {
		t.Errorf("%d tokens; want about %d", got, want)
	}
}
