package claude

import (
	"cmp"
	"slices"
	"strings"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/tokens"
	"should-compact/session"
)

// This file turns the records in the user's role into steps.

// continued is how the client introduces a summary.
const continued = "This session is being continued from a previous conversation"

func (a *assembler) user(r *record) {
	spoken := r.isSpoken()
	for _, b := range r.blocks {
		if b.kind == "tool_result" {
			a.result(result{b, r.details, r.denial, r.version, r.copyOf != ""})
		}
	}
	others := slices.DeleteFunc(r.blocks, func(b block) bool { return b.kind == "tool_result" })
	text, media := flatten(others)
	switch {
	case len(others) == 0, !spoken && a.isHandedBack(r): // nothing new was said
	case r.summary, strings.HasPrefix(text, continued):
		a.compactedTo(r, text, false)
	case r.rowSource == "hook" && strings.HasPrefix(text, host.CheckpointStart), host.IsFullCheckpoint(text):
		a.compactedTo(r, text, true)
	case r.meta, r.rowSource == "hook":
		a.unspoken(r, others)
	case text == "" && media > 0 && spoken:
		a.speak(r, speech{kind: session.Prompt, makesStep: true}, false)
	default:
		a.speak(r, classify(others, authorOf(r.origin, r.source, true)), !spoken)
	}
	a.grow(tokens.Estimate(len(text)) + media)
}

// compactedTo notes what took the place of the conversation: a summary, a checkpoint of ours, or both.
func (a *assembler) compactedTo(r *record, text string, isCheckpoint bool) {
	if len(a.steps) == 0 || a.steps[len(a.steps)-1].Kind != session.Compaction {
		a.begin(r, session.Compaction)
	}
	if step := &a.steps[len(a.steps)-1]; step.Text == "" || isCheckpoint {
		step.Text, step.Checkpoint = text, isCheckpoint
	}
}

// unspoken reads a message that the client marks as its own, or as a hook's.
func (a *assembler) unspoken(r *record, blocks []block) {
	text, _ := flatten(blocks)
	// Only a message that starts a turn says how it was sent.
	startsTurn := r.origin != "" || r.source != "" || r.permissionMode != "" || r.scheduled
	switch skill := a.skillCalledFor(r); {
	case a.isHandedBack(r), plain.StartsWith(text, "<local-command-", "Caveat: ", "[Image: original "),
		text == "Continue from where you left off.":
		// It says nothing about the work.
	case strings.HasPrefix(withoutReminderTags(text), host.EarlierStart):
		a.begin(r, session.Notice) // it can be the first thing in a session
		a.attach(session.Attachment{Kind: session.Note, Text: withoutReminderTags(text)})
	case strings.HasPrefix(text, imageSource):
		for line := range strings.Lines(text) {
			path := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(line), imageSource), "]")
			a.attach(session.Attachment{Kind: session.Image, Name: path})
		}
	case r.sourceCall == "" && (startsTurn || r.fromHook || strings.HasPrefix(text, stopFeedback) || isRelayed(text)):
		a.speak(r, classify(blocks, machine), false)
	case strings.Contains(text, "</command-name>\n<skill-format>"): // one that a subagent's definition names
		_, body, _ := strings.Cut(text, "</skill-format>")
		name := tagged(text, "command-name")
		a.attach(session.Attachment{Kind: session.Instructions, Name: name, Text: strings.TrimSpace(body)})
	case skill != "" && !strings.HasPrefix(text, "<system-reminder>"):
		a.attach(session.Attachment{Kind: session.Instructions, Name: skill, Text: text})
	default:
		a.attach(session.Attachment{Kind: session.Note, Text: withoutReminderTags(text)})
	}
}

const imageSource = "[Image: source: "

// skillCalledFor names the skill or the command that the latest step has called for and not yet been given, if any.
func (a *assembler) skillCalledFor(r *record) (name string) {
	if len(a.steps) == 0 {
		return ""
	}
	last := &a.steps[len(a.steps)-1]
	if last.Kind != session.Reply && strings.HasPrefix(last.Text, "/") {
		name = strings.Fields(last.Text)[0][1:]
	}
	for _, call := range last.Calls {
		if call.Tool == "Skill" && (r.sourceCall == "" || r.sourceCall == call.HostID()) {
			name = call.Target
		}
	}
	if slices.ContainsFunc(last.Attachments, func(known session.Attachment) bool { return known.Name == name }) {
		return ""
	}
	return name
}

func (a *assembler) speak(r *record, s speech, midTurn bool) {
	if s.kind != session.Prompt && a.isHandedBack(r) {
		return
	}
	if r.sidechain && len(s.reports) == 1 && s.reports[0].Name == fromAnotherAgent {
		// That is how a teammate gets its brief, and its later orders.
		s = speech{makesStep: true, kind: session.Directive, words: s.reports[0].Text, tasks: s.tasks}
	}
	for _, task := range s.tasks {
		a.begin(r, session.Notice).Text = task
	}
	a.attach(s.reports...)
	if !s.makesStep {
		return
	}
	if s.kind == session.Prompt && midTurn {
		s.kind = session.Aside
	}
	step := a.begin(r, s.kind)
	step.Text = s.words
	if s.kind == session.Directive {
		step.Sender = cmp.Or(s.sender, a.senderOf(r))
	}
	a.scheduleFired = false
	if s.kind != session.Prompt {
		return
	}
	step.Plan = r.plan || strings.HasPrefix(s.words, handsOverPlan)
	if r.permissionMode == "plan" {
		a.attach(session.Attachment{Kind: session.PlanModeOn})
	} else if r.permissionMode != "" {
		a.attach(session.Attachment{Kind: session.PlanModeOff})
	}
}

// senderOf goes by a record's members, for a directive whose text does not tell.
func (a *assembler) senderOf(r *record) session.Sender {
	switch {
	case r.origin == "channel":
		return session.FromChannel
	case r.fromHook:
		return session.FromHook
	case r.scheduled, a.scheduleFired, strings.HasPrefix(r.origin, "schedule"):
		return session.FromSchedule
	}
	return session.FromHost
}
