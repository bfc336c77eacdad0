//go:build unix

// Package speed times whole processes, each in a pair with a yardstick that
// runs just before it, and reports the ratio of their medians.
//
//	go test ./internal/speed -run '^$' -bench Hook -benchtime 300x
//	go test ./internal/speed -run '^$' -bench 'Replay|Checkpoint' -benchtime 5x
//
// SHOULD_COMPACT_BENCH_TRANSCRIPT names a real transcript to use; otherwise the
// demo session is repeated to 4 MB. The 1 GB cases need that much free disk.
// SHOULD_COMPACT_BENCH_RELEASED names a release's binary, which the hooks are also timed against.
package speed

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	tt "should-compact/internal/transcripttest"
)

// A bench is a home with should-compact built and installed in it.
type bench struct{ home, binary, empty string }

func newBench(b *testing.B) bench {
	b.Helper()
	home := b.TempDir()
	set := bench{home, filepath.Join(home, "should-compact"), filepath.Join(home, "empty")}
	source := tt.Write(b, filepath.Join(home, "empty.go"), "package main\n\nfunc main() {}\n")
	for output, input := range map[string]string{set.binary: "../..", set.empty: source} {
		build := exec.Command("go", "build", "-tags=urfave_cli_no_docs", "-ldflags=-s -w", "-o", output, input) // as in a release
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if log, err := build.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, log)
		}
	}
	set.run(b, "", set.binary, "install", "--arm")
	return set
}

// transcript writes the sample, repeated until the file has at least size bytes.
func (set bench) transcript(b *testing.B, size int) string {
	b.Helper()
	sample, err := os.ReadFile(cmp.Or(os.Getenv("SHOULD_COMPACT_BENCH_TRANSCRIPT"), "../replay/demo.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	file, err := os.CreateTemp(set.home, "*.jsonl")
	// Each copy gets IDs of its own, as a reader drops a record that it has seen.
	ids := regexp.MustCompile(`"(?:uuid|parentUuid|logicalParentUuid|id|tool_use_id)": ?"`)
	// The working folder is this project's, so that git has a repository to answer for.
	project, _ := filepath.Abs("../..")
	sample = regexp.MustCompile(`"cwd": ?"[^"]*"`).ReplaceAllLiteral(sample, fmt.Appendf(nil, `"cwd":%q`, project))
	marked := ids.ReplaceAll(sample, []byte("${0}\x00"))
	for written := 0; err == nil && written < size; written += len(sample) {
		copied := bytes.ReplaceAll(marked, []byte{0}, fmt.Appendf(nil, "%x", written))
		if written > 0 {
			copied = bytes.Replace(copied, []byte(`"parentUuid":null`), []byte(`"parentUuid":"earlier"`), 1) // or it is a rewind to the start
		}
		_, err = file.Write(copied)
	}
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// run returns how long a process took, its peak memory in MB, and its output.
func (set bench) run(b *testing.B, stdin string, words ...string) (time.Duration, float64, string) {
	b.Helper()
	var stdout, stderr bytes.Buffer
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env = set.home, []string{"HOME=" + set.home, "PATH=" + os.Getenv("PATH")}
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	if stdin != "" {
		command.Stdout = &stdout
	}
	start := time.Now()
	err := command.Run()
	took := time.Since(start)
	if err != nil || stderr.Len() > 0 && !strings.HasPrefix(stderr.String(), "Continuing ") {
		b.Fatalf("%s: %v: %s", words, err, &stderr)
	}
	peak := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	return took, peak, stdout.String()
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

func BenchmarkHook(b *testing.B) {
	set := newBench(b)
	for _, size := range []int{4e6, 1e9} {
		path := set.transcript(b, size)
		for _, event := range []string{"PreCompact", "Stop", "PostToolBatch"} {
			b.Run(fmt.Sprintf("%s/%dMB", event, size/1e6), func(b *testing.B) { set.hook(b, event, path) })
		}
	}
}

// hook gives each run a state that it has to rewrite, and an ask that is vetoed,
// as all but the last of a hold are.
func (set bench) hook(b *testing.B, event, transcript string) {
	tt.Write(b, filepath.Join(set.home, ".claude", "should-compact", "config.jsonc"), `{"wall": "5M", "budget": "4M"}`)
	tt.Write(b, filepath.Join(set.home, ".claude", "settings.local.json"), `{"autoCompactWindow": 100000}`)
	payload := fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","transcript_path":%q,"trigger":"auto","model":"m",`+
		`"context_window":{"context_window_size":5000000},"tool_calls":[{"tool_use_id":"t","tool_response":%q}]}`, event, transcript, strings.Repeat("output\n", 300))
	var empty, ours, released []time.Duration
	peak := 0.0
	reset := func() {
		tt.Write(b, filepath.Join(set.home, ".claude", "should-compact", "sessions", "s", "state.json"), `{"version":1}`)
	}
	for b.Loop() {
		if binary := os.Getenv("SHOULD_COMPACT_BENCH_RELEASED"); binary != "" {
			reset()
			set.run(b, payload, set.empty)
			took, _, _ := set.run(b, payload, binary, "hook")
			released = append(released, took)
		}
		reset()
		yardstick, _, _ := set.run(b, payload, set.empty)
		took, memory, reply := set.run(b, payload, set.binary, "hook")
		if event == "PreCompact" && !strings.Contains(reply, `"block"`) {
			b.Fatal("the ask was not vetoed; the transcript must end above 67k tokens with no call open")
		}
		empty, ours, peak = append(empty, yardstick), append(ours, took), max(peak, memory)
	}
	b.ReportMetric(median(ours), "ns/op")
	b.ReportMetric(median(ours)/median(empty), "x-empty")
	b.ReportMetric(peak, "peak-MB")
	if released != nil {
		b.ReportMetric(median(ours)/median(released), "x-released")
	}
}

func BenchmarkReplay(b *testing.B) { againstJq(b, []int{4e6, 40e6, 400e6}, "replay") }

func BenchmarkCheckpoint(b *testing.B) {
	againstJq(b, []int{4e6, 40e6, 200e6}, "checkpoint", "--full", "--transcript")
}

// BenchmarkCheckpointGrowth compares a session with one that is four times as long, which should take four times as long.
func BenchmarkCheckpointGrowth(b *testing.B) {
	set := newBench(b)
	for name, shape := range map[string]struct {
		count int
		add   func(*tt.Transcript, int)
	}{
		"files":   {3000, func(t *tt.Transcript, n int) { t.Edit(fmt.Sprintf("/p/part%d/file%d.go", n%50, n)) }},
		"prompts": {20_000, func(t *tt.Transcript, n int) { t.Prompt(fmt.Sprint("Now do task ", n)).Say("Done.") }},
	} {
		var paths []string
		for _, count := range []int{shape.count, 4 * shape.count} {
			transcript := tt.New(20_000).Prompt("Go.")
			transcript.Growth = 1
			for n := range count {
				shape.add(transcript, n)
			}
			paths = append(paths, transcript.File(b))
		}
		b.Run(name, func(b *testing.B) {
			var times [2][]time.Duration
			for b.Loop() {
				for i, path := range paths {
					took, _, _ := set.run(b, "", set.binary, "checkpoint", "--full", "--json", "--transcript", path)
					times[i] = append(times[i], took)
				}
			}
			b.ReportMetric(median(times[0]), "ns/op")
			b.ReportMetric(median(times[1])/median(times[0]), "x-at-4x")
		})
	}
}

// againstJq times a command, whose last word is a transcript of each size.
func againstJq(b *testing.B, sizes []int, command ...string) {
	b.Helper()
	jq, err := exec.LookPath("jq")
	if err != nil {
		b.Skip("jq is the yardstick, and is not installed")
	}
	set := newBench(b)
	for _, size := range sizes {
		path := set.transcript(b, size)
		b.Run(fmt.Sprintf("%dMB", size/1e6), func(b *testing.B) {
			var theirs, ours, released []time.Duration
			peak := 0.0
			for b.Loop() {
				if binary := os.Getenv("SHOULD_COMPACT_BENCH_RELEASED"); binary != "" {
					took, _, _ := set.run(b, "", slices.Concat([]string{binary}, command, []string{path})...)
					released = append(released, took)
				}
				yardstick, _, _ := set.run(b, "", jq, "-c", ".type", path)
				took, memory, _ := set.run(b, "", slices.Concat([]string{set.binary}, command, []string{path})...)
				theirs, ours, peak = append(theirs, yardstick), append(ours, took), max(peak, memory)
			}
			b.ReportMetric(median(ours), "ns/op")
			b.ReportMetric(median(theirs)/median(ours), "x-faster-than-jq")
			if released != nil {
				b.ReportMetric(median(ours)/median(released), "x-released")
			}
			b.ReportMetric(peak, "peak-MB")
		})
	}
}

// BenchmarkRecall times a query whose index is up to date. Repeated text is
// indexed once, so only a real transcript of this size gives a fair figure.
func BenchmarkRecall(b *testing.B) {
	set := newBench(b)
	query := []string{set.binary, "recall", "--transcript", set.transcript(b, 50e6), "now fix the failing test in that file, then run the linter and see if there is an error"}
	cold, _, _ := set.run(b, "", query...)
	var empty, ours []time.Duration
	for b.Loop() {
		yardstick, _, _ := set.run(b, "", set.empty)
		took, _, _ := set.run(b, "", query...)
		empty, ours = append(empty, yardstick), append(ours, took)
	}
	b.ReportMetric(median(ours), "ns/op")
	b.ReportMetric(median(ours)/median(empty), "x-empty")
	b.ReportMetric(cold.Seconds(), "cold-s")
}

// BenchmarkSubagents compares recall in a session that has 50 subagents with recall in one that has none.
func BenchmarkSubagents(b *testing.B) {
	set := newBench(b)
	const each = 200_000
	recallIn := func(binary, transcript string) time.Duration {
		took, _, _ := set.run(b, "", binary, "recall", "--transcript", transcript, "failing test w7")
		return took
	}
	alone, parent, flat := set.varied(b, "alone", 10*each), set.varied(b, "parent", 10*each), set.varied(b, "flat", 60*each)
	for n := range 50 {
		set.varied(b, fmt.Sprint("parent/subagents/agent-", n), each)
	}
	var firstFlat, firstOurs, laterAlone, laterOurs []time.Duration
	for b.Loop() {
		forget := func() { _ = os.RemoveAll(filepath.Join(set.home, ".claude", "should-compact", "sessions")) }
		firstFlat = append(firstFlat, recallIn(cmp.Or(os.Getenv("SHOULD_COMPACT_BENCH_RELEASED"), set.binary), flat))
		firstOurs = append(firstOurs, recallIn(set.binary, parent))
		recallIn(set.binary, alone)
		for range 9 {
			laterAlone, laterOurs = append(laterAlone, recallIn(set.binary, alone)), append(laterOurs, recallIn(set.binary, parent))
		}
		forget()
	}
	b.ReportMetric(median(firstOurs)/median(firstFlat), "first-x-same-bytes")
	b.ReportMetric(median(laterOurs)/median(laterAlone), "later-x-none")
}

// varied writes a session in which no text repeats, as repeated text is indexed once.
func (set bench) varied(b *testing.B, name string, size int) string {
	seed := fnv.New64()
	seed.Write([]byte(name))
	dice, transcript := rand.New(rand.NewPCG(seed.Sum64(), 0)), tt.New(20_000).Prompt("Fix the failing test.")
	const resultBytes = 4000
	for range size / resultBytes {
		var output strings.Builder
		for output.Len() < resultBytes {
			fmt.Fprintf(&output, "w%d ", dice.IntN(50_000))
		}
		transcript.Bash("./step", output.String())
	}
	return transcript.Save(b, filepath.Join(set.home, name+".jsonl"))
}

// BenchmarkContinue compares continuing with printing the full checkpoint of the same transcript.
func BenchmarkContinue(b *testing.B) {
	set := newBench(b)
	for _, size := range []int{1, 4e6, 40e6} {
		path := set.transcript(b, size)
		b.Run(fmt.Sprintf("%dMB", size/1e6), func(b *testing.B) {
			var full, ours []time.Duration
			for b.Loop() {
				yardstick, _, _ := set.run(b, "", set.binary, "checkpoint", "--full", "--transcript", path)
				took, _, _ := set.run(b, "", set.binary, "continue", "--transcript", path)
				full, ours = append(full, yardstick), append(ours, took)
			}
			b.ReportMetric(median(ours)/median(full), "x-full")
		})
	}
}

// BenchmarkList compares listing 1,000 long sessions with listing as many that are a tenth as long.
func BenchmarkList(b *testing.B) {
	set := newBench(b)
	list := func(size int) time.Duration {
		folder := filepath.Join(set.home, ".claude", "projects", "listed")
		_ = os.RemoveAll(folder)
		session := set.varied(b, ".claude/projects/listed/0", size)
		for n := 1; n < 1000; n++ {
			_ = os.Link(session, filepath.Join(folder, fmt.Sprint(n, ".jsonl")))
		}
		took, _, listed := set.run(b, " ", "env", "CLAUDE_CODE_PROJECT_DIR_NAME=listed", set.binary, "continue", "--list")
		if strings.Count(listed, "\n") != 1001 {
			b.Fatal(listed)
		}
		return took
	}
	var short, long []time.Duration
	for b.Loop() {
		short, long = append(short, list(1e6)), append(long, list(10e6))
	}
	b.ReportMetric(median(long), "ns/op")
	b.ReportMetric(median(long)/median(short), "x-short")
}
