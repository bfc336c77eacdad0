package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	tt "should-compact/internal/transcripttest"
)

func TestOpenCodeKeepsAFoldersRulesAndAnAttachmentsPath(t *testing.T) {
	bothVersions(t, func(o *openCode) {
		tt.Write(o.T, filepath.Join(o.project, "billing", "AGENTS.md"), "Amounts are never floats.\n")
		tax := tt.Write(o.T, filepath.Join(o.project, "billing", "tax.sh"), "RATE=7\n")
		attached := tt.Write(o.T, filepath.Join(o.home, "mock-up.txt"), "A blue page.\n")
		read := step{tool: "read", input: tt.Object{map[bool]string{true: "path", false: "filePath"}[o.v2]: tax}}
		o.model.script([]step{read}, done, o.commit(125_000), done)
		o.start()
		if o.v2 {
			o.call(http.MethodPost, o.session+"/prompt", tt.Object{"text": "", "files": []tt.Object{{"uri": "file://" + attached}}})
			o.call(http.MethodPost, "/experimental"+o.session+"/wait", nil)
		} else {
			o.call(http.MethodPost, o.session+"/message", tt.Object{"parts": []tt.Object{{"type": "file", "mime": "text/plain", "url": "file://" + attached}}})
		}
		o.prompt("Commit.")
		o.eventually("the end of the turn", o.model.finished)
		_, checkpoint, _ := strings.Cut(o.model.lastRequest(), replaced)
		checkpoint, _, _ = strings.Cut(checkpoint, "</checkpoint>")
		o.expect(checkpoint, "Rules that came with a file", "never floats", "L1 The user", attached)
	})
}

func TestCallsInOpenCodesScriptsCount(t *testing.T) {
	o := newOpenCode(t, "SHOULD_COMPACT_TEST_OPENCODE", true)
	o.config["mcp"] = tt.Object{"servers": tt.Object{"desk": tt.Object{"type": "local", "command": []string{o.binary, "mcp", "--transcript", "missing.jsonl"}}}}
	o.model.script([]step{{tool: "execute", input: tt.Object{"code": `return await tools.desk.recall({query: "juniper"})`}}}, done)
	o.start()
	o.eventually("the server", func() bool { return strings.Contains(o.call(http.MethodGet, "/mcp", nil), "connected") })
	o.prompt("Look it up.")
	o.eventually("the copy", func() bool { return strings.Contains(o.run(o.binary, "checkpoint"), "Done.") })
	text := o.run(o.binary, "checkpoint", "--full")
	o.expect(text, "execute: ", `desk.recall: {"query":"juniper"} (failed)`)
	if strings.Count(text, "(failed)") != 2 {
		t.Errorf("the script is not called failed:\n%s", text)
	}
}
