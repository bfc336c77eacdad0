package checkpoint

import (
	"cmp"
	"slices"
	"strings"

	"should-compact/internal/plain"
	"should-compact/internal/shell"
	"should-compact/session"
)

// checks has the latest run of each command that can show the work to be wrong, the oldest first.
type checks []check

type check struct {
	// call is the run, and names are those of its commands that have not been run again.
	call  *entry
	names []string
	// broke is set when it showed a failure, and isRun for a program that is not a known check.
	broke, isRun bool
	// unconfirmed is set when its outcome is not certain, and ambiguous when that could be any one command's.
	unconfirmed, ambiguous bool
}

// add follows a command. Only a later run of the same one, or a pass that includes it, replaces what is known.
func (cs *checks) add(call *entry, effect shell.Effect, dir string) {
	const maxChecks = 200
	if effect.Broke == 0 && effect.Did&(shell.Check|shell.Run|shell.Commit|shell.Format) == 0 {
		return
	}
	latest := check{call: call, broke: effect.Broke != 0, unconfirmed: effect.Unconfirmed, ambiguous: effect.Ambiguous}
	latest.isRun = (effect.Did|effect.Broke)&shell.Check == 0
	for _, name := range effect.Checks {
		// A move to the folder that the agent is in changes nothing.
		latest.names = append(latest.names, strings.TrimSuffix(name, shell.InFolder+dir))
	}
	passed := !latest.broke && !latest.unconfirmed
	for i, c := range *cs {
		(*cs)[i].names = slices.DeleteFunc(c.names, func(earlier string) bool {
			return slices.ContainsFunc(latest.names, func(name string) bool {
				return name == earlier || c.broke && passed && shell.Covers(name, earlier)
			})
		})
	}
	*cs = slices.DeleteFunc(*cs, func(c check) bool { return len(c.names) == 0 })
	if len(*cs) == maxChecks { // a failure goes only if there is no pass to drop
		at := max(slices.IndexFunc(*cs, func(c check) bool { return !c.broke }), 0)
		*cs = slices.Delete(*cs, at, at+1)
	}
	if latest.broke || !latest.isRun {
		*cs = append(*cs, latest)
	}
}

// forgetRuns drops the failures of other programs, but for the last few. Most are run once, so those would pile up.
func (cs *checks) forgetRuns(keep int) {
	for i, c := range slices.Backward(*cs) {
		if c.isRun {
			keep--
		}
		if c.isRun && keep < 0 {
			*cs = slices.Delete(*cs, i, i+1)
		}
	}
}

func (cs checks) stillFails(call *entry) bool {
	return call.call.failure != "" && slices.ContainsFunc(cs, func(c check) bool { return c.call == call })
}

// describe says how a check ended, as far as that is certain, and whether files have been edited since.
func (c check) describe(q quoter, lastEdit int) string {
	name := quoted(q.line(strings.Join(c.names, "; "), maxTarget))
	failure := quoted(cmp.Or(q.line(c.call.call.failure, 200), "(no output was shown)"))
	if c.call.call.isUnsent {
		failure = "what its result shows"
	}
	var text string
	switch {
	case c.broke && c.unconfirmed:
		text = name + " printed " + failure
	case c.broke && c.ambiguous:
		text = "the line with " + name + " failed with " + failure
	case c.broke:
		text = name + " failed with " + failure
	case (c.unconfirmed || c.ambiguous) && c.call.call.outcome == session.Done && c.call.text != "":
		text = name + " ran, with its exit code hidden; the output ended " + quoted(q.end(c.call.text, 80))
	case c.unconfirmed || c.ambiguous:
		text = name + " ran, with its exit code hidden"
	default:
		text = name + " passed"
	}
	if lastEdit > c.call.line {
		text += " (before later edits)"
	}
	return text
}

// lines gives the newest failures and the newest of the others.
func (cs checks) lines(q quoter, lastEdit int) (lines []string) {
	most := map[bool]int{true: 6, false: 4}
	counts := map[bool]int{}
	for _, c := range slices.Backward(cs) {
		counts[c.broke]++
		if counts[c.broke] <= most[c.broke] {
			lines = append(lines, c.call.place()+c.describe(q, lastEdit))
		}
	}
	if older := counts[true] - most[true]; older > 0 {
		lines = append(lines, "[left out: "+plain.Count(older, "older failure")+"]")
	}
	slices.Reverse(lines)
	return lines
}
