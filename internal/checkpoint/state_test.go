package checkpoint

import (
	"slices"
	"strings"
	"testing"

	"should-compact/internal/sessionlog"
	tt "should-compact/internal/transcripttest"
	"should-compact/session"
)

func textsOf(items []Item) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, item.Text)
	}
	return strings.Join(texts, " | ")
}

func TestLoadingASkillReplacesOnlyItsOwnEarlierText(t *testing.T) {
	skill := func(name, text string) session.Step {
		return answered("Loaded.", session.Attachment{Kind: session.Instructions, Name: name, Text: text})
	}
	text := recordOf(skill("sweep", "the old rule"), skill("release", "tag first"), skill("sweep", "the new rule")).fullIn(9000, Options{})
	inOrder(t, text, "tag first", "the new rule")
	absent(t, text, "the old rule")
}

func TestEveryToolToLoadAgainAndEveryToolsLatestListIsGiven(t *testing.T) {
	loads := func(tools ...string) session.Call {
		return session.Call{Tool: "ToolSearch", Outcome: session.Done, Loads: tools}
	}
	keeps := func(tool, list string) session.Call {
		return session.Call{Tool: tool, Outcome: session.Done, KeepsList: true, Output: list}
	}
	r := recordOf(calling(loads("a", "b"), loads("a"), keeps("todo", "old list"), keeps("goals", "ship it"), keeps("todo", "new list")))
	_, text, _ := strings.Cut(r.fullIn(9000, Options{}), "## How things stand")
	inOrder(t, text, "before use: b, a\n", "ship it", "new list")
	absent(t, text, "old list")
}

func TestARewordedTaskKeepsItsState(t *testing.T) {
	created := session.Call{Action: session.Checklist, Outcome: session.Done, Tasks: []session.Task{{ID: "1", Title: "Sum", State: session.Started}}}
	reworded := session.Call{Action: session.Checklist, Outcome: session.Done, Reworded: session.Task{ID: "1", Description: "in cents"}}
	if got := textsOf(recordOf(calling(created, reworded)).Lists(nil).Tasks); got != "in_progress, task 1: Sum: in cents" {
		t.Error(got)
	}
}

func TestAWakeUpIsOverOnceItsOwnPromptHasCome(t *testing.T) {
	set := calling(session.Call{Outcome: session.Done, Starts: session.Job{Kind: session.ScheduleJob, ID: "w1", Prompt: "Check CI.", Once: true}})
	for prompt, running := range map[string]int{"Check CI.": 0, "Check the logs.": 1} {
		if got := recordOf(set, session.Step{Kind: session.Directive, Sender: session.FromSchedule, Text: prompt}).Lists(nil).Running; len(got) != running {
			t.Errorf("after %q: %v", prompt, got)
		}
	}
}

func TestAQuietCommitIsKnownByTheLogAfterIt(t *testing.T) {
	transcript := inShop().Bash("git commit -qam Sum && git log --oneline -1", "Checking files\n1a2b3c4 Sum")
	inOrder(t, textsOf(lists(t, transcript).Identifiers), "commit 1a2b3c4 Sum")
}

func TestWhatTheUserTurnedDownIsListed(t *testing.T) {
	transcript := inShop().Call("ExitPlanMode", tt.Object{"plan": "Use floats."}).Deny("in cents").
		Call("ExitPlanMode", tt.Object{"plan": "Use cents."}).Result("User has approved your plan.")
	if got := lists(t, transcript); textsOf(got.Rejected) != "the user turned down the plan “Use floats.”: “in cents”" || textsOf(got.Plan) != "approved at this line: “Use cents.”" {
		t.Errorf("rejected: %v; the plan: %v", got.Rejected, got.Plan)
	}
	refused := ran("git push", "", session.Denied)
	refused.RefusedByUser = true
	if got := textsOf(withCall(&Record{}, refused).Lists(nil).Rejected); got != "the user refused the call Bash “git push”" {
		t.Error(got)
	}
}

func TestAForkGetsEachFactOfTheLogOnceAndInItsOwnList(t *testing.T) {
	parent := recordOf(answered("Shall I round up?"), asked("p1", "yes")).Lists(nil).Facts()
	logged := slices.Concat(parent, sessionlog.Facts{
		{Kind: sessionlog.Constraint, Text: "Use cents."},
		{Kind: sessionlog.Rejected, Text: "floats", Source: "c1"},
		{Kind: sessionlog.Identifier, Text: "commit 1a2b3c4", Source: "c2"},
		{Kind: sessionlog.Prompt, Text: "Go on.", Source: "p2"},
	})
	got := recordOf(asked("p2", "Go on.")).Lists(logged)
	if lists := textsOf(slices.Concat(got.Pins, got.Rejected, got.Identifiers)); lists != "CONSTRAINT: Use cents. | floats | commit 1a2b3c4" {
		t.Error(lists)
	}
	if words := got.Words; len(words) != 2 || words[0].Text != "yes" || words[0].About != "Shall I round up?" || words[0].Correction {
		t.Errorf("%+v", words)
	}
}

func TestAShortAnswerComesWithWhatItAnswers(t *testing.T) {
	const offer, list = "I can round up if you like.", "1. Round up\n2. Add tax"
	for _, test := range []struct{ prompt, closing, want string }{
		{"yes", offer, offer},
		{"continue", offer, ""},
		{"yes", "It is summed.\nRound up?", "Round up?"},
		{"Please do both 1 and 2, and then commit.", list, "list: 1. Round up 2. Add tax"},
		{"Please raise the limit to 50, and commit.", list, ""},
	} {
		if got := answeredBy(test.prompt, test.closing); got != test.want {
			t.Errorf("%q: got %q; want %q", test.prompt, got, test.want)
		}
	}
}
