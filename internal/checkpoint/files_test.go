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
		"from its folder": inShop().Read("/shop/web/app.js").Bash("cd web; cat ./app.js", "text"),
		"on Windows":      tt.New(50_000).User("Fix it.", tt.Object{"cwd": `D:\shop`}).Read(`D:\shop\web\app.js`).Bash("cat web/app.js", "text"),
	} {
		if got := record(t, transcript).FilesInHand(); len(got) != 1 {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestLinesThatACommandPrintedAreGivenAtTheirPlace(t *testing.T) {
	transcript := inShop().Bash("sed -n 11,12p tax.go", "const rate = 7\nconst floor = 1\nShell cwd was reset to /shop").Say("It is 7.")
	inOrder(t, full(t, transcript), "### tax.go (as last seen", "lines 11-12:\n```\nconst rate = 7\nconst floor = 1\n```", "Read tax.go")
}

func TestLinesThatAreKnownToBeStaleAreNotGiven(t *testing.T) {
	seen := func() *tt.Transcript { return inShop().Bash("cat tax.go", "const taxRate = 7\nconst taxFloor = 1") }
	script := "python3 - <<'E'\np='/shop/tax.go'\nopen(p,'w').write(open(p).read().replace('const taxRate = 7','const taxRate = 8'))\nE"
	for name, transcript := range map[string]*tt.Transcript{
		"a script saved it":            seen().Bash(script, ""),
		"it was printed, then written": inShop().Bash("cat tax.go; echo ---; echo new > tax.go", "const taxRate = 7\n---"),
		"a later look disagrees":       seen().Bash("sed -n 2p tax.go", "const ceiling = 9"),
		"a write may have worked":      seen().Call("Bash", tt.Object{"command": "sed -i s/7/8/ tax.go && make"}).Error("Exit code 2"),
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
	transcript := inShop().Call("Read", tt.Object{"file_path": "/shop/tax.go", "limit": 1}).Result("1\tfunc rate0() int {").Say("The fault is in rate150.")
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
	r := record(t, inShop().Bash("cat small.go", "package shop").Bash("cat large.go", "func rate0() int {").Bash("cat gone.go", "package shop").Say("Seen."))
	if _, got := r.FullWithInventory(Options{Tokens: 9000, Disk: disk}); got.Files != (Tally{Whole: 1, Shortened: 1, LeftOut: 1}) {
		t.Errorf("%+v", got.Files)
	}
}

func TestACommandBringsOnlyTheLinesThatItShowedFromTheDisk(t *testing.T) {
	const onDisk = "MAIL_HOST=mail.example.com\nMAIL_LOGIN=ann correct horse\n"
	for command, output := range map[string]string{
		"test -n \"$CI\" && cat .env; echo ok":             "ok",
		"cat .env.example || cat .env":                     "MAIL_HOST=mail.example.com",
		"cat .env; echo done":                              "cat: .env: Operation not permitted\ndone",
		"head -1 .env":                                     "MAIL_HOST=mail.example.com",
		"cat >> .env <<'E'\nMAIL_HOST=mail.example.com\nE": "",
	} {
		text := withDisk(t, inShop().Bash(command, output).Say("Done."), "/shop/.env", onDisk)
		absent(t, text, "correct horse", "all of it")
		if given := strings.Contains(text, "lines 1-1:\n```\nMAIL_HOST"); given != strings.Contains(command+output, "MAIL_HOST") {
			t.Errorf("%s:\n%s", command, text)
		}
	}
	printedWhole := inShop().Bash("cat tax.go", "const rate=7").Say("Done.")
	inOrder(t, withDisk(t, printedWhole, "/shop/tax.go", "const rate = 7\n"), "all of it:\n```\nconst rate = 7\n")
}

func TestAFileThatWasOnlyLookedForIsNotSaidToBeGone(t *testing.T) {
	disk := &workspace.Snapshot{Dir: "/shop", Files: map[string]workspace.File{"/shop/NOTES.md": {Problem: "no longer on the disk"}}}
	r := record(t, inShop().Bash("cat NOTES.md 2>/dev/null || echo none", "none").Say("There are none."))
	absent(t, r.Full(Options{Tokens: 9000, Disk: disk}), "no longer")
}

func TestASmallFileIsGivenAfterADeletion(t *testing.T) {
	deletion := tt.Object{"file_path": "/shop/tax.go", "old_string": "const floor = 1\n", "new_string": ""}
	transcript := inShop().Call("Edit", deletion).Result("ok").Say("Done.")
	inOrder(t, withDisk(t, transcript, "/shop/tax.go", "const rate = 7\n"), "all of it:\n```\nconst rate = 7\n")
}

func TestWhatIsHeldOfAFileIsBounded(t *testing.T) {
	transcript := inShop().Call("Read", tt.Object{"file_path": "/shop/tax.go"}).Result("4611686018427387904\tx")
	for n := range 500 {
		transcript.Call("Edit", tt.Object{"file_path": "/shop/tax.go", "old_string": fmt.Sprint("unseen ", n), "new_string": "new text"}).Result("ok")
	}
	if text := record(t, transcript).files[0].text; strings.Count(text, "new text") > maxSpots {
		t.Errorf("%d bytes", len(text))
	}
}

func TestACommittedFileFadesSoonerOnceTheUserMovesOn(t *testing.T) {
	after := func(transcript *tt.Transcript) string {
		transcript.Say("Done.").Prompt("Now the parts.")
		for n := range 25 {
			transcript.Bash(fmt.Sprintf("cat part%d.txt", n), fmt.Sprint("part ", n))
		}
		return full(t, transcript)
	}
	read := func() *tt.Transcript { return inShop().Bash("cat tax.go", "const rate = 7") }
	inOrder(t, after(read()), "rate = 7")
	absent(t, after(read().Commit()), "rate = 7")
}
