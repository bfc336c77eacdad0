package claude

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/host"
	"should-compact/internal/tokens"
	"should-compact/session"
)

type attachment struct {
	kind, mode, origin string
	prompt             []block
	// size is in tokens. rendered, when present, is the size of what was really sent.
	size, rendered int
	// wholeJSON and renderedJSON are kept only if contents are wanted.
	wholeJSON, renderedJSON []byte
}

func (c *cursor) attachment(a *attachment) {
	c.peek()
	start := c.at
	c.members(func(name []byte) {
		switch string(name) {
		case "type":
			a.kind = c.text()
		case "commandMode":
			a.mode = c.text()
		case "origin":
			a.origin = c.field("kind")
		case "prompt":
			a.prompt = c.blocks()
		case "stdout", "stderr":
			// A hook's output is repeated in content when the model gets it.
		default:
			switch value := c.raw(); {
			case bytes.HasPrefix(value, []byte(`{"type":"image"`)):
				a.size += imageTokens
			case bytes.HasPrefix(value, []byte(`{"type":"pdf"`)):
				a.size += documentTokens(len(value))
			default:
				a.size += len(value) / 4
			}
		}
	})
	if c.contents {
		a.wholeJSON = bytes.Clone(c.data[start:c.at])
	}
}

// attached counts what the client added to the conversation, and keeps what a checkpoint may need of it.
func (a *assembler) attached(r *record) {
	attached := &r.attachment
	size := cmp.Or(attached.rendered, attached.size)
	switch attached.kind {
	case "prompt_snapshot", "hook_non_blocking_error", "hook_system_message", "hook_cancelled":
		return // the model never gets these
	case "file":
		size = attached.size
	case "queued_command":
		text, media := flatten(attached.prompt)
		size = tokens.Estimate(len(text)) + media
		r.origin = attached.origin
		typed := attached.mode == "prompt" || attached.mode == ""
		if !a.isHandedBack(r) {
			a.speak(r, classify(attached.prompt, authorOf(attached.origin, "", typed)), true)
		}
	}
	if a.input.contents && !a.isHandedBack(r) {
		a.attach(attached.contents()...)
	}
	a.grow(size)
}

// passing lists the attachments that a checkpoint does without. The client sends them afresh
// in each context, or they only remind the model of what a checkpoint has anyway.
var passing = []string{
	"agent_listing_delta", "compact_file_reference", "date", "date_change", "deferred_tools_delta", "diagnostics",
	"instructions", "model", "plan_file_reference", "remote_session_change", "session_context", "skill_listing",
	"task_reminder", "task_status", "todo_reminder", "token_usage", "total_tokens_reminder",
}

// contents returns what an attachment showed the model.
func (a *attachment) contents() (found []session.Attachment) {
	add := func(kind session.AttachmentKind, name, text string) {
		found = append(found, session.Attachment{Kind: kind, Name: name, Text: text})
	}
	switch a.kind {
	case "file":
		file := decodeAs[struct {
			Content struct {
				File struct{ FilePath, Content string }
			}
		}](a.wholeJSON).Content.File
		if file.Content != "" {
			add(session.AttachedFile, file.FilePath, file.Content)
		}
	case "edited_text_file":
		file := decodeAs[struct{ Filename, Snippet string }](a.wholeJSON)
		add(session.ChangedFile, file.Filename, file.Snippet)
	case "invoked_skills":
		for _, skill := range decodeAs[struct {
			Skills []struct{ Name, Content string }
		}](a.wholeJSON).Skills {
			add(session.Instructions, skill.Name, skill.Content)
		}
	case "nested_memory":
		rules := decodeAs[struct {
			Content struct{ Path, Content string }
		}](a.wholeJSON).Content
		add(session.FolderRules, rules.Path, rules.Content)
	case "queued_command":
		for _, path := range decodeAs[struct{ InlinedImagePaths []string }](a.wholeJSON).InlinedImagePaths {
			add(session.Image, path, "")
		}
	case "plan_mode", "plan_mode_reentry":
		mode, instructions := decodeAs[struct{ PlanFilePath, ReminderType string }](a.wholeJSON), ""
		if mode.ReminderType == "full" {
			instructions = a.shown()
		}
		add(session.PlanModeOn, mode.PlanFilePath, instructions)
	case "plan_mode_exit":
		add(session.PlanModeOff, "", "")
	case "mcp_instructions_delta":
		servers := decodeAs[struct{ AddedNames, AddedBlocks, RemovedNames []string }](a.wholeJSON)
		for i, name := range servers.AddedNames[:min(len(servers.AddedNames), len(servers.AddedBlocks))] {
			add(session.Standing, "the MCP server "+name, servers.AddedBlocks[i])
		}
		for _, name := range servers.RemovedNames {
			add(session.Standing, "the MCP server "+name, "")
		}
	case "environment", "output_style", "auto_mode":
		add(session.Standing, strings.ReplaceAll(a.kind, "_", " "), a.shown())
	case "auto_mode_exit":
		add(session.Standing, "auto mode", "")
	default:
		if a.renderedJSON == nil || slices.Contains(passing, a.kind) {
			break
		}
		// The hooks of a session's start run again after a compaction, if they are meant to.
		switch decodeAs[struct{ HookEvent string }](a.wholeJSON).HookEvent {
		case "SessionStart":
		case "SubagentStart":
			text := a.shown()
			add(session.Standing, fmt.Sprintf("from a hook at your start, %x", host.Hash(text)%0x1000), text)
		default:
			add(session.Note, a.kind, a.shown())
		}
	}
	return found
}

// shown returns the text that the model got, which older clients do not record.
func (a *attachment) shown() string {
	var c cursor
	var texts []string
	c.reset(a.renderedJSON)
	c.elements(func() { texts = append(texts, withoutReminderTags(c.block().text)) })
	return strings.Join(texts, "\n")
}

func withoutReminderTags(text string) string {
	text = strings.TrimPrefix(strings.TrimSpace(text), "<system-reminder>")
	return strings.TrimSpace(strings.TrimSuffix(text, "</system-reminder>"))
}

// decodeAs reads the members that T names. Another shape leaves them empty.
func decodeAs[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))
	return value
}
