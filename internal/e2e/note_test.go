package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// withNoteAwaited has compacted mid-turn and ended that turn, while the model has yet to write its note.
func withNoteAwaited(t *testing.T) terminal {
	c := newClaude(t, currentClaude, "SHOULD_COMPACT_NOTE=on", "SHOULD_COMPACT_IDLE=off")
	c.model.script(c.read(118_000), c.fix(), []step{bash("echo on", 0)}, done)
	screen := c.openTerminal()
	screen.enter("Fix the total and commit.")
	c.eventually("the end of the turn", c.model.finished)
	c.compactedOnce()
	c.eventually("the request for a note", func() bool { return len(c.model.noteRequests()) == 1 })
	return screen
}

func (m *machine) awaitInHistory(text string) {
	m.Helper()
	m.eventually(text+" in the history", func() bool { return strings.Contains(m.run(m.binary, "history"), text) })
}

func TestClaudeNoteComesAfterTheTurnAndCrossesTheNextCompaction(t *testing.T) {
	c := withNoteAwaited(t)
	request := c.model.noteRequests()[0]
	c.expect(request, "Fix the total and commit.", "Your last calls are missing", `"max_tokens":4000`)
	if strings.Contains(request, replaced) {
		t.Error("the model was shown the checkpoint, and not the conversation")
	}
	c.model.noteMayCome <- struct{}{}
	c.awaitInHistory("used; it cost 120k cached tokens, 300 others in and 400 out")
	c.model.script([]step{say("Here it is.", 40_000)}, done)
	c.enter("Show me the total.")
	c.expect(c.model.lastRequest(), "You wrote this to yourself", "SCRIPTED-NOTE-1")

	c.enter("/compact", "And again.")
	c.eventually("the end of the turn", c.model.finished)
	_, checkpoint, _ := strings.Cut(c.model.lastRequest(), "## The conversation")
	var places []int
	for _, text := range []string{"1 passed", "The agent's note to itself", "SCRIPTED-NOTE-1", "git commit -am", "Show me the total."} {
		places = append(places, strings.Index(checkpoint, text))
	}
	if !slices.IsSorted(places) || places[0] < 0 || strings.Count(checkpoint, "SCRIPTED-NOTE-1") != 1 {
		t.Errorf("the note is not once in its place: %v\n%s", places, checkpoint)
	}
}

func TestClaudeNoteThatComesAtOnceIsReadWithinTheTurn(t *testing.T) {
	c := newClaude(t, currentClaude, "SHOULD_COMPACT_NOTE=on")
	c.model.noteMayCome <- struct{}{}
	c.model.script(c.read(118_000), c.fix(), []step{bash("sleep 5", 0)}, done)
	c.start(small)
	c.prompt("Fix the total and commit.")
	c.compactedOnce()
	c.expect(c.model.lastRequest(), replaced, "SCRIPTED-NOTE-1")
	c.expect(c.run(c.binary, "checkpoint", "--full"), "The agent's note to itself, written here\n```\nSCRIPTED-NOTE-1\n```")
	if short := c.run(c.binary, "checkpoint", "--json"); strings.Contains(short, `"text": "SCRIPTED-NOTE`) || len(c.model.noteRequests()) != 1 {
		t.Errorf("%d requests, and among the user's words:\n%s", len(c.model.noteRequests()), short)
	}
}

func TestClaudeNoteThatIsOvertakenLandsNowhere(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"/clear", "/compact"} {
		t.Run(command[1:], func(t *testing.T) {
			c := withNoteAwaited(t)
			c.enter(command)
			c.awaitInHistory("failed; the client reported no cost")
			c.model.noteMayCome <- struct{}{}
			c.model.script([]step{bash("sleep 2", 0)}, done)
			c.enter("Something else.")
			c.eventually("the end of the turn", c.model.finished)
			if c.model.wasSent("SCRIPTED-NOTE-1") {
				t.Error("the first note was given to the model")
			}
		})
	}
}

func TestClaudeDoesNotWaitForANoteToExit(t *testing.T) {
	c := newClaude(t, currentClaude, "SHOULD_COMPACT_NOTE=on")
	c.model.script(c.read(118_000), c.fix(), []step{bash("sleep 1", 0)}, done)
	c.start(small)
	c.prompt("Fix the total and commit.")
	if len(c.model.noteRequests()) != 1 {
		t.Fatal("no note was asked for")
	}
	_ = c.stdin.Close()
	select {
	case <-c.closed:
	case <-time.After(15 * time.Second): // it would wait for longer
		t.Error("the client is still running")
	}
}
