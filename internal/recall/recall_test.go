package recall

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"should-compact/internal/host"
	"should-compact/internal/host/claude"
	tt "should-compact/internal/transcripttest"
	"should-compact/session"
)

// A searched session notes where each read of its transcript began.
type searched struct {
	Source
	Transcript string
	mu         sync.Mutex
	offsets    []int64
}

func newSearched(t *testing.T, transcript *tt.Transcript) *searched {
	t.Helper()
	s := &searched{Transcript: transcript.File(t)}
	s.Source = Source{Parts: []Part{{Transcript: s.Transcript}}, Index: filepath.Join(t.TempDir(), "a ?b#", "index"), Expand: func(text string) string { return text }}
	s.Parts[0].Each = func(offset int64, visit func(session.Step) bool) ([]string, error) {
		s.mu.Lock()
		s.offsets = append(s.offsets, offset)
		s.mu.Unlock()
		return claude.Host{}.Read(s.Transcript, host.ReadOptions{Offset: offset}, visit)
	}
	return s
}

func (s *searched) search(t *testing.T, query string, budget int) Bundle {
	t.Helper()
	bundle, err := Search([]Source{s.Source}, Query{Text: query, MaxTokens: budget})
	if err != nil || len(bundle.String()) > 4*budget {
		t.Errorf("%q: %d bytes for %d tokens, %v", query, len(bundle.String()), budget, err)
	}
	return bundle
}

func (s *searched) first(t *testing.T, query string) Excerpt {
	t.Helper()
	return append(s.search(t, query, 2000).Excerpts, Excerpt{})[0]
}

func shop() *tt.Transcript {
	transcript := tt.New(50_000).Prompt("Le café ouvre à huit heures.").
		Call("Read", tt.Object{"file_path": "/shop/billing/tax.go"}).Result("func parseHTTPHeader(max_retry_count int)").
		Bash("cat notes", "消費税の計算は切り捨てにする").Bash("env", "DEPLOY_TOKEN=hunter2hunter2").
		Edit("/shop/billing/tax.go").Compact(30_000)
	for i := range 40 {
		transcript.Bash(fmt.Sprint("make job", i), strings.Repeat(fmt.Sprintf("%d compiled the module without warnings\n", i), 9))
	}
	return transcript
}

func TestFindsByAnyKindOfWord(t *testing.T) {
	s := newSearched(t, shop())
	for query, want := range map[string]string{
		"parseHTTPHeader": "t2", "http header": "t2", "retries": "t2", "MAX_RETRY_COUNT": "t2", "billing/tax.go parse": "t2",
		"計算": "t4", "税": "t4", "cafe": "u1", "nowhere": "", "hunter2hunter2": "",
	} {
		if got := s.first(t, query); got.ID != want {
			t.Errorf("%q found %+v; want %s", query, got, want)
		}
	}
	if got := s.first(t, "parseHTTPHeader"); !got.Stale || got.Line != 2 || got.File != "/shop/billing/tax.go" {
		t.Errorf("got %+v", got)
	}
	if stored, _ := os.ReadFile(s.Index); strings.Contains(string(stored), "hunter2") {
		t.Error("the index holds a secret")
	}
}

func TestKeepsToTheBudgetWithoutNearDuplicates(t *testing.T) {
	s := newSearched(t, shop())
	if got := s.search(t, "compiled", 2000).Excerpts; len(got) != 1 {
		t.Errorf("%d excerpts that say the same", len(got))
	}
	for _, budget := range []int{1, 20, 40, 100, 300} {
		if got := s.search(t, "", budget); len(got.Excerpts) == 0 && budget >= 40 {
			t.Errorf("nothing in %d tokens", budget)
		}
	}
}

func TestTheIndexIsIncremental(t *testing.T) {
	transcript := shop().Call("Bash", tt.Object{"command": "slow"})
	s := newSearched(t, transcript)
	s.first(t, "tax")
	s.first(t, "tax")
	transcript.Result("lateResult").Save(t, s.Transcript)
	if got := s.first(t, "lateResult"); got.Line != 92 || len(s.offsets) != 2 || s.offsets[1] == 0 {
		t.Errorf("found %+v after reading from %v", got, s.offsets)
	}
}

func TestTheIndexIsRebuilt(t *testing.T) {
	s := newSearched(t, shop())
	for name, damage := range map[string]func(){
		"missing":     func() { _ = os.Remove(s.Index) },
		"overwritten": func() { tt.Write(t, s.Index, strings.Repeat("junk", 5000)) },
		"cut short":   func() { _ = os.Truncate(s.Index, 9000) },
	} {
		s.first(t, "cafe")
		if damage(); s.first(t, "cafe").ID != "u1" {
			t.Errorf("an index that was %s stayed so", name)
		}
	}
	tt.New(0).Prompt(strings.Repeat("otherSession ", 9000)).Save(t, s.Transcript)
	if s.first(t, "cafe").ID != "" || s.first(t, "otherSession").ID == "" {
		t.Error("a replaced transcript was not noticed")
	}
	s.Index = filepath.Join(s.Transcript, "nowhere")
	if s.first(t, "otherSession").ID == "" {
		t.Error("no answer without a place for the index")
	}
}

func TestSearchesAtOnce(t *testing.T) {
	s := newSearched(t, shop())
	var searches sync.WaitGroup
	for range 8 {
		searches.Go(func() {
			if got := s.first(t, "cafe"); got.ID != "u1" {
				t.Errorf("got %+v", got)
			}
		})
	}
	searches.Wait()
}

func TestTerms(t *testing.T) {
	want := []string{"getuserid", "get", "user", "id", "src", "a_bc", "bc", "go", "日", "本", "日本"}
	if got := distinctTerms("getUserID(src/_a_bc.go) 日本", 99); !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}

func FuzzQuery(f *testing.F) {
	for _, seed := range []string{`"`, "a AND OR NOT NEAR(", "terms: *", "'; DROP TABLE chunks; --", "\x00\xff", "_", "\u0301"} {
		f.Add(seed, 100)
	}
	f.Fuzz(func(t *testing.T, query string, budget int) {
		s := newSearched(t, tt.New(0).Prompt("drop the table"))
		if s.search(t, query, max(budget%5000, 1)); len(s.offsets) != 1 {
			t.Error("the query was taken for a damaged index")
		}
	})
}

func TestALockedIndexIsDoneWithoutAndAnOldOneIsRebuilt(t *testing.T) {
	s := newSearched(t, shop())
	s.first(t, "cafe")
	other, err := openDatabase(s.Index)
	if err != nil {
		t.Fatal(err)
	}
	other.script("UPDATE chunks SET text = 'leftByOldRules'; PRAGMA user_version = 0; BEGIN EXCLUSIVE")
	if got := s.first(t, "cafe"); other.err != nil || !strings.Contains(got.Text, "café") {
		t.Errorf("got %+v, %v", got, other.err)
	}
	other.close()
	s.first(t, "cafe")
	if stored, _ := os.ReadFile(s.Index); strings.Contains(string(stored), "leftByOldRules") {
		t.Error("the old text is still in the file")
	}
}
