package shape

import (
	"strconv"
	"strings"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/session"
)

// InScript returns the calls that a script has made, with only what the model has seen of them. It wrote the
// script, and has read what that returned. A failed call comes with its error as its Output.
func InScript(script *session.Call, calls []session.Call) []session.Call {
	script.Action = session.Script
	code := inputTexts(script)
	isInCode := func(text string) bool {
		escaped := strconv.Quote(text)
		return strings.Contains(code, text) || strings.Contains(code, escaped[1:len(escaped)-1])
	}
	for i := range calls {
		call := &calls[i]
		call.ID, call.Line = script.ID+"/"+strconv.Itoa(i+1), script.Line
		call.Parent, call.InScript, call.Partial = script.ID, true, true
		call.Content, call.Replacements, call.Said, call.Brief = "", nil, "", ""
		// A file's path is kept even if the script worked it out, as the hosts' own summaries list it.
		if call.Action != session.Read && !call.Changes() {
			call.Target = knownStart(call.Target, isInCode)
		}
		for _, text := range textsIn(host.DecodeAs[any]([]byte(call.Input))) {
			if !isInCode(text) {
				call.Input, call.Tasks, call.AllTasks = "", nil, false
			}
		}
		firstLine, _, _ := strings.Cut(plain.Head(strings.TrimSpace(call.Output), 40), "\n")
		showsFailure := call.Outcome == session.Failed && strings.Contains(script.Output, firstLine)
		call.Output = ""
		if showsFailure || len(calls) == 1 && call.Action == session.Shell {
			call.Output, call.Repeat = script.Output, call.Outcome == session.Done
		}
	}
	return calls
}

// knownStart returns a text up to its first word that is not known.
func knownStart(text string, isKnown func(string) bool) string {
	end := 0
	for _, word := range strings.Fields(text) {
		if !isKnown(word) {
			return strings.TrimSpace(text[:end] + " …")
		}
		end += strings.Index(text[end:], word) + len(word)
	}
	return text
}
