package claude

import (
	"cmp"
	"slices"
	"strings"

	"should-compact/internal/plain"
	"should-compact/session"
)

// speech is what a text in the user's role turns out to be. About half of such
// texts are written by the client.
type speech struct {
	makesStep bool
	kind      session.Kind
	words     string
	// sender is where a directive came from, if its text tells.
	sender session.Sender
	// tasks are the background tasks whose end it announces.
	tasks []string
	// reports are what others had to say in it.
	reports []session.Attachment
}

// wrappers are tags that the client or an editor puts around text of its own.
var wrappers = [...]string{
	"system-reminder", "system_instruction", "ide_opened_file", "ide_selection", "ide_diagnostics",
	"local-command-caveat", "local-command-stdout", "local-command-stderr",
	"bash-input", "bash-stdout", "bash-stderr", "user-prompt-submit-hook", "teammate-message",
	"agent-message", "ci-monitor-event",
}

// An author is what a record's own members say of who wrote it.
type author uint8

const (
	unstated author = iota // as older clients leave it
	human
	machine
)

func authorOf(origin, source string, typed bool) author {
	switch {
	case !typed, source == "system", origin != "" && origin != "human":
		return machine
	case origin == "human", source == "typed":
		return human
	}
	return unstated
}

// classify reads the blocks of a message in the user's role.
func classify(blocks []block, by author) speech {
	// An editor sends a selection as a block of its own, which can hold any text, tags included.
	text, _ := flatten(slices.DeleteFunc(slices.Clone(blocks), func(b block) bool {
		return len(blocks) > 1 && strings.HasPrefix(b.text, "<ide_")
	}))
	if isRelayed(text) && by != human {
		return relayed(text)
	}
	if plain.StartsWith(text, "<bash-input>", "<bash-stdout>") {
		return speech{reports: []session.Attachment{{Kind: session.Report, Name: "the user's shell", Text: text}}}
	}
	s := classifyText(text)
	if s.makesStep && s.kind == session.Prompt && by == machine {
		s.kind = session.Directive
	}
	return s
}

// relayedElements returns the elements in which the client passes on the words of others, if a message starts
// with one. It may put a line of its own before them, and any text after them is the client's too.
func relayedElements(text string) (elements, tag string) {
	_, second, _ := strings.Cut(text, "\n")
	for _, start := range [...]string{text, second} {
		for _, tag := range [...]string{"teammate-message", "agent-message", "cross-session-message", "channel"} {
			if !strings.HasPrefix(start, "<"+tag+" ") {
				continue
			}
			if end := strings.LastIndex(start, "</"+tag+">"); end > 0 {
				return start[:end+len("</"+tag+">")], tag
			}
		}
	}
	return "", ""
}

func isRelayed(text string) bool {
	elements, tag := relayedElements(text)
	return tag != "" && (tag != "channel" || strings.HasPrefix(elements, `<channel source="`))
}

const fromAnotherAgent = "another agent"

func relayed(text string) speech {
	elements, tag := relayedElements(text)
	if tag == "channel" {
		return speech{makesStep: true, kind: session.Directive, sender: session.FromChannel, words: elements}
	}
	s := speech{reports: []session.Attachment{{Kind: session.Report, Name: fromAnotherAgent, Text: elements}}}
	for message := range strings.SplitSeq(elements, "</"+tag+">") {
		switch _, body, _ := strings.Cut(message, ">\n"); {
		case strings.HasPrefix(body, `{"type":"shutdown_approved"`):
			s.tasks = append(s.tasks, plain.Between(body, `"from":"`, `"`))
		case strings.HasPrefix(body, `{"type":"teammate_terminated"`):
			s.tasks = append(s.tasks, firstWordAfter(body, `"message":"`))
		}
	}
	return s
}

// stopFeedback opens the words of a hook that will not let the agent stop.
const stopFeedback = "Stop hook feedback:"

func classifyText(text string) speech {
	indented := withoutWrappers(text)
	text = strings.TrimSpace(indented)
	switch {
	case text == "", strings.HasPrefix(text, "Caveat: The messages below"),
		strings.HasPrefix(text+" ", "/compact "):
		return speech{}
	case strings.HasPrefix(text, "Unknown command: /") && !strings.Contains(text, "\n"):
		return speech{makesStep: true, kind: session.Directive, words: text}
	case strings.HasPrefix(text, stopFeedback):
		return speech{makesStep: true, kind: session.Directive, sender: session.FromHook, words: text}
	case strings.HasPrefix(text, "[Request interrupted by user"):
		if _, words, _ := strings.Cut(text, "]"); strings.TrimSpace(words) != "" {
			return classifyText(words)
		}
		return speech{makesStep: true, kind: session.Interrupt}
	case strings.HasPrefix(text, "<task-notification>"):
		return notifications(text)
	case strings.HasPrefix(text, "<agent-notification>"): // an earlier form of that
		return notifications(strings.NewReplacer("<agent-", "<task-", "</agent-", "</task-").Replace(text))
	case strings.HasPrefix(text, "<command-"):
		return command(text)
	}
	if strings.HasPrefix(text, handsOverPlan) {
		text, _, _ = strings.Cut(text, planAdvice)
	} else if strings.Contains(text, "\n") {
		text = plain.TrimBlankLines(indented) // the first line of a paste keeps its place among the rest
	}
	return speech{makesStep: true, kind: session.Prompt, words: text}
}

// The client makes a prompt of an approved plan, between these two. The advice names the old transcript.
const (
	handsOverPlan = "Implement the following plan:"
	planAdvice    = "\n\nIf you need specific details from before exiting plan mode"
)

// command reads a slash command. One that goes to the model starts with its
// message; one that the client handles starts with its name, and counts only
// when the user put a sentence after it.
func command(text string) speech {
	name, args := tagged(text, "command-name"), tagged(text, "command-args")
	switch local := strings.HasPrefix(text, "<command-name>"); {
	case name == "/model":
		return speech{makesStep: true, kind: session.Switch}
	case name == "/compact", local && strings.Count(args, " ") < 2:
		return speech{}
	}
	return speech{makesStep: true, kind: session.Prompt, words: strings.TrimSpace(name + " " + args)}
}

// notifications reads what background work has to say. A monitor's event has no status, and is not its end.
func notifications(text string) (s speech) {
	for _, notice := range strings.Split(text, "<task-notification>")[1:] {
		id, status, event := tagged(notice, "task-id"), tagged(notice, "status"), tagged(notice, "event")
		expired := strings.HasPrefix(event, "[Monitor ") && !strings.Contains(event, "suppressed")
		if id != "" && status != "running" && (status != "" || event == "" || expired) {
			s.tasks = append(s.tasks, id)
		}
		name := cmp.Or(tagged(notice, "summary"), status) + " (job " + id
		body := cmp.Or(tagged(notice, "result"), event)
		if output := tagged(notice, "output-file"); output != "" && body == "" {
			name += ", output in " + output
		}
		s.reports = append(s.reports, session.Attachment{Kind: session.Report, Name: name + ")", Text: body})
	}
	return s
}

// withoutWrappers removes wrappers that start a line. A tag in the middle of a
// sentence is something that the user typed.
func withoutWrappers(text string) string {
	if !strings.Contains(text, "<") {
		return text
	}
	var kept strings.Builder
	var unclosed [len(wrappers)]bool
next:
	for text != "" {
		if opening, ok := strings.CutPrefix(strings.TrimLeft(text, " \t"), "<"); ok {
			for i, tag := range wrappers {
				if unclosed[i] || !strings.HasPrefix(opening, tag) {
					continue
				}
				end := strings.Index(opening, "</"+tag+">")
				if tag == "ide_selection" {
					end = strings.LastIndex(opening, "</"+tag+">") // the selected text may hold that tag too
				}
				if end >= 0 {
					text = opening[end+len("</"+tag+">"):]
					continue next
				}
				unclosed[i] = true
			}
		}
		line, _, _ := strings.Cut(text, "\n")
		end := min(len(line)+1, len(text))
		kept.WriteString(text[:end])
		text = text[end:]
	}
	return kept.String()
}

func tagged(text, tag string) string {
	return plain.Between(text, "<"+tag+">", "</"+tag+">")
}
