package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The outcomes of a check.
const (
	OK    = "ok"
	Note  = "note"
	Fault = "fault"
)

// A Finding is the outcome of one check. A fault comes with its fix.
type Finding struct {
	Check  string `json:"check"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitzero"`
}

// A Report is what the checks of an installation found.
type Report struct {
	Findings []Finding
	// Gated lists the transcripts whose compactions, from GatedSince on, the gate should have been asked about.
	Gated      []string
	GatedSince *time.Time
	// NoPlugin is set when the client will not run our plugin.
	NoPlugin bool
}

// Healthy reports whether nothing is at fault.
func (r *Report) Healthy() bool {
	return !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Status == Fault })
}

// OK adds a check that passed.
func (r *Report) OK(check, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{Check: check, Status: OK, Detail: fmt.Sprintf(format, args...)})
}

// Note adds something that is worth knowing and needs no fix.
func (r *Report) Note(check, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{Check: check, Status: Note, Detail: fmt.Sprintf(format, args...)})
}

// Fault adds a check that failed.
func (r *Report) Fault(check, detail, fix string) {
	r.Findings = append(r.Findings, Finding{check, Fault, detail, fix})
}

// MayRun reports whether a check may run a registered program. A project's files come from
// strangers, so one that is not in the user's own settings must be this very binary, or ours on the user's PATH.
func MayRun(program string, usersOwn bool) bool {
	self, selfErr := os.Executable()
	found, err := exec.LookPath(program)
	return usersOwn || program == Product || selfErr == nil && err == nil && sameFile(self, found)
}

// Run returns the output of a program that a check has to try, given its input and any more variables.
func Run(words []string, input string, variables ...string) (string, error) {
	const timeout = 15 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Stdin = strings.NewReader(input)
	command.Env = append(os.Environ(), variables...)
	command.WaitDelay = time.Second
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w %s", err, exit.Stderr)
	}
	return strings.TrimSpace(string(output)), err
}

// CheckRelay tries whether the binary that a host's plugin names answers it.
func (r *Report) CheckRelay(host, binary string, usersOwn bool, fix string) {
	check, start := host+" relay", fmt.Sprintf(`{"protocol":1,"host":%q,"type":"start"}`, host)
	if !MayRun(binary, usersOwn) {
		r.Note(check, "the project's plugin names %s, which is not this binary, so it was not run", binary)
	} else if output, _ := Run([]string{binary, "relay"}, start); strings.Contains(output, `"actions"`) {
		r.OK(check, "%s answers the plugin", binary)
	} else {
		r.Fault(check, binary+" does not answer the plugin", fix)
	}
}

// CheckPath examines what the bare name finds, and reports whether it finds anything.
func (r *Report) CheckPath() bool {
	if !IsOnPath() {
		r.Fault("path", "there is no "+Product+" on the PATH, so nothing is run",
			"put the binary in a folder of the PATH")
		return false
	}
	found, _ := exec.LookPath(Product) // it has just been found
	if needsShell(found) {
		r.Fault("path", shimFault(found), shimFix())
		return false
	}
	if isNPMLauncher(found) {
		r.Note("path", "%s is npm's launcher, so each call starts Node first; a binary that is registered by "+
			"its full path, or that is on the PATH itself, is faster", found)
	} else {
		r.OK("path", "%s", found)
	}
	return true
}

func isNPMLauncher(path string) bool {
	target, _ := filepath.EvalSymlinks(path) // it has just been found
	return filepath.Ext(target) == ".js"
}
