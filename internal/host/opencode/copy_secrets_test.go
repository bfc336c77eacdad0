package opencode

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"should-compact/internal/host"
)

// copyOf returns what is stored of a message that a plugin sends.
func copyOf(t *testing.T, sent string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), copyName)
	if _, err := (Host{}).Receive(path, host.Delivery{Messages: []byte("[" + sent + "]")}, host.ReadOptions{}); err != nil {
		t.Fatal(err)
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(stored)
}

func TestNoPartOfAMessageIsCopiedWithItsSecret(t *testing.T) {
	const secret, redacted = "DB_PASSWORD=swordfish", "DB_PASSWORD=[REDACTED]"
	reply := func(members string) string {
		return `{"id":"m","type":"assistant","time":{"completed":1},` + members + `}`
	}
	call := func(state string) string {
		return reply(`"content":[{"type":"tool","id":"c","name":"shell","state":{` + state + `}}]`)
	}
	callInV1 := func(state string) string {
		return `{"info":{"id":"m","role":"assistant","time":{"completed":1}},"parts":[{"type":"tool","callID":"c","tool":"bash","state":{` + state + `}}]}`
	}
	for name, test := range map[string]struct{ sent, stored string }{
		"the user's text":          {`{"id":"m","type":"user","text":"§"}`, `"text":"§"`},
		"the user's text in v1":    {`{"info":{"id":"m","role":"user"},"parts":[{"type":"text","text":"§"}]}`, `"text":"§"`},
		"an attached file's name":  {`{"id":"m","type":"user","files":[{"name":"a.go"},{"name":"§"}]}`, `"files":["a.go","§"]`},
		"a summary":                {`{"id":"m","type":"compaction","status":"completed","summary":"§"}`, `"text":"§"`},
		"the agent's text":         {reply(`"content":[{"type":"text","text":"§"}]`), `"text":"§"`},
		"the error of a reply":     {reply(`"error":{"name":"APIError","message":"§"}`), `"error":"APIError: §"`},
		"a tool's input":           {call(`"input":{"command":"§ make"}`), `"input":{"command":"§ make"}`},
		"a tool's output":          {call(`"content":[{"type":"text","text":"§"}]`), `"output":"§"`},
		"a tool's output in v1":    {callInV1(`"output":"§"`), `"output":"§"`},
		"a tool's error":           {call(`"status":"error","error":{"type":"failed","message":"§"}`), `"output":"failed: §"`},
		"a tool's error in v1":     {callInV1(`"status":"error","error":"§"`), `"output":"§"`},
		"a call that a script ran": {call(`"metadata":{"toolCalls":[{"tool":"shell","input":{"command":"§ make"}}]}`), `"input":{"command":"§ make"}`},
	} {
		got := copyOf(t, strings.ReplaceAll(test.sent, "§", secret))
		if strings.Contains(got, "swordfish") || !strings.Contains(got, strings.ReplaceAll(test.stored, "§", redacted)) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAnInputThatRedactionBreaksIsLeftOutAndItsMessageKept(t *testing.T) {
	got := copyOf(t, `{"id":"m","type":"assistant","time":{"completed":1},"content":[{"type":"tool","id":"c","name":"login",
"state":{"status":"completed","input":{"pin":{"name":"DB_PASSWORD","value":12345678}},"content":[{"type":"text","text":"Welcome."}]}}]}`)
	want := `{"version":1,"id":"m","message":{"id":"m","kind":"assistant","tools":[{"id":"c","name":"login","status":"completed","output":"Welcome."}]}}` + "\n"
	if got != want {
		t.Errorf("got %s", got)
	}
}
