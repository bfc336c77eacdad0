package e2e

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"should-compact/internal/plain"
	tt "should-compact/internal/transcripttest"
)

const (
	firstRequest = "Fix the total. We keep prices in whole cents. DB_PASSWORD=swordfish99"
	buried       = "seq 300; echo retries=$((70*105)); seq 300"
)

func TestClaudeContinuesAfterAClearOnlyWhenAsked(t *testing.T) {
	c := newClaude(t, currentClaude)
	recall := []step{{tool: recallTool, input: tt.Object{"query": "retries"}}}
	c.model.script(done, []step{bash(buried, 0)}, c.fix(), []step{say("The refunds are still open.", 0)}, recall, done, recall, done, overflow(10_000), done)
	c.start(small)
	c.prompt("Translate the brochure.")
	c.start(small)
	c.prompt(firstRequest, "/compact-pin Staging is juniper.", "/clear", "/clear", "Something new.")
	c.lacks(c.model.lastRequest(), "whole cents", "retries=7350", "juniper", "<checkpoint>", "brings the last session")
	c.prompt("/compact-continue", "/compact-continue", "Now the refunds.", "/compact-continue")
	shown, _ := c.shown()
	c.expect(shown, "/compact-continue brings the last session's work", "of Claude Code, last active less than a minute ago, which began “Fix the total.", "This session already has")
	c.expect(c.model.lastResult(), "retries=7350")
	if sent := c.model.lastRequest(); strings.Count(sent, "<checkpoint>") != 1 {
		t.Errorf("it was brought %d times", strings.Count(sent, "<checkpoint>"))
	}
	c.prompt("Go on.")
	got := c.compactedOnce().request
	c.expect(got, "We keep prices in whole cents. DB_PASSWORD=[REDACTED]", "The refunds are still open.", "CONSTRAINT: Staging is juniper.", "Now the refunds.")
	c.lacks(got, "brochure", "swordfish")
}

func TestClaudeShowsTheHintInItsTerminal(t *testing.T) {
	c := newClaude(t, currentClaude)
	c.model.script(done, done)
	c.openTerminal().enter(firstRequest, "/clear", "/compact-continue", "Go on.")
	screen, _ := c.shown()
	c.expect(strings.Join(strings.Fields(plain.StripEscapes(screen)), ""), "bringsthelastsession", "Broughtsession")
	c.expect(c.model.lastRequest(), "whole cents")
}

// share moves a machine into another's home and project.
func (m *machine) share(other *machine) {
	m.run("cp", "-rn", m.home+"/.", other.home)
	m.home, m.project = other.home, other.project
	m.set("HOME=" + other.home)
}

func TestOneTaskCrossesAllThreeClients(t *testing.T) {
	c := newClaude(t, currentClaude)
	c.model.script([]step{bash(buried, 0)}, []step{say("Claude found the fault.", 0)}, []step{{tool: recallTool, input: tt.Object{"query": "retries"}}}, done)
	c.start(small)
	c.prompt(firstRequest, "/compact-pin Staging is juniper.")
	c.quit()

	p := newPi(t)
	p.share(c.machine)
	p.model.script([]step{{tool: "recall", input: tt.Object{"query": "retries"}}}, piEdit("total=0", "total=3", 0), []step{say("pi made the edit.", 0)})
	p.start()
	p.prompt("/compact-continue", "Make the edit.")
	p.expect(p.model.lastRequest(), "whole cents", "Claude found the fault.", "Bash runs a command", "the tool recall searches", ">retries=7350")
	p.quit()

	o := newOpenCode(t, "SHOULD_COMPACT_TEST_OPENCODE", true)
	o.share(c.machine)
	o.model.script(o.shell("git commit -am Sum", 0), []step{say("OpenCode committed it.", 0)})
	o.start()
	for _, choice := range []string{"", "1"} { // there are two, so the first only lists them
		o.call(http.MethodPost, o.session+"/command", tt.Object{"name": "compact-continue", "text": choice})
	}
	if len(o.model.requests) > 0 {
		t.Error("the command started a turn")
	}
	o.prompt("Commit it.")
	o.expect(o.model.lastRequest(), "whole cents", "Claude found the fault.", "Make the edit.", "pi made the edit.", "juniper")
	o.eventually("the copy", func() bool { return strings.Contains(o.run(o.binary, "continue"), "OpenCode committed it.") })
	list := c.run(c.binary, "continue", "--list")
	if !regexp.MustCompile(`(?s)1 +ses_\S+ +OpenCode .*Commit it.*2 .* pi .*Make the edit.*3 .* Claude Code .*Fix the total`).MatchString(list) {
		t.Errorf("the list is:\n%s", list)
	}

	c.start(small)
	c.prompt("/compact-continue ses_", "What is left?")
	got := c.model.lastRequest()
	c.expect(got, "whole cents", "Claude found the fault.", "Make the edit.", "pi made the edit.", "Commit it.", "OpenCode committed it.", "shell runs a command", "juniper", ">retries=7350")
	c.lacks(got+p.model.lastRequest()+o.model.lastRequest(), "swordfish")
}

func TestPiContinuesItsOwnLastSession(t *testing.T) {
	p := newPi(t)
	p.model.script(done, done, done)
	p.start()
	p.prompt("Translate the brochure.")
	p.start()
	p.prompt(firstRequest)
	p.do(tt.Object{"type": "new_session"}, "/compact-continue brings")
	p.prompt("/compact-continue", "/compact-continue", "Go on.")
	if sent := p.model.lastRequest(); strings.Count(sent, "whole cents") != 1 || strings.Contains(sent, "brochure") {
		t.Errorf("it was sent:\n%s", sent)
	}
}

func TestOpenCode1ContinuesFromItsHomeScreen(t *testing.T) {
	o := newOpenCode(t, "SHOULD_COMPACT_TEST_OPENCODE_V1", false)
	o.set("TERM=xterm-256color", "CLAUDE_CODE_PROJECT_DIR_NAME=shop")
	for id, request := range map[string]string{"aaaa": "Translate the brochure.", "bbbb": firstRequest} {
		tt.New(30_000).Prompt(request).Say("Done.").Save(t, filepath.Join(o.home, ".claude", "projects", "shop", id+".jsonl"))
	}
	o.model.script(done)
	config, _ := json.Marshal(o.config)
	tt.Write(t, o.configPath("opencode.json"), string(config))
	screen := (&claude{machine: o.machine}).startInTerminal(o.command(o.client), 50)
	for _, turn := range [][2]string{{"Ask anything", "/compact-continue"}, {"FIRST REQUEST", ""}, {"its id", "bb"}, {"Brought", "Go on."}} {
		o.eventually(turn[0], func() bool { shown, _ := screen.shown(); return strings.Contains(plain.StripEscapes(shown), turn[0]) })
		screen.settle()
		screen.enter(turn[1])
	}
	o.eventually("the request", o.model.finished)
	o.expect(o.model.lastRequest(), "whole cents", "Go on.")
	o.lacks(o.model.lastRequest(), "brochure")
}
