package summary

import (
	"testing"

	"should-compact/internal/checkpoint"
	"should-compact/internal/host"
	"should-compact/internal/host/claude"
	tt "should-compact/internal/transcripttest"
)

func TestDropped(t *testing.T) {
	var r checkpoint.Record
	transcript := tt.New(50_000).Prompt("keep prices in whole cents").Edit("/shop/cart.go").Edit("/shop/tax.go").Commit().Prompt("never touch the staging database")
	if _, err := (claude.Host{}).Read(transcript.File(t), host.ReadOptions{}, r.Add); err != nil {
		t.Fatal(err)
	}
	got := Dropped(r.Lists(nil), "Prices are now whole cents; see cart.go and commit 1a2b3c4.")
	for kind, want := range map[string]Share{"user_messages": {Count: 1, Of: 2}, "edited_files": {Count: 1, Of: 2}, "commits": {Of: 1}} {
		if got[kind] != want {
			t.Errorf("%s: got %+v; want %+v", kind, got[kind], want)
		}
	}
}
