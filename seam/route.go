package seam

import (
	"cmp"
	"math"

	"should-compact/internal/tokens"
	"should-compact/session"
	"should-compact/signals"
)

// A Tier is a class of model.
type Tier string

// The tiers.
const (
	Default     Tier = "default"
	Strong      Tier = "strong"
	Cheap       Tier = "cheap"
	LongContext Tier = "long_context"
)

// Advice says what kind of model the next turn calls for.
type Advice struct {
	Pressure *float64 `json:"pressure" jsonschema:"nullable" jsonschema_description:"The size of the context over its wall."`
	Tier     Tier     `json:"tier" jsonschema:"enum=default,enum=strong,enum=cheap,enum=long_context"`
	Reason   string   `json:"reason"`
	Model    string   `json:"model,omitempty" jsonschema_description:"The model that the settings give this tier, if any."`
}

// Thresholds of routing, in tokens unless named otherwise.
const (
	highPressure = 0.75
	// heavyEvidence is the results and attachments of the last steps that make a turn evidence-heavy.
	heavyEvidence = 30_000
	smallContext  = 50_000
	shortPrompt   = 100
)

// Route advises on the moment at the end of a tail.
func Route(m Moment, tail session.Tail) Advice {
	var advice Advice
	pressure := 0.0
	if m.Size > 0 && m.Limits.Wall > 0 {
		pressure = math.Round(1000*float64(m.Size)/float64(m.Limits.Wall)) / 1000
		advice.Pressure = &pressure
	}
	evidence, demanding := 0, false
	for _, step := range tail.Steps {
		evidence += step.Added
		if step.Kind == session.Prompt {
			demanding = step.Plan || step.Added > shortPrompt
		}
	}
	e := m.Evidence
	planned := e.Seam != nil &&
		(e.Seam.Boundary == signals.PlanningToImplementation || e.Seam.Boundary == signals.ResearchToPlanning)
	switch {
	case e.ActiveError != nil:
		advice.Tier, advice.Reason = Strong, "stuck on an error: "+e.ActiveError.What
	case pressure >= highPressure || e.Signals(m.Size, m.Limits.Wall).AtTheWall:
		advice.Tier, advice.Reason = Strong, "a compaction is near, and the summary will rest on this turn"
	case evidence >= heavyEvidence:
		advice.Tier, advice.Reason = LongContext,
			"the last steps brought in "+tokens.Short(evidence)+" tokens of evidence"
	case m.Size > 0 && m.Size < smallContext && e.OpenCall == nil && e.UnsavedEdit == nil && !planned && !demanding:
		advice.Tier, advice.Reason = Cheap, "a short request in a small context, with nothing in flight"
	default:
		advice.Tier, advice.Reason = Default, "nothing calls for another model"
	}
	return advice
}

// A Switch is a proposal to run a turn on another model.
type Switch struct {
	From, To string
	// Window is that of To if the host knows it, or zero.
	Window int
	Size   int
	// Warm is set when From still has the context in its prompt cache.
	Warm bool
}

// The usual turn.
const turnSteps, stepInput, stepOutput = 5, 1000, 500

// Objection returns the reason not to make the switch, or "". models are the user's own facts, and may be nil.
func (s Switch) Objection(models ModelTable) string {
	from, to := models.Facts(s.From), models.Facts(s.To)
	switch window := cmp.Or(s.Window, to.Window); {
	case window == 0 || s.Size == 0:
		return "it is not known whether the context fits " + s.To
	case s.Size >= window-signals.Margin:
		return "the context is too large for " + s.To
	case !s.Warm:
		return ""
	}
	if from.Price == 0 || to.Price == 0 {
		from.Price, to.Price = 1, 1
	}
	size := float64(s.Size)
	// A cheaper model saves the difference. Any other is there to get it right first time, and so save a turn.
	saved := from.turnCost(size)
	if to.Price < from.Price {
		saved -= to.turnCost(size)
	}
	lost := (tokens.CacheWriteCost - cmp.Or(to.CacheRead, tokens.UsualCacheReadCost)) * size * to.Price
	if lost > saved {
		return "the prompt cache would cost more to rebuild on " + s.To + " than the switch saves"
	}
	return ""
}

func (f ModelFacts) turnCost(size float64) float64 {
	reread := cmp.Or(f.CacheRead, tokens.UsualCacheReadCost) * size
	step := reread + tokens.CacheWriteCost*stepInput + tokens.OutputCost*stepOutput
	return turnSteps * step * f.Price
}
