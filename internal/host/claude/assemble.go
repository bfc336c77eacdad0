package claude

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/shape"
	"should-compact/internal/tokens"
	"should-compact/session"
)

const (
	// heldSteps is how many steps are held back, since a reply's lines and
	// results can be written late and out of order.
	heldSteps = 6
	// maxUnpaired bounds the lists that pair records written far apart.
	maxUnpaired = 128
)

// An assembler folds records, in the order of the file, into steps.
type assembler struct {
	emit  func(session.Step)
	steps []session.Step
	input cursor
	// early holds results that were written before their calls.
	early  []result
	links  lineage
	ids    host.IDs
	shapes shape.Reader
	// rewinds is the line that the session was taken back to, until a step has said so.
	rewinds int
	// reply is the latest record of a reply.
	reply record
	// size is the context after the last step that was emitted, or zero when unknown.
	size int
	// emitted counts the steps so far.
	emitted int
	// scheduleFired is set from the client's note of that until the prompt.
	scheduleFired bool
	// version is that of the client that wrote the latest record, and queue has the messages that wait in it.
	version string
	queue   [][]block
}

type result struct {
	block
	details details
	denial  string
	version string
	// copied marks one that was handed back after a checkpoint.
	copied bool
}

// pass notes a record from before the place at which steps are wanted.
func (a *assembler) pass(r *record) {
	a.links.add(r)
	a.ids.Add(r.messageID)
	for _, b := range r.blocks {
		a.ids.Add(b.id)
	}
}

func (a *assembler) add(r *record) {
	copied, rewinds := a.links.add(r)
	if copied {
		return
	}
	if rewinds != 0 {
		a.rewind(rewinds, r)
	}
	a.version = cmp.Or(r.version, a.version)
	switch r.kind {
	case queueKind:
		a.queued(r)
	case "assistant":
		a.assistant(r)
	case "user":
		a.user(r)
	case "attachment":
		a.attached(r)
	case "system":
		if r.isBoundary() {
			step := a.begin(r, session.Compaction)
			step.Tokens = r.preTokens
			step.Written = r.postTokens
			step.Manual = r.trigger == "manual"
		} else if r.subtype == "local_command" && classifyText(r.content).kind == session.Switch {
			a.begin(r, session.Switch)
		}
		a.scheduleFired = a.scheduleFired || r.subtype == "scheduled_task_fire"
	}
}

// rewind notes that a record takes the session back to a line.
func (a *assembler) rewind(line int, r *record) {
	prompt := slices.IndexFunc(a.steps, func(step session.Step) bool { return step.Line == a.links.prompt })
	if r.kind == restartMark && prompt >= 0 {
		a.steps[prompt].Rewinds = line
		return
	}
	a.flush(0) // so that nothing more is added to what was taken back
	a.rewinds, a.size = line, 0
}

// flush emits all but the newest keep steps.
func (a *assembler) flush(keep int) {
	if ready := len(a.steps) - keep; ready > 0 {
		for _, step := range a.steps[:ready] {
			a.carrySize(&step)
			a.emit(step)
		}
		a.steps = slices.Delete(a.steps, 0, ready)
		a.emitted += ready
	}
}

// carrySize sizes a reply whose input a gateway has reported as zero, from the last count before it.
func (a *assembler) carrySize(step *session.Step) {
	if step.Kind == session.Compaction {
		a.size = 0
		return
	}
	if step.Kind == session.Reply && step.Tokens == 0 && a.size > 0 {
		step.Tokens = a.size + step.Written
	}
	if size := cmp.Or(step.Tokens, a.size); size > 0 {
		a.size = size + step.Added
	}
}

func (a *assembler) begin(r *record, kind session.Kind) *session.Step {
	a.flush(heldSteps)
	when, _ := time.Parse(time.RFC3339, r.time) // a step without a time is still a step
	a.steps = append(a.steps, session.Step{
		Kind: kind, ID: cmp.Or(r.copyOf, r.uuid), Line: r.line, Offset: r.offset, Time: when,
		Branch: r.branch, Dir: r.dir, Rewinds: a.rewinds,
	})
	a.rewinds = 0
	return &a.steps[len(a.steps)-1]
}

// attach adds to the newest step, if contents are wanted.
func (a *assembler) attach(attachments ...session.Attachment) {
	if last := len(a.steps) - 1; last >= 0 && a.input.contents {
		for _, attachment := range attachments {
			a.steps[last].Attachments = append(a.steps[last].Attachments, asOwnNote(attachment))
		}
	}
}

// asOwnNote recognises the model's note to itself, which the client passes on as a message from our plugin.
func asOwnNote(attachment session.Attachment) session.Attachment {
	lead, note, found := strings.Cut(attachment.Text, "\n"+host.NoteStart)
	fromOurPlugin := !strings.Contains(lead, "\n") && strings.Contains(lead, install.Product)
	if !found || attachment.Kind != session.Note || !fromOurPlugin {
		return attachment
	}
	note, _, _ = strings.Cut(note, host.NoteEnd)
	return session.Attachment{Kind: session.OwnNote, Text: note}
}

// grow counts tokens that were sent after the newest step.
func (a *assembler) grow(count int) {
	if len(a.steps) > 0 {
		a.steps[len(a.steps)-1].Added += count
	}
}

func (a *assembler) assistant(r *record) {
	text, _ := flatten(r.blocks)
	if r.model == "<synthetic>" && !r.apiError && a.opensFork() {
		r.messageID = "handed back" // its lines are one reply, each with an ID of its own
	} else if r.model == "<synthetic>" || r.apiError {
		if strings.Contains(strings.ToLower(text), "prompt is too long") {
			a.begin(r, session.Overflow)
		}
		return
	}
	step := a.replyInProgress(r)
	if step == nil {
		step = a.begin(r, session.Reply)
		step.Model = r.model
		if r.messageID != "" && a.ids.Add(r.messageID) {
			step.ID = r.messageID
		}
	}
	a.reply = record{messageID: r.messageID, usage: r.usage}
	if step.Text != "" && text != "" {
		step.Text += "\n"
	}
	step.Text += text
	step.CutOff = r.cutOff
	for _, b := range r.blocks {
		if b.kind == "tool_use" {
			call := a.input.call(b, r.line)
			call.ID = a.ids.Unique(b.id, r.line)
			step.Calls = append(step.Calls, call)
			if at := slices.IndexFunc(a.early, func(e result) bool { return e.id == b.id }); at >= 0 {
				early := a.early[at]
				a.early = slices.Delete(a.early, at, at+1)
				a.result(early)
			}
		}
	}
	step.Written = outputTokens(step, r.usage.output)
	if r.usage.input > 0 {
		step.Tokens, step.Cached = r.usage.input+step.Written, r.usage.cached
		step.CachedForAnHour = r.usage.forAnHour > 0
	}
}

// opensFork reports whether the transcript has had nothing but a checkpoint, and perhaps a part of the
// step that was handed back after it. The original of that step is then in another transcript.
func (a *assembler) opensFork() bool {
	if !a.input.contents || a.emitted > 0 || len(a.steps) == 0 || !a.steps[0].Checkpoint {
		return false
	}
	return len(a.steps) == 1 || len(a.steps) == 2 && a.steps[1].Model == "<synthetic>"
}

// isHandedBack reports whether a record is the copy of an earlier one that a compaction has kept.
func (a *assembler) isHandedBack(r *record) bool {
	return r.copyOf != "" && a.links.records.Has(r.copyOf)
}

// outputTokens corrects the placeholder count that clients up to 2.1.81 wrote.
func outputTokens(step *session.Step, reported int) int {
	written := len(step.Text)
	for i := range step.Calls {
		written += len(step.Calls[i].Input)
	}
	if written > 1000 && reported < written/25 {
		return tokens.Estimate(written)
	}
	return reported
}

// sameReply reports whether two records are lines of one reply. A gateway may give
// every reply the same ID, but the lines of one also share their count. Without
// a count, a result between them is the only sign of a new reply.
func sameReply(id string, input int, other *record, answered bool) bool {
	if id == "" || id != other.messageID {
		return false
	}
	if input > 0 && other.usage.input > 0 {
		return input == other.usage.input
	}
	return !answered
}

// replyInProgress finds the reply that an earlier line of this message began.
func (a *assembler) replyInProgress(r *record) *session.Step {
	for i := len(a.steps) - 1; i >= 0; i-- {
		switch step := &a.steps[i]; step.Kind {
		case session.Reply:
			open := slices.ContainsFunc(step.Calls, func(c session.Call) bool { return c.Outcome == session.Open })
			if sameReply(r.messageID, r.usage.input, &a.reply, len(step.Calls) > 0 && !open) {
				return step
			}
			return nil
		case session.Prompt, session.Compaction:
			return nil
		}
	}
	return nil
}

func (a *assembler) result(r result) {
	for i := len(a.steps) - 1; i >= 0; i-- {
		step := &a.steps[i]
		for j := range step.Calls {
			if call := &step.Calls[j]; call.HostID() == r.id && call.Outcome == session.Open {
				recordResult(call, r, a.input.contents)
				if call.Action == session.Other && strings.HasPrefix(call.Tool, "mcp__") {
					a.shapes.Recognise(call, nil)
				}
				step.Added += tokens.Estimate(len(r.text)) + r.media
				return
			}
		}
	}
	// Its call may be on a line that is still to come, or on one that could not be read.
	a.grow(tokens.Estimate(len(r.text)) + r.media)
	if a.ids.Has(r.id) || r.copied {
		return // a second result for an old call must not be taken for that of a later one with its ID
	}
	a.early = append(a.early[max(len(a.early)-maxUnpaired, 0):], r)
}
