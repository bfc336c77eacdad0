package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	tt "should-compact/internal/transcripttest"
)

// private is in no secret's shape, so only another extension's say keeps it from the model.
const private = "plum-orchard-4471"

// maskers are the three ways in which an extension can mask the shell's results.
var maskers = map[string]string{
	"context_edit": `pi.on("turn_end", (e) => ({ entries: [...e.entries, ...e.toolResults.flatMap((m, i) => m.toolName !== "bash" ? [] :
		{ type: "context_edit", targetId: e.toolResultEntryIds[i], replacement: { content: mask(m).content } })] }))`,
	"context":     `pi.on("context", (e) => ({ messages: e.messages.map(mask) }))`,
	"tool_result": `pi.on("tool_result", (e) => ({ content: mask(e).content }))`,
}

func TestWhatAnotherExtensionMasksStaysMasked(t *testing.T) {
	t.Parallel()
	for way, handler := range maskers {
		for _, name := range []string{"a-first", "z-last"} {
			t.Run(way+"/"+name, func(t *testing.T) {
				p := newPi(t, "SHOULD_COMPACT_ARCHIVE=1", "SHOULD_COMPACT_ARCHIVE_OVER=1000")
				tt.Write(t, p.configPath("extensions/"+name+"/index.js"), `const mask = (m) => m.toolName !== "bash" ? m :
					JSON.parse(JSON.stringify(m).replaceAll("`+private+`", "[masked]")); export default (pi) => `+handler)
				tt.Write(t, filepath.Join(p.project, "row"), "error: heron "+private+"\n")
				call := func(tool, key, value string) []step { return []step{{tool: tool, input: tt.Object{key: value}}} }
				// The second failure is in the step at which it compacts, and so has been in no request yet.
				p.model.script(piShell("seq 900; cat row; seq 900", 30_000), piShell("cat row; exit 1", 0), piShell("cat row row; exit 2", 135_000),
					call("recall", "query", "heron"), call("get_archived_result", "id", "toolu_1"), done, done)
				p.start()
				p.prompt("Look at the rows.")
				p.expect(p.model.requests[1], "archived this result")
				p.expect(p.model.lastResult(), "heron [masked]", "450")
				p.prompt("/compact-now", "Go on.")
				if found := p.model.compactions(); len(found) != 2 || p.model.wasSent(private) {
					t.Errorf("%d compactions; it was sent: %t", len(found), p.model.wasSent(private))
				}
			})
		}
	}
}

func TestPiCompactsOnAVirtualModel(t *testing.T) {
	p := newPi(t, "SHOULD_COMPACT_BUDGET=auto")
	tt.Write(t, p.configPath("extensions/router.js"), `export default (pi) => pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto",
		route: (_, ctx) => ({ model: ctx.modelRegistry.find("mock", "big"), thinkingLevel: "low" }) });`)
	tt.Write(t, p.configPath("settings.json"), `{"defaultProvider":"router","defaultModel":"auto"}`)
	p.model.script(piCommit(140_000), done)
	p.start()
	p.prompt(request)
	if found := p.compactedOnce(); found.after != 3 {
		t.Errorf("it compacted after step %d", found.after)
	}
}

func TestPiKeepsTheAnswerThatIsOnTheScreenAtIdle(t *testing.T) {
	p := newPi(t, soon)
	p.model.script(piCommit(60_000), []step{say("Committed at last.", 65_000)}, done)
	p.start()
	p.prompt(request)
	p.awaitHistory(" idle")
	p.prompt("Thanks.")
	_, kept, _ := strings.Cut(p.compactedOnce().request, "</checkpoint>")
	p.expect(kept, "Committed at last.")
}

// olderPi is pi in the version that a variable names.
func olderPi(t *testing.T, variable string) *pi {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skip(variable + " is not set")
	}
	p := newPi(t)
	p.machine.client = os.Getenv(variable)
	return p
}

func TestTheOldestPiThatIsNamedCompacts(t *testing.T) {
	p := olderPi(t, "SHOULD_COMPACT_TEST_PI_OLDEST")
	p.compactsAtTheCommit(func() {
		p.start()
		p.prompt(request)
	})
}

func TestAPiThatIsTooOldIsToldOnceAndLeftAlone(t *testing.T) {
	p := olderPi(t, "SHOULD_COMPACT_TEST_PI_TOO_OLD")
	p.model.script(piCommit(125_000), done)
	p.start()
	p.prompt(request)
	p.do(tt.Object{"type": "new_session"}, `"command":"new_session"`)
	if told := strings.Count(p.shown(), "needs pi 0.99.1"); told != 1 || !p.model.finished() || len(p.model.compactions()) > 0 {
		t.Errorf("told %d times; the history is %s", told, p.history())
	}
}
