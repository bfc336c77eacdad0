package e2e

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/creack/pty"

	tt "should-compact/internal/transcripttest"
)

// A terminal is Claude Code as a person runs it.
type terminal struct {
	*claude
	keyboard *os.File
}

// screenWriter adds what is drawn to a client's output.
type screenWriter struct{ *claude }

func (s screenWriter) Write(drawn []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output.Write(drawn)
}

func (c *claude) openTerminal() terminal {
	c.Helper()
	c.set("TERM=xterm-256color")
	firstRun, _ := json.Marshal(tt.Object{
		"hasCompletedOnboarding": true, "customApiKeyResponses": tt.Object{"approved": []string{"sk-ant-dummy"}},
		"projects": tt.Object{c.project: tt.Object{"hasTrustDialogAccepted": true}},
	})
	tt.Write(c.T, filepath.Join(c.home, ".claude.json"), string(firstRun))
	client := c.command(c.client, "--model", small, "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Edit")
	t := c.startInTerminal(client, 100)
	c.eventually("the prompt", func() bool { screen, _ := c.shown(); return strings.Contains(screen, "❯") })
	t.settle()
	return t
}

// startInTerminal runs a client until the test ends, and collects what it draws.
func (c *claude) startInTerminal(client *exec.Cmd, rows uint16) terminal {
	c.Helper()
	keyboard, err := pty.StartWithSize(client, &pty.Winsize{Rows: rows, Cols: 140})
	if err != nil {
		c.Fatal(err)
	}
	go func() { _, _ = io.Copy(screenWriter{c}, keyboard) }()
	c.Cleanup(func() {
		_ = client.Process.Kill()
		_ = client.Wait()
		_ = keyboard.Close()
	})
	return terminal{c, keyboard}
}

// settle waits until nothing more is drawn.
func (t terminal) settle() {
	t.Helper()
	t.eventually("a still screen", func() bool {
		before, _ := t.shown()
		time.Sleep(2 * time.Second)
		after, _ := t.shown()
		return before == after
	})
}

// enter types each line, and waits for what it sets off.
func (t terminal) enter(lines ...string) {
	t.Helper()
	for _, line := range lines {
		_, _ = t.keyboard.WriteString(line)
		t.settle() // or the key would count as a part of a paste
		_, _ = t.keyboard.WriteString("\r")
		t.settle()
	}
}
