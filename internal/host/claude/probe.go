package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"should-compact/internal/install"
	"should-compact/internal/jsonc"
	"should-compact/internal/plain"
	"should-compact/internal/protocol"
)

// gate runs the registered command as the client would, on a request that must be
// vetoed and on one that must pass.
func (c *check) gate() {
	if !c.Working {
		return // it would only repeat what is wrong with the settings
	}
	fault := ""
	midEdit, err := c.tryPreCompact("Edit", `{"file_path":"probe.go"}`)
	if err != nil {
		fault = plain.Line(err.Error(), 300)
	} else if !midEdit {
		fault = "it let a compaction through in the middle of an edit"
	} else if vetoed, _ := c.tryPreCompact("Bash", `{"command":"git commit -qam probe"}`); vetoed {
		fault = "it vetoed a compaction over budget just after a commit"
	}
	if fault != "" {
		c.Fault("gate", c.Command[0]+" does not work: "+fault, c.reinstall)
	} else {
		c.OK("gate", "%s works: on two made-up sessions, it tells an unfinished edit from a commit", c.Command[0])
	}
}

const replaceOnPath = "replace the should-compact on the PATH with this one"

// binaryOnPath checks that the binary which a plugin would find knows what that plugin can do.
func (c *check) binaryOnPath() {
	scratch, err := os.MkdirTemp("", "should-compact-doctor-")
	if err != nil {
		return // the gate's check reports it
	}
	defer os.RemoveAll(scratch)
	start := fmt.Sprintf(
		`{"protocol":1,"revision":%d,"host":"claude","type":"start","session":"probe","transcript":%s}`,
		protocol.Revision, jsonc.Quote(filepath.Join(scratch, "probe.jsonl")))
	output, _ := install.Run([]string{install.Product, "relay"}, start, "SHOULD_COMPACT_HOME="+scratch)
	if !strings.Contains(output, `"prompt"`) {
		c.Fault("path", "the should-compact on the PATH is out of date, or does not run, so the plugin does nothing",
			replaceOnPath)
	}
}

// probeTranscript ends at a given size, on a given call.
const probeTranscript = `{"type":"user","message":{"content":"probe"}}
{"type":"assistant","message":{"id":"m","model":"claude-probe","usage":{"input_tokens":%d},` +
	`"content":[{"type":"tool_use","id":"t","name":%q,"input":%s}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":""}]}}
`

// tryPreCompact sends one payload. The state is a scratch folder and the limits are given,
// so that neither the user's history nor their budget comes into it.
func (c *check) tryPreCompact(tool, input string) (vetoed bool, err error) {
	scratch, err := os.MkdirTemp("", "should-compact-doctor-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(scratch)
	size := max(c.host.AskPoint("", 0), lowestWindow)
	transcript := filepath.Join(scratch, "probe.jsonl")
	if err := os.WriteFile(transcript, fmt.Appendf(nil, probeTranscript, size, tool, input), 0o600); err != nil {
		return false, err
	}
	payload := `{"hook_event_name":"PreCompact","trigger":"auto","transcript_path":` + jsonc.Quote(transcript) + `}`
	output, err := install.Run(c.Command, payload,
		"SHOULD_COMPACT_HOME="+scratch, "SHOULD_COMPACT_DRY_RUN=0", "SHOULD_COMPACT_THRESHOLD=4",
		fmt.Sprint("SHOULD_COMPACT_BUDGET=", size), fmt.Sprint("SHOULD_COMPACT_WINDOW_TOKENS=", 2*size))
	return strings.Contains(output, `"decision":"block"`), err
}
