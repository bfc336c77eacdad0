package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"should-compact/internal/engine"
	"should-compact/internal/plain"
	"should-compact/internal/tokens"
)

// printEntries prints decisions and compactions as a table.
func printEntries(out io.Writer, entries []engine.Entry) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TIME\tSESSION\tEVENT\tRULE OR ORIGIN\tSIZE\tBUDGET\tSCORE\tSINCE LAST\tTOOK\tKEPT\tNOTES")
	for _, e := range entries {
		event, cause := e.Action, e.Rule
		score, since := "–", "–"
		if e.IsCompaction() {
			event, cause = "COMPACTION", string(e.Origin)
		}
		if e.Agent != "" {
			event = "subagent " + strings.ToLower(event)
		}
		if e.Score != nil {
			score = fmt.Sprint(*e.Score)
		}
		if e.Since != nil {
			since = (time.Duration(*e.Since) * time.Second).String()
		}
		took, kept := "–", tokens.ShortOr(e.Kept, "–")
		if e.Milliseconds != nil {
			took = (time.Duration(*e.Milliseconds) * time.Millisecond).String()
		}
		if e.Kept > 0 && e.Tokens > 0 {
			kept += " (" + tokens.Percent(e.Kept, e.Tokens) + ")"
		}
		cells := []string{e.Time.Local().Format(time.DateTime), plain.Head(e.Session, 12), event, cause,
			tokens.ShortOr(e.Tokens, "–"), tokens.ShortOr(e.Budget, "–"), score, since, took, kept, notes(e)}
		for i := range cells {
			cells[i] = plain.Line(cells[i], 300)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	printLastInventory(out, entries)
	return nil
}

// printLastInventory says what a session's last compaction kept and cut, if it had a full checkpoint.
func printLastInventory(out io.Writer, entries []engine.Entry) {
	for _, e := range slices.Backward(entries) {
		if !e.IsCompaction() || e.Agent != "" {
			continue
		}
		if e.Inventory != nil {
			fmt.Fprintln(out, "\nThe checkpoint of the last compaction (`recall` finds what it cut):")
			for _, row := range e.Inventory.Rows() {
				fmt.Fprintf(out, "  %-11s %s\n", row[0], row[1])
			}
		}
		return
	}
}

func notes(e engine.Entry) string {
	var all, dropped []string
	if e.Opinion != nil {
		all = append(all, "second opinion: "+e.Opinion.String())
	}
	if e.Note != nil {
		all = append(all, describeNote(e))
	}
	for _, kind := range slices.Sorted(maps.Keys(e.Dropped)) {
		if share := e.Dropped[kind]; share.Count > 0 {
			dropped = append(dropped,
				fmt.Sprintf("%d of %d %s", share.Count, share.Of, strings.ReplaceAll(kind, "_", " ")))
		}
	}
	for _, note := range [...]struct {
		applies bool
		text    string
	}{
		{e.Why != "", e.Why}, {e.DryRun, "dry run"}, {e.NoSummary, "no summary"},
		{e.Agent != "", "agent " + e.Agent}, {e.Unseen, "the gate was not asked"},
		{e.Pruned, "pruned, no summary"},
		{e.Messages > 0, plain.Count(e.Messages, "message") + " replaced"}, {e.Model != "", e.Model},
		{dropped != nil, "the summary dropped " + strings.Join(dropped, ", ")},
		{len(e.Dropped) > 0 && dropped == nil, "the summary dropped nothing"},
	} {
		if note.applies {
			all = append(all, note.text)
		}
	}
	return strings.Join(all, "; ")
}

func describeNote(e engine.Entry) string {
	note := e.Note
	if note.Input+note.CacheRead+note.CacheWrite+note.Output == 0 {
		return string(note.Outcome) + "; the client reported no cost"
	}
	return fmt.Sprintf("%s; it cost %s cached tokens, %s others in and %s out", note.Outcome,
		tokens.Short(note.CacheRead), tokens.Short(note.Input+note.CacheWrite), tokens.Short(note.Output))
}
