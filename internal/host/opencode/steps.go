package opencode

import (
	"strings"
	"time"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/shape"
	"should-compact/session"
)

// A stepReader turns messages into steps, in order.
type stepReader struct {
	host.ReadOptions
	ids    host.IDs
	shapes shape.Reader

	// size is the estimated context, for a provider that reports no counts.
	size int
}

// of returns the steps of the message at a place in its session, counting from 1.
func (r *stepReader) of(m message, place int) []session.Step {
	step := session.Step{ID: m.ID, Line: place, Text: m.Text}
	if m.Created > 0 {
		step.Time = time.UnixMilli(m.Created)
	}
	switch m.Kind {
	case undo:
		return nil
	case compactionKind:
		step.Checkpoint = strings.HasPrefix(m.Text, host.CheckpointStart)
		step.Kind, step.Manual = session.Compaction, !m.Auto
		step.Tokens, r.size = r.size, r.Tokens(len(m.Text))
	case fromUser:
		step.Kind, step.Added = session.Prompt, r.Tokens(len(m.Text))
		if isFromPlugin(m.Text) {
			step.Kind, step.Sender = session.Directive, session.FromHook
		}
		for _, path := range m.Files {
			step.Attachments = append(step.Attachments, session.Attachment{Kind: session.Image, Name: path})
		}
	case synthetic:
		step.Kind, step.Text = session.Notice, endedJob(m.Text)
		if r.Contents {
			step.Attachments = noticeContents(m.Text)
		}
		step.Added = r.Tokens(len(m.Text))
	default:
		return r.reply(m, step)
	}
	r.size += step.Added
	return []session.Step{step}
}

// isFromPlugin reports whether a prompt is marked as a plugin's. The host stores those as it does the user's.
func isFromPlugin(prompt string) bool {
	prompt = strings.TrimSpace(prompt)
	lastLine := prompt[strings.LastIndexByte(prompt, '\n')+1:]
	isReminder := strings.HasPrefix(prompt, "<"+host.ReminderTag+">") && host.WithoutReminder("\n"+prompt) == ""
	return isReminder || plain.StartsWith(prompt, "[SYSTEM DIRECTIVE", "[SYSTEM REMINDER", "[BACKGROUND TASK") ||
		strings.HasPrefix(lastLine, "<!--") && strings.Contains(lastLine, "_INTERNAL_")
}

// recognise sorts a call of a tool that is not the host's own. For a script, it returns the calls that were made in it.
func (r *stepReader) recognise(call *session.Call, tool toolUse) (inner []session.Call) {
	for _, made := range tool.Inner {
		one := callOf(made)
		r.recognise(&one, made)
		inner = append(inner, one)
	}
	if inner != nil {
		return shape.InScript(call, inner)
	}
	if call.Action == session.Other && call.Outcome != session.Open && tool.Name != "skill" && tool.Name != "batch" {
		r.shapes.Recognise(call, nil)
	}
	return nil
}

func (r *stepReader) reply(m message, step session.Step) (steps []session.Step) {
	written := len(m.Text)
	batch, children := "", 0
	for _, tool := range m.Tools {
		call := callOf(tool)
		call.ID, call.Line = r.ids.Unique(call.ID, step.Line), step.Line
		if r.Contents {
			addContents(&call, tool, &step)
		}
		if children > 0 {
			call.Parent, children = batch, children-1
		} else if tool.Name == "batch" {
			batch, children = call.ID, len(host.DecodeAs[parameters](tool.Input).ToolCalls)
		}
		inner := r.recognise(&call, tool)
		step.Calls = append(append(step.Calls, call), inner...)
		step.Added += r.Tokens(len(call.Output))
		written += len(call.Input)
	}
	if m.Text != "" || len(m.Tools) > 0 || m.CutOff {
		step.Model, step.CutOff = m.Model, m.CutOff
		step.Written, step.Tokens = m.Output, m.Input+m.Output
		if m.Input == 0 {
			step.Written = r.Tokens(written)
			step.Tokens = r.size + step.Written
		}
		r.size = step.Tokens + step.Added
		steps = append(steps, step)
	}
	ending := session.Step{ID: m.ID + "/error", Line: step.Line, Time: step.Time, Kind: session.Interrupt}
	if lower := strings.ToLower(m.Error); strings.Contains(lower, "overflow") || strings.Contains(lower, "too long") {
		ending.Kind = session.Overflow
	}
	if m.Error != "" {
		steps = append(steps, ending)
	}
	return steps
}
