package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"should-compact/internal/archive"
	tt "should-compact/internal/transcripttest"
)

const request = "Fix the total and commit. Keep prices in whole cents."

// compactsAtTheCommit runs a turn with a seam in its middle, in whatever way is given.
func (p *pi) compactsAtTheCommit(runTurn func()) {
	p.Helper()
	p.model.script(piCommit(125_000), piShell("echo after", 0), done)
	runTurn()
	found := p.compactedOnce()
	checkpoint, kept, _ := strings.Cut(found.request, "</checkpoint>")
	p.expect(checkpoint, request, "On to step 2.", "LIMIT_39=0", "total=3")
	p.expect(kept, `"type":"tool_use","id":"toolu_3"`, `"tool_use_id":"toolu_3"`, "1 file changed")
	if found.after != 3 || found.summarised || strings.Contains(kept, "toolu_2") || p.history() != "wait/bar wait/bar compact/bar gate" {
		p.Errorf("after step %d, summarised: %t; history: %s", found.after, found.summarised, p.history())
	}
}

func TestPiCompactsAtASeamAndCarriesOn(t *testing.T) {
	p := newPi(t)
	p.compactsAtTheCommit(func() {
		p.start()
		p.prompt(request)
	})
	p.prompt("/compact-status")
	p.expect(p.shown(), "Nothing was summarised", `"statusText":"ctx 31k/120k`, "origin gate")
	p.expect(p.run(p.binary, "status"), "on mock/big", "origin gate")
	p.expect(p.run(p.binary, "recall", "cents"), request)
	p.expect(p.run(p.binary, "doctor"), "pi extension: current")
}

func TestPiCompactsInPrintMode(t *testing.T) {
	p := newPi(t)
	p.compactsAtTheCommit(func() {
		if output, err := p.client("-p", request).CombinedOutput(); err != nil || string(output) != "Done.\n" {
			t.Errorf("%v: %s", err, output)
		}
	})
}

func TestPiLoadsTheNPMPackageEvenBesideAnInstall(t *testing.T) {
	t.Parallel()
	for name, alsoInstalled := range map[string]bool{"alone": false, "beside": true} {
		t.Run(name, func(t *testing.T) {
			p, prefix := newStockPi(t), t.TempDir()
			p.packAndInstall(prefix)
			if output, err := p.client("install", filepath.Join(prefix, "lib", "node_modules", "should-compact")).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			p.expect(p.run(p.binary, "doctor"), "a package, listed in")
			if alsoInstalled {
				p.run(p.binary, "install", "--host", "pi")
			}
			p.compactsAtTheCommit(func() {
				p.start()
				p.prompt(request)
			})
		})
	}
}

func TestPiWithNoSeamCompactsAtTheWall(t *testing.T) {
	p := newPi(t)
	p.model.script(piShell("ls", 125_000))
	for n := range 5 {
		p.model.script(piEdit(fmt.Sprintf("LIMIT_%d=0", n), fmt.Sprintf("LIMIT_%d=1", n), 10_000))
	}
	p.model.script(done)
	p.start()
	p.prompt("Raise the limits.")
	if found := p.compactedOnce(); found.size != 165_000 || found.summarised {
		t.Errorf("at %d, summarised: %t", found.size, found.summarised)
	}
}

func TestPiRecoversFromAnOverflowWithACheckpoint(t *testing.T) {
	p := newPi(t)
	p.model.limit = 100_000
	p.model.script(piShell("ls", 50_000), piShell("echo unread-$((6*7))", 45_000), piShell("pwd", 20_000), done)
	p.start()
	p.prompt(request)
	found := p.compactedOnce()
	_, kept, _ := strings.Cut(found.request, "</checkpoint>")
	if found.summarised || !strings.Contains(found.request, request) || !strings.Contains(kept, "unread-42") || p.history() != "host" {
		t.Errorf("summarised: %t; history: %s; kept: %.500s", found.summarised, p.history(), kept)
	}
}

func TestPisOwnTriggerGetsTheCheckpoint(t *testing.T) {
	p := newPi(t, "SHOULD_COMPACT_BUDGET=off")
	p.model.script(piShell("ls", 100_000), piShell("pwd", 90_000), done)
	p.start()
	p.prompt(request)
	if found := p.compactedOnce(); found.after != 2 || found.summarised || p.history() != "host" {
		t.Errorf("after step %d, summarised: %t; history: %s", found.after, found.summarised, p.history())
	}
}

func TestPiKeepsTheCheckpointAfterASummaryMidRun(t *testing.T) {
	p := newPi(t, "SHOULD_COMPACT_SUMMARY=on")
	p.model.script(piCommit(125_000), piShell("pwd", 65_000), piShell("echo next", 0), done)
	p.start()
	p.prompt(request)
	if found := p.compactedOnce(); !found.summarised || found.after != 4 {
		t.Errorf("after step %d, summarised: %t", found.after, found.summarised)
	}
	for _, sent := range p.model.requests[4:] {
		if count := strings.Count(sent, replaced); count != 1 {
			t.Errorf("a request has %d checkpoints", count)
		}
	}
}

func TestWhatACompactionByHandGetsInPi(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		variable, instructions, history string
		summary, full                   bool
	}{
		"bare":              {"", "", "user", false, true},
		"with instructions": {"", "keep the names", "user", true, true},
		"keep at zero":      {"SHOULD_COMPACT_KEEP=0", "", "user", true, false},
		"compact-now":       {"", "", "command", false, true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPi(t, test.variable)
			p.model.script(piCommit(60_000), done, done)
			p.start()
			p.prompt(request, "/compact-pin Staging is juniper.")
			if name == "compact-now" {
				p.prompt("/compact-now")
			} else {
				p.do(tt.Object{"type": "compact", "customInstructions": test.instructions}, `"command":"compact"`)
			}
			p.prompt("Go on.")
			sent := p.model.lastRequest()
			p.expect(sent, "<checkpoint>", "whole cents", "Staging is juniper.")
			if p.compactedOnce().summarised != test.summary || strings.Contains(sent, replaced) != test.full || p.history() != test.history {
				t.Errorf("history: %s; sent: %.3000s", p.history(), sent)
			}
		})
	}
}

func TestPiCompactsAtIdleOrBeforeTheNextPrompt(t *testing.T) {
	t.Parallel()
	for origin, idle := range map[string]string{"idle": "200ms", "gate": "off"} {
		t.Run(origin, func(t *testing.T) {
			p := newPi(t, "SHOULD_COMPACT_IDLE="+idle)
			p.model.script(piCommit(60_000), []step{say("Committed.", 65_000)}, done)
			p.start()
			if p.prompt(request); origin == "idle" {
				p.eventually("the compaction", func() bool { return strings.Contains(p.shown(), "compaction_end") })
			}
			p.prompt("Now the invoices.")
			found := p.compactedOnce()
			_, after, _ := strings.Cut(found.request, "</checkpoint>")
			if p.expect(after, "Now the invoices."); found.summarised || !strings.HasSuffix(p.history(), " "+origin) {
				t.Errorf("summarised: %t; history: %s", found.summarised, p.history())
			}
		})
	}
}

func TestPiKeepsAMessageThatIsTypedDuringTheStep(t *testing.T) {
	p := newPi(t)
	p.model.script(piCommit(125_000)[:2], piShell("while [ ! -e ../typed ]; do sleep 0.1; done; git commit -am Sum", 0), done)
	p.start()
	p.do(tt.Object{"type": "prompt", "message": request}, `"tool_execution_start","toolCallId":"toolu_3"`)
	p.do(tt.Object{"type": "steer", "message": "Do not push it."}, `"command":"steer"`)
	tt.Write(t, filepath.Join(p.project, "..", "typed"), "")
	p.eventually("the end of the run", p.model.finished)
	if _, after, _ := strings.Cut(p.compactedOnce().request, "</checkpoint>"); strings.Count(after, "Do not push it.") != 1 {
		t.Errorf("after the checkpoint: %.1000s", after)
	}
}

func TestPiLeavesOutTheBranchThatWasLeft(t *testing.T) {
	p := newPi(t)
	p.model.script(piShell("ls", 60_000), done, piShell("echo cache", 0), done, done)
	p.start()
	p.prompt(request, "Try a cache.", "/go-before Try a cache.", "/compact-now", "Go on.")
	if sent := p.compactedOnce().request; !strings.Contains(sent, request) || strings.Contains(sent, "a cache") || strings.Contains(sent, "echo cache") {
		t.Errorf("sent: %.3000s", sent)
	}
}

func TestAForkInPiInheritsPinsAndKeepsItsOwn(t *testing.T) {
	p := newPi(t)
	p.model.script(piShell("ls", 60_000), done, done, done)
	p.start()
	p.prompt(request, "/compact-pin Staging is juniper.")
	parent, _ := filepath.Glob(p.configPath("sessions/*/*.jsonl"))
	p.do(tt.Object{"type": "clone"}, `"command":"clone"`)
	p.prompt("/compact-pin Only in the fork.", "Carry on here.", "/compact-now", "Go on.")
	p.expect(p.compactedOnce().request, request, "Staging is juniper.", "Only in the fork.", "Carry on here.")
	if log := p.run(p.binary, "log", "--transcript", parent[0]); strings.Contains(log, "Only in the fork") || !strings.Contains(log, "juniper") {
		t.Errorf("the parent's log is:\n%s", log)
	}
}

func TestPiToolsArchiveAndRouting(t *testing.T) {
	p := newPi(t, "SHOULD_COMPACT_ARCHIVE=1", "SHOULD_COMPACT_ARCHIVE_OVER=1000", "SHOULD_COMPACT_MODEL_CHEAP=mock/small-haiku")
	whole := numbers(1500) + "\n"
	p.model.script(piShell("seq 1500", 5000), done,
		[]step{{tool: "get_archived_result", input: tt.Object{"id": archive.ID(whole)}}}, []step{say("Done.", 60_000)},
		[]step{{tool: "recall", input: tt.Object{"query": "juniper"}}}, done)
	p.start()
	p.prompt("Count. Staging is called juniper.")
	p.expect(p.model.lastResult(), "archived this result as "+archive.ID(whole))
	if p.prompt("Show it."); p.model.lastResult()+"\n" != whole {
		t.Errorf("it came back as %.200q", p.model.lastResult())
	}
	p.expect(p.model.lastRequest(), `"model":"small-haiku"`)
	p.prompt("What was staging called?")
	p.expect(p.model.lastResult(), "Staging is called juniper")
	p.expect(p.model.lastRequest(), `"model":"big"`)
}

func TestPiPrunesTheRequestOnly(t *testing.T) {
	p := newPi(t, "SHOULD_COMPACT_PRUNE=1", soon)
	p.model.script(piShell("seq 300", 30_000), piShell("seq 300", 0), done, done)
	p.start()
	p.prompt("Count twice.")
	p.eventually("the mark", func() bool { return strings.Contains(p.run(p.binary, "status"), "1 more marked") })
	p.prompt("Go on.")
	if sent := p.model.lastRequest(); strings.Count(sent, "[pruned by should-compact") != 1 || strings.Count(sent, `299\n300`) != 1 {
		t.Errorf("the request has %d placeholders", strings.Count(sent, "[pruned by"))
	}
	if strings.Contains(p.run("sh", "-c", "cat ~/.pi/agent/sessions/*/*.jsonl"), "[pruned by") {
		t.Error("the stored history was changed")
	}
}

func TestPiAsksASmallModelForAnOpinion(t *testing.T) {
	p := newPi(t, "SHOULD_COMPACT_SCORER_MODEL=haiku")
	p.model.aside = seamOpinion
	p.model.script(piShell("ls", 122_000), piShell("echo on", 0), done)
	p.start()
	p.prompt("Look around.")
	if found := p.compactedOnce(); found.after != 1 || p.history() != "consult compact/bar gate" {
		t.Errorf("after step %d; history: %s", found.after, p.history())
	}
	p.expect(strings.Join(p.model.asides, ""), `"small-haiku"`, "Judge whether the moment")
}

func TestPiIsStockWhenTheBinaryIsOfNoUse(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"gone": "", "slow": "exec sleep 60", "failing": "echo nonsense; exit 1", "garbled": `echo '{"actions":7}'`} {
		t.Run(name, func(t *testing.T) {
			p, doomed := newStockPi(t), filepath.Join(t.TempDir(), "should-compact")
			p.run("cp", p.binary, doomed)
			p.run(doomed, "install", "--host", "pi")
			if _ = os.Remove(doomed); script != "" {
				_ = os.WriteFile(doomed, []byte("#!/bin/sh\n"+script+"\n"), 0o700)
			}
			p.model.script(piCommit(125_000), piShell("pwd", 65_000), done)
			p.start()
			p.prompt(request)
			if found := p.compactedOnce(); !found.summarised || found.after != 4 {
				t.Errorf("after step %d, summarised: %t", found.after, found.summarised)
			}
		})
	}
}

func TestPiKeepsAPromptWhoseReplyWasAborted(t *testing.T) {
	p := newPi(t)
	p.model.limit = 100_000
	p.model.script(piShell("ls", 80_000), done, []step{say("Migrated.", 30_000)})
	p.start()
	p.prompt(request)
	p.do(tt.Object{"type": "prompt", "message": "Migrate the invoices. " + neverAnswered}, `"type":"message_end"`)
	p.do(tt.Object{"type": "abort"}, `"type":"agent_settled"`)
	p.prompt("Keep the old table too.")
	p.expect(p.compactedOnce().request, "Migrate the invoices.", "Keep the old table too.")
}

func TestAForkInPiAtARoutedPromptIsBackOnItsOwnModel(t *testing.T) {
	p := newPi(t, "SHOULD_COMPACT_MODEL_CHEAP=mock/small-haiku")
	p.model.script(piShell("ls", 5000), done, done, done)
	p.start()
	p.prompt("Look around.", "Show it.")
	p.expect(p.model.lastRequest(), `"model":"small-haiku"`)
	p.do(tt.Object{"type": "get_fork_messages"}, `"command":"get_fork_messages"`)
	id := regexp.MustCompile(`"entryId":"([^"]*)","text":"Show`).FindStringSubmatch(p.shown())[1]
	p.do(tt.Object{"type": "fork", "entryId": id}, `"command":"fork"`)
	p.prompt(strings.Repeat("Redesign the pricing from the ground up. ", 100))
	p.expect(p.model.lastRequest(), `"model":"big"`)
}

func TestALineOfAnInheritedCheckpointIsFetchedInAForkOfPis(t *testing.T) {
	p := newPi(t)
	p.model.script(piShell("ls", 60_000), done, piShell("echo cache", 0), done, piShell("echo first-$((6*7))", 0), done, piShell("pwd", 0), done, done)
	p.start()
	p.prompt(request, "Try a cache.", "/go-before Try a cache.", "Run it.", "And another.", "/compact-now", "Go on.")
	line := regexp.MustCompile(`(L\d+) bash: echo first`).FindStringSubmatch(p.model.lastRequest())[1]
	p.model.script([]step{{tool: "get_archived_result", input: tt.Object{"id": line}}}, done)
	p.do(tt.Object{"type": "clone"}, `"command":"clone"`)
	p.prompt("Fetch it.")
	p.expect(p.model.lastResult(), "in a checkpoint from before this session was forked]\nOn to step 5.", "first-42")
}
