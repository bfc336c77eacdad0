package engine

import (
	"strconv"
	"time"

	"should-compact/internal/checkpoint"
	"should-compact/internal/compaction"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
)

// This file has the session's model write a note to itself at a compaction. The compaction does not wait
// for it. Once the note has been given back it is in the transcript, where later checkpoints find it.

const (
	// maxNoteTokens leaves room for thinking, which counts against the cap.
	maxNoteTokens = 4000
	maxNoteTime   = time.Minute
	// noteHeadroom is how far under its window a context must be, as a host sends nothing within 23,000 tokens of it.
	noteHeadroom = 23_000 + maxNoteTokens + 3000
)

// wantsNote reports whether a compaction that takes no summary gets a note. With a cold cache
// the whole conversation would be paid for again.
func (r Rules) wantsNote(j Judgement, cold bool) bool {
	size, window := j.Moment.Size, j.Moment.Limits.Window
	fits := !j.overflowed && size > 0 && size+noteHeadroom < window
	return r.Settings.Note && r.HostSettings.CallsOwnModel && !cold && fits
}

// noteRequest returns the action that asks for a compaction's note, or none.
func (x *exchange) noteRequest(c *beginning) (request protocol.Action) {
	cold := c.origin == compaction.ByCold || x.cacheExpired(c.tail)
	if c.summarised || x.isSubagent() || !x.wantsNote(c.Judgement, cold) {
		return request
	}
	return protocol.Action{
		Type: protocol.WriteNote, Name: strconv.FormatInt(c.started.UnixNano(), 10),
		Text: checkpoint.NoteRequest(c.tail), MaxTokens: maxNoteTokens, Milliseconds: maxNoteTime.Milliseconds(),
	}
}

// noteArrived gives the model its note, unless another compaction has begun since it was asked for.
func (x *exchange) noteArrived() error {
	text, usage := checkpoint.FrameNote(x.event.Text), x.event.Usage
	note := store.Note{
		Input: usage.Input, CacheRead: usage.CacheRead, CacheWrite: usage.CacheWrite, Output: usage.Output,
	}
	t, err := x.raise(x.HostSettings.Abilities, func(*store.State) compaction.Event {
		return compaction.Event{Kind: compaction.NoteWritten, Note: x.event.Name}
	})
	switch {
	case text == "":
		note.Outcome = store.Failed
	case t.has(compaction.Restore):
		note.Outcome = store.Used
		x.reply.AddText(protocol.Restore, text)
	default:
		note.Outcome = store.Late
	}
	x.record(store.Entry{Kind: store.Decision, Action: "note", Note: &note}, t.after.Last.At)
	return err
}
