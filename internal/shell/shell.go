// Package shell tells what a command line did and whether it worked. Start at
// [Read]. To teach it a tool, add a row to tools.go; to teach it how a tool
// reports failure, add one to output.go.
package shell

import (
	"cmp"
	"strings"

	"should-compact/internal/plain"
)

// Kind is a set of things that a command line does.
type Kind uint16

// What a command can do.
const (
	Look    Kind = 1 << iota // shows files or state and changes nothing
	Tidy                     // version-control housekeeping: status, add, log
	Run                      // runs a program that is not in the table
	Write                    // changes files
	Format                   // rewrites files mechanically
	Test                     // runs tests
	Build                    // compiles or type-checks
	Lint                     // analyses the source
	Commit                   // records the work in version control
	Publish                  // pushes it, or opens a pull request
	Discard                  // throws changes away

	// Check is any command that can prove the work right or wrong.
	Check = Test | Build | Lint
)

// An Effect is what one command line did.
type Effect struct {
	// Tried is what the line set out to do, and Did the part known to have worked.
	Tried, Did Kind
	// Broke is the part whose failure says that the work is wrong. A mistyped
	// command or an empty search breaks nothing.
	Broke Kind
	// Failure is the line of output that shows what broke.
	Failure string
	// Commit is the "[branch hash] subject" line, when git printed one.
	Commit string
	// Files are the paths that the line redirects into or edits in place, and Shown those whose
	// text its output may have. A relative path starts at the folder in which the line began.
	Files, Shown []string
	// FirstLine is set, counting from 1, when the output is nothing but a run of lines of one file.
	FirstLine int
	// ChangesTree is set when it may replace files that it does not name, as a switch of branch does.
	ChangesTree bool
	// Unconfirmed is set when neither the exit code nor the tool's own statement says how a check ended.
	Unconfirmed bool
	// Ambiguous is set when its outcome could be that of only one of its checks.
	Ambiguous bool
	// WholeSuite is set when the tests that it ran were not narrowed to a part.
	WholeSuite bool
	// Rewrites says which earlier commits have lost their hashes.
	Rewrites Rewrite
	// Checks names the commands whose outcome Broke or Did is about, so that a later run can be matched with them.
	Checks []string
	// Outward is set when it acts outside the project, as in a push, a comment or a deployment.
	Outward bool
}

// A Rewrite is how much of a branch's history a command replaces.
type Rewrite uint8

// The extents of a rewrite.
const (
	Nothing Rewrite = iota
	LastCommit
	History
)

// Read works out the effect of a finished command line. failed is the host's
// report of a non-zero exit code, which a pipe or a semicolon often hides.
func Read(line, output string, failed bool) Effect {
	var script script
	script.addLine(plain.Head(line, maxLine), 0)
	effect := Effect{Tried: script.kind, Files: script.files, WholeSuite: script.wholeSuite, Rewrites: script.rewrites}
	effect.Checks, effect.Outward = script.checkNames(), script.outward
	effect.Shown, effect.ChangesTree = script.shown, script.changesTree || script.kind&(Discard|Format) != 0
	if !failed && script.printers == 1 && len(script.shown) == 1 {
		effect.FirstLine = script.firstLine
	}
	if script.kind&(Check|Run|Commit|Publish|Format) == 0 {
		if !failed {
			effect.Did = script.kind
		}
		return effect
	}
	report := scan(output)
	if script.kind&Commit != 0 {
		effect.Commit = report.commit
	}
	effect.Broke, effect.Failure = blame(script, report, failed)
	effect.Unconfirmed = isUnconfirmed(script, report, effect.Broke, failed)
	effect.Ambiguous = len(script.checks) > 1 && !script.repeats && (script.hidesExitCode || effect.Broke != 0)
	if effect.Broke != 0 {
		effect.Checks = blamedChecks(effect.Checks, report.failures)
	}
	switch {
	case effect.Commit != "" && (failed || effect.Broke != 0):
		effect.Did = Commit
	case effect.Broke != 0 && !failed:
		effect.Did = script.kind & (Write | Look | Tidy)
	case effect.Broke == 0 && !report.misfire && (!failed || script.filtered && report.empty):
		effect.Did = script.kind
	}
	if report.refused && effect.Commit == "" {
		effect.Did &^= Commit | Publish
	}
	if report.ranNothing && !report.counted {
		effect.Did &^= Test
	}
	return effect
}

func isUnconfirmed(script script, report report, broke Kind, failed bool) bool {
	if broke != 0 {
		return !failed && (report.verdict == "" || broke == Run)
	}
	return (script.hidesExitCode || failed) && !report.passed
}

// OnlyRuns reports whether a command line does nothing but run a program, one or
// more times, and look at its output.
func OnlyRuns(name, line string) bool {
	if !strings.Contains(line, name) {
		return false
	}
	script := script{watched: name}
	script.addLine(plain.Head(line, maxLine), 0)
	return script.sighted && script.kind&^Look == 0
}

// blame finds which part of a script a failure belongs to.
func blame(script script, report report, failed bool) (Kind, string) {
	suspects := script.kind & Check
	evidence := report.verdict
	if evidence == "" && !report.passed {
		evidence = report.symptom
	}
	// Where something else came last, the exit code may be its own.
	last := script.lastKind()
	switch {
	case report.commit != "" && script.kind&Commit != 0 && report.verdict == "":
		return 0, ""
	case script.repeats && report.passedLast && !failed:
		return 0, "" // the same check ran again, and passed
	case report.pushFailed && script.kind&Publish != 0 && (suspects == 0 || report.verdict == ""):
		return 0, ""
	case suspects != 0 && evidence != "" && (report.verdict != "" || !report.misfire):
		return suspects, evidence
	case report.misfire, report.refused && script.kind&(Commit|Publish) != 0:
		return 0, ""
	case suspects != 0 && failed && !report.passed && (!script.filtered || !report.empty):
		if last&Check == 0 {
			return Run, report.last
		}
		return suspects, report.last
	case script.kind&(Commit|Format) != 0 && report.commit == "" && !report.refused &&
		(failed && last&(Commit|Format) != 0 || report.verdict != ""):
		// A commit hook or a formatter found fault with the code.
		return Lint, cmp.Or(evidence, report.last)
	case script.kind&Run != 0 && !script.printsFiles && cmp.Or(report.crash, report.verdict) != "",
		// An error message is only believed with an exit code, or where a pipe has hidden that.
		script.kind&Run != 0 && evidence != "" && (failed || script.piped != nil && !script.printsFiles):
		return Run, cmp.Or(evidence, report.crash)
	}
	return 0, ""
}

// String names the most telling part of the set.
func (k Kind) String() string {
	var parts []string
	for _, part := range [...]struct {
		kind Kind
		name string
	}{{Test, "tests"}, {Build, "build"}, {Lint, "lint"}} {
		if k&part.kind != 0 {
			parts = append(parts, part.name)
		}
	}
	if parts == nil {
		return "run"
	}
	return strings.Join(parts, " and ")
}
