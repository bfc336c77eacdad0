package pi

import (
	"cmp"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/shape"
	"should-compact/internal/shell"
	"should-compact/session"
)

// arguments are the members of a tool's input that we use.
type arguments struct {
	Path    string  `json:"path"`
	Offset  float64 `json:"offset"`
	Limit   float64 `json:"limit"`
	Command string  `json:"command"`
	Pattern string  `json:"pattern"`
	Content string  `json:"content"`
}

// callOf describes a tool's use in no host's terms. dir is the working folder.
func callOf(b block, dir string) session.Call {
	call := session.Call{ID: b.ID, Tool: b.Name, Input: string(b.Arguments)}
	args := host.DecodeAs[arguments](b.Arguments)
	switch b.Name {
	case "read":
		call.Action, call.Target = session.Read, resolve(args.Path, dir)
		call.Partial = args.Offset > 1 || args.Limit > 0
	case "edit":
		call.Action, call.Target = session.Edit, resolve(args.Path, dir)
	case "write":
		call.Action, call.Target = session.Write, resolve(args.Path, dir)
	case "bash", "powershell":
		call.Action, call.Target = session.Shell, args.Command
		if shell.OnlyRuns(install.Product, args.Command) {
			call.Action = session.Own
		}
	case "grep", "find", "ls":
		call.Action, call.Target = session.Search, args.Pattern
	case host.AssessTool, host.RecallTool, host.FetchTool, host.PinTool, host.PruneTool:
		call.Action = session.Own
	default:
		call.Outward = shape.ActsOutward(b.Name)
	}
	return call
}

// resolve gives one name to a file that the model calls now by a relative path, and now by a full one.
func resolve(file, dir string) string {
	hasDrive := func(name string) bool { return len(name) > 1 && name[1] == ':' }
	if hasDrive(dir) {
		file, dir = strings.ReplaceAll(file, `\`, "/"), strings.ReplaceAll(dir, `\`, "/")
	}
	if file == "" || path.IsAbs(file) || hasDrive(file) || strings.HasPrefix(file, "~") {
		return file
	}
	return path.Join(dir, file)
}

// finish gives a call its result, and returns how many images that has.
func finish(call *session.Call, result message) (images int) {
	call.Output, images = result.Content.text()
	call.Media = images > 0
	var details struct {
		FullOutputPath string `json:"fullOutputPath"`
	}
	call.Saved = host.Decode(result.Details, &details) == nil && details.FullOutputPath != ""
	switch {
	case !result.IsError:
		call.Outcome = session.Done
	case strings.HasSuffix(call.Output, "Command aborted"), strings.HasSuffix(call.Output, "Operation aborted"):
		call.Outcome = session.Cancelled
	default:
		call.Outcome = session.Failed
	}
	if call.Action == session.Read {
		call.Partial = call.Partial || shownText(call.Output) != call.Output
	}
	return images
}

// shownText returns the result of a read without pi's last line about the rest of the file.
func shownText(output string) string {
	notice := strings.LastIndex(output, "\n\n[")
	if notice < 0 || !strings.HasSuffix(output, " to continue.]") {
		return output
	}
	return output[:notice+1]
}

// addContents fills in the text that a call read or wrote.
func addContents(call *session.Call, step *session.Step) {
	switch args := host.DecodeAs[arguments]([]byte(call.Input)); {
	case call.Outcome != session.Done, call.Media: // it has none
	case call.Action == session.Read && path.Base(call.Target) == "SKILL.md": // a model loads a skill by reading it
		name := path.Base(path.Dir(call.Target))
		step.Attachments = append(step.Attachments,
			session.Attachment{Kind: session.Instructions, Name: name, Text: call.Output})
	case call.Action == session.Read:
		call.Content, call.FirstLine = shownText(call.Output), max(int(args.Offset), 1)
	case call.Tool == "write":
		call.Content, call.FirstLine = args.Content, 1
	case call.Tool == "edit":
		call.Replacements = shape.Replacements(call.Input)
	}
}

// recognise sorts a call of an extension's tool, by its shape.
func (a *assembler) recognise(call *session.Call, details []byte) {
	if call.Action != session.Other {
		return
	}
	a.shapes.Recognise(call, details)
	if call.Changes() {
		call.Target = resolve(call.Target, a.dir)
		for i := range call.Files {
			call.Files[i] = resolve(call.Files[i], a.dir)
		}
	}
}

// callsIn returns the calls that a script has made.
func (a *assembler) callsIn(script *session.Call, made []nestedCall) []session.Call {
	outcomes := map[string]session.Outcome{"ok": session.Done, "error": session.Failed}
	var calls []session.Call
	for _, nested := range made {
		call := callOf(block{Name: nested.Name, Arguments: nested.Arguments}, a.dir)
		call.Outcome, call.Output = cmp.Or(outcomes[nested.Status], session.Cancelled), nested.Error
		a.recognise(&call, nil)
		calls = append(calls, call)
	}
	return shape.InScript(script, calls)
}

// ReadOutput implements [host.OutputReader].
func (Host) ReadOutput(sent []byte) (session.Call, error) {
	var event struct {
		message
		Input jsontext.Value `json:"input"`
	}
	if err := host.Decode(sent, &event); err != nil {
		return session.Call{}, err
	}
	call := callOf(block{ID: event.ToolCallID, Name: event.ToolName, Arguments: event.Input}, "")
	finish(&call, event.message)
	new(assembler).recognise(&call, event.Details)
	return call, nil
}
