package tokens

import (
	"math"
	"slices"

	"should-compact/session"
)

// Bytes to a token. Code takes 2.2 to 2.5 on newer models, and up to 3.5 on older ones.
const (
	usualBytesPerToken                     = 2.5
	fewestBytesPerToken, mostBytesPerToken = 2.0, 3.5
	// encodedBytesPerToken is for hashes and base64, on any model.
	encodedBytesPerToken = 1.4
)

// A Density learns how many bytes the session's model takes for a token, from
// how much its context grew over large results.
type Density struct {
	samples []float64
	// previous is the size after the last reply, and resultBytes all that has been sent since, if that was only text.
	previous, resultBytes int
	model                 string
	// overhead is the tokens of the system prompt and tools: the input of the latest context's first model call,
	// less opening, which estimates the conversation before that call.
	overhead, opening int
	opened            bool
}

// Add follows one step.
func (d *Density) Add(step *session.Step) {
	const largeResult, maxSamples = 4000, 50
	d.noteOverhead(step)
	if step.Kind != session.Reply {
		d.resultBytes = 0
		return
	}
	if step.Model != d.model {
		d.samples, d.resultBytes, d.model = nil, 0, step.Model
	}
	if growth := step.Tokens - step.Written - d.previous; d.resultBytes >= largeResult && growth > 0 {
		d.samples = append(d.samples[max(len(d.samples)+1-maxSamples, 0):], float64(d.resultBytes)/float64(growth))
	}
	d.previous, d.resultBytes = step.Tokens, 0
	for i := range step.Calls {
		if step.Calls[i].Media || step.Tokens == 0 {
			d.resultBytes = 0
			return
		}
		d.resultBytes += len(step.Calls[i].Output)
	}
}

func (d *Density) noteOverhead(step *session.Step) {
	if step.Kind == session.Compaction {
		d.opening, d.opened = 0, false
	}
	switch {
	case d.opened: // it is known for this context
	case step.Kind == session.Reply && step.Tokens > 0:
		d.overhead, d.opened = max(step.Tokens-step.Written-d.opening, 0), true
	default:
		// Added counts four bytes to a token.
		d.opening += int(float64(step.Added) * 4 / d.BytesPerToken())
	}
}

// Overhead estimates the tokens that every request has besides the conversation: the system prompt and the tools.
func (d *Density) Overhead() int { return d.overhead }

// BytesPerToken returns the rate for ordinary text.
func (d *Density) BytesPerToken() float64 {
	const leastSamples = 3
	if len(d.samples) < leastSamples {
		return usualBytesPerToken
	}
	median := slices.Sorted(slices.Values(d.samples))[len(d.samples)/2]
	return min(max(median, fewestBytesPerToken), mostBytesPerToken)
}

// Tokens estimates what a text takes on the session's model.
func (d *Density) Tokens(text string) int {
	return d.TokensIn(Weigh(text, d.BytesPerToken()))
}

// TokensIn estimates what so many bytes of ordinary text take on the session's model.
func (d *Density) TokensIn(bytes int) int {
	return int(math.Ceil(float64(bytes) / d.BytesPerToken()))
}

// Weigh returns the bytes of ordinary text that take as many tokens as this one.
func Weigh(text string, bytesPerToken float64) int {
	const shortestEncoded = 32
	inRun := func(b byte) bool { return b-'0' < 10 || b|0x20-'a' < 26 || b == '+' || b == '/' || b == '=' }
	encoded := 0
	// Every long run has a byte at one of these places, and most runs that are found there are short.
	for at := shortestEncoded - 1; at < len(text); at += shortestEncoded {
		start := at
		for start >= 0 && inRun(text[start]) {
			start--
		}
		for at < len(text) && inRun(text[at]) {
			at++
		}
		if at-start <= shortestEncoded {
			continue
		}
		digits := 0
		for _, b := range []byte(text[start+1 : at]) {
			if b-'0' < 10 {
				digits++
			}
		}
		if run := at - start - 1; digits*16 >= run { // a path or a name has fewer digits
			encoded += run
		}
	}
	return len(text) + int(float64(encoded)*(bytesPerToken/encodedBytesPerToken-1))
}
