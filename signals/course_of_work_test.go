package signals_test

import (
	"strings"
	"testing"

	"should-compact/internal/host"
	"should-compact/internal/host/claude"
	tt "should-compact/internal/transcripttest"
	"should-compact/signals"
)

// stories map a name to a session and what is found at its end: as in describe, and then "firm" and "question".
type stories map[string]struct {
	transcript *tt.Transcript
	want       string
}

func (s stories) check(t *testing.T) {
	t.Helper()
	for name, test := range s {
		tail, err := claude.Host{}.ReadTail(test.transcript.File(t), host.ReadOptions{}, true)
		evidence := signals.Read(tail.Tail)
		got := describe(evidence)
		if evidence.Seam != nil && evidence.Seam.Firm {
			got += " firm"
		}
		if evidence.Question {
			got += " question"
		}
		if got = strings.TrimSpace(got); got != test.want || err != nil {
			t.Errorf("%s: found %q (%v); want %q", name, got, err, test.want)
		}
	}
}

func otherTool(t *tt.Transcript) *tt.Transcript { return t.Call("mcp__docs__get", nil).Result("ok") }

func write(t *tt.Transcript, path string) *tt.Transcript {
	return t.Call("Write", tt.Object{"file_path": path, "content": "x"}).Result("ok")
}

func exits(t *tt.Transcript, command, output string) *tt.Transcript {
	return t.Call("Bash", tt.Object{"command": command}).Error("Exit code 1\n" + output)
}

func TestWhenAFailureStandsAndWhenItGoes(t *testing.T) {
	const vetSays, buildSays, crash = "a.go:1:2: unreachable code", "./a.go:3:1: undefined: total", "KeyError: 'a'"
	crashed := func() *tt.Transcript { return exits(start(), "python3 seed.py", crash) }
	running := func(command string) func(*tt.Transcript) *tt.Transcript {
		return func(t *tt.Transcript) *tt.Transcript { return t.Bash(command, "a line") }
	}
	stories{
		"an exit code":                     {exits(start(), "go test ./...", "FAIL"), "error"},
		"lint that passes again":           {exits(start(), "go vet", vetSays).Bash("go vet", ""), ""},
		"lint, and then passing tests":     {exits(start(), "go vet", vetSays).Pass(), "error"},
		"a build that passes again":        {exits(start(), "go build", buildSays).Bash("go build", ""), ""},
		"a build, and then another script": {exits(start(), "go build", buildSays).Bash("python3 seed.py", ""), "error"},
		"a build before tests, mended":     {exits(start(), "go build && go test ./...", buildSays).Edit("a.go").Bash("go build", ""), ""},
		"a crash does not hide a test":     {exits(start().Fail(), "python3 seed.py", crash).Bash("python3 seed.py", ""), "error"},
		"a crash, three steps on":          {times(3, crashed(), otherTool), "error"},
		"a crash, four steps on":           {times(4, crashed(), otherTool), ""},
		"a test, eight steps on":           {times(8, start().Fail(), otherTool), "error"},
		"a test, read up on in the shell":  {times(9, start().Fail(), running("grep -n total a.go")), "error"},
		"a test, left for other programs":  {times(9, start().Fail(), running("python3 seed.py")), ""},
		"a fix, checked and reported":      {start().Fail().Edit("a.go").Pass().Read("a.go").Say("Fertig."), "debugging→next"},
		"a fix, and an edit not checked":   {start().Fail().Edit("a.go").Pass().Edit("a.go").Say("Fertig."), ""},
	}.check(t)
}

func TestWhenAnEditIsInFlight(t *testing.T) {
	// together is one step whose first edit, of cart.go, is refused.
	together := func(second string) *tt.Transcript {
		edit := func(id, path string) tt.Object {
			return tt.Object{"type": "tool_use", "id": id, "name": "Edit", "input": tt.Object{"file_path": path}}
		}
		return start().Reply(edit("first", "cart.go"), edit("second", second)).User([]tt.Object{
			{"type": "tool_result", "tool_use_id": "first", "content": "<tool_use_error>String to replace not found</tool_use_error>", "is_error": true},
			{"type": "tool_result", "tool_use_id": "second", "content": "The file has been updated."},
		})
	}
	stories{
		"refused beside another file's":    {together("tax.go").Bash("go build", ""), "edit"},
		"refused, and redone in that step": {together("cart.go").Bash("go build", ""), ""},
		"refused as the turn ends":         {refused(start()).Say(findings[:300]), "edit"},
		"refused earlier in the turn":      {refused(start()).Read("a.go").Say(findings[:300]), ""},
		"three looks on":                   {times(3, start().Edit("a.go"), look), "edit"},
		"two other tools on":               {times(2, start().Edit("a.go"), otherTool), ""},
		"announced, and then denied":       {start().Call("Bash", tt.Object{"command": "sed -i s/a/b/ a.go"}, "Now I'll update the loop.").Deny("no"), ""},
		"made before a denial":             {start().Edit("a.go").Call("Bash", tt.Object{"command": "npm i"}).Deny("no"), "edit"},
	}.check(t)
}

func TestProseAndPlansAreNotCode(t *testing.T) {
	stories{
		"a plan is written":           {write(start(), "docs/plan.md").Say("Fertig."), "planning→implementation"},
		"a plan is edited":            {start().Edit("docs/plan.md"), "edit"},
		"code that is called plan":    {write(start(), "plan.go"), "edit"},
		"prose after the tests":       {start().Edit("a.go").Pass().Edit("README.md").Say("Fertig."), "task-complete firm"},
		"code after the tests":        {start().Edit("a.go").Pass().Edit("b.go").Say("Fertig."), ""},
		"a change tried with a tool":  {otherTool(start().Edit("a.go")).Say("Fertig."), "task-complete"},
		"a change whose trial failed": {start().Edit("a.go").Call("mcp__browser__open", nil).Error("no page").Say("Fertig."), ""},
	}.check(t)
}

func TestWhatATaskListProves(t *testing.T) {
	created := func(t *tt.Transcript) *tt.Transcript {
		return t.Call("TaskCreate", tt.Object{"subject": "Sum"}).Result("Task #1 created")
	}
	ticked := func(t *tt.Transcript) *tt.Transcript {
		return t.Call("TaskUpdate", tt.Object{"taskId": "1", "status": "completed"}).Result("ok")
	}
	checked := func() *tt.Transcript { return start().Edit("a.go").Pass() }
	stories{
		"one task is no plan":            {todos(start().Read("a.go"), "pending a"), ""},
		"the suite passes on the last":   {todos(start(), "completed a", "in_progress b").Edit("a.go").Pass(), "task-complete"},
		"the suite passes with two left": {todos(start(), "in_progress a", "pending b").Edit("a.go").Pass(), ""},
		"the only task is ticked":        {ticked(created(start()).Edit("a.go").Bash("go test ./cart", "ok  cart")), "task-complete"},
		"all are ticked, none checked":   {todos(start().Read("a.go"), "completed a", "completed b"), ""},
		"more is listed after a pass":    {todos(checked(), "pending a", "pending b"), ""},
	}.check(t)
}

func TestWhenAnApproachCountsAsDropped(t *testing.T) {
	const why, bare = "I am abandoning the cache because prices change per user.", "I am abandoning the cache for the prices of the shop."
	failing := func() *tt.Transcript { return start().Edit("a.go").Fail() }
	stories{
		"reverted, and then explained": {failing().Bash("git checkout -- a.go", "").Say(why), "abandoned firm"},
		"reverted, and then announced": {failing().Bash("git checkout -- a.go", "").Say(bare), "abandoned"},
		"reverted some steps before":   {failing().Bash("git checkout -- a.go", "").Read("a.go").Say(why), "abandoned"},
		"said while reading on":        {failing().Read("a.go", why), "error"},
		"said while looking at git":    {failing().Bash("git status", "clean", why), "abandoned"},
		"said while listing tasks":     {failing().Call("TodoWrite", tt.Object{"todos": []tt.Object{}}, why).Result("ok"), "abandoned"},
	}.check(t)
}

func TestWhatACommandLeavesOfASeam(t *testing.T) {
	committed := func() *tt.Transcript { return start().Edit("a.go").Commit() }
	grep := func(t *tt.Transcript) *tt.Transcript { return t.Bash("grep -n total a.go", "1:total") }
	stories{
		"a command that is denied":     {committed().Call("Bash", tt.Object{"command": "git status"}).Deny("no"), ""},
		"a look at git and a file":     {committed().Bash("git status && cat a.go", "clean"), "task-complete firm"},
		"a look at a file alone":       {committed().Bash("cat a.go", "package shop"), ""},
		"a look at git, and a program": {committed().Bash("git status && python3 seed.py", "clean"), ""},
		"a push that is rejected":      {exits(committed(), "git push", "! [rejected] main -> main (fetch first)"), ""},
		"research in the shell":        {times(4, start(), grep).Say(findings), "research→planning"},
		"two steps, reported in full":  {times(2, start(), look).Say(findings), "task-complete"},
		"two steps, and a discussion":  {times(2, start(), look).Say(findings[:500]), ""},
		"one step, and a long answer":  {look(start()).Say(findings), ""},
	}.check(t)
}

func TestWhatANewPromptLeavesOfASeam(t *testing.T) {
	const elsewhere = "Ahora documenta el endpoint de shippingRates en la guía."
	tried := func(path string) *tt.Transcript { return start().Edit(path).Bash("python3 seed.py", "").Say("ok") }
	stories{
		"it moves on from finished work":   {tried("a.go").Prompt(elsewhere), "task-complete firm"},
		"it moves on from research":        {times(4, start(), look).Say(findings).Prompt(elsewhere), "research→planning"},
		"it names nothing":                 {start().Edit("a.go").Say("ok").Prompt("Y haz lo mismo para el resto de los casos, por favor."), ""},
		"it names a file that was edited":  {tried("cart.java").Prompt("En cart.java falta el caso de la lista vacía."), ""},
		"it names the first step's file":   {tt.New(90_000).Edit("cart.go").Bash("python3 seed.py", "").Say("ok").Prompt("En cart.go falta el caso de la lista vacía."), ""},
		"a new name, and then an old one":  {tried("cart.go").Prompt("Usa shippingRates también dentro de cart.go, por favor."), ""},
		"it takes up what is committed":    {start().Edit("cart.go").Commit().Say("ok").Prompt("Y cart.go?"), "task-complete firm"},
		"so does a second prompt in a row": {start().Edit("cart.go").Commit().Say("ok").Prompt("Mira.").Prompt("Y cart.go?"), "task-complete firm"},
	}.check(t)
}

func TestOnlyAnOpenCallThatAsksTheUserIsAQuestion(t *testing.T) {
	stories{
		"a question": {start().Call("AskUserQuestion", tt.Object{"questions": []tt.Object{{"question": "Round how?"}}}), "open question"},
		"a plan":     {start().Call("ExitPlanMode", tt.Object{"plan": "x"}), "open question"},
		"a read":     {start().Call("Read", open), "open"},
	}.check(t)
}

func TestPhrasesAreOnlyFoundAtTheStartOfAWordNearEitherEnd(t *testing.T) {
	stories{
		"after a letter":         {start().Read("a.go", "Look at undebugging, metadebugging and quizdebugging."), ""},
		"in the middle of a lot": {start().Read("a.go", findings+"The bug is here. "+findings), ""},
		"at the end of a lot":    {start().Read("a.go", findings+"The bug is here."), "error"},
	}.check(t)
}
