package hooks

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"should-compact/internal/engine"
	"should-compact/internal/summary"
	tt "should-compact/internal/transcripttest"
)

var afterCompaction = tt.Object{"source": "compact"}

func (h *host) session() *engine.Session {
	h.Helper()
	h.transcript.Save(h.T, h.path)
	s, err := engine.Open(h.process(), engine.Ref{ID: h.id, Transcript: h.path}, engine.Options{})
	if err != nil {
		h.Fatal(err)
	}
	return s
}

func (h *host) pin(text string) {
	h.Helper()
	if _, err := h.session().Pin(text); err != nil {
		h.Fatal(err)
	}
}

// restores checks what a compaction would bring back; a word that starts with ! must be absent.
func (h *host) restores(words ...string) {
	h.Helper()
	output := h.send("SessionStart", afterCompaction).Output
	for _, word := range words {
		if text, unwanted := strings.CutPrefix(word, "!"); strings.Count(output, text) != map[bool]int{false: 1}[unwanted] {
			h.Errorf("session %s: wanted %q once in %s", h.id, word, output)
		}
	}
}

// fork copies the transcript from its last compaction on, as the client does.
func (h *host) fork(id string) *host {
	child := &host{h.T, h.env, id, filepath.Join(filepath.Dir(h.path), id+".jsonl"), tt.New(30_000)}
	if _, err := child.try("SessionStart", tt.Object{"source": "fork"}); err != nil {
		h.Fatal(err)
	}
	text := h.transcript.String()
	from := strings.LastIndexByte(text[:max(strings.LastIndex(text, "compact_boundary"), 0)], '\n') + 1
	child.transcript.Prefix = id
	child.transcript.Raw(strings.TrimSpace(text[from:]))
	return child
}

func TestAForkInheritsAndLeavesItsParentAlone(t *testing.T) {
	for _, compacted := range []bool{true, false} {
		parent := newHost(t, tt.New(130_000).Prompt("first rule").Edit("a.go"))
		parent.pin("early pin")
		if parent.restores("first rule"); compacted {
			parent.transcript.Compact(30_000)
		}
		parent.transcript.Prompt("second rule").Say("ok")
		parent.transcript.Save(t, parent.path)
		child := parent.fork("child")
		parent.pin("late pin")
		parent.transcript.Prompt("parent only").Say("ok")
		parent.restores("parent only")
		before, _ := parent.session().Log()

		child.transcript.Prompt("child only").Say("ok")
		child.send("Stop", nil)
		child.pin("child pin")
		child.restores("first rule", "second rule", "early pin", "child only", "child pin", "!late pin", "!parent only")
		if after, _ := parent.session().Log(); after != before {
			t.Errorf("the parent's log became\n%s", after.Text)
		}
		parent.restores("!child")
		child.transcript.Compact(30_000).Say("ok").Save(t, child.path)
		child.fork("grandchild").restores("first rule", "early pin", "child only", "child pin", "!late pin")
	}
}

func TestARetractedFactIsNotRestored(t *testing.T) {
	h := newHost(t, tt.New(130_000).Prompt("use tabs").Say("ok").Prompt("go on"))
	h.pin("deploy on Fridays")
	h.restores("use tabs", "deploy on Fridays")
	for _, text := range []string{"Fridays", "use tabs"} {
		if _, err := h.session().Retract(text); err != nil {
			t.Fatal(err)
		}
	}
	h.restores("go on", "!use tabs", "!Fridays")
}

func TestASubagentNeverGetsItsParentsCheckpoint(t *testing.T) {
	h := newHost(t, editing(130_000).Call("Agent", nil))
	for _, members := range []tt.Object{{"source": "compact", "agent_id": "a1"}, afterCompaction} {
		if output := h.send("SessionStart", members).Output; output != "" {
			t.Errorf("got %s", output)
		}
	}
}

func TestHistoryNamesEachCompactionsOrigin(t *testing.T) {
	h := newHost(t, editing(125_000))
	land := func(ask tt.Object, first, second string) {
		if ask != nil {
			h.send("PreCompact", ask)
		}
		for _, event := range []string{first, second} {
			h.send(event, tt.Object{"source": "compact", "trigger": "auto", "compact_summary": "Something about a.go."})
		}
		h.transcript.Compact(30_000).Edit("b.go").Size = 125_000
	}
	h.send("PreCompact", auto)
	h.transcript.Commit()
	land(auto, "SessionStart", "PostCompact")
	land(tt.Object{"trigger": "manual", "custom_instructions": "(should-compact: idle)"}, "PostCompact", "SessionStart")
	land(tt.Object{"trigger": "manual", "custom_instructions": nil}, "SessionStart", "PostCompact")
	land(nil, "SessionStart", "PostCompact")

	entries, _ := h.store().History()
	var got []string
	for _, e := range entries {
		got = append(got, strings.TrimSpace(fmt.Sprint(e.Action, string(e.Origin), " ", e.Rule, map[bool]string{true: "unseen"}[e.Unseen])))
	}
	if want := "block bar, pass bar, gate, pass manual, idle, pass manual, user, host unseen"; strings.Join(got, ", ") != want {
		t.Fatalf("got %q; want %s", got, want)
	}
	if e := entries[4]; e.Dropped["edited_files"] != (summary.Share{Count: 1, Of: 2}) || e.Since == nil || entries[2].Messages != 3 || entries[2].Tokens == 0 {
		t.Errorf("got %+v and %+v", entries[2], e)
	}
}

func TestHistoryCanBeTurnedOff(t *testing.T) {
	h := newHost(t, editing(125_000))
	h.env["SHOULD_COMPACT_HISTORY"] = "off"
	h.send("PreCompact", auto)
	h.send("PostCompact", tt.Object{"compact_summary": "x"})
	if entries, _ := h.store().History(); len(entries) > 0 {
		t.Errorf("got %+v", entries)
	}
}

func TestTheNarrativeGetsALineWhenTheVerdictChanges(t *testing.T) {
	h := newHost(t, editing(125_000))
	for _, advance := range []func(){func() {}, func() { h.transcript.Edit("b.go") }, func() { h.transcript.Commit() }} {
		advance()
		h.send("PreCompact", auto)
	}
	log, _ := h.session().Log()
	_, narrative, _ := strings.Cut(log.Text, "## NARRATIVE\n")
	if strings.Count(narrative, "\n") != 2 || !strings.Contains(narrative, "8/10 compact (task-complete): the work is committed") {
		t.Error(log.Text)
	}
}

func TestARewindTakesBackItsFactsItsSubagentsAndItsSearchResults(t *testing.T) {
	delegate := func(h *host, id, folder string) {
		h.transcript.Call("Agent", nil).Result("Done.", tt.Object{"toolUseResult": tt.Object{"agentId": id}})
		tt.New(9000).Edit("/shop/"+id+".go").Save(t, filepath.Join(strings.TrimSuffix(h.path, ".jsonl"), "subagents", folder, "agent-"+id+".jsonl"))
	}
	h := newHost(t, tt.New(50_000).Prompt("first rule"))
	delegate(h, "kept", "workflows/wf_1")
	h.transcript.Say("ok").Prompt("use juniper").Commit().Call("mcp__should-compact__pin", tt.Object{"text": "always floats"}).Result("Pinned")
	delegate(h, "dropped", "")
	h.pin("always floats")
	h.restores("use juniper", "1a2b3c4", "kept.go", "dropped.go", "CONSTRAINT: always floats")
	if found, _ := h.session().Recall("juniper", 500, false); len(found.Excerpts) == 0 {
		t.Error("recall does not find the prompt")
	}
	h.transcript.User("use willow", tt.Object{"parentUuid": "u4"}).Say("ok")
	h.restores("first rule", "use willow", "kept.go", "!juniper", "!1a2b3c4", "!dropped.go", "!floats")
	if found, _ := h.session().Recall("juniper", 500, false); len(found.Excerpts) > 0 {
		t.Errorf("recall still finds %s", found)
	}
	h.pin("always floats")
	h.restores("CONSTRAINT: always floats")
}
