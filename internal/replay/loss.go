package replay

import (
	"hash/maphash"
	"iter"

	"should-compact/internal/names"
	"should-compact/session"
)

const (
	// lookahead is how many replies after a cut show what it cost.
	lookahead = 10
	// maxLost caps the cost of one cut, so that no single moment decides a comparison.
	maxLost = 30
	// maxNames is far more names than a context can hold.
	maxNames = 1 << 18
)

// lossCounter measures the carry-over of a cut after each reply: the code names that
// the next replies used in their calls, and had last seen before the cut.
type lossCounter struct {
	seed maphash.Seed
	// firstCut maps a name to the earliest cut that would lose it.
	firstCut map[uint64]int
	// reply numbers the latest reply, and lost counts for the cuts behind it.
	reply int
	lost  [lookahead + 1]int
}

// A costedStep comes with the carry-over of the cut that lies lookahead replies
// behind it, which is now known.
type costedStep struct {
	session.Step
	cost int
	// reused are the names that a reply used, and that the real context held.
	reused []reuse
}

// A reuse is a name, and the reply at which it was last seen.
type reuse struct {
	name string
	seen int
}

func (c *lossCounter) observe(step session.Step) costedStep {
	if len(c.firstCut) > maxNames || step.Kind == session.Compaction {
		clear(c.firstCut)
	}
	var reused []reuse
	switch step.Kind {
	case session.Prompt:
		// A prompt arrives after the cut behind the latest reply, and so survives it.
		c.see(names.In(step.Text), c.reply+1)
	case session.Reply:
		c.reply++
		c.lost[c.reply%len(c.lost)] = 0
		for i := range step.Calls {
			reused = c.use(names.InJSON(step.Calls[i].Input), reused)
		}
		c.see(names.In(step.Text), c.reply)
		for i := range step.Calls {
			c.see(names.In(step.Calls[i].Output), c.reply)
		}
	}
	// In a ring of lookahead+1 slots, the next one is that of the oldest cut.
	return costedStep{step, min(c.lost[(c.reply+1)%len(c.lost)], maxLost), reused}
}

func (c *lossCounter) see(found iter.Seq[string], cut int) {
	for name := range found {
		c.firstCut[maphash.String(c.seed, name)] = cut
	}
}

func (c *lossCounter) use(found iter.Seq[string], reused []reuse) []reuse {
	for name := range found {
		key := maphash.String(c.seed, name)
		if first, known := c.firstCut[key]; known {
			if first < c.reply {
				reused = append(reused, reuse{name, first})
			}
			for cut := max(first, c.reply-lookahead); cut < c.reply; cut++ {
				c.lost[cut%len(c.lost)]++
			}
		}
		c.firstCut[key] = c.reply
	}
	return reused
}
