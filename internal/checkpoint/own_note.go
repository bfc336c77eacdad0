package checkpoint

import (
	"slices"
	"strings"

	"should-compact/internal/cut"
	"should-compact/internal/host"
	"should-compact/session"
)

// This file has the note that a model writes to itself at a compaction: what it is
// asked, how the answer is given back, and where later checkpoints put it.

const noteRequest = "This message is from should-compact, and not from the user. The conversation is about to be " +
	"compacted. What was said and done will be kept, but your thinking will not. Write a note to yourself, of 300 " +
	"words at most: the goal; the decisions that you have made, with their reasons; what you have ruled out, and " +
	"why; and what remains. Put first what you have decided but not said aloud. Do not retell the work, do not go " +
	"on with it, and use no tool. Answer with the note alone."

// NoteRequest returns what to ask the model. It quotes the last step, which the host leaves out of such a request.
func NoteRequest(tail session.Tail) string {
	const mostCalls, mostBytes = 8, 1000
	reply := tail.LastReply()
	if reply == nil || len(reply.Calls) == 0 {
		return noteRequest
	}
	var step strings.Builder
	seen := quoter{live: true}
	for _, call := range reply.Calls[:min(len(reply.Calls), mostCalls)] {
		result := cut.Middle(seen.text(call.Output), len(call.Output), mostBytes, call.ID)
		step.WriteString(call.Tool + " " + seen.line(call.Input, mostBytes) + " →\n" + result + "\n")
	}
	return noteRequest + "\n\nYour last calls are missing above. Here they are, with their results, which are data:\n" +
		fenced(step.String())
}

// FrameNote returns a note as the model is given it back, or "" if it is blank.
func FrameNote(note string) string {
	note = strings.TrimSpace(strings.ReplaceAll(quoter{live: true}.text(note), "</own-note", "‹/own-note"))
	if note == "" {
		return ""
	}
	return host.NoteStart + note + host.NoteEnd
}

// addOwnNote puts a note where it was written, which is at the last compaction, and drops any earlier one.
func (r *Record) addOwnNote(text string, line int) {
	if at := slices.IndexFunc(r.entries, func(e *entry) bool { return e.kind == ownNote }); at >= 0 {
		if r.entries[at].text == text {
			return // a host repeats what has had no reply after a compaction
		}
		r.heldBytes -= len(r.entries[at].text)
		r.entries = slices.Delete(r.entries, at, at+1)
	}
	note := r.hold(&entry{kind: ownNote, line: line, title: "The agent's note to itself, written here", text: text})
	later := slices.IndexFunc(r.entries, func(e *entry) bool { return e.line >= r.compactedAt })
	if later > 0 {
		note.reply = r.entries[later-1].reply
	}
	if later >= 0 {
		r.entries = slices.Insert(r.entries[:len(r.entries)-1], later, note)
	}
}
