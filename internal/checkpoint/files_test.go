package checkpoint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	tt "should-compact/internal/transcripttest"
	"should-compact/internal/workspace"
)

func inShop() *tt.Transcript { return tt.New(50_000).User("Fix it.", tt.Object{"cwd": "/shop"}) }

func withDisk(t *testing.T, transcript *tt.Transcript, path, text string) string {
	t.Helper()
	disk := &workspace.Snapshot{Dir: "/shop", Files: map[string]workspace.File{path: {Text: text}}}
	return record(t, transcript).Full(Options{Tokens: 36_000, Disk: disk})
}

func TestWhichFilesACommandPutsInHand(t *testing.T) {
	for command, want := range map[string][]string{
		"cat tax.go":                         {"/shop/tax.go"},
		"cd web && sed -n 1,9p app.js":       {"/shop/web/app.js"},
		"cat > notes.md <<'E'\nlater\nE":     {"/shop/notes.md"},
		"cat ~/.config/shop.toml":            {"~/.config/shop.toml"},
		"wc -l .env; cat key.pem | sha1sum":  nil,
		"ssh box cat /etc/shop.conf":         nil,
		"grep -l total *.go; cat /tmp/a.log": nil,
	} {
		if got := record(t, inShop().Bash(command, "text")).FilesInHand(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", command, got)
		}
	}
	for _, command := range []string{"cat /etc/shadow", "echo x >> /etc/shadow"} {
		failed := inShop().Call("Bash", tt.Object{"command": command}).Error("Exit code 1\nPermission denied")
		if got := record(t, failed).FilesInHand(); got != nil {
			t.Errorf("%s failed, and left %q in hand", command, got)
		}
	}
}

func TestOneFileHasOnePlaceHoweverItIsNamed(t *testing.T) {
	for name, transcript := range map[string]*tt.Transcript{
		"from its folder":     inShop().Read("/shop/web/app.js").Bash("cd web; cat ./app.js", "text"),
		"from home":           inShop().Read("/home/dev/notes.md").Bash("cat ~/notes.md", "text"),
		"from home, at first": inShop().Bash("cat ~/notes.md", "text").Read("/home/dev/notes.md"),
		"on Windows":          tt.New(50_000).User("Fix it.", tt.Object{"cwd": `D:\shop`}).Read(`D:\shop\web\app.js`).Bash("cat web/app.js", "text"),
	} {
		if got := record(t, transcript).FilesInHand(); len(got) != 1 {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestLinesThatACommandPrintedAreGivenAtTheirPlace(t *testing.T) {
	transcript := inShop().Bash("sed -n 11,12p tax.go", "const rate = 7\nconst floor = 1\nShell cwd was reset to /shop").Say("It is 7.")
	inOrder(t, full(t, transcript), "### tax.go (as last seen", "lines 11-12:\n```\nconst rate = 7\nconst floor = 1\n```", "Read shop/tax.go")
}

func TestLinesThatAreKnownToBeStaleAreNotGiven(t *testing.T) {
	seen := func() *tt.Transcript { return inShop().Bash("cat tax.go", "const taxRate = 7\nconst taxFloor = 1") }
	script := "python3 - <<'E'\np='/shop/tax.go'\nopen(p,'w').write(open(p).read().replace('const taxRate = 7','const taxRate = 8'))\nE"
	for name, transcript := range map[string]*tt.Transcript{
		"a script saved it":       seen().Bash(script, ""),
		"a later look disagrees":  seen().Bash("sed -n 2p tax.go", "const ceiling = 9"),
		"a write may have worked": seen().Call("Bash", tt.Object{"command": "sed -i s/7/8/ tax.go && make"}).Error("Exit code 2"),
	} {
		files, _, _ := strings.Cut(full(t, transcript.Say("Done.")), "## The conversation")
		if strings.Contains(files, "taxRate = 7") {
			t.Errorf("%s:\n%s", name, files)
		}
	}
}

func TestALargeFileGivesWholeFunctionsWhereTheWorkIs(t *testing.T) {
	edit := tt.Object{"file_path": "/shop/tax.go", "old_string": "return 0", "new_string": "return cents * rate / 100"}
	transcript := inShop().Call("Edit", edit).Result("ok").Say("Done.")
	// Since the edit, 400 lines have been put in above it.
	text := withDisk(t, transcript, "/shop/tax.go", functions(200, "return cents * rate / 100"))
	inOrder(t, text, "### tax.go (as it is on the disk now)\nlines ", ":\n```\nfunc rate", "func taxOn(cents int) int {\n\treturn cents * rate / 100\n}", "}\n\n```")
	absent(t, text, "rate10(", "rate190(")
}

func TestTheDefinitionOfANameInUseIsGiven(t *testing.T) {
	transcript := inShop().Bash("head -1 tax.go", "func rate0() int {").Say("The fault is in rate150.")
	inOrder(t, withDisk(t, transcript, "/shop/tax.go", functions(200, "return 7")), "func rate0()", "func rate150() int {\n\treturn 150\n}")
}

func TestWhatWasSeenLongAgoIsOnlyNamed(t *testing.T) {
	transcript := inShop().Bash("cat tax.go", "func taxOn(cents int) int {\n\treturn 7\n}")
	for n := range 50 {
		transcript.Bash(fmt.Sprintf("cat part%d.txt", n), fmt.Sprint("part ", n))
	}
	text := full(t, transcript.Say("I have read them."))
	inOrder(t, text, "### Some names that files declare", "tax.go: taxOn\n", "### part49.txt")
	absent(t, text, "return 7")
}

func TestAPlanIsNotGivenAgainAsAFile(t *testing.T) {
	plan := "# Cents\n" + strings.Repeat("Convert one more part of the cart.\n", 20) + "Then the tax."
	transcript := inShop().Call("Write", tt.Object{"file_path": "/shop/plan.md", "content": plan}).Result("ok").
		Call("ExitPlanMode", tt.Object{"plan": plan}).Result("User has approved your plan.").Say("Starting.")
	if text := full(t, transcript); strings.Count(text, "Then the tax.") != 1 {
		t.Error(text)
	}
}

func TestTheInventoryCountsFiles(t *testing.T) {
	disk := &workspace.Snapshot{Dir: "/shop", Files: map[string]workspace.File{
		"/shop/small.go": {Text: "package shop\n"}, "/shop/large.go": {Text: functions(200, "")}, "/shop/gone.go": {Problem: "no longer on the disk"},
	}}
	r := record(t, inShop().Bash("head -1 small.go; head -1 large.go; cat gone.go", "").Say("Seen."))
	if _, got := r.FullWithInventory(Options{Tokens: 9000, Disk: disk}); got.Files != (Tally{Whole: 1, Shortened: 1, LeftOut: 1}) {
		t.Errorf("%+v", got.Files)
	}
}
