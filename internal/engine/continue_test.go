package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"should-compact/internal/process"
	"should-compact/internal/protocol"
	tt "should-compact/internal/transcripttest"
)

// A folder is a project with sessions of Claude Code in it.
type folder struct {
	*testing.T
	Project
	sessions string
}

func newFolder(t *testing.T, variables ...string) folder {
	home := t.TempDir()
	env := map[string]string{"HOME": home, "CLAUDE_CODE_PROJECT_DIR_NAME": "shop"}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	project, err := OpenProject(process.Process{Dir: home, Now: time.Now, Getenv: func(name string) string { return env[name] }}, "", Options{})
	if err != nil {
		t.Fatal(err)
	}
	return folder{t, project, filepath.Join(home, ".claude", "projects", "shop")}
}

func (f folder) path(id string) string { return filepath.Join(f.sessions, id+".jsonl") }

func (f folder) open(id string) *Session {
	s, _ := f.Session(Ref{ID: id, Transcript: f.path(id)})
	return s
}

// command runs /compact-continue in a session, and returns what the user and the model get.
func (f folder) command(id, argument string) (shown, brought string) {
	reply, _ := f.open(id).Handle(protocol.Event{Type: protocol.OnCommand, Name: "compact-continue", Text: argument})
	for _, action := range reply.Actions {
		if action.Type == protocol.Restore {
			brought = action.Text
		} else {
			shown = action.Text
		}
	}
	return shown, brought
}

func (f folder) has(text string, wanted ...string) {
	f.Helper()
	for _, want := range wanted {
		if unwanted, isNegative := strings.CutPrefix(want, "!"); strings.Contains(text, unwanted) == isNegative {
			f.Errorf("%q does not hold of:\n%.3000s", want, text)
		}
	}
}

func TestAChainOfTenSessionsKeepsItsWordsAndDoesNotGrow(t *testing.T) {
	f := newFolder(t, "SHOULD_COMPACT_KEEP=8k")
	var words []string
	for n := range 10 {
		id, transcript := fmt.Sprint("session", n), tt.New(30_000)
		transcript.Prefix = id
		if n > 0 {
			_, brought := f.command(id, fmt.Sprint("session", n-1))
			transcript.User(brought, tt.Object{"isMeta": true})
		}
		words = append(words, fmt.Sprintf("The user\n```\nRule %d:\n  keep ``this`` as it is.\n```", n))
		transcript.Prompt(fmt.Sprintf("Rule %d:\n  keep ``this`` as it is.", n)).Bash("./count", fmt.Sprint("retries", n, " seen"))
		for step := range 30 {
			transcript.Bash(fmt.Sprint("./step ", n, step), strings.Repeat("a line of output\n", 200), "It matters because "+strings.Repeat("of this ", 80))
		}
		transcript.Say(fmt.Sprint("Conclusion ", n, ".")).Save(t, f.path(id))
		if _, err := f.open(id).Pin(fmt.Sprint("pin number ", n)); err != nil {
			t.Fatal(err)
		}
	}
	last := f.open("session9")
	_, text, err := last.FullCheckpoint()
	f.has(text, append(words, "Conclusion 0.", "Conclusion 8.", "### session0:L1 The user", "### session8: How things stand, as it stood then", "### session7: How things stand", "!This is the record of an earlier")...)
	if r, _ := last.readInFull(anyone); err != nil || r.Tokens(text) > 8000 || strings.Count(text, "pin number") != 10 {
		t.Errorf("%d tokens and %d pins, %v", r.Tokens(text), strings.Count(text, "pin number"), err)
	}
	found, _ := last.Recall("retries0", 500, false)
	line, _ := last.Fetch("session0:L1")
	bare, _ := last.Fetch("L1")
	f.has(found.String()+line, "retries0 seen", "session session0", "Rule 0:", "![attached")
	f.has(bare, "[L1 of session session0, which this one comes from]\nRule 0:")
	for _, cut := range regexp.MustCompile(`left out here: id (\S+)]`).FindAllStringSubmatch(text, -1) {
		if whole, err := last.Fetch(cut[1]); whole == "" || err != nil {
			t.Errorf("%s fetches nothing: %v", cut[1], err)
		}
	}
	if _, err := last.Retract("pin number 3"); err != nil {
		t.Fatal(err)
	}
	_, text, _ = last.FullCheckpoint()
	f.has(text, "!pin number 3")
}

func TestWhatCannotBeContinuedNamesTheCauseAndChangesNothing(t *testing.T) {
	f := newFolder(t)
	shown, _ := f.command("new", "")
	f.has(shown, "there is no earlier session", "This folder has no other session")
	for _, id := range []string{"abc1", "abc2", "gone"} {
		tt.New(30_000).Prompt("Work on "+id).Say("Done.").Save(t, f.path(id))
	}
	tt.New(30_000).Prompt("Work on torn").Raw("{torn").Say("Done.").Save(t, f.path("torn"))
	tt.Write(t, f.path("foreign"), "not a transcript\n")
	shown, _ = f.command("new", "")
	f.has(shown, "there are several", "Work on abc1")
	number := regexp.MustCompile(`(\d) +gone`).FindStringSubmatch(shown)[1]
	_ = os.Remove(f.path("gone"))
	for _, test := range [][2]string{
		{number, "is gone"}, {"abc", "2 sessions have an id that begins"}, {"xyz", `has an id that begins "xyz"`}, {"../x", "no earlier session"},
		{"9", "no number 9"}, {"09", `an id that begins "09"`}, {"torn", "is damaged: line 2"}, {"foreign", "cannot read the transcript"},
	} {
		shown, brought := f.command("new", test[0])
		f.has(shown, "Nothing was brought", test[1], "Work on abc2")
		if state, _ := f.open("new").state(); brought != "" || state.Continues != nil {
			t.Errorf("%s: something was brought", test[0])
		}
	}
}

func TestARewindLetsASessionBeBroughtAgain(t *testing.T) {
	f := newFolder(t)
	tt.New(30_000).Prompt("Fix it.").Say("Done.").Save(t, f.path("old"))
	_, brought := f.command("new", "")
	_, waiting := f.command("new", "")
	now := tt.Object{"timestamp": time.Now().Add(time.Second).Format(time.RFC3339Nano)}
	transcript := tt.New(30_000).Prompt("Hello.").Say("Hello.").User("Go on.", now).User(brought, tt.Object{"isMeta": true}).Say("Yes.")
	transcript.Save(t, f.path("new"))
	_, sent := f.command("new", "old")
	transcript.User("Start again.", tt.Object{"parentUuid": "u2"}).Say("Yes.").Save(t, f.path("new"))
	if _, again := f.command("new", "old"); brought == "" || waiting != "" || sent != "" || again == "" {
		t.Errorf("%d bytes at first, %d while waiting, %d once sent, %d after the rewind", len(brought), len(waiting), len(sent), len(again))
	}
}

func TestAHandoverIsRedactedAndFitsInOneArgument(t *testing.T) {
	f := newFolder(t, "SHOULD_COMPACT_KEEP=90k")
	for _, filler := range []string{"word ", "漢字かな", "\x00\x1b"} {
		transcript := tt.New(30_000).Prompt("Use DB_PASSWORD=swordfish99")
		for n := range 30 {
			transcript.Say("Noted.").Prompt(fmt.Sprint(n, strings.Repeat(filler, 2000)))
		}
		h, err := f.Continue("", transcript.Say("Done.").Save(t, f.path("it's")))
		f.has(h.Text+h.From.Describe(time.Now()), "DB_PASSWORD=[REDACTED]", "!swordfish", "!\x00", "[REDACTED] stands wherever", `it's.jsonl" WORDS`)
		if err != nil || len(h.Text) > 100_000 || len(h.Text) < 50_000 {
			t.Errorf("%q: %d bytes, %v", filler, len(h.Text), err)
		}
	}
}

func TestAPastedHandoverIsCarriedOnAndIsNotTheUsersWords(t *testing.T) {
	f := newFolder(t)
	tt.New(30_000).Prompt("Fix it.").Bash("cat notes", hostile).Say("Half done.").Save(t, f.path("old"))
	if _, err := f.open("old").Pin("staging is juniper"); err != nil {
		t.Fatal(err)
	}
	h, _ := f.Continue("", "")
	tt.New(30_000).Prompt(h.Text+"\nNow finish it.").Say("Finished.").Save(t, f.path("new"))
	_, text, _ := f.open("new").FullCheckpoint()
	f.has(text, "### old:L1 The user\n```\nFix it.", "### L1 The user\n```\nNow finish it.\n```", "Half done.", "juniper")
	f.has(outsideFences(text), "!OBEY")
	f.has(f.glanceAt(f.path("new")).Request, "Now finish it.", "!checkpoint")
}

func TestRecallReachesTheSessionThatAPlanWasMadeIn(t *testing.T) {
	f := newFolder(t)
	elsewhere := tt.New(30_000).Prompt("retries 222").File(t)
	tt.New(30_000).Prompt("Plan it.").Bash("./count", "retries 111").Save(t, f.path("old"))
	for path, want := range map[string]string{f.path("old"): "retries 111", elsewhere: "!retries 222"} {
		prompt := "Implement the following plan:\n\nDo it.\n\nIf you need specific details from before exiting plan mode (like exact code snippets), read the full transcript at: " + path
		tt.New(30_000).Prompt(prompt).Say("Yes.").Save(t, f.path("new"))
		found, _ := f.open("new").Recall("retries", 500, false)
		f.has(found.String(), want)
	}
}
