package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"should-compact/internal/protocol"
	tt "should-compact/internal/transcripttest"
)

// delegated writes a session that has launched some subagents, and returns it with the folder for their transcripts.
func delegated(t *testing.T, agents ...string) (parent *tt.Transcript, s *Session, folder string) {
	parent = tt.New(30_000).Prompt("Have it checked.").Say("Which?").Prompt("All.")
	for _, agent := range agents {
		parent.Call("Agent", tt.Object{"description": agent + " work", "prompt": "Check."}).Result("Checked.", tt.Object{"toolUseResult": tt.Object{"agentId": agent}})
	}
	s = open(t, parent.File(t))
	return parent, s, filepath.Join(strings.TrimSuffix(s.Transcript, ".jsonl"), "subagents")
}

func saw(text string) *tt.Transcript { return tt.New(20_000).Prompt("Check.").Bash("./count", text) }

func TestRecallSaysWhichSubagentSawItAndItsIDFetchesIt(t *testing.T) {
	_, s, folder := delegated(t, "a1", "a2")
	growing := saw("retries 111 in the ledger")
	growing.Save(t, filepath.Join(folder, "agent-a1.jsonl"))
	saw("retries 222 for stock").Save(t, filepath.Join(folder, "workflows", "run", "agent-a2.jsonl"))
	fetchHits := func(asker *Session) (got []string) {
		bundle, err := asker.Recall("retries", 2000, false)
		if err != nil || bundle.Notes != nil {
			t.Fatal(bundle.Notes, err)
		}
		for _, hit := range bundle.Excerpts {
			text, _ := asker.Fetch(hit.ID)
			got = append(got, hit.Agent+" "+hit.Task+" "+text[:min(len(text), 11)])
		}
		return slices.Sorted(slices.Values(got))
	}
	// Both have used the same ID for their call.
	want := []string{"a1 a1 work retries 111", "a2 a2 work retries 222"}
	for _, asker := range append(s.subagents(), s) {
		if got := fetchHits(asker); !slices.Equal(got, want) {
			t.Errorf("for %q: %q", asker.Agent, got)
		}
	}
	growing.Bash("./again", "retries 333 after all").Save(t, filepath.Join(folder, "agent-a1.jsonl"))
	if got := fetchHits(s); len(got) != 3 {
		t.Errorf("after more work: %q", got)
	}
	if text, _ := s.subagents()[0].Fetch("main:L1"); text != "Have it checked." {
		t.Errorf("the parent's first line is %q", text)
	}
}

func TestASubagentThatCannotBeSearchedGetsANoteAndFailsNoQuery(t *testing.T) {
	for want, write := range map[string]func(path string){
		"its transcript is missing":         func(string) {},
		"line 4 could not be read":          func(path string) { tt.Write(t, path, saw("x").String()+`{"type":"user","mess`) },
		"in its transcript, line 4":         func(path string) { saw("x").Raw("{torn").Say("Done.").Save(t, path) },
		"as its transcript has over 64 MiB": func(path string) { _ = os.Truncate(saw("x").Save(t, path), 65<<20) },
		"it was not searched: ":             func(path string) { tt.Write(t, path, "not a transcript\n") },
	} {
		_, s, folder := delegated(t, "good", "bad")
		saw("retries 111").Save(t, filepath.Join(folder, "agent-good.jsonl"))
		write(filepath.Join(folder, "agent-bad.jsonl"))
		for range 2 {
			found, err := s.Recall("retries", 500, false)
			none, _ := s.Recall("absent", 500, false)
			if text := found.String(); err != nil || !strings.Contains(text, "retries 111") || !strings.Contains(text, "Subagent bad: ") || !strings.Contains(text, want) || !strings.Contains(none.WhyEmpty(), want) {
				t.Errorf("%s: %v\n%s", want, err, text)
			}
		}
	}
}

func TestRecallForgetsASubagentThatWasRewoundOrDeleted(t *testing.T) {
	parent, s, folder := delegated(t, "a1")
	path := saw("retries 111").Save(t, filepath.Join(folder, "agent-a1.jsonl"))
	hits := func() int { bundle, _ := s.Recall("retries", 500, false); return len(bundle.Excerpts) }
	before := hits()
	_ = os.Rename(path, path+".moved")
	deleted := hits()
	_ = os.Rename(path+".moved", path)
	back := hits()
	parent.User("Start again.", tt.Object{"parentUuid": "u2"}).Say("Yes.").Save(t, s.Transcript)
	if rewound := hits() + hits(); before != 1 || deleted != 0 || back != 1 || rewound != 0 {
		t.Errorf("%d hits, %d when deleted, %d when back, %d when rewound", before, deleted, back, rewound)
	}
}

func TestASubagentIsNeverGivenACheckpointThatLacksSomething(t *testing.T) {
	for name, test := range map[string]struct {
		transcript *tt.Transcript
		lastCall   string
		replaced   bool
	}{
		"caught up":             {saw("x"), "t2", true},
		"behind":                {saw("x").Call("Bash", tt.Object{"command": "ls"}), "t4", false},
		"damaged":               {saw("x").Raw("{torn").Bash("ls", ""), "", false},
		"a fork of what's lost": {tt.New(20_000).Raw(`{"type":"fork-context-ref","parentLastUuid":"gone"}`).Prompt("Check.").Bash("ls", ""), "", false},
		"missing":               {nil, "", false},
	} {
		_, s, folder := delegated(t, "a1")
		if test.transcript != nil {
			test.transcript.Save(t, filepath.Join(folder, "agent-a1.jsonl"))
		}
		agent, _ := s.Session(Ref{Transcript: s.Transcript, Agent: "a1"})
		reply, _ := agent.Handle(protocol.Event{Type: protocol.OnCompacting, Name: "auto", LastCall: test.lastCall})
		if reply.Has(protocol.Conversation) != test.replaced || reply.Has(protocol.Skip) || reply.Has(protocol.Toast) {
			t.Errorf("%s: %+v", name, reply)
		}
	}
}
