package signals_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"should-compact/internal/host"
	"should-compact/internal/host/claude"
	tt "should-compact/internal/transcripttest"
	"should-compact/session"
	"should-compact/signals"
)

func start() *tt.Transcript { return tt.New(90_000).Prompt("Make cartTotal add up the items.") }

func times(n int, t *tt.Transcript, step func(*tt.Transcript) *tt.Transcript) *tt.Transcript {
	for range n {
		step(t)
	}
	return t
}

func look(t *tt.Transcript) *tt.Transcript { return t.Read("cart.go") }

func todos(t *tt.Transcript, items ...string) *tt.Transcript {
	var list []tt.Object
	for _, item := range items {
		status, title, _ := strings.Cut(item, " ")
		list = append(list, tt.Object{"content": title, "status": status})
	}
	return t.Call("TodoWrite", tt.Object{"todos": list}).Result("ok")
}

func refused(t *tt.Transcript) *tt.Transcript {
	return t.Call("Edit", tt.Object{"file_path": "cart.go"}).Error("<tool_use_error>String to replace not found</tool_use_error>")
}

func background(t *tt.Transcript) *tt.Transcript {
	return t.Call("Bash", tt.Object{"command": "make release"}).Result("started", tt.Object{"toolUseResult": tt.Object{"backgroundTaskId": "b1"}})
}

var (
	findings = strings.Repeat("Die Summe wird an drei Stellen gebildet. ", 30)
	open     = tt.Object{"file_path": "cart.go"}
)

// Each case wants the names of what is found, in the order of describe.
var cases = map[string]struct {
	transcript *tt.Transcript
	want       string
}{
	"a review for regressions":       {tt.New(90_000).Prompt("Review the diff. Report only regression or security findings.").Read("a.go"), ""},
	"a test against one":             {tt.New(90_000).Prompt("Add a regression test, and make sure it doesn't crash.").Read("a.go"), ""},
	"a regression that is reported":  {tt.New(90_000).Prompt("That caused a regression. Check for others.").Read("a.go"), "error"},
	"a call with no result":          {start().Call("Read", open), "open"},
	"an edit with no result":         {start().Call("Edit", open), "open edit"},
	"an orphan, then a prompt":       {start().Call("Read", open).Prompt("go on"), ""},
	"an orphan, then a step":         {start().Call("Read", open).Read("b.go"), ""},
	"an orphan, then a compaction":   {start().Call("Edit", open).Compact(30_000), ""},
	"a run of edits":                 {start().Edit("a.go").Edit("b.go"), "edit"},
	"a read between edits":           {start().Edit("a.go").Read("b.go"), "edit"},
	"an edit through the shell":      {start().Bash("sed -i s/a/b/ a.go", ""), "edit"},
	"edits long since left":          {times(4, start().Edit("a.go"), look), ""},
	"a change described":             {start().Read("a.go", "Now I'll update the loop."), "edit"},
	"a refused edit":                 {refused(start()).Pass(), "edit"},
	"a refused edit, redone":         {refused(start()).Edit("cart.go").Bash("go build", ""), ""},
	"edits tried out":                {start().Edit("a.go").Bash("go test ./cart", "ok  cart"), ""},
	"the whole suite":                {start().Edit("a.go").Pass(), "task-complete"},
	"a rerun that shows nothing":     {start().Fail().Edit("a.go").Bash("go test ./... | grep Total", ""), "error"},
	"a formatter mends no lint":      {start().Bash("go vet", "a.go:1:2: unreachable code").Bash("gofmt -w .", ""), "error"},
	"a crash behind a pipe":          {start().Bash("python3 seed.py 2>&1 | tail", "KeyError: 'a'"), "error"},
	"a crash in a log that is shown": {start().Bash("./serve; cat old.log", "KeyError: 'a'"), ""},
	"a reported fault that builds":   {start().Say("ok").Prompt("It is broken.").Edit("a.go").Bash("go build", ""), "error"},
	"a fix on offer":                 {start().Say("ok").Prompt("It is broken.").Read("a.go").Say("Want me to fix it?"), "error"},
	"a fix that is not taken up":     {start().Say("ok").Prompt("It is broken.").Read("a.go").Say("Want me to fix it?").Prompt("No, leave it."), ""},
	"an offer taken up":              {start().Say("Shall I add the loop?").Prompt("yes").Read("a.go"), "edit"},
	"a turn that waits":              {start().Edit("a.go").Pass().Say("Waiting for the reviewer."), ""},
	"a turn that waits for the user": {start().Edit("a.go").Pass().Say("Waiting for your word: commit it?"), "task-complete"},
	"a long turn, reported":          {times(8, start(), look).Say(findings[:200]), "task-complete"},
	"a change done, and a question":  {start().Edit("a.go").Say("Done. " + findings[:200] + " What next?"), "task-complete"},
	"a name that holds a phrase":     {start().Read("a.go", "Where is toggle_debug used?"), ""},
	"an errand run":                  {start().Bash("git checkout main", "").Say("On main."), "task-complete"},
	"research by a subagent":         {start().Call("Agent", tt.Object{"prompt": "look"}).Result("x").Say(findings), "research→planning"},
	"a failure called old":           {start().Edit("a.go").Fail().Read("a.go", "That one is pre-existing."), ""},
	"a failure, then a prompt":       {start().Fail().Say("Eins schlägt fehl.").Prompt("weiter"), "error"},
	"a failure that is asked about":  {start().Fail().Say("Dig deeper?").Prompt("yes"), "error"},
	"a diagnosis that ends a turn":   {start().Read("a.go").Say("The root cause is the cache. Which way?"), "error"},
	"a report outlasts a commit":     {start().Say("ok").Prompt("Commit. Also, the cart is broken.").Commit(), "error task-complete"},
	"a package that is not there":    {start().Call("Bash", tt.Object{"command": "npm view cart"}).Error("npm error code E404"), ""},
	"a failed run in CI":             {start().Bash("gh run watch 1", "X Process completed with exit code 1."), "error"},
	"a merge, looked over":           {start().Bash("gh pr merge 1", "").Bash("gh pr view 1", "MERGED"), "task-complete"},
	"a suite with no result":         {start().Edit("a.go").Bash("npm test | head -3", "> jest"), ""},
	"a failure that may be old":      {start().Fail().Read("a.go", "Let me check whether this is pre-existing."), "error"},
	"a failure that is not old":      {start().Fail().Read("a.go", "That is not pre-existing."), "error"},
	"a turn that is not done":        {start().Edit("a.go").Say("This is not done yet. " + findings[:200]), ""},
	"an errand that failed":          {start().Read("a.go").Say("I could not find the config file."), ""},
	"an offer declined":              {start().Say("Shall I add the loop?").Prompt("no thanks").Read("a.go"), ""},
	"waiting as the subject":         {start().Edit("a.go").Pass().Say("It no longer hangs waiting for the lock."), "task-complete"},
	"an old error in a log":          {start().Bash("docker logs web | tail", "ERROR no such table").Bash("./report", "ERROR count by day"), ""},
	"an objection":                   {start().Edit("a.go").Pass().Say("ok").Prompt("Wait, that should also hold for every other currency."), ""},
	"a version is no file":           {start().Edit("a.go").Pass().Say("Ready for v3.0.0").Prompt("release v3.0.0"), "task-complete"},
	"a commit, then a new turn":      {start().Commit().Say("ok").Prompt("next").Bash("git status", "clean"), ""},
	"a commit taken apart":           {start().Commit().Bash("git reset --soft HEAD~1", ""), ""},
	"a list laid out":                {todos(start().Read("a.go"), "in_progress a", "pending b"), "planning→implementation"},
	"a list made midway":             {todos(start().Edit("a.go").Bash("go build", ""), "in_progress a", "pending b"), ""},
	"a failure behind a pipe":        {start().Fail(), "error"},
	"a fix under way":                {start().Fail().Edit("a.go"), "edit error"},
	"a build does not clear a test":  {start().Fail().Edit("a.go").Bash("go build", ""), "error"},
	"a failure being read up on":     {times(9, start().Fail(), look), "error"},
	"a failure left behind":          {times(9, start().Fail(), func(t *tt.Transcript) *tt.Transcript { return t.Call("mcp__docs__get", nil).Result("ok") }), ""},
	"a merge conflict":               {start().Bash("git rebase main", "CONFLICT (content): Merge conflict in cart.go").Read("cart.go"), "error"},
	"a complaint in Japanese":        {start().Say("ok").Prompt("合計がおかしいです"), "error"},
	"a change announced in Chinese":  {start().Read("cart.go", "重复了，需要修复"), "edit"},
	"a turn that only delivers":      {start().Call("mcp__tracker__close", nil).Result("ok").Say("Done: the ticket is closed."), "task-complete"},
	"a push that was announced":      {start().Bash("gh pr create", "https://example.com/pull/1", "Now create the PR:"), "task-complete"},
	"a task begun after a commit":    {todos(start().Edit("a.go").Commit(), "completed a", "in_progress b", "pending c"), "task-complete"},
	"a question about something new": {start().Edit("cart.go").Say("ok").Prompt("Why do we need the shippingRates endpoint at all?"), ""},
	"a turn that ends on a failure":  {start().Fail().Say("Es schlägt fehl."), "error"},
	"a failure pasted by the user":   {start().Edit("a.go").Commit().Say("ok").Prompt("これを見て\npanic: nil map"), "error"},
	"a denial":                       {start().Call("Bash", tt.Object{"command": "go test"}).Deny("not now"), ""},
	"an empty grep":                  {start().Call("Bash", tt.Object{"command": "grep x a.go"}).Error("Exit code 1"), ""},
	"failure text in a file":         {start().Bash("cat ci.log", "--- FAIL: TestA"), ""},
	"a commit":                       {start().Edit("a.go").Commit(), "task-complete"},
	"a commit, looked over":          {start().Edit("a.go").Commit().Bash("git status && git log -1", "clean"), "task-complete"},
	"a commit, then a look at us":    {start().Commit().Call("Bash", tt.Object{"command": "'/a b/should-compact' status | head"}), "task-complete"},
	"a commit, then more work":       {start().Edit("a.go").Commit().Read("b.go"), ""},
	"a commit, then talk":            {start().Commit().Say("ok").Prompt("and now?").Say("Hard to say."), ""},
	"a commit that is only quoted":   {start().Bash("echo 'git commit -m x'", "git commit -m x"), ""},
	"tests and lint":                 {start().Edit("a.go").Pass().Bash("go vet ./...", ""), "task-complete"},
	"a verified turn":                {start().Edit("a.go").Pass().Say("Fertig."), "task-complete"},
	"an unproven turn":               {start().Edit("a.go").Say("Fertig."), ""},
	"a given failure, fixed":         {start().Fail().Edit("a.go").Pass(), "debugging→next"},
	"the agent's own slip, mended":   {start().Edit("a.go").Fail().Edit("a.go").Pass(), ""},
	"one task of several ticked":     {todos(start().Edit("a.go").Pass(), "completed a", "pending b", "pending c"), ""},
	"the last task ticked":           {todos(start().Edit("a.go").Pass(), "completed a", "completed b"), "task-complete"},
	"only testing left":              {todos(start().Edit("a.go").Bash("go build", ""), "completed a", "pending Test it"), "implementation→testing"},
	"research written down":          {times(4, start(), look).Say(findings), "research→planning"},
	"research that goes on":          {times(4, start(), look).Say(findings).Prompt("Und warum?"), ""},
	"a plan approved":                {start().Call("ExitPlanMode", tt.Object{"plan": "x"}).Result("User has approved your plan."), "planning→implementation"},
	"a plan rejected":                {start().Call("ExitPlanMode", tt.Object{"plan": "x"}).Deny("smaller"), ""},
	"a plan handed over":             {tt.New(0).Prompt("Implement the following plan: x"), "planning→implementation"},
	"an approach dropped in words":   {start().Edit("a.go").Fail().Say("I am abandoning the cache because prices change per user."), "abandoned"},
	"an approach dropped, any words": {start().Edit("a.go").Fail().Bash("git checkout -- a.go", "", "価格は利用者ごとに違うので、キャッシュは使えません。"), "abandoned"},
	"changes discarded in silence":   {start().Edit("a.go").Fail().Bash("git checkout -- a.go", ""), ""},
	"a prompt that moves on":         {start().Edit("cart.go").Say("ok").Prompt("Ahora documenta el endpoint de shippingRates en la guía."), "task-complete"},
	"a prompt that takes it up":      {start().Edit("cart.go").Pass().Say("ok").Prompt("En cart.go falta el caso de la lista vacía."), ""},
	"a server":                       {start().Call("Bash", tt.Object{"command": "npm run dev"}).Result("Running", tt.Object{"toolUseResult": tt.Object{"backgroundTaskId": "b1"}}).Commit(), "task-complete"},
	"background work":                {background(start()).Commit(), "task-complete background"},
	"background work that is over":   {background(start()).User("<task-notification><task-id>b1</task-id></task-notification>").Commit(), "task-complete"},
}

func describe(e signals.Evidence) string {
	var found []string
	for i, finding := range []*signals.Finding{e.OpenCall, e.UnsavedEdit, e.ActiveError} {
		if finding != nil {
			found = append(found, []string{"open", "edit", "error"}[i])
		}
	}
	if e.Seam != nil {
		found = append(found, string(e.Seam.Boundary))
	}
	if len(e.Background) > 0 {
		found = append(found, "background")
	}
	return strings.Join(found, " ")
}

func TestRead(t *testing.T) {
	for name, test := range cases {
		tail, err := claude.Host{}.ReadTail(test.transcript.File(t), host.ReadOptions{}, true)
		if got := describe(signals.Read(tail.Tail)); got != test.want || err != nil {
			t.Errorf("%s: found %q (%v); want %q", name, got, err, test.want)
		}
	}
}

func TestReaderAgreesWithRead(t *testing.T) {
	var all strings.Builder
	for _, test := range cases {
		all.WriteString(test.transcript.String())
	}
	var (
		reader signals.Reader
		tail   session.Tail
	)
	_, err := claude.Host{}.Read(tt.New(0).Raw(all.String()).File(t), host.ReadOptions{}, func(step session.Step) bool {
		tail.Push(step)
		if diff := cmp.Diff(signals.Read(tail), reader.Read(tail)); diff != "" {
			t.Errorf("line %d: %s", step.Line, diff)
		}
		return true
	})
	if err != nil || len(tail.Steps) == 0 {
		t.Fatal("nothing was read: ", err)
	}
}

func TestSizeSignals(t *testing.T) {
	for _, test := range []struct {
		size, wall    int
		floor, atWall bool
	}{{0, 200_000, false, false}, {19_999, 200_000, true, false}, {20_000, 0, false, false}, {159_999, 200_000, false, false}, {160_000, 200_000, false, true}} {
		if got := (signals.Evidence{}).Signals(test.size, test.wall); got.BelowFloor != test.floor || got.AtTheWall != test.atWall {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}
