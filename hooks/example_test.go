package hooks_test

import (
	"fmt"
	"log"
	"strings"

	"should-compact/hooks"
)

func ExampleAssess() {
	payload, err := hooks.ReadPayload(strings.NewReader(`{
		"hook_event_name": "PreCompact", "trigger": "auto",
		"transcript_path": "../testdata/fixtures/failure-behind-tail/transcript.jsonl"}`))
	if err != nil {
		log.Fatal(err)
	}
	p := hooks.CurrentProcess()
	p.Getenv = func(string) string { return "" } // leave the user's own settings out of it
	judgement, err := hooks.Assess(p, payload, hooks.Options{Flags: map[string]string{"wall": "200k"}}, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(judgement.Assessment)
	fmt.Println("blocked:", judgement.Block)
	// Output:
	// 3/10 hold: the tests failed
	// blocked: true
}
