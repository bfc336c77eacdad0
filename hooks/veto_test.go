package hooks

import (
	"path/filepath"
	"strings"
	"testing"

	tt "should-compact/internal/transcripttest"
	"should-compact/seam"
)

func (h *host) settings(text string) {
	tt.Write(h.T, filepath.Join(h.env["CLAUDE_CONFIG_DIR"], "settings.json"), text)
}

func TestAnAskInANewTurnIsNoRecovery(t *testing.T) {
	h := newHost(t, editing(125_000))
	h.ask(seam.Bar, true)
	h.transcript.User("[Request interrupted by user]").Prompt("continue")
	h.ask(seam.Bar, true)
	h.ask(seam.AskedTwice, false)
}

func TestOnlyAnEstimateIsGivenTheBenefitOfTheDoubt(t *testing.T) {
	newHost(t, editing(111_000)).ask(seam.AskedEarly, false)
	newHost(t, editing(100_000).Bash("cat log", strings.Repeat("x", 60_000))).ask(seam.UnderBudget, true)
}

func TestAnArmedHostIsKeptFromThrashingWhenWeAreOff(t *testing.T) {
	for name, value := range map[string]string{"SHOULD_COMPACT_ENABLED": "0", "SHOULD_COMPACT_BUDGET": "lots"} {
		h := newHost(t, editing(125_000))
		h.env[name] = value
		vetoed := func() bool {
			h.transcript.Save(t, h.path)
			reply, _ := h.try("PreCompact", auto)
			return reply.Output != ""
		}
		if vetoed() {
			t.Errorf("%s: the first compaction was vetoed", name)
		}
		if h.transcript.Compact(121_000).Edit("a.go"); !vetoed() {
			t.Errorf("%s: one straight after it was not", name)
		}
		h.settings("{}")
		h.transcript.Edit("b.go")
		if vetoed() {
			t.Errorf("%s: an unarmed host was vetoed", name)
		}
	}
}

func TestRegisteredTwiceActsOnce(t *testing.T) {
	const twice = `[{"hooks": [{"command": "should-compact hook"}, {"command": "/opt/should-compact hook"}]}]`
	h := newHost(t, editing(125_000))
	h.settings(`{"autoCompactWindow": 153000, "hooks": {"PreCompact": ` + twice + `, "SessionStart": ` + twice + `}}`)
	outputs := func(event string, members tt.Object) (count int) {
		for range 2 {
			if h.send(event, members).Output != "" {
				count++
			}
		}
		return count
	}
	if vetoes := outputs("PreCompact", auto); vetoes != 1 {
		t.Errorf("%d answers to one ask", vetoes)
	}
	h.ask(seam.AskedTwice, false)
	if checkpoints := outputs("SessionStart", afterCompaction); checkpoints != 1 {
		t.Errorf("%d checkpoints", checkpoints)
	}
}

func TestAWindowIsAWallUnlessOurHooksAreBesideIt(t *testing.T) {
	h := newHost(t, editing(125_000))
	h.settings(`{"autoCompactWindow": 153000}`)
	h.ask(seam.AtTheWall, false)
	h.settings(`{"autoCompactWindow": 153000, "hooks": {"PreCompact": [{"hooks": [{"command": "should-compact hook"}]}]}}`)
	h.transcript.Edit("b.go")
	h.ask(seam.Bar, true)
}

func TestSaysNothingWhenItWillCompact(t *testing.T) {
	h := newHost(t, editing(130_000).Commit().Say("Done."))
	if output := h.send("Stop", nil).Output + h.send("PreCompact", tt.Object{"trigger": "manual"}).Output; output != "" {
		t.Error(output)
	}
}

func TestSaysOnceThatThePluginIsMissing(t *testing.T) {
	h := newHost(t, editing(30_000).Say("Done."))
	h.settings(`{"env": {"SHOULD_COMPACT_INSTALL": "v=1"}}`)
	first := h.send("Stop", nil).Output
	h.id = "s2"
	if second := h.send("Stop", nil).Output; !strings.Contains(first, "install --arm") || second != "" {
		t.Errorf("%q, then %q", first, second)
	}
}
