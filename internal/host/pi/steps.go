package pi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/plain"
	"should-compact/internal/shape"
	"should-compact/session"
)

// imageTokens is about what a provider counts for an image.
const imageTokens = 1500

// An assembler turns the entries of one branch into steps.
type assembler struct {
	host.ReadOptions
	dir   string
	edits map[string]contextEdit
	visit func(session.Step) bool
	// stopped is set once visit has returned false.
	stopped bool

	// open is the latest step, to which results and attachments can still be added.
	open    *session.Step
	callIDs host.IDs
	shapes  shape.Reader
	// compaction is one that was made while the open step's calls ran, and so follows their results.
	compaction *session.Step
	// inTurn is set while the agent has more to do, so that a message from the user steers it.
	inTurn bool
	// mayStartTurn is an extension's message that came between turns. It is a request if the agent answers it.
	mayStartTurn *session.Step
	// rewinds is for the next step.
	rewinds int
	// size is that of the context. estimated is set once a provider has left that to us.
	size      int
	estimated bool
	damaged   int
}

func (a *assembler) gaps() []string {
	if a.damaged == 0 {
		return nil
	}
	return []string{plain.Count(a.damaged, "line") + " could not be read"}
}

// rewindTo notes that the next entry takes the place of those from a line on.
func (a *assembler) rewindTo(line int) {
	a.end()
	a.rewinds, a.inTurn = line, false
}

func (a *assembler) add(data []byte, line int) {
	var e entry
	if host.Decode(data, &e) != nil {
		a.damaged++
		return
	}
	if edit, edited := a.edits[e.ID]; edited {
		edit.apply(&e)
	}
	when, _ := time.Parse(time.RFC3339, e.Timestamp) // a step without a time is still a step
	step := session.Step{ID: e.ID, Line: line, Time: when, Dir: a.dir}
	kind := cmp.Or(e.Message.Role, e.Type)
	if kind == "user" || kind == "assistant" || kind == "compaction" {
		a.beginCompaction()
	}
	switch kind {
	case "user":
		a.addPrompt(e.Message, step)
	case "assistant":
		a.addReply(e.Message, step)
	case "toolResult":
		a.addResult(e.Message, step)
	case "bashExecution":
		if !e.Message.ExcludeFromContext {
			text := usersCommand(e.Message)
			a.attach(session.Attachment{Kind: session.Report, Name: "the user's shell", Text: text}, step)
		}
	case "branch_summary":
		const name = "a model's summary of a branch that the user left"
		a.attach(session.Attachment{Kind: session.Report, Name: name, Text: e.Summary}, step)
	case "custom_message", "custom", "hookMessage":
		a.addExtensionMessage(e, data, step)
	case "compaction":
		step.Kind, step.Text, step.Tokens = session.Compaction, e.Summary, e.TokensBefore
		step.Checkpoint = strings.HasPrefix(e.Summary, host.CheckpointStart)
		a.compaction = &step
		if a.open == nil || !slices.ContainsFunc(a.open.Calls, isOpen) {
			a.beginCompaction()
		}
	case "session", "system", "model_change", "thinking_level_change", "context_edit", "label", "session_info", "usage":
		// These are no part of the conversation.
	default:
		text := "[An entry of the type “" + plain.Line(kind, 40) + "” is here, which should-compact cannot read.]"
		a.attach(session.Attachment{Kind: session.Note, Text: text}, step)
	}
}

func (a *assembler) beginCompaction() {
	if step := a.compaction; step != nil {
		a.compaction = nil
		a.begin(*step)
		a.size = a.Tokens(len(step.Text))
	}
}

// end emits the steps that are still held.
func (a *assembler) end() {
	a.beginCompaction()
	a.flush()
}

// usersCommand returns what the model was told of a command that the user ran.
func usersCommand(m message) string {
	text := "$ " + m.Command + "\n" + strings.TrimSuffix(m.Output, "\n")
	if m.Cancelled {
		text += "\n[It was cancelled.]"
	} else if m.ExitCode != 0 {
		text += fmt.Sprintf("\n[It failed, with exit code %d.]", m.ExitCode)
	}
	if m.Truncated && m.FullOutputPath != "" {
		text += "\n[That is a part of its output. All of it is in " + m.FullOutputPath + "]"
	} else if m.Truncated {
		text += "\n[That is a part of its output.]"
	}
	return text
}

// begin emits the open step, and opens another.
func (a *assembler) begin(step session.Step) {
	a.flush()
	step.Rewinds, a.rewinds = a.rewinds, 0
	a.open = &step
}

func (a *assembler) flush() {
	if waiting := a.mayStartTurn; waiting != nil {
		a.mayStartTurn = nil
		a.attach(session.Attachment{Kind: session.Note, Text: waiting.Text}, *waiting)
	}
	if a.open != nil && !a.stopped {
		a.stopped = !a.visit(*a.open)
	}
	a.open = nil
}

// grow counts tokens that were sent after the open step.
func (a *assembler) grow(tokens int) {
	a.size += tokens
	if a.open != nil {
		a.open.Added += tokens
	}
}

// attach adds to the open step, or if there is none, to one that it opens at a place.
func (a *assembler) attach(attachment session.Attachment, place session.Step) {
	if a.open == nil {
		place.Kind, place.Text = session.Notice, ""
		a.begin(place)
	}
	a.grow(a.Tokens(len(attachment.Text)))
	if a.Contents {
		a.open.Attachments = append(a.open.Attachments, attachment)
	}
}

func (a *assembler) addPrompt(m message, step session.Step) {
	text, images := m.Content.text()
	step.Kind = session.Prompt
	// Calls that are still open were cut off by an exit.
	if a.inTurn && (a.open == nil || !slices.ContainsFunc(a.open.Calls, isOpen)) {
		step.Kind = session.Aside
	}
	skill, words := skillIn(text)
	step.Text = words
	a.begin(step)
	a.grow(a.Tokens(len(words)) + images*imageTokens)
	if skill.Name != "" {
		a.attach(skill, step)
	}
	if images > 0 {
		a.attach(session.Attachment{Kind: session.Note, Text: "An image came with that, and is not kept."}, step)
	}
}

func isOpen(call session.Call) bool { return call.Outcome == session.Open }

// skillIn parts a prompt into the skill that pi has put in place of a /skill: command, and what the user typed.
func skillIn(prompt string) (skill session.Attachment, typed string) {
	block, arguments, closed := strings.Cut(prompt, "\n</skill>")
	if !closed || !strings.HasPrefix(block, `<skill name="`) {
		return skill, prompt
	}
	opening, text, _ := strings.Cut(block, "\n")
	skill = session.Attachment{Kind: session.Instructions, Name: plain.Between(opening, `name="`, `"`), Text: text}
	return skill, strings.TrimSpace("/skill:" + skill.Name + " " + strings.TrimSpace(arguments))
}

func (a *assembler) addExtensionMessage(e entry, record []byte, step session.Step) {
	text, _ := slices.Concat(e.Content, e.Message.Content).text()
	ended := a.shapes.Ended(string(record), text)
	for _, id := range ended {
		a.begin(session.Step{Kind: session.Notice, ID: e.ID + "/" + id, Line: step.Line, Time: step.Time, Text: id})
	}
	switch {
	case text == "": // it is an extension's own state
	case strings.HasPrefix(text, host.EarlierStart):
		a.attach(session.Attachment{Kind: session.Note, Text: text}, step)
	case e.CustomType == install.Product: // a checkpoint after a summary, which is built afresh each time
		a.grow(a.Tokens(len(text)))
	case ended != nil, shape.IsReport(e.CustomType) && a.inTurn:
		a.attach(session.Attachment{Kind: session.Report, Name: e.CustomType, Text: text}, step)
	case a.inTurn || a.mayStartTurn != nil || a.open != nil && a.open.Kind == session.Prompt:
		a.attach(session.Attachment{Kind: session.Note, Text: text}, step)
	default:
		step.Kind, step.Text = session.Directive, text
		a.mayStartTurn = &step
	}
}

func (a *assembler) addReply(m message, step session.Step) {
	if request := a.mayStartTurn; request != nil {
		a.mayStartTurn = nil
		a.begin(*request)
		a.grow(a.Tokens(len(request.Text)))
	}
	a.inTurn = false
	switch {
	case m.StopReason == "aborted":
		step.Kind = session.Interrupt
		a.begin(step)
	case m.StopReason == "error" && isOverflow(m.ErrorMessage):
		step.Kind = session.Overflow
		a.begin(step)
	case m.StopReason != "error": // after any other error pi tries again, or the user does
		a.begin(a.replyOf(m, step))
		a.inTurn = len(a.open.Calls) > 0
	}
}

func (a *assembler) replyOf(m message, step session.Step) session.Step {
	step.Text, _ = m.Content.text()
	step.Model, step.CutOff = m.Provider+"/"+m.Model, m.StopReason == "length"
	written := len(step.Text)
	for _, b := range m.Content {
		if b.Type == "toolCall" {
			call := callOf(b, a.dir)
			call.ID, call.Line = a.callIDs.Unique(call.ID, step.Line), step.Line
			step.Calls = append(step.Calls, call)
			written += len(call.Input)
		}
	}
	input := m.Usage.Input + m.Usage.CacheRead + m.Usage.CacheWrite
	step.Written, step.Cached = m.Usage.Output, m.Usage.CacheRead
	if input <= 0 {
		input, step.Written, a.estimated = a.size, a.Tokens(written), true
	}
	step.Tokens = input + step.Written
	a.size = step.Tokens
	return step
}

// overflowPhrases are parts of what providers say of a request that is too long.
var overflowPhrases = []string{
	"too long", "too large", "too_large", "too many tokens", "context length", "context_length", "context window",
	"context_window", "context size", "maximum prompt length", "input length", "input token count", "token limit",
	"reduce the length",
}

func isOverflow(errorMessage string) bool {
	lower := strings.ToLower(errorMessage)
	return !strings.Contains(lower, "rate limit") && !strings.Contains(lower, "throttling") &&
		slices.ContainsFunc(overflowPhrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
}

func (a *assembler) addResult(m message, place session.Step) {
	awaits := func(call session.Call) bool { return call.HostID() == m.ToolCallID && isOpen(call) }
	if a.open == nil || !slices.ContainsFunc(a.open.Calls, awaits) {
		text, _ := m.Content.text()
		a.attach(session.Attachment{Kind: session.Report, Name: "a late result of " + m.ToolName, Text: text}, place)
		return
	}
	at := slices.IndexFunc(a.open.Calls, awaits)
	call := &a.open.Calls[at]
	images := finish(call, m)
	a.grow(a.Tokens(len(call.Output)) + images*imageTokens)
	if made := m.NestedCalls.Calls; made != nil && call.Action == session.Other {
		a.open.Calls = slices.Insert(a.open.Calls, at+1, a.callsIn(call, made)...)
		return
	}
	a.recognise(call, m.Details)
	if a.Contents {
		addContents(call, a.open)
	}
}
