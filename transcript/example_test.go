package transcript_test

import (
	"fmt"
	"log"

	"should-compact/seam"
	"should-compact/session"
	"should-compact/signals"
	"should-compact/transcript"
)

const file = "../testdata/fixtures/plan-approved/transcript.jsonl"

func ExampleReadTail() {
	tail, err := transcript.ReadTail(file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(seam.Assess(seam.MomentOf(signals.Read(tail), tail, seam.Limits{Wall: 200_000})))
	// Output: 9/10 compact: the plan is approved and on disk
}

func ExampleRead() {
	_, err := transcript.Read(file, func(step session.Step) bool {
		for _, call := range step.Calls {
			fmt.Println(call.Line, call.Tool)
		}
		return true
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 2 Read
	// 4 Write
	// 6 ExitPlanMode
}
