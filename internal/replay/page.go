package replay

import (
	"bytes"
	_ "embed" // for the page
	"fmt"
	"html/template"
	"path/filepath"
	"slices"

	"should-compact/internal/disk"
	"should-compact/internal/plain"
	"should-compact/internal/tokens"
)

//go:embed page.html
var pageSource string

const (
	pageColumns = 400
	// MaxCharts is how many sessions of a history are drawn, the largest first.
	MaxCharts = 20
)

type page struct {
	Overview, Assumptions, Savings string
	Comparisons                    []comparison
	// Sessions lists them all, and Charts are those of the first.
	Sessions []Session
	Charts   []chart
}

type chart struct {
	Session
	Description string
	Columns     []column
	Events      []column
	Top         int
}

// Height returns a size as a percentage of the chart's height.
func (c chart) Height(size int) float64 { return float64(min(1000*size/c.Top, 1000)) / 10 }

// SavePage writes a history as one web page that needs no other file and no script, but never over a transcript.
func (b Batch) SavePage(path string, h History) error {
	extension := filepath.Ext(path)
	if extension == ".jsonl" || extension == ".gz" || slices.Contains(b.Transcripts, path) {
		return fmt.Errorf("--html names the page to write, and %s looks like a transcript", path)
	}
	p := page{Comparisons: comparisons(h, len(h.Sessions) > 1), Assumptions: assumptions, Savings: savings(h.Savings)}
	sessions := slices.DeleteFunc(slices.Clone(h.Sessions), func(s Session) bool { return s.Peak == 0 })
	slices.SortStableFunc(sessions, func(a, b Session) int { return b.Peak - a.Peak })
	if len(h.Sessions) > 1 {
		p.Overview, p.Sessions = overview(h), sessions
	}
	for _, s := range sessions[:min(len(sessions), MaxCharts)] {
		all := events(s)
		p.Charts = append(p.Charts, chart{s, describeSession(s), columns(s, pageColumns),
			all[:min(len(all), maxEvents)], max(top(s), s.Budget)})
	}
	parsed, err := template.New("page").Funcs(template.FuncMap{
		"short": tokens.Short, "plain": plain.Text, "share": share, "base": plain.Base,
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := parsed.Execute(&out, p); err != nil {
		return err
	}
	return disk.Rewrite(path, out.Bytes())
}
