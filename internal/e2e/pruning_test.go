package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	tt "should-compact/internal/transcripttest"
)

// The model fails these tests if a request breaks a provider's rule.

func (m *machine) awaitMark() {
	m.Helper()
	m.eventually("the mark", func() bool { return strings.Contains(m.run(m.binary, "status"), "1 more marked") })
}

func (m *machine) wasPruned() {
	m.Helper()
	if !m.model.wasSent("[pruned by should-compact") || !m.model.finished() {
		m.Errorf("nothing was pruned, or the script did not end; it was last sent %.2000s", m.model.lastRequest())
	}
}

func TestPiPrunesAndThenCompactsOnEitherAPI(t *testing.T) {
	t.Parallel()
	for _, api := range []string{"anthropic", "openai"} {
		t.Run(api, func(t *testing.T) {
			p := newPi(t, "SHOULD_COMPACT_PRUNE=1", soon)
			if api == "openai" {
				p.useOpenAI()
			}
			p.model.script(piShell("seq 300", 30_000), piShell("seq 300", 0), done, piShell("ls", 30_000), piShell("pwd", 110_000), done)
			p.start()
			p.prompt("Count twice.")
			p.awaitMark()
			p.prompt("Go on.")
			p.wasPruned()
			p.expect(p.compactedOnce().request, "Private thought 5.")
		})
	}
}

func TestOpenCodePrunesAndCompactsOnOpenAIsAPI(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		o.set("SHOULD_COMPACT_PRUNE=1", soon)
		o.useOpenAI()
		o.model.script(o.shell("seq 300", 30_000), o.shell("seq 300", 0), done, o.commit(95_000), o.shell("ls", 0), done)
		o.start()
		o.prompt("Count twice.")
		o.awaitMark()
		o.prompt("Go on.")
		o.eventually("the end of the turn", o.model.finished)
		o.wasPruned()
		o.expect(o.model.requests[3], "sealed_thought1")
		o.expect(o.model.lastRequest(), replaced)
	})
}

func TestAPromptDuringACallOrAfterAnErrorCostsOpenCodeNoThinking(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		o.set("SHOULD_COMPACT_PRUNE=1", "SHOULD_COMPACT_PRUNE_ON_TOOL=dedupe")
		prune := []step{{tool: "context_pruning", input: tt.Object{"reason": "done", "session": ""}}}
		o.model.script(o.shell("seq 300", 30_000), o.shell("seq 300", 0), prune,
			o.shell("touch ../started; while [ ! -e ../typed ]; do sleep 0.1; done", 0), o.shell("ls", 0), []step{{failure: "It is broken."}})
		o.start()
		typeAhead := func(text string) {
			if o.v2 {
				o.call(http.MethodPost, o.session+"/prompt", tt.Object{"text": text})
			} else {
				o.call(http.MethodPost, o.session+"/prompt_async", tt.Object{"parts": []tt.Object{tt.Text(text)}})
			}
		}
		typeAhead("Count twice.")
		o.eventually("the call", func() bool { return o.command("test", "-e", "../started").Run() == nil })
		typeAhead("Do not push.")
		o.eventually("the stored prompt", func() bool {
			return o.v2 || strings.Contains(o.call(http.MethodGet, o.session+"/message", nil), "not push")
		})
		tt.Write(o.T, filepath.Join(o.project, "..", "typed"), "")
		o.eventually("the error", func() bool {
			return strings.Contains(o.call(http.MethodGet, o.session+"/message", nil), "It is broken")
		})
		o.model.script(done, done)
		o.prompt("Try again.")
		o.prompt("Thanks.")
		o.wasPruned()
	})
}
