package seam

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// ModelFacts describe the models whose names contain some text. Zero is not known.
type ModelFacts struct {
	// Window is in tokens, and so is Threshold, at which Claude Code compacts it well short of that.
	Window, Threshold int
	// Price is that of input, relative to the other models', and CacheRead that of cached input relative to Price.
	Price, CacheRead float64
}

// A ModelTable maps part of a name, in lower case, to what is known of the models that have it.
type ModelTable map[string]ModelFacts

// largeThreshold is where Claude Code compacts a 1M model. It calls that an experiment, so accounts may differ.
const largeThreshold = 367_000

// largeWindowMark ends the name of a model that is asked for with the large window.
const largeWindowMark = "[1m]"

// usualModels is as Claude Code 2.1.358 reported them in December 2026, for a context of 150,000 tokens.
// A family's row describes its newest member, and the longer names say how older ones differ.
func usualModels() ModelTable {
	return ModelTable{
		"haiku":  {Window: largeWindow, Price: 1, CacheRead: 0.1},
		"sonnet": {Window: largeWindow, Price: 4, CacheRead: 0.05},
		"opus":   {Window: largeWindow, Price: 8, CacheRead: 0.05},
		"fable":  {Window: largeWindow, Price: 16, CacheRead: 0.025},
		"mythos": {Window: largeWindow, Price: 16, CacheRead: 0.025},

		"claude-3":   {Window: standardWindow, CacheRead: 0.1},
		"haiku-4":    {Window: standardWindow, Price: 2},
		"sonnet-4":   {Window: standardWindow, Price: 6, CacheRead: 0.1},
		"sonnet-5":   {CacheRead: 0.1},
		"sonnet-5-5": {CacheRead: 0.05},
		"sonnet-5-6": {CacheRead: 0.05},
		"opus-4":     {Window: standardWindow, Price: 10, CacheRead: 0.1},
		"opus-4-7":   {Window: largeWindow},
		"opus-4-8":   {Window: largeWindow},
		"opus-5":     {Price: 10, CacheRead: 0.1},
		"opus-5-5":   {Price: 8, CacheRead: 0.05},
		"opus-5-6":   {Price: 8, CacheRead: 0.05},
		"fable-5":    {Price: 20, CacheRead: 0.1},
		"fable-5-1":  {CacheRead: 0.025},
		"fable-5-2":  {Price: 16, CacheRead: 0.025},
		"mythos-5":   {Price: 20, CacheRead: 0.1},
		"mythos-5-1": {CacheRead: 0.025},
		"mythos-5-2": {Price: 16, CacheRead: 0.025},
	}
}

// Facts looks a model up in the table, and for what that lacks in the built-in one. The longest match wins.
func (t ModelTable) Facts(model string) (facts ModelFacts) {
	model = strings.ToLower(model)
	if strings.HasSuffix(model, largeWindowMark) {
		facts.Window = largeWindow
	}
	dashed := strings.ReplaceAll(model, ".", "-") // gateways write a version as 4.7
	unknownFamily := ModelTable{"claude-": {Window: standardWindow, CacheRead: 0.1}}
	for _, table := range [...]ModelTable{t, usualModels(), unknownFamily} {
		for _, part := range slices.SortedFunc(maps.Keys(table), longestFirst) {
			if row := table[part]; strings.Contains(model, part) || strings.Contains(dashed, part) {
				facts.Window = cmp.Or(facts.Window, row.Window)
				facts.Threshold = cmp.Or(facts.Threshold, row.Threshold)
				facts.Price = cmp.Or(facts.Price, row.Price)
				facts.CacheRead = cmp.Or(facts.CacheRead, row.CacheRead)
			}
		}
	}
	if facts.Window >= largeWindow {
		facts.Threshold = cmp.Or(facts.Threshold, largeThreshold)
	}
	return facts
}

func longestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

// BaseName returns a model's name without the mark of a large window, as replies give it.
func BaseName(model string) string { return strings.TrimSuffix(model, largeWindowMark) }

// LargeFacts is [ModelTable.Facts] for a model that has been given the large window.
func (t ModelTable) LargeFacts(model string) ModelFacts { return t.Facts(model + largeWindowMark) }
