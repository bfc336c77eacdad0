package claude

import (
	"bytes"
	"slices"
	"strings"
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
		a.queue = a.queue[min(len(a.queue), 1):]
	case "popAll": // the user has taken it all back, to edit it
		a.queue = nil
	case "remove":
		// A slash command waits for the end of the turn.
		at := slices.IndexFunc(a.queue, func(message []block) bool { return !startsWith(message, "/") })
		if at < 0 {
			return
		}
		message := a.queue[at]
		a.queue = slices.Delete(a.queue, at, at+1)
		if !startsWith(message, `{"task_id":`) { // that only says that a job has begun
			r.uuid = "queued-" + r.time
			a.speak(r, classify(message, unstated), true)
		}
	}
}

func startsWith(message []block, prefix string) bool {
	return len(message) > 0 && strings.HasPrefix(message[0].text, prefix)
}
