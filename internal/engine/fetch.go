package engine

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"should-compact/internal/archive"
	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/prune"
	"should-compact/internal/recall"
	"should-compact/internal/redact"
	"should-compact/session"
)

var errNoSuchID = errors.New("has no result with the id")

// Fetch returns one result or message whole, by the ID that a stub, a placeholder,
// a checkpoint or an excerpt gives, or by its line, as in L12. An archived result comes back byte for byte;
// anything else comes from the transcript, without its secrets.
//
// A fork also looks in the sessions that it came from. The checkpoint that it began with
// counts their lines, so a line that several have is given from each.
func (s *Session) Fetch(id string) (string, error) {
	id = strings.TrimSpace(id)
	if name, rest, found := strings.Cut(id, ":"); found {
		if named := s.named(name); named != nil {
			return named.fetchOwn(rest)
		}
	}
	text, err := s.fetchFromAnyAgent(id)
	if err == nil && !host.IsLineID(id) || err != nil && !errors.Is(err, errNoSuchID) {
		return text, err
	}
	if host.IsLineID(id) {
		for _, inherited := range s.renumbered(id) {
			heading := "[" + id + " in a checkpoint from before this session was forked]"
			text, err = strings.TrimSpace(text+"\n\n"+heading+"\n"+inherited), nil
		}
	}
	for _, ancestor := range s.ancestors() {
		theirs, theirErr := ancestor.fetchFromAnyAgent(id)
		switch {
		case theirErr != nil: // the next may have it
		case !host.IsLineID(id):
			return theirs, nil
		default:
			heading := fmt.Sprintf("[%s of session %s, which this one comes from]", id, ancestor.ID)
			text, err = strings.TrimSpace(text+"\n\n"+heading+"\n"+theirs), nil
		}
	}
	return text, err
}

// named returns the agent or the earlier session that an ID such as main:L12 begins with, or nil.
func (s *Session) named(name string) *Session {
	if name == recall.MainAgent {
		return s.main()
	}
	if agent := s.subagentNamed(name); agent != nil {
		return agent
	}
	for _, ancestor := range s.ancestors() {
		if plain.Head(ancestor.ID, nameLength) == name || ancestor.ID == name {
			return ancestor
		}
		if agent := ancestor.subagentNamed(name); agent != nil {
			return agent
		}
	}
	return nil
}

// subagentNamed returns the session's subagent with an ID, or nil.
func (s *Session) subagentNamed(id string) *Session {
	for _, agent := range s.subagents() {
		if agent.Agent == id {
			return agent
		}
	}
	return nil
}

// fetchFromAnyAgent also looks in the session's other conversations, unless the ID is a line's, which each has.
func (s *Session) fetchFromAnyAgent(id string) (string, error) {
	text, err := s.fetchOwn(id)
	if !errors.Is(err, errNoSuchID) || host.IsLineID(id) {
		return text, err
	}
	for _, agent := range append(s.subagents(), s.main()) {
		if agent.Agent == s.Agent {
			continue
		}
		if theirs, err := agent.fetchOwn(id); err == nil {
			return theirs, nil
		}
	}
	return text, err
}

// renumbered returns what the sessions that this one was copied from have at a line, where the copy has it at another.
func (s *Session) renumbered(id string) (texts []string) {
	namer, ok := s.Host.(host.ParentNamer)
	if !ok {
		return nil
	}
	line, _ := strconv.Atoi(id[1:]) // it is a number
	options := s.Project.ReadOptions()
	options.AsRecorded = true
	moved := map[string]bool{}
	for parent, n := namer.Parent(s.Transcript), 0; parent != "" && n < maxGenerations; n++ {
		_, _ = s.Host.Read(parent, options, func(step session.Step) bool { // a parent that is gone has nothing
			moved[step.ID] = moved[step.ID] || step.Line == line
			return step.Line < line
		})
		parent = namer.Parent(parent)
	}
	_ = s.eachFrom(0, func(step session.Step) bool { // a fault has been reported already
		if moved[step.ID] && step.Line != line {
			texts = append(texts, redact.Text(strings.Join(textsIn(&step, id, step.Line), "\n\n")))
		}
		return true
	})
	return texts
}

func (s *Session) fetchOwn(id string) (string, error) {
	archived, claimed, archiveErr := s.files.Archived(id)
	if claimed && archive.IsID(strings.ToLower(id)) {
		return archived, archiveErr
	}
	var texts []string
	line := 0
	if host.IsLineID(id) {
		line, _ = strconv.Atoi(id[1:]) // it is a number
	}
	err := s.eachFrom(0, func(step session.Step) bool {
		texts = append(texts, textsIn(&step, id, line)...)
		// One line can make several steps.
		return texts == nil || step.Line <= line
	})
	text := strings.Join(texts, "\n\n")
	switch {
	case texts == nil && claimed: // a subagent's, or one that has yet to reach the transcript
		return archived, archiveErr
	case err != nil:
		return "", err
	case texts == nil || id == "":
		return "", fmt.Errorf("session %s %w %q", s.ID, errNoSuchID, plain.Clip(id, 80))
	case archive.IDIn(text) != "":
		return s.store.Result(archive.IDIn(text)) // perhaps archived by the session that this one was forked from
	}
	return redact.Text(text), nil
}

// textsIn returns what a step has under an ID or on a line, or nil if it has neither.
func textsIn(step *session.Step, id string, line int) (texts []string) {
	if strings.EqualFold(step.ID, id) || step.Line == line {
		texts = []string{step.Text}
		for _, attachment := range step.Attachments {
			if attachment.Kind == session.Report || attachment.Kind == session.Image {
				texts = append(texts, attachment.Name)
			}
			if attachment.Text != "" {
				texts = append(texts, attachment.Text)
			}
		}
		if len(texts) > 1 && step.Text == "" {
			texts = texts[1:]
		}
	}
	for _, call := range step.Calls {
		named := strings.EqualFold(call.ID, id) || archive.IDIn(call.Output) == strings.ToLower(id)
		// What these are about is in their input.
		wrote := call.Changes() || call.Action == session.OfferPlan
		switch {
		case named && wrote && !prune.IsPlaceholder(call.Output):
			texts = append(texts, call.Input+"\n"+call.Output)
		case named && !prune.IsPlaceholder(call.Output):
			texts = append(texts, call.Output)
		case call.Line == line && len(texts) == 1 && texts[0] == "":
			texts[0] = call.Tool + " " + call.Input + "\n" + call.Output
		case call.Line == line:
			texts = append(texts, call.Tool+" "+call.Input+"\n"+call.Output)
		}
	}
	return texts
}
