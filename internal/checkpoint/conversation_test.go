package checkpoint

import (
	"strings"
	"testing"

	"should-compact/internal/sessionlog"
	tt "should-compact/internal/transcripttest"
	"should-compact/session"
)

func recordOf(steps ...session.Step) *Record {
	r := &Record{}
	for i, step := range steps {
		step.Line = i + 1
		r.Add(step)
	}
	return r
}

func asked(id, text string) session.Step {
	return session.Step{Kind: session.Prompt, ID: id, Text: text}
}

func answered(text string, attachments ...session.Attachment) session.Step {
	return session.Step{Kind: session.Reply, Text: text, Attachments: attachments}
}

func TestWhatIsRepeatedIsGivenOnceUnlessItIsAShortRequest(t *testing.T) {
	long, notice := numberedList(30, "a point of the request"), session.Attachment{Kind: session.Note, Text: "The date has changed."}
	for text, test := range map[string]struct {
		r    *Record
		want int
	}{
		"Use cents.": {recordOf(asked("p1", "Use cents."), session.Step{Kind: session.Compaction}, asked("p1", "Use cents.")), 1},
		"Go on.":     {recordOf(asked("p1", "Go on."), answered("Done."), asked("p2", "Go on.")), 2},
		long:         {recordOf(asked("p1", long), answered("Done."), asked("p2", long)), 1},
		notice.Text:  {recordOf(asked("p1", "Fix it."), answered("One.", notice), answered("Two.", notice)), 1},
	} {
		if got := test.r.fullIn(9000, Options{}); strings.Count(got, text) != test.want {
			t.Errorf("want %q %d times in\n%s", text, test.want, got)
		}
	}
	inOrder(t, recordOf(asked("p1", long), answered("Done."), asked("p2", long)).fullIn(9000, Options{}), "### L1 The user, in the same words as at L3")
}

func TestWordsThatWereRetractedStayOut(t *testing.T) {
	r := recordOf(asked("p1", "Use floats."), answered("Done."), asked("p2", "Go on."))
	fact := r.Lists(nil).Facts()[0]
	text := r.fullIn(9000, Options{Logged: sessionlog.Facts{fact, {Kind: sessionlog.Retracted, Text: fact.Text}}})
	inOrder(t, text, "Done.", "Go on.")
	absent(t, text, "Use floats.")
}

func TestAfterATurnOnlyTheUsersPromptIsLeftToTheHost(t *testing.T) {
	report := session.Attachment{Kind: session.Report, Name: "build", Text: "The build is green."}
	text := recordOf(asked("p1", "Fix it."), answered("Done.", report), asked("p2", "Now the tax.")).fullIn(9000, Options{HostKeepsUnread: true})
	inOrder(t, text, "Fix it.", "Done.", report.Text)
	absent(t, text, "Now the tax.")
}

func TestPlanModeKeepsItsInstructionsAndThePlanOnOffer(t *testing.T) {
	mode := session.Attachment{Kind: session.PlanModeOn, Name: "plan.md", Text: "Change no file but the plan."}
	inOrder(t, recordOf(asked("p1", "Plan it."), answered("Planning.", mode)).fullIn(9000, Options{}), mode.Text)
	refused := inShop().Call("ExitPlanMode", tt.Object{"plan": "Sum in cents."}).Deny("smaller")
	inOrder(t, full(t, refused), "A plan that the agent offered\n```\nSum in cents.\n```", "smaller")
}

func TestOnlyTheSkillsOfThisRequestAreSureOfRoom(t *testing.T) {
	earlier, current := numberedList(300, "A rule for sweeping"), numberedList(300, "A rule for releasing")
	transcript := inShop().Call("Skill", tt.Object{"skill": "sweep"}).Result("ok").User(earlier, tt.Object{"isMeta": true}).Say("Swept.").
		Prompt("Release it.").Call("Skill", tt.Object{"skill": "release"}).Result("ok").User(current, tt.Object{"isMeta": true}).Say("On it.")
	text := full(t, transcript)
	inOrder(t, text, current)
	absent(t, text, earlier)
}

func TestAResultThatIsASkillsTextIsGivenOnce(t *testing.T) {
	const rule = "Always sweep under the rug."
	r := withCall(&Record{}, ran("./print-skill", rule, session.Done))
	r.Add(session.Step{Kind: session.Notice, Line: 3, Attachments: []session.Attachment{{Kind: session.Instructions, Name: "sweep", Text: rule}}})
	if text := r.fullIn(9000, Options{}); strings.Count(text, rule) != 1 {
		t.Error(text)
	}
}

func TestWhatExplainsTheWorkOutlastsTheTrail(t *testing.T) {
	const reason, dropped = "The total is off because the cart rounds twice.", "価格は利用者ごとに違うので、キャッシュは使えません。"
	order := tt.Object{"type": "queued_command", "commandMode": "prompt", "prompt": "Stop the server."}
	transcript := inShop().Read("/shop/cart.go", reason).Edit("/shop/a.go").Fail().Bash("git checkout -- a.go", "", dropped).
		Bash("./before", "").Bash("./meanwhile", "").Record(tt.Object{"type": "attachment", "attachment": order}).Bash("./stop-server", "stopped")
	text := full(t, worked(transcript, 200))
	inOrder(t, text, reason, dropped, "Stop the server.", "./stop-server")
	absent(t, text, "./before")
}

func TestTheRequestInHandComesBeforeTheOpeningOne(t *testing.T) {
	opening, current := numberedList(200, "a point of the first request"), numberedList(200, "a point of this request")
	inOrder(t, full(t, tt.New(50_000).Prompt(opening)), opening)
	text := record(t, tt.New(50_000).Prompt(opening).Say("Done.").Prompt(current).Bash("ls", "")).fullIn(4000, Options{})
	inOrder(t, text, current)
	absent(t, text, opening)
}

func TestMessagesAreCountedFromTheLastCompaction(t *testing.T) {
	transcript := inShop().Say("Done.").Compact(20_000).Say("On.").Prompt("Next.").Bash("ls", "").Say("Done.")
	if got := lists(t, transcript).Messages; got != 4 {
		t.Errorf("%d messages", got)
	}
}
