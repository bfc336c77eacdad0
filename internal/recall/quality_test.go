package recall

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"should-compact/internal/host"
	"should-compact/internal/host/claude"
	"should-compact/internal/names"
	"should-compact/session"
)

// BenchmarkQuality measures how much of what an agent went on to need is in a
// bundle. It cuts each session of a folder every 25 replies, asks with what the
// agent said next, and counts the code names that its next ten replies used and
// that only the part before the cut held.
//
//	SHOULD_COMPACT_BENCH_CORPUS=~/.claude/projects go test ./internal/recall -run '^$' -bench Quality
func BenchmarkQuality(b *testing.B) {
	const budget, every, ahead = 2000, 25, 10
	corpus := os.Getenv("SHOULD_COMPACT_BENCH_CORPUS")
	if corpus == "" {
		b.Skip("SHOULD_COMPACT_BENCH_CORPUS does not name a folder of transcripts")
	}
	cuts, needed, held := 0, 0, map[string]int{}
	for _, path := range (claude.Host{}).SessionsUnder(corpus) {
		var steps []session.Step
		if _, err := (claude.Host{}).Read(path, host.ReadOptions{}, func(step session.Step) bool { steps = append(steps, step); return true }); err != nil {
			b.Fatal(err)
		}
		replies := 0
		for cut, step := range steps {
			if step.Kind != session.Reply {
				continue
			}
			if replies++; replies < every || strings.TrimSpace(step.Text) == "" {
				continue
			}
			wanted := namesNeeded(steps[:cut], steps[cut:], ahead)
			replies, cuts, needed = 0, cuts+1, needed+len(wanted)
			for method, text := range bundles(b, path, steps[:cut], step.Text, budget) {
				for name := range setOf(text) {
					if wanted[name] {
						held[method]++
					}
				}
			}
		}
	}
	b.ReportMetric(float64(cuts), "cuts")
	b.ReportMetric(float64(needed), "names")
	for method, count := range held {
		b.ReportMetric(100*float64(count)/float64(needed), "%"+method)
	}
}

func setOf(text string) map[string]bool {
	set := map[string]bool{}
	for name := range names.In(text) {
		set[name] = true
	}
	return set
}

func textOf(step session.Step) string {
	text := step.Text
	for _, call := range step.Calls {
		text += "\n" + stringsOf(call.Input, "") + call.Output
	}
	return text + "\n"
}

// namesNeeded leaves out the names that came up again before they were used,
// those of the query among them.
func namesNeeded(past, future []session.Step, ahead int) map[string]bool {
	known, needed := map[string]bool{}, map[string]bool{}
	for _, step := range past {
		maps.Copy(known, setOf(textOf(step)))
	}
	for _, step := range future {
		for name := range setOf(step.Text) {
			delete(known, name)
		}
		for _, call := range step.Calls {
			for name := range names.InJSON(call.Input) {
				if known[name] {
					needed[name] = true
				}
			}
		}
		for name := range setOf(textOf(step)) {
			delete(known, name)
		}
		if step.Kind == session.Reply {
			if ahead--; ahead == 0 {
				break
			}
		}
	}
	return needed
}

// bundles returns what each method gives for the same past and the same budget.
func bundles(b *testing.B, path string, past []session.Step, query string, budget int) map[string]string {
	b.Helper()
	var tail session.Tail
	for _, step := range past {
		tail.Push(step)
	}
	source := Source{Parts: []Part{{Transcript: path}}, Index: filepath.Join(b.TempDir(), "index"), Expand: func(s string) string { return s }}
	source.Parts[0].Each = func(_ int64, visit func(session.Step) bool) ([]string, error) {
		for _, step := range past {
			visit(step)
		}
		return nil, nil
	}
	ours, err := Search([]Source{source}, Query{Text: query, MaxTokens: budget, Tail: tail})
	if err != nil || ours.Tokens > budget {
		b.Fatal(ours.Tokens, err)
	}
	// The other two spend nothing on headings.
	newest, plainBM25 := "", ""
	for _, step := range slices.Backward(past) {
		if newest = textOf(step) + newest; len(newest) > 4*budget {
			newest = newest[len(newest)-4*budget:]
			break
		}
	}
	x, _ := open(source, source.Index)
	defer x.close()
	x.query("SELECT file || ' ' || text FROM words JOIN chunks ON chunks.id = words.rowid WHERE words MATCH ? ORDER BY bm25(words) LIMIT 200", func(row *sqlite3.Stmt) {
		if text := row.ColumnText(0) + "\n"; len(plainBM25)+len(text) <= 4*budget {
			plainBM25 += text
		}
	}, `"`+strings.Join(distinctTerms(query, 500), `" OR "`)+`"`)
	return map[string]string{"recall": ours.String(), "newest": newest, "bm25": plainBM25}
}
