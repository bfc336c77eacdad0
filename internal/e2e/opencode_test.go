package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"should-compact/internal/archive"
	tt "should-compact/internal/transcripttest"
)

// An openCode is a machine that serves one version of OpenCode, with should-compact installed in it.
type openCode struct {
	*machine
	v2               bool
	server           *exec.Cmd
	address, session string
	config           tt.Object
}

func bothVersions(t *testing.T, test func(*openCode)) {
	t.Helper()
	t.Parallel()
	t.Run("v2", func(t *testing.T) { test(newOpenCode(t, "SHOULD_COMPACT_TEST_OPENCODE", true)) })
	t.Run("v1", func(t *testing.T) { test(newOpenCode(t, "SHOULD_COMPACT_TEST_OPENCODE_V1", false)) })
}

func newOpenCode(t *testing.T, clientVariable string, v2 bool) *openCode {
	t.Helper()
	o := &openCode{machine: newMachine(t, clientVariable), v2: v2}
	for _, name := range []string{"AUTOUPDATE", "MODELS_FETCH", "CLAUDE_CODE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "FREE_MODELS"} {
		o.set("OPENCODE_DISABLE_" + name + "=1")
	}
	connection := tt.Object{"baseURL": o.model.URL + "/v1", "apiKey": "dummy"}
	limit := tt.Object{"limit": tt.Object{"context": 200_000, "output": 8000}}
	models := tt.Object{"big": limit, "haiku": limit}
	o.config = tt.Object{"share": "disabled", "lsp": false, "formatter": false, "model": "mock/big"}
	if v2 {
		o.set("OPENCODE_PASSWORD=x")
		o.config["update"], o.config["permissions"] = "disable", []tt.Object{{"action": "*", "resource": "*", "effect": "allow"}}
		o.config["providers"] = tt.Object{"mock": tt.Object{"package": "@opencode/ai/providers/anthropic", "settings": connection, "models": models}}
	} else {
		o.config["autoupdate"], o.config["permission"], o.config["enabled_providers"] = false, tt.Object{"*": "allow"}, []string{"mock"}
		o.config["provider"] = tt.Object{"mock": tt.Object{"npm": "@ai-sdk/anthropic", "options": connection, "models": models}}
		// These keep version 1 from trying to download its plugin package.
		const dependency = `{"dependencies":{"@opencode-ai/plugin":"1.19.5"}}`
		tt.Write(t, o.configPath("node_modules/.keep"), "")
		tt.Write(t, o.configPath("package.json"), dependency)
		tt.Write(t, o.configPath("package-lock.json"), `{"packages":{"":`+dependency+`}}`)
	}
	o.run(o.binary, "install", "--host", "opencode")
	t.Cleanup(o.quit)
	return o
}

// useOpenAI has the model spoken to over the Responses API.
func (o *openCode) useOpenAI() {
	if o.v2 {
		o.config["providers"].(tt.Object)["mock"].(tt.Object)["package"] = "@opencode/ai/providers/openai"
		return
	}
	provider := o.config["provider"].(tt.Object)["mock"].(tt.Object)
	provider["npm"], provider["models"].(tt.Object)["big"].(tt.Object)["reasoning"] = "@ai-sdk/openai", true
}

func (o *openCode) configPath(name string) string {
	return filepath.Join(o.home, ".config", "opencode", name)
}

// start runs the server, or runs it again, and keeps to one session.
func (o *openCode) start() {
	o.Helper()
	o.quit()
	config, _ := json.Marshal(o.config)
	tt.Write(o.T, o.configPath("opencode.json"), string(config))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		o.Fatal(err)
	}
	o.address = free.Addr().String()
	_ = free.Close()
	_, port, _ := net.SplitHostPort(o.address)
	o.server = o.command(o.client, "serve", "--hostname", "127.0.0.1", "--port", port)
	if err := o.server.Start(); err != nil {
		o.Fatal(err)
	}
	o.eventually("the server's start", func() bool {
		_, err := o.try(2*time.Second, http.MethodGet, "/session", nil)
		return err == nil
	})
	if o.session == "" {
		var created struct {
			ID   string
			Data struct{ ID string }
		}
		_ = json.Unmarshal([]byte(o.call(http.MethodPost, "/session", tt.Object{"title": "test", "location": tt.Object{"directory": o.project}})), &created)
		o.session = "/session/" + created.ID + created.Data.ID
	}
}

func (o *openCode) quit() {
	if o.server != nil {
		_ = o.server.Process.Kill()
		_ = o.server.Wait()
		o.server = nil
	}
}

func (o *openCode) try(timeout time.Duration, method, path string, body any) (string, error) {
	if o.v2 {
		path = "/api" + path
	}
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body)
	}
	request, _ := http.NewRequestWithContext(o.Context(), method, "http://"+o.address+path, bytes.NewReader(data))
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth("opencode", "x")
	response, err := (&http.Client{Timeout: timeout}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, text)
	}
	return string(text), err
}

func (o *openCode) call(method, path string, body any) string {
	o.Helper()
	text, err := o.try(2*time.Minute, method, path, body)
	if err != nil {
		o.Fatal(err)
	}
	return text
}

func (o *openCode) prompt(text string) {
	o.Helper()
	if o.v2 {
		o.call(http.MethodPost, o.session+"/prompt", tt.Object{"text": text})
		o.call(http.MethodPost, "/experimental"+o.session+"/wait", nil)
	} else {
		o.call(http.MethodPost, o.session+"/message", tt.Object{"parts": []tt.Object{tt.Text(text)}})
	}
}

func (o *openCode) shell(command string, grow int) []step {
	return []step{{tool: map[bool]string{true: "shell", false: "bash"}[o.v2], input: tt.Object{"command": command, "description": "x"}, grow: grow}}
}

// commit is a change and its commit, with the context at size from the start.
func (o *openCode) commit(size int) []step {
	return append(o.shell("echo $RANDOM >> price.sh", size), append(o.shell("echo more >> price.sh", 0), o.shell("git commit -am Change", 0)...)...)
}

func TestOpenCodeCompactsAtIdleAndKeepsItsCooldown(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		const rule = "we keep prices in whole cents here"
		o.set(soon)
		o.model.script(o.commit(60_000), []step{say("Committed.", 65_000)})
		o.start()
		o.prompt("Change it and commit; " + rule + ".")
		o.awaitHistory("compact/idle idle")
		if summaries := len(o.model.compactions()); (summaries == 0) != o.v2 {
			o.Errorf("%d summaries", summaries)
		}

		o.model.script(o.commit(0), o.commit(0), []step{say("Committed.", 95_000)})
		o.start()
		o.prompt("Twice more.")
		o.expect(o.model.lastRequest(), replaced, rule)
		o.awaitHistory("wait/cooldown")
		if found := o.model.compactions(); len(found) != 1 {
			o.Errorf("%d compactions", len(found))
		}
		o.expect(o.run(o.binary, "status"), "origin idle", "in cooldown")
	})
}

func TestOpenCodeDoesNotCompactOnAHold(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		o.set(soon)
		o.model.script(o.shell("sh test.sh | tail", 60_000), []step{say("It still fails.", 65_000)})
		o.start()
		o.prompt("Why does it fail?")
		o.awaitHistory("wait/bar")
		o.neverCompacts()
	})
}

func TestOpenCodeCompactsMidTurnAtACommit(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		o.model.script(o.commit(125_000), o.shell("ls", 0), done)
		o.start()
		o.prompt("Change it, commit, then look around.")
		o.eventually("the end of the turn", o.model.finished)
		if found := o.model.compactions(); len(found) != 1 || found[0].after != 3 {
			o.Fatalf("%d compactions; history: %s", len(found), o.history())
		}
		o.awaitHistory("compact/bar gate")
	})
}

func TestOpenCodePrunesTheRequestOnly(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		// The options in OpenCode's own config are the only thing that turns this on.
		options := tt.Object{"prune": true, "idle": "200ms"}
		if o.v2 {
			o.config["plugins"] = []tt.Object{{"package": "./plugins/should-compact", "options": options}}
		} else {
			o.config["plugin"] = [][]any{{"./plugins/should-compact.js", options}}
		}
		thought := func(text string) []step { return []step{{text: "Done.", thinking: text}} }
		o.model.script(o.shell("seq 300", 30_000), o.shell("seq 300", 0), thought("Before pruning."), thought("After pruning."), done)
		o.start()
		o.prompt("Count twice.")
		o.eventually("the mark", func() bool { return strings.Contains(o.run(o.binary, "status"), "1 more marked") })
		for range 2 {
			o.prompt("Go on.")
			if request := o.model.lastRequest(); strings.Count(request, "[pruned by should-compact") != 1 || strings.Count(request, `299\n300`) != 1 {
				o.Errorf("the request has %d placeholders", strings.Count(request, "[pruned by"))
			}
			o.start()
		}
		// Thinking is signed over the history before it, so only what came after the change may be sent again.
		if request := o.model.lastRequest(); strings.Contains(request, "Before pruning.") || !strings.Contains(request, "After pruning.") {
			o.Error("the request has the wrong thinking")
		}
		if stored := o.call(http.MethodGet, o.session+"/message", nil); strings.Contains(stored, "[pruned by") || strings.Count(stored, `299\n300`) < 2 {
			o.Error("the stored history was changed")
		}
	})
}

func TestOpenCodeToolsArchiveAndRouting(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		o.set("SHOULD_COMPACT_ARCHIVE=1", "SHOULD_COMPACT_ARCHIVE_OVER=1000", "SHOULD_COMPACT_MODEL_CHEAP=mock/haiku")
		whole := numbers(1500) + "\n"
		o.model.script(o.shell("seq 1500", 5000), done,
			[]step{{tool: "get_archived_result", input: tt.Object{"id": archive.ID(whole), "range": "", "session": ""}}}, []step{say("Done.", 60_000)},
			[]step{{tool: "recall", input: tt.Object{"query": "juniper", "max_tokens": 0, "project": false, "session": ""}}}, done)
		o.start()
		o.prompt("Count. Staging is called juniper.")
		o.expect(o.model.lastResult(), "archived this result as "+archive.ID(whole))
		if o.prompt("Show it."); o.model.lastResult()+"\n" != whole {
			o.Errorf("it came back as %.200q", o.model.lastResult())
		}
		o.expect(o.model.lastRequest(), `"model":"haiku"`)
		o.prompt("What was staging called?")
		o.expect(o.model.lastResult(), "Staging is called juniper")
		o.expect(o.model.lastRequest(), `"model":"big"`)

		state := filepath.Join(o.home, ".claude", "should-compact", "sessions", filepath.Base(o.session))
		o.expect(o.run("ls", state), "messages.jsonl")
		o.call(http.MethodDelete, o.session, nil)
		o.eventually("the removal of the state", func() bool { _, err := os.Stat(state); return err != nil })
	})
}

func TestOpenCodeCarriesOnWithoutTheBinary(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		doomed := filepath.Join(o.TempDir(), "should-compact")
		o.run("cp", o.binary, doomed)
		o.run(doomed, "install", "--host", "opencode")
		_ = os.Remove(doomed)
		o.model.script(o.commit(125_000), done)
		o.start()
		if o.prompt("Change it and commit."); !o.model.finished() || len(o.model.compactions()) > 0 {
			o.Error("the turn did not run as it would have without us")
		}
	})
}

func TestOpenCodeAsksAModelWhatToPrune(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		o.set("SHOULD_COMPACT_PRUNE=1", "SHOULD_COMPACT_PRUNE_MODEL=mock/missing")
		o.model.aside = `{"obsolete": ["toolu_1"]}`
		o.model.script(o.shell("seq 300", 30_000), o.shell("ls", 0), o.shell("pwd", 0),
			[]step{{tool: "context_pruning", input: tt.Object{"reason": "done", "session": ""}}}, done, done)
		o.start()
		o.prompt("Count, then tidy up.")
		o.eventually("the mark", func() bool { return strings.Contains(o.run(o.binary, "status"), "1 more marked") })
		o.prompt("Go on.")
		o.expect(o.model.lastRequest(), "has it as toolu_1]")
	})
}

func TestOpenCodeCompactsBeforeANewPrompt(t *testing.T) {
	o := newOpenCode(t, "SHOULD_COMPACT_TEST_OPENCODE", true)
	o.model.script(o.commit(60_000), []step{say("Committed.", 65_000)}, done)
	o.start()
	o.prompt("Change it and commit.")
	o.prompt("Now the invoices.")
	o.eventually("the end of the turn", o.model.finished)
	if found := o.model.compactions(); len(found) != 1 || found[0].after != 4 {
		t.Fatalf("%d compactions; history: %s", len(found), o.history())
	}
	o.expect(o.model.lastRequest(), replaced, "Now the invoices.")
}

// undo takes the session back to before a prompt.
func (o *openCode) undo(prompt string) {
	o.Helper()
	listing := o.call(http.MethodGet, o.session+"/message", nil)
	var page struct{ Data []json.RawMessage }
	if json.Unmarshal([]byte(listing), &page) != nil {
		_ = json.Unmarshal([]byte(listing), &page.Data)
	}
	for _, raw := range page.Data {
		var m struct {
			ID, Type string
			Info     struct{ ID, Role string }
		}
		if _ = json.Unmarshal(raw, &m); m.Type+m.Info.Role == "user" && bytes.Contains(raw, []byte(prompt)) {
			o.call(http.MethodPost, o.session+map[bool]string{true: "/revert/stage", false: "/revert"}[o.v2], tt.Object{"messageID": m.ID + m.Info.ID})
			return
		}
	}
	o.Fatalf("%q is not in %s", prompt, listing)
}

func TestOpenCodeForgetsWhatWasUndone(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		holds := func(wanted, unwanted string) {
			o.Helper()
			text := ""
			o.eventually(wanted, func() bool { text = o.run(o.binary, "checkpoint"); return strings.Contains(text, wanted) })
			if regexp.MustCompile(unwanted).MatchString(text) {
				o.Errorf("%s is still in\n%s", unwanted, text)
			}
		}
		o.model.script([]step{say("Noted.", 30_000)}, o.commit(125_000), done, done, done)
		o.start()
		o.prompt("Keep prices in cents.")
		o.prompt("Use floats and commit.")
		o.awaitHistory("gate")
		o.eventually("the end of the turn", func() bool { return strings.Contains(o.run(o.binary, "checkpoint"), "Done.") })
		o.undo("Use floats")
		o.prompt("Only add a comment.")
		holds("Only add a comment", "floats|commit \\[|price.sh")
		if request := o.model.lastRequest(); strings.Contains(request, "floats") || !strings.Contains(request, "in cents") {
			o.Error("the request does not follow the undo")
		}
		o.undo("Keep prices")
		o.prompt("Start afresh.")
		holds("Start afresh", "cents|comment")
	})
}

func TestOpenCodeListsASubagentsEdits(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		task := tt.Object{"description": "add", "prompt": "Add the file.", "subagent_type": "general", "agent": "general"}
		o.model.script([]step{{tool: map[bool]string{true: "subagent", false: "task"}[o.v2], input: task, grow: 30_000}}, o.shell("echo 1 > tax.sh", 0), done, done)
		o.start()
		o.prompt("Have the file added.")
		o.eventually("the edit", func() bool { return strings.Contains(o.run(o.binary, "checkpoint"), "  tax.sh") })
	})
}

func TestOpenCodeAsksASmallModelForAnOpinion(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		o.set("SHOULD_COMPACT_SCORER_MODEL=haiku")
		o.model.aside = seamOpinion
		o.model.script(o.shell("ls", 122_000), o.shell("echo on", 0), done)
		o.start()
		o.prompt("Look around.")
		o.eventually("the end of the turn", o.model.finished)
		if found := o.model.compactions(); len(found) != 1 || o.history() != "consult compact/bar gate" {
			o.Errorf("%d compactions, with the history: %s", len(found), o.history())
		}
		o.expect(strings.Join(o.model.asides, ""), `"haiku"`, "Judge whether the moment")
	})
}

func TestOpenCodePinsByCommand(t *testing.T) {
	o := newOpenCode(t, "SHOULD_COMPACT_TEST_OPENCODE", true)
	o.model.script(done)
	o.start()
	o.prompt("Hello.")
	o.call(http.MethodPost, o.session+"/command", tt.Object{"name": "compact-pin", "text": "Staging is juniper."})
	o.eventually("the pin", func() bool { return strings.Contains(o.run(o.binary, "log"), "CONSTRAINT: Staging is juniper.") })
}
