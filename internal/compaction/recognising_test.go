package compaction

import (
	"testing"
	"time"
)

// The host's clock and ours are read at different moments, so its time for the start can be just before our request.
func TestACompactionThatBeganWithinASecondOfOurRequestIsOurs(t *testing.T) {
	for _, delay := range []time.Duration{-999 * time.Millisecond, 0, 500 * time.Millisecond} {
		done := Event{Kind: Compacted, Report: Report{Name: "done", Began: noon.Add(delay)}}
		s, got := after(reach(Requested), openCode, Event{Kind: HostCompacting, LastReply: "r1"}, done)
		if s.Last.Origin != ByIdle || got != "idle record notify restore" {
			t.Errorf("after %v: by %s, %s", delay, s.Last.Origin, got)
		}
	}
}

func TestAHookThatIsCalledAgainForAPlainSummaryBeginsAnother(t *testing.T) {
	asks := func(size int) Event { return Event{Kind: HostCompacting, LastReply: "r1", Begun: Begun{Tokens: size}} }
	if s, got := after(reach(Idle), hook, asks(140_000), asks(150_000)); s.Current.Tokens != 150_000 || got != "summarising summarise" {
		t.Errorf("%s at %d", got, s.Current.Tokens)
	}
}

func TestASummaryWithoutACheckpointReplacesNothing(t *testing.T) {
	if _, got := after(reach(Idle), pi, Event{Kind: HostCompacting, Begun: Begun{Summarised: true}}); got != "summarising summarise" {
		t.Error(got)
	}
}
