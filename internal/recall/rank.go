package recall

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"sync"

	"should-compact/internal/names"
)

// The weights of what speaks for an excerpt, each of which lies between 0 and 1.
const (
	matchWeight     = 1.0
	recencyWeight   = 0.6
	fitWeight       = 0.8
	editWeight      = 0.1
	retrievalWeight = 0.05
	noveltyWeight   = 0.4
	// halfAge is the age, in lines, at which recency counts half.
	halfAge = 40
	// alike is the share of an excerpt's terms from which another makes it redundant.
	alike = 0.8
)

// A rankedCandidate is a candidate while the bundle is being filled.
type rankedCandidate struct {
	*candidate
	base  float64
	names []string
	terms []string
}

// choose fills a budget. The best match comes first; after it, each choice is the
// excerpt that adds the most, counting only the names that the bundle lacks.
func choose(found []*candidate, t task, maxTokens int) (chosen []*candidate) {
	slices.SortStableFunc(found, func(a, b *candidate) int { return cmp.Compare(b.match, a.match) })
	contenders := make([]*rankedCandidate, len(found))
	for i, c := range found {
		base := editWeight*c.editAffinity + retrievalWeight*math.Min(float64(c.retrieved)/3, 1)
		if c.match > 0 {
			base += matchWeight * c.match / found[0].match
		}
		if c.isOwn {
			base += recencyWeight * halfAge / float64(halfAge+c.age)
		}
		own := names.Distinct(c.file + " " + c.text)
		contenders[i] = &rankedCandidate{candidate: c, base: base, names: own}
	}
	room, held := 4*maxTokens-len(bundleHeading)-1, map[string]bool{}
	var taken []*rankedCandidate
	for len(contenders) > 0 {
		at := 0
		if len(taken) > 0 {
			at = best(contenders, t, held)
		}
		next := contenders[at]
		contenders = slices.Delete(contenders, at, at+1)
		if len(taken) == 0 {
			next.fit(room)
		}
		if size := len(next.excerpt().String()); size <= room && next.text != "" && !next.repeats(taken) {
			room -= size
			taken = append(taken, next)
			chosen = append(chosen, next.candidate)
			for _, name := range next.names {
				held[name] = true
			}
			contenders = slices.DeleteFunc(contenders, func(c *rankedCandidate) bool { return len(c.text) > room })
		}
	}
	return chosen
}

func best(contenders []*rankedCandidate, t task, held map[string]bool) (at int) {
	highest := -1.0
	for i, c := range contenders {
		fit, novelty := t.names.Gain(c.names, held)
		if score := c.base + fitWeight*fit/(fit+2) + noveltyWeight*novelty/(novelty+5); score > highest {
			at, highest = i, score
		}
	}
	return at
}

// positions are line numbers and times, which are all that differs between many a pair of excerpts.
var positions = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*\d+\b|\b\d+:\d+|:\d+\b|\b\d+(\.\d+)?m?s\b`)
})

// repeats reports whether an excerpt that was taken says nearly the same.
func (c *rankedCandidate) repeats(taken []*rankedCandidate) bool {
	c.terms = distinctTerms(positions().ReplaceAllString(c.text, " "), chunkBytes)
	slices.Sort(c.terms)
	return slices.ContainsFunc(taken, func(other *rankedCandidate) bool {
		shared := 0
		for _, term := range c.terms {
			if _, found := slices.BinarySearch(other.terms, term); found {
				shared++
			}
		}
		return float64(shared) >= alike*float64(len(c.terms))
	})
}
