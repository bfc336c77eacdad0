package checkpoint

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/prune"
	"should-compact/internal/sessionlog"
	"should-compact/internal/shell"
	"should-compact/internal/tokens"
	"should-compact/session"
	"should-compact/signals"
)

// A Record gathers the steps of a session, in order, for either checkpoint.
// The steps must have been read with their contents.
type Record struct {
	// Pruned holds, in lower case, the IDs of calls whose results are to stay out.
	Pruned map[string]bool
	// Unsent is the ID of a reply whose results the host may yet mask, as it has not sent them. They stay out.
	Unsent string
	// Live is set when the checkpoint goes back to the model that saw the session. Only then does it keep secrets.
	Live bool
	// IsSubagent is set when the prompts are not the user's, and the first is a brief.
	IsSubagent bool
	// Density sizes texts for the session's model.
	tokens.Density

	// entries are the conversation, and heldBytes the size of their texts.
	entries   []*entry
	heldBytes int
	state     state
	checks    checks
	// carried is the compaction that the transcript begins at, if it does.
	carried session.Step
	earlier []earlier
	began   time.Time
	// isBriefed is set once a subagent has had its brief.
	isBriefed bool

	// replies counts them, and lastReply is the latest. requestLine is where the turn in hand began.
	replies, requestLine int
	lastReply            session.Step
	// latest are the last calls of the work in hand.
	latest []*entry
	// interrupted is set from an interrupt until the next reply or request.
	interrupted bool
	// messages counts the prompts and replies since the last compaction. compacted is set until the
	// first reply after one, as until then the checkpoint is still the one that belongs to it.
	messages  int
	compacted bool
	// contextStart is the line of the last compaction that a reply has followed, and compactedAt that of the last.
	contextStart, compactedAt int
	// sources holds the ID of every step and call.
	sources host.IDs
	tail    session.Tail
	signals signals.Reader
}

// Add follows one step. It always returns true, so that it can visit a transcript.
func (r *Record) Add(step session.Step) bool {
	if step.Kind == session.Prompt && step.ID != "" && r.sources.Has(step.ID) {
		return true // a host repeats an unanswered prompt after a compaction
	}
	if step.Kind == session.Compaction && len(r.tail.Steps) == 0 {
		r.carried = step
	}
	if r.began.IsZero() {
		r.began = step.Time
	}
	for source := range sessionlog.Sources(step) {
		r.sources.Add(source)
	}
	r.tail.Push(step)
	r.Density.Add(&step)
	r.state.addStep(&step)
	switch step.Kind {
	case session.Reply:
		r.addReply(&step)
	case session.Prompt, session.Aside, session.Directive:
		whole := step.Text
		if step.Text = r.takeEarlier(whole, step.Line); step.Text != "" || whole == "" {
			r.addRequest(&step)
		}
	case session.Interrupt:
		r.interrupted = true
		r.hold(&entry{kind: event, line: step.Line, title: "The turn was interrupted."})
	case session.Compaction:
		r.compacted, r.compactedAt = true, step.Line
		r.recoverSecrets(&step)
	}
	for _, attachment := range step.Attachments {
		r.addAttachment(attachment, &step)
	}
	r.evictIfFull()
	return true
}

// AddDelegated follows a step of a subagent, of which only the changes to files count.
func (r *Record) AddDelegated(step session.Step) bool {
	for i := range step.Calls {
		call := &step.Calls[i]
		for _, path := range changedBy(call, effectOf(call, step.Dir)) {
			r.state.edited.add(path, 0)
		}
	}
	return true
}

// Dir returns the working folder, if that is known.
func (r *Record) Dir() string { return r.state.dir }

// AssumeDir gives the working folder of a session that does not name one.
func (r *Record) AssumeDir(dir string) { r.state.dir = cmp.Or(r.state.dir, dir) }

// Began returns the time of the first step, if the session gives it.
func (r *Record) Began() time.Time { return r.began }

func (r *Record) hold(e *entry) *entry {
	e.reply, e.size = r.replies, len(e.text)
	e.id = cmp.Or(e.id, lineID(e.line))
	e.shorten(maxHeldText)
	r.entries = append(r.entries, e)
	r.heldBytes += len(e.text)
	return e
}

func (r *Record) setText(e *entry, text string) {
	r.heldBytes += len(text) - len(e.text)
	e.text = text
}

func (r *Record) addRequest(step *session.Step) {
	e := &entry{kind: request, line: step.Line, id: step.ID, text: step.Text, title: "The user"}
	words := Words{Correction: r.interrupted}
	switch {
	case r.IsSubagent && !r.isBriefed:
		e.title, e.isBrief, r.isBriefed = briefTitle, true, true
	case r.IsSubagent && (step.Kind != session.Directive || step.Sender == session.FromHost):
		e.title = "A message that was sent to you since your brief"
	case step.Kind == session.Directive:
		e.title = senderTitles[step.Sender]
	case step.Kind == session.Aside:
		words.Correction, words.Occasion = true, "mid-turn"
	case step.Plan:
		words.Occasion = "approving a plan that the agent wrote"
	case len(r.lastReply.Calls) == 0 && r.turnEnded():
		words.About = answeredBy(step.Text, r.lastReply.Text)
		r.lastSaid().isAnswered = words.About != ""
	}
	if step.Kind != session.Directive && !r.IsSubagent {
		e.words = &words
	}
	if words.Occasion != "" {
		e.title += ", " + words.Occasion
	}
	e.startsTurn = step.Kind == session.Prompt || step.Kind == session.Directive && step.Sender != session.FromHook
	if step.Kind == session.Prompt {
		r.messages++
	}
	if e.startsTurn && r.isClosed() {
		r.ageCalls(0)
		r.checks.forgetRuns(0)
	}
	if e.startsTurn {
		r.requestLine = step.Line
	}
	r.interrupted = false
	r.hold(e)
}

const (
	briefTitle        = "The brief, from the agent that launched you"
	approvedPlanTitle = "The agent's plan, approved here"
)

var senderTitles = map[session.Sender]string{
	session.FromHost:     "A prompt from the client (not typed by the user)",
	session.FromSchedule: "A scheduled prompt (not typed by the user)",
	session.FromChannel:  "A message through a channel (its tag has the address to reply to)",
	session.FromHook:     "An order from a hook or a plugin (not typed by the user)",
}

// lastSaid returns the last entry that the agent or a request made, or an empty one.
func (r *Record) lastSaid() *entry {
	for _, e := range slices.Backward(r.entries) {
		if e.kind != report && e.kind != hostMessage && e.kind != ownNote {
			return e
		}
	}
	return &entry{kind: gap}
}

// turnEnded reports whether the agent has stopped, and has been asked nothing since.
func (r *Record) turnEnded() bool { return r.lastSaid().kind == conclusion && !r.lastReply.CutOff }

// isClosed reports whether the turn has ended with no edit since the last commit, and with no check of its own failing.
func (r *Record) isClosed() bool {
	fails := func(c check) bool { return c.broke && !c.isRun && c.call.line > r.requestLine }
	return r.turnEnded() && r.state.lastEdit <= r.state.lastCommit && !slices.ContainsFunc(r.checks, fails)
}

func (r *Record) addReply(step *session.Step) {
	if r.compacted {
		r.compacted, r.messages, r.contextStart = false, 0, r.compactedAt
	}
	r.messages++
	r.replies++
	r.interrupted = false
	r.ageCalls(lastCalls)
	r.checks.forgetRuns(3)
	r.lastReply = *step
	said := &entry{kind: remark, line: step.Line, id: step.ID, title: "The agent", text: step.Text}
	if len(step.Calls) == 0 {
		said.kind = conclusion
	}
	if step.CutOff {
		said.title += ", cut off by the output limit"
	}
	if strings.TrimSpace(step.Text) != "" || step.CutOff {
		r.hold(said)
	}
	discards := false
	for i := range step.Calls {
		call := &step.Calls[i]
		effect := effectOf(call, r.state.dir)
		r.noteChanges(call, effect)
		if step.ID == r.Unsent && r.Unsent != "" {
			r.addUnsentCall(*call, effect, step.Time)
		} else {
			r.addCall(call, effect, step.Time)
		}
		discards = discards || effect.Tried&shell.Discard != 0
	}
	// Few steps could give an approach up, and only those are judged.
	if step.Text != "" && (discards || signals.SpeaksOfGivingUp(step.Text)) {
		seam := r.signals.Read(r.tail).Seam
		said.givesUp = seam != nil && seam.Boundary == signals.Abandoned && seam.Line == step.Line
	}
}

// addUnsentCall keeps a call, its outcome and the size of its result.
func (r *Record) addUnsentCall(call session.Call, effect shell.Effect, when time.Time) {
	size := len(call.Output)
	call.Output, call.Content, call.Said, effect.Failure, effect.Commit = "", "", "", "", ""
	at := len(r.entries)
	r.addCall(&call, effect, when)
	r.entries[at].size, r.entries[at].call.isUnsent = size, true
}

func (r *Record) addCall(call *session.Call, effect shell.Effect, when time.Time) {
	c := summarise(call, effect, r.state.dir)
	e := &entry{kind: toolCall, line: call.Line, id: call.ID, call: c}
	if !r.Pruned[strings.ToLower(call.ID)] && !prune.IsPlaceholder(call.Output) {
		e.text = host.WithoutReminder(call.Output)
		c.sighting = sightingOf(call, effect, e.text, when)
	}
	r.hold(e)
	if effect.Tried&^(shell.Look|shell.Write) != 0 { // a program's colours are noise, but a file's are its text
		r.setText(e, plain.StripEscapes(e.text))
	}
	if !c.isFolded || c.fileName != "" {
		c.isLatest = true
		r.latest = append(r.latest, e)
	}
	r.checks.add(e, effect, r.state.dir)
	r.state.addCall(call, effect, c)
	if call.KeepsList && call.Outcome == session.Done {
		r.state.noteList(call.Tool, call.Line, e.text)
	}
	following := entry{line: call.Line, id: call.ID}
	switch {
	case call.Action == session.OfferPlan && call.Outcome == session.Done && call.Target != "":
		following.kind, following.title, following.text = plan, approvedPlanTitle, call.Target
	case call.Action == session.OfferPlan && call.Target != "":
		following.kind, following.title, following.text = plan, "A plan that the agent offered", call.Target
	case call.Action == session.Delegate && call.Outcome == session.Done && call.Starts.Kind == "":
		following.kind, following.title, following.text = report, "A subagent's report", e.text
	}
	if following.text != "" {
		r.hold(&following)
	}
	if call.Said != "" || call.RefusedByUser {
		r.addResponse(call)
	}
}

// addResponse keeps the user's answer to a question, or their refusal of a call.
func (r *Record) addResponse(call *session.Call) {
	e := &entry{kind: request, line: call.Line, id: call.ID, text: call.Said}
	e.title, e.about = "The user, answering the agent's question", call.Target
	e.words = &Words{Occasion: "asked", About: call.Target}
	if call.Outcome == session.Denied {
		e.title, e.about = "The user, refusing a call", describe(call.Tool, call.Target, call.Action)
		e.words = &Words{Correction: true, Occasion: "refusing a call", About: e.about}
	}
	if call.Said == "" {
		e.title += ", gave no reason"
	}
	r.hold(e)
}

func (r *Record) addAttachment(a session.Attachment, step *session.Step) {
	switch a.Kind {
	case session.Report:
		r.hold(&entry{kind: report, line: step.Line, title: "A report", about: a.Name, text: a.Text})
	case session.Note:
		a.Text = r.takeEarlier(a.Text, step.Line)
		if strings.TrimSpace(a.Text) != "" && !strings.Contains(a.Text, host.FullCheckpointStart) {
			r.hold(&entry{kind: hostMessage, line: step.Line, title: "The client said", text: a.Text})
		}
	case session.OwnNote:
		r.addOwnNote(a.Text, step.Line)
	case session.Image:
		const title = "An image or a file came with that, and is at"
		r.hold(&entry{kind: request, line: step.Line, title: title, text: a.Name})
	case session.AttachedFile:
		read := session.Call{Action: session.Read, Outcome: session.Done, Line: step.Line, Target: a.Name}
		read.Content, read.FirstLine = a.Text, 1
		r.addCall(&read, shell.Effect{}, step.Time)
	case session.ChangedFile:
		r.noteChange(a.Name, nil)
	default:
		for _, e := range r.latest { // a model can load a skill by reading it
			e.call.resultShownElsewhere = e.call.resultShownElsewhere || a.Text != "" && e.text == a.Text
		}
		r.state.addAttachment(a, step.Line)
	}
}
