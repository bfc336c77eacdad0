package cut

import (
	"strings"
	"testing"
)

func TestACutFallsBetweenWords(t *testing.T) {
	got := Middle(strings.Repeat("several words ", 100), 0, 100, "m1")
	if want := "several words several words several\n[1.4 KB left out here: id m1]\nseveral words "; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAFailureKeepsWhatFollowsItAndTheEndAndTheStart(t *testing.T) {
	noise := strings.Repeat("fine\n", 100)
	got := AroundFailures("start\n"+noise+"FAIL a\nwhy\n"+noise+"end", 125, "L2")
	want := "start\n[98 lines left out here: id L2]\nfine\nfine\nFAIL a\nwhy\n" + noise[:55] + "[82 lines left out here: id L2]\n" + noise[:35] + "end"
	if got != want {
		t.Errorf("got %q", got)
	}
}
