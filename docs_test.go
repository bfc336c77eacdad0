package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"should-compact/internal/cli"
	"should-compact/internal/config"
	"should-compact/internal/process"
	tt "should-compact/internal/transcripttest"
)

// sandbox is the files that examples may name, and a session of the current folder.
const sandbox = `env PATH=$BIN${:}/usr/bin${:}/bin
exec should-compact install
exec sh -c 'dir=$HOME/.claude/projects/$(pwd | sed "s/[^A-Za-z0-9]/-/g"); mkdir -p $dir testdata; grep -v -e compact_boundary -e isCompactSummary $ROOT/internal/replay/demo.jsonl > $dir/session.jsonl; cp $dir/session.jsonl .; cp -r $FIXTURES/denial testdata'
`

const sandboxFiles = `-- payload.json --
{"hook_event_name": "Stop", "session_id": "session", "transcript_path": "session.jsonl"}
-- event.json --
{"protocol": 1, "host": "claude", "type": "turn_end", "session": "session", "transcript": "session.jsonl"}
`

func help(args ...string) string {
	var out strings.Builder
	p := process.Current()
	p.Stdout = &out
	cli.Main(append(append([]string{"should-compact"}, args...), "--help"), p)
	return out.String()
}

// TestExamples runs each command line in the manual and in every --help.
func TestExamples(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the examples are written for sh")
	}
	sources := map[string]string{}
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md") {
		text, _ := os.ReadFile(page)
		for i, part := range strings.Split(string(text), "```") {
			if i%2 == 1 && (strings.HasPrefix(part, "sh\n") || strings.HasPrefix(part, "console\n")) {
				sources[filepath.Base(page)] += part
			}
		}
	}
	reference, _ := os.ReadFile("docs/commands.md")
	_, commands, _ := strings.Cut(help(), "COMMANDS:")
	commands, _, _ = strings.Cut(commands, "GLOBAL OPTIONS:")
	for line := range strings.Lines(strings.TrimSpace(commands)) {
		if strings.HasSuffix(strings.TrimSpace(line), ":") {
			continue // a heading
		}
		name := strings.Fields(line)[0]
		if _, sources["help-"+name], _ = strings.Cut(help(name), "Examples:"); sources["help-"+name] == "" {
			t.Errorf("%s --help has no example", name)
		}
		if !strings.Contains(string(reference), "`"+name) {
			t.Errorf("docs/commands.md does not have %s", name)
		}
	}
	dir := t.TempDir()
	example := regexp.MustCompile(`(?m)^(?: +|\$ )?((?:[A-Z_]+=\S+ )*should-compact .*)$`)
	for name, text := range sources {
		script := sandbox
		for _, match := range example.FindAllStringSubmatch(text, -1) {
			script += "exec sh -c '" + strings.ReplaceAll(match[1], "'", "''") + "'\n"
		}
		tt.Write(t, filepath.Join(dir, name+".txtar"), script+sandboxFiles)
	}
	testscript.Run(t, scriptParams(t, dir))
}

func TestEverySettingIsInTheManual(t *testing.T) {
	page, _ := os.ReadFile("docs/settings.md")
	settings, _ := config.Load(config.Inputs{Getenv: func(string) string { return "" }})
	for _, entry := range settings.Entries() {
		if !strings.Contains(string(page), "`"+entry.Key+"`") {
			t.Errorf("docs/settings.md does not have %s", entry.Key)
		}
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	link, heading := regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	for _, page := range append(pages, "README.md") {
		text, _ := os.ReadFile(page)
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), cmp.Or(match[1], filepath.Base(page))))
			found := match[2] == ""
			for _, title := range heading.FindAllStringSubmatch(string(target), -1) {
				found = found || strings.ReplaceAll(strings.ToLower(title[1]), " ", "-") == match[2]
			}
			if err != nil || !found {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}
