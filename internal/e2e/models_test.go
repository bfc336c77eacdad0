package e2e

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	tt "should-compact/internal/transcripttest"
	"should-compact/seam"
)

func TestTheTableOfModelsAgreesWithClaudeCode(t *testing.T) {
	t.Parallel()
	for name := range strings.FieldsSeq(`haiku sonnet opus fable claude-haiku-4-5 claude-haiku-5-5 claude-sonnet-4-5 claude-sonnet-4-6
		claude-sonnet-5 claude-sonnet-5-5 claude-sonnet-5-6 claude-opus-4-5 claude-opus-4-6 claude-opus-4-7 claude-opus-4-8 claude-opus-5
		claude-opus-5-5 claude-opus-5-6 claude-fable-5 claude-fable-5-1 claude-fable-5-2 claude-mythos-5 claude-mythos-5-1 claude-mythos-5-2`) {
		t.Run(name, func(t *testing.T) {
			c := newStockClaude(t, currentClaude)
			costing := func(kind string) step {
				return step{text: "Done.", usage: tt.Object{"input_tokens": 0, "output_tokens": 0, kind: 150_000}}
			}
			c.model.script([]step{costing("input_tokens"), costing("cache_read_input_tokens")})
			c.start(name)
			c.prompt("One.", "Two.")
			output, _ := c.shown()
			var costs []float64
			window := 0
			for line := range strings.Lines(output) {
				var result struct {
					ModelUsage map[string]struct {
						CostUSD       float64
						ContextWindow int
					}
				}
				_ = json.Unmarshal([]byte(line), &result)
				for _, usage := range result.ModelUsage {
					costs, window = append(costs, usage.CostUSD), usage.ContextWindow
				}
			}
			facts, cacheRead := seam.ModelTable{}.Facts(name), (costs[1]-costs[0])/costs[0]
			const haikusCost = 0.075 // in dollars
			price := costs[0] / haikusCost
			if facts.Window != window || math.Abs(facts.CacheRead-cacheRead) > 0.001 || math.Abs(facts.Price-price) > 0.01 {
				t.Errorf("the table has %+v; the client has a window of %d, input at %.2f and a cache read at %.3f", facts, window, price, cacheRead)
			}
		})
	}
}
