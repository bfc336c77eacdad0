package shell

import (
	"cmp"
	"slices"
	"strings"

	"should-compact/internal/plain"
)

// scanned is how much of each end of an output is read. Tools say how they
// did first or last.
const scanned = 12 << 10

// A report is what a command's output says about how it went.
type report struct {
	verdict string // a tool's own statement that it failed
	symptom string // an error message, which a passing test may also log
	crash   string // the start of a stack trace
	commit  string // git's "[branch hash] subject"
	last    string // the last line that is not blank
	passed  bool   // a tool's own statement that it succeeded
	misfire bool   // the command never ran as meant
	refused bool   // version control had nothing to do, or said no
	empty   bool
	// pushFailed is set when git says so.
	pushFailed bool
	// ranNothing is set when a runner says that it found no test, and counted when one says that some passed.
	ranNothing, counted bool
	// failures are the lines that tell of one.
	failures []string
	// passedLast is set when no sign of failure follows the last statement of success.
	passedLast bool
}

type meaning uint8

const (
	verdict meaning = iota
	symptom
	crash
	passed
	misfire
	refused
	pushFailed
	ranNothing
)

// A marker is text that gives a line of output a meaning.
type marker struct {
	text    string
	meaning meaning
}

// openers match at the start of a line, after any indentation.
var openers = [...]marker{
	{"FAIL", verdict}, {"--- FAIL", verdict}, {"(fail)", verdict}, {"not ok ", verdict}, {"Failed!", verdict},
	{"FAILURE:", verdict}, {"BUILD FAILED", verdict}, {"Build FAILED", verdict}, {"** TEST FAILED", verdict},
	{"** BUILD FAILED", verdict}, {"[INFO] BUILD FAILURE", verdict}, {"test result: FAILED", verdict},
	{"error[E", verdict}, {"error: could not compile", verdict}, {"error: script ", verdict},
	{"npm ERR!", verdict}, {"npm error", verdict}, {"ELIFECYCLE", verdict}, {"error Command failed", verdict},
	{"make: ***", verdict}, {"ninja: build stopped", verdict}, {"task: Failed to run", verdict},
	{"error: Recipe ", verdict},
	{"rake aborted!", verdict}, {"== Compilation error", verdict}, {"Failed to compile", verdict},
	{"evaluation failed :(", verdict}, {"CONFLICT (", crash},
	{"Traceback (most recent call last)", crash}, {"panic: ", crash}, {"fatal error: ", crash},
	{"Exception in thread ", crash}, {"Unhandled exception", crash}, {"Uncaught ", crash}, {"** (", crash},
	{"Segmentation fault", crash},
	{"! [rejected]", pushFailed}, {"! [remote rejected]", pushFailed}, {"error: failed to push", pushFailed},
	{"error: src refspec", pushFailed},
	{"error:", symptom}, {"ERROR", symptom}, {"[ERROR]", symptom}, {"[error] ", symptom}, {"E   ", symptom},
	{"✗ ", symptom}, {"✖ ", symptom}, {"✘ ", symptom}, {"× ", symptom},
	{"ok  ", passed}, {"ok \t", passed}, {"PASS", passed}, {"OK (", passed}, {"Passed!", passed},
	{"test result: ok", passed},
	{"BUILD SUCCESSFUL", passed}, {"[INFO] BUILD SUCCESS", passed}, {"Build succeeded", passed},
	{"Build complete", passed},
	{"** TEST SUCCEEDED", passed}, {"All checks passed", passed}, {"All tests passed", passed},
	{"Exit code 126", misfire}, {"Exit code 127", misfire}, {"usage: ", misfire}, {"Usage: ", misfire},
	{"nothing to commit", refused}, {"nothing added to commit", refused}, {"no changes added to commit", refused},
	{"fatal: ", refused}, {"error: pathspec", refused}, {"The following paths are ignored", refused},
	{"Ran 0 tests", ranNothing}, {"No tests found", ranNothing}, {"No test files found", ranNothing},
}

// phrases match anywhere in a line. The first that does counts.
var phrases = [...]marker{
	{"command not found", misfire}, {"is not recognized as", misfire}, {"unrecognized subcommand", misfire},
	{"Missing script", misfire}, {"No rule to make target", misfire}, {": cd: ", misfire}, {":cd:", misfire},
	{"parse error near", misfire}, {"syntax error near", misfire},
	{" error TS", verdict}, {": error CS", verdict}, {"]: *** ", verdict}, {"ERROR task failed", verdict},
	{"[build failed]", verdict}, {"Process completed with exit code", verdict}, {"\tfail\t", verdict},
	{`"conclusion":"failure"`, verdict}, {"mods/funs, found no ", passed}, {"mods/funs, found ", verdict},
	{": Some tests failed", verdict}, {"....Failed", verdict},
	{"' panicked at ", crash},
	{"no tests ran", ranNothing}, {"[no tests to run]", ranNothing}, {"[no test files]", ranNothing},
	{"Error: ", symptom}, {"Exception: ", symptom}, {": error: ", symptom}, {": error ", symptom},
}

func scan(output string) report {
	if len(output) > 2*scanned {
		output = plain.Head(output, scanned) + "\n" + plain.Foot(output, scanned)
	}
	output = plain.StripEscapes(output)
	// One search of the whole output rules out most phrases for every line.
	present := make([]marker, 0, len(phrases))
	for _, phrase := range phrases {
		if strings.Contains(output, phrase.text) {
			present = append(present, phrase)
		}
	}
	r := report{empty: true}
	for line := range strings.Lines(output) {
		line = plain.Head(strings.TrimSpace(line), 300)
		if line == "" {
			continue
		}
		if m, found := meaningOf(line, present); found {
			r.note(m, line)
		}
		if r.commit == "" && isCommitLine(line) {
			r.commit = line
		}
		r.last = line
		r.empty = r.empty && strings.HasPrefix(line, "Exit code ")
	}
	return r
}

// FailureIn returns the first line of text that reads like a program's report
// of a failure, or "".
func FailureIn(text string) string {
	r := scan(text)
	return cmp.Or(r.verdict, r.crash, r.symptom)
}

// IsFailure reports whether one line of output tells of a failure.
func IsFailure(line string) bool {
	m, found := meaningOf(plain.Head(strings.TrimSpace(line), 300), phrases[:])
	return found && m <= crash
}

func (r *report) note(m meaning, line string) {
	r.passedLast = m == passed || r.passedLast && m > crash
	if m <= crash {
		r.failures = append(r.failures, line)
	}
	switch m {
	case verdict:
		r.verdict = cmp.Or(r.verdict, line)
	case crash:
		r.crash = cmp.Or(r.crash, line)
		r.symptom = cmp.Or(r.symptom, line)
	case symptom:
		// The message under a stack trace says more than its heading.
		if r.symptom == "" || r.symptom == r.crash {
			r.symptom = line
		}
	case passed:
		r.passed, r.counted = true, r.counted || line != "OK" && line != "PASS"
	case misfire:
		r.misfire = true
	case refused:
		r.refused = true
	case pushFailed:
		r.refused, r.pushFailed = true, true
	case ranNothing:
		r.ranNothing = true
	}
}

func meaningOf(line string, phrases []marker) (meaning, bool) {
	if line == "" {
		return 0, false
	}
	at := slices.IndexFunc(phrases, func(phrase marker) bool { return strings.Contains(line, phrase.text) })
	if at >= 0 && phrases[at].meaning != symptom {
		return phrases[at].meaning, true
	}
	suspect := at >= 0
	for i := range openers {
		if openers[i].text[0] == line[0] && strings.HasPrefix(line, openers[i].text) {
			if openers[i].meaning != symptom {
				return openers[i].meaning, true
			}
			suspect = true // unless it goes on to count no errors
			break
		}
	}
	if line == "OK" {
		return passed, true
	}
	if m, found := tally(line); found {
		return m, true
	}
	return symptom, suspect || isDiagnostic(line)
}

// isCommitLine matches "[main 1a2b3c4] subject", root commits included.
func isCommitLine(line string) bool {
	if line[0] != '[' {
		return false
	}
	head, _, closed := strings.Cut(line, "] ")
	hash := head[strings.LastIndexByte(head, ' ')+1:]
	return closed && len(hash) >= 7 && len(hash) < len(head) && strings.Trim(hash, "0123456789abcdef") == ""
}

// isDiagnostic matches a compiler's "file.ext:line:column: message", and a linter's "file.ext:line:column error".
func isDiagnostic(line string) bool {
	place, message, found := strings.Cut(strings.TrimPrefix(line, "vet: "), " ")
	place, colon := strings.CutSuffix(place, ":")
	found = found && (colon || strings.HasPrefix(message, "error"))
	if !found || strings.Count(place, ":") < 2 || plain.StartsWith(message, "warning", "note") {
		return false
	}
	file := strings.TrimRight(place, "0123456789:")
	return strings.Count(place[len(file):], ":") == 2 && hasExtension(file)
}
