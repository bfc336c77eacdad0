// Package e2e tests the built program inside the real clients. Each runs with
// an empty environment, a temporary home, a dummy key and a scripted model on
// loopback. A test is skipped unless its variable names the client.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	tt "should-compact/internal/transcripttest"
)

var buildDir string

// parallel has the tests that have been made so, as one can have several machines.
var parallel sync.Map

func TestMain(m *testing.M) {
	// The space checks that the registered path needs no quoting.
	dir, err := os.MkdirTemp("", "should compact ")
	if err != nil {
		panic(err)
	}
	buildDir = dir
	defer os.RemoveAll(dir)
	m.Run()
}

var built = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(buildDir, "should-compact")
	if output, err := exec.Command("go", "build", "-o", binary, "../..").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return binary, nil
})

// A machine is a user's home and a project with one failing test.
type machine struct {
	*testing.T
	binary, client, home, project string
	env                           []string
	model                         *model
}

func newMachine(t *testing.T, clientVariable string) *machine {
	t.Helper()
	client := os.Getenv(clientVariable)
	if client == "" {
		t.Skip(clientVariable + " is not set")
	}
	if _, isAlready := parallel.LoadOrStore(t, true); !isAlready {
		t.Parallel()
	}
	binary, err := built()
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	m := &machine{T: t, binary: binary, client: client, home: filepath.Join(root, "home"), project: filepath.Join(root, "project"), model: newModel(t)}
	m.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + m.home, "LANG=C.UTF-8", "SHOULD_COMPACT_BUDGET=120k"}
	limits := ""
	for n := range 40 {
		limits += fmt.Sprintf("LIMIT_%d=0\n", n)
	}
	tt.Write(t, filepath.Join(m.project, "price.sh"), "total=0\n"+limits)
	tt.Write(t, filepath.Join(m.project, "test.sh"), ". ./price.sh\nif [ $total = 3 ]; then echo '1 passed'; else echo '1 failed'; exit 1; fi\n")
	tt.Write(t, filepath.Join(m.home, ".gitconfig"), "[user]\nname = dev\nemail = dev@example.com\n")
	m.run("sh", "-c", "git init -q && git add -A && git commit -qm start")
	return m
}

func (m *machine) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(m.Context(), program, args...)
	command.Dir, command.Env, command.WaitDelay = m.project, m.env, time.Second
	return command
}

func (m *machine) run(program string, args ...string) string {
	m.Helper()
	output, err := m.command(program, args...).CombinedOutput()
	if err != nil {
		m.Fatalf("%s %s: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func (m *machine) set(variables ...string) { m.env = append(m.env, variables...) }

// eventually waits for something that a client does in its own time.
func (m *machine) eventually(what string, happened func() bool) {
	m.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatalf("never happened: %s", what)
		}
	}
}

func (m *machine) expect(text string, wanted ...string) {
	m.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			m.Errorf("%q is missing from:\n%s", want, text[max(len(text)-4000, 0):])
		}
	}
}
