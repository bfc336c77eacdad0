package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"should-compact/internal/claude"
	"should-compact/internal/jsonc"
	"should-compact/internal/plain"
	"should-compact/internal/process"
)

// probe runs the registered command as the client would, on an ask that must be
// vetoed and on one that must pass.
func (e *exam) probe(r claude.Registration, working bool, again string) {
	if !working {
		return // it would only repeat what is wrong with the settings
	}
	vetoed, err := e.ask(r, false)
	if err == nil && !vetoed {
		err = errors.New("it let a compaction through in the middle of an edit")
	} else if err == nil {
		if vetoed, err = e.ask(r, true); err == nil && vetoed {
			err = errors.New("it vetoed a compaction over budget just after a commit")
		}
	}
	if err != nil {
		e.fault("gate", r.Command[0]+" does not work: "+plain.Line(err.Error(), 300), again)
	} else {
		e.ok("gate", "%s vetoes in the middle of an edit, and passes after a commit", r.Command[0])
	}
}

// ask sends one payload. The state is a scratch folder and the limits are given,
// so that neither the user's history nor their budget comes into it.
func (e *exam) ask(r claude.Registration, committed bool) (vetoed bool, err error) {
	scratch, err := os.MkdirTemp("", "should-compact-doctor-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(scratch)
	const runway = 100_000
	size := max(e.Host.AskPoint("", 0), runway)
	transcript := filepath.Join(scratch, "probe.jsonl")
	if err := os.WriteFile(transcript, claude.Probe(size, committed), 0o600); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, r.Command[0], r.Command[1:]...)
	if r.Line != "" {
		command = process.Shell(ctx, r.Line)
	}
	var stderr bytes.Buffer
	command.Stderr = &stderr
	command.Stdin = strings.NewReader(`{"hook_event_name":"PreCompact","trigger":"auto","session_id":"probe","transcript_path":` + jsonc.Quote(transcript) + `}`)
	command.Env = append(os.Environ(), "SHOULD_COMPACT_HOME="+scratch, "SHOULD_COMPACT_DRY_RUN=0", "SHOULD_COMPACT_THRESHOLD=4",
		fmt.Sprint("SHOULD_COMPACT_BUDGET=", size), fmt.Sprint("SHOULD_COMPACT_WINDOW_TOKENS=", size+runway))
	output, err := command.Output()
	if err != nil {
		return false, fmt.Errorf("%w %s", err, &stderr)
	}
	return bytes.Contains(output, []byte(`"decision":"block"`)), nil
}
