package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	tt "should-compact/internal/transcripttest"
)

// A pi is a machine with pi, which is driven in its RPC mode.
type pi struct {
	*machine
	process *exec.Cmd
	stdin   io.WriteCloser
	closed  chan struct{}

	mu     sync.Mutex
	output strings.Builder
}

// newPi has should-compact installed.
func newPi(t *testing.T, variables ...string) *pi {
	t.Helper()
	p := newStockPi(t)
	p.set(variables...)
	p.run(p.binary, "install", "--host", "pi")
	return p
}

// goTo gives pi a command that moves to an entry, as /tree does in the terminal.
const goTo = `export default (pi) => pi.registerCommand("go-before", { handler: async (text, ctx) => {
  await ctx.navigateTree(ctx.sessionManager.getEntries().find((e) => JSON.stringify(e).includes(text)).id);
} });`

func newStockPi(t *testing.T) *pi {
	t.Helper()
	p := &pi{machine: newMachine(t, "SHOULD_COMPACT_TEST_PI")}
	p.set("PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PATH="+pathWithoutUs())
	models, _ := json.Marshal(tt.Object{"providers": tt.Object{"mock": tt.Object{
		"baseUrl": p.model.URL, "api": "anthropic-messages", "apiKey": "dummy",
		"models": []tt.Object{{"id": "big", "reasoning": true, "contextWindow": 200_000, "maxTokens": 8000}, {"id": "small-haiku", "contextWindow": 200_000, "maxTokens": 8000}},
	}}})
	tt.Write(t, p.configPath("models.json"), string(models))
	// The scripted sizes have little real text behind them, and pi compacts nothing that it would keep anyway.
	tt.Write(t, p.configPath("settings.json"), `{"defaultProvider":"mock","defaultModel":"big","compaction":{"keepRecentTokens":10}}`)
	tt.Write(t, p.configPath("extensions/go-to.js"), goTo)
	t.Cleanup(p.quit)
	return p
}

// useOpenAI has the model spoken to over the Responses API.
func (p *pi) useOpenAI() {
	p.run("sed", "-i", "s/anthropic-messages/openai-responses/", p.configPath("models.json"))
}

func (p *pi) configPath(name string) string { return filepath.Join(p.home, ".pi", "agent", name) }

func (p *pi) client(args ...string) *exec.Cmd {
	return p.command(cmp.Or(os.Getenv("SHOULD_COMPACT_TEST_NODE"), "node"), append([]string{p.machine.client}, args...)...)
}

func (p *pi) start() {
	p.Helper()
	p.quit()
	p.process = p.client("--mode", "rpc")
	p.stdin, _ = p.process.StdinPipe()
	stdout, _ := p.process.StdoutPipe()
	p.process.Stderr = p.process.Stdout
	if err := p.process.Start(); err != nil {
		p.Fatal(err)
	}
	p.closed = make(chan struct{})
	go func() {
		defer close(p.closed)
		for lines := bufio.NewReader(stdout); ; {
			line, err := lines.ReadString('\n')
			p.mu.Lock()
			p.output.WriteString(line)
			p.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
}

func (p *pi) quit() {
	if p.process == nil {
		return
	}
	_ = p.stdin.Close()
	<-p.closed
	_ = p.process.Wait()
	p.process = nil
	if _, fault, found := strings.Cut(p.shown(), `"extension_error"`); found {
		p.Errorf("the extension threw: %.500s", fault)
	}
}

func (p *pi) shown() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (p *pi) send(command tt.Object) { _ = json.NewEncoder(p.stdin).Encode(command) }

// do sends a command, and waits for a text in the output that follows.
func (p *pi) do(command tt.Object, awaited string) {
	p.Helper()
	before := len(p.shown())
	defer func() {
		if output := p.shown(); p.Failed() {
			p.Log(output[max(len(output)-1500, 0):])
		}
	}()
	p.send(command)
	p.eventually(awaited, func() bool { return strings.Contains(p.shown()[before:], awaited) })
}

// prompt sends each text, and waits for the end of its run or its command.
func (p *pi) prompt(texts ...string) {
	p.Helper()
	for _, text := range texts {
		awaited := `"type":"agent_settled"`
		if strings.HasPrefix(text, "/") {
			awaited = `"type":"response"`
		}
		p.do(tt.Object{"type": "prompt", "message": text}, awaited)
	}
}

// compactedOnce checks that the script ran to its end with one compaction, and returns it.
func (p *pi) compactedOnce() compaction {
	p.Helper()
	found := p.model.compactions()
	if len(found) != 1 || !p.model.finished() {
		p.Fatalf("%d compactions; script finished: %t; history: %s", len(found), p.model.finished(), p.history())
	}
	return found[0]
}

func piShell(command string, grow int) []step {
	return []step{{tool: "bash", input: tt.Object{"command": command}, grow: grow}}
}

func piEdit(old, updated string, grow int) []step {
	return []step{{tool: "edit", input: tt.Object{"path": "price.sh", "edits": []tt.Object{{"oldText": old, "newText": updated}}}, grow: grow}}
}

// piCommit is three steps: a read that takes the context to a size, an edit and its commit.
func piCommit(size int) []step {
	read := step{tool: "read", input: tt.Object{"path": "price.sh"}, grow: size - 1000}
	return []step{read, piEdit("total=0", "total=3", 0)[0], piShell("git commit -am 'Sum the items'", 0)[0]}
}
