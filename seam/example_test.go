package seam_test

import (
	"fmt"

	"should-compact/seam"
	"should-compact/session"
	"should-compact/signals"
)

func ExampleDecide() {
	commit := session.Call{Action: session.Shell, Target: "git commit -qam 'Sum the items'", Outcome: session.Done}
	tail := session.Tail{Steps: []session.Step{{Kind: session.Reply, Tokens: 130_000, Calls: []session.Call{commit}}}}
	moment := seam.MomentOf(signals.Read(tail), tail, seam.Limits{Wall: 200_000, Budget: 120_000})
	assessment := seam.Assess(moment)
	decision := seam.Decide(moment, assessment.Score, seam.CompactRequest{Threshold: 4})
	fmt.Println(assessment)
	fmt.Println(decision.Block, decision.Reason)
	// Output:
	// 8/10 compact: the work is committed
	// false a score of 8 reaches the bar of 8
}
