package claude

import (
	"bytes"
	"slices"

	"should-compact/internal/plain"
)

// What is sent during a turn waits in a queue. Later clients record an attachment when they
// pass it on to the model. Earlier ones record only that it joined the queue, and that it left.

const (
	queueKind = "queue-operation"
	// lastQueueOnlyVersion is the last client that is known to leave no attachment.
	lastQueueOnlyVersion = "2.1.92"
)

// queueOperation parses a line that is one.
func queueOperation(line []byte, r *record) bool {
	if !bytes.HasPrefix(line, []byte(`{"type":"`+queueKind+`"`)) {
		return false
	}
	var c cursor
	c.reset(line)
	operation := record{line: r.line, offset: r.offset, kind: queueKind}
	c.members(func(name []byte) {
		switch string(name) {
		case "operation":
			operation.subtype = c.text()
		case "timestamp":
			operation.time = c.text()
		case "content":
			operation.blocks = c.blocks()
		}
	})
	if c.finished() {
		*r = operation
	}
	return c.finished()
}

// queued follows the queue, and makes a step of what leaves it during a turn.
func (a *assembler) queued(r *record) {
	if a.version == "" || older(lastQueueOnlyVersion, a.version) {
		return
	}
	switch r.subtype {
	case "enqueue":
		a.queue = append(a.queue[max(len(a.queue)-maxUnpaired, 0):], r.blocks)
	case "dequeue": // it starts a turn, and gets a record of its own
		a.takeFromQueue(isTyped, func([]block) bool { return true })
	case "popAll": // the user has taken back what they typed, to edit it
		a.queue = slices.DeleteFunc(a.queue, isTyped)
	case "remove":
		// A slash command waits for the end of the turn.
		isMessage := func(message []block) bool { return isTyped(message) && !startsWith(message, "/") }
		if message := a.takeFromQueue(isMessage, isJobStart, isNotice); message != nil && !isJobStart(message) {
			r.uuid = "queued-" + r.time
			a.speak(r, classify(message, unstated), true)
		}
	}
}

// takeFromQueue returns the oldest message of the first sort that has one. The user's go ahead of the client's own.
func (a *assembler) takeFromQueue(sorts ...func([]block) bool) []block {
	for _, ofSort := range sorts {
		if at := slices.IndexFunc(a.queue, ofSort); at >= 0 {
			message := a.queue[at]
			a.queue = slices.Delete(a.queue, at, at+1)
			return message
		}
	}
	return nil
}

func isTyped(message []block) bool    { return !isJobStart(message) && !isNotice(message) }
func isJobStart(message []block) bool { return startsWith(message, `{"task_id":`) }

func isNotice(message []block) bool {
	return startsWith(message, "<task-notification>", "<agent-notification>")
}

func startsWith(message []block, prefixes ...string) bool {
	return len(message) > 0 && plain.StartsWith(message[0].text, prefixes...)
}
