package opencode

import (
	"strings"
	"time"

	"should-compact/internal/host"
	"should-compact/session"
)

// A stepReader turns messages into steps, in order.
type stepReader struct {
	host.ReadOptions
	ids host.IDs

	// size is the estimated context, for a provider that reports no counts.
	size     int
	planning bool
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
	case compaction:
		step.Checkpoint = strings.HasPrefix(m.Text, host.CheckpointStart)
		step.Kind, step.Manual = session.Compaction, !m.Auto
		step.Tokens, r.size = r.size, r.Tokens(len(m.Text))
	case fromUser:
		step.Kind, step.Added = session.Prompt, r.Tokens(len(m.Text))
		// Leaving the plan agent for another is how a plan is approved.
		step.Plan = r.planning && m.Agent != "" && m.Agent != "plan"
	case synthetic:
		step.Kind, step.Text = session.Notice, endedJob(m.Text)
		if r.Contents {
			step.Attachments = []session.Attachment{noticeContents(m.Text)}
		}
		step.Added = r.Tokens(len(m.Text))
	default:
		return r.reply(m, step)
	}
	r.size += step.Added
	return []session.Step{step}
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
			batch, children = call.ID, len(parametersOf(tool).ToolCalls)
		}
		step.Calls = append(step.Calls, call)
		step.Added += r.Tokens(len(call.Output))
		written += len(call.Input)
	}
	if m.Text != "" || len(m.Tools) > 0 {
		step.Model = m.Model
		step.Written, step.Tokens = m.Output, m.Input+m.Output
		if m.Input == 0 {
			step.Written = r.Tokens(written)
			step.Tokens = r.size + step.Written
		}
		r.size, r.planning = step.Tokens+step.Added, m.Agent == "plan"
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
