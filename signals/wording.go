package signals

import (
	"slices"
	"strings"
	"unicode"

	"should-compact/internal/plain"
)

// wording is what a step's text suggests. Apart from asks, it rests on the phrases
// of a few languages, so each rule that uses it has a structural path as well.
type wording struct {
	asks      bool // ends on a question
	intends   bool // announces a change that it has yet to make
	drops     bool // gives up an approach
	explains  bool // gives a reason
	diagnoses bool // names the cause of a fault
	complains bool // reports that something does not work
	testsNext bool // names testing as the next thing to do
	unsolved  bool // admits that the work is not done
	finishes  bool // says that it is
	dismisses bool // calls a failure old or expected
	waits     bool // ends by waiting for something else
	assents   bool // opens by agreeing
	objects   bool // opens by taking issue
	offers    bool // asks whether to make a change
}

// searchedBytes is how much of each end of a text is searched for phrases, and opening how much of
// its start for an outcome.
const searchedBytes, opening = 400, 160

// SpeaksOfGivingUp reports whether a reply has a phrase for dropping an approach. A reply
// that has none, and discards no change, is never an [Abandoned] seam.
func SpeaksOfGivingUp(reply string) bool {
	lower := ends(reply)
	return slices.ContainsFunc(booksFor(lower), func(book *phrasebook) bool { return mentions(lower, book.dropping) })
}

// Explains reports whether a reply has a phrase that gives a reason, names a fault's cause or drops an approach.
func Explains(reply string) bool {
	lower := ends(reply)
	return slices.ContainsFunc(booksFor(lower), func(book *phrasebook) bool {
		return mentions(lower, book.reasons) || mentions(lower, book.diagnosing) || mentions(lower, book.dropping)
	})
}

func readReply(text string, closing bool) (w wording) {
	if text == "" {
		return w
	}
	lower := ends(text)
	w.asks = closing && asks(text)
	start := plain.Head(lower, opening)
	for _, book := range booksFor(lower) {
		drops := mentions(lower, book.dropping)
		w.drops = w.drops || drops
		reasoned := drops &&
			(mentions(lower, book.reasons) || strings.ContainsAny(strings.TrimRight(lower, ": \n"), ":—"))
		// In a long report the phrase is as likely to be about something else.
		w.explains = w.explains || reasoned && (len(text) <= searchedBytes || strings.Contains(lower, "approach"))
		w.dismisses = w.dismisses || mentions(start, book.dismissing) && !mentions(lower, book.doubting)
		w.diagnoses = w.diagnoses || mentions(lower, book.diagnosing)
		if closing {
			w.testsNext = w.testsNext || leadsTo(lower, book.intentions, book.testing)
			w.offers = w.offers || w.asks && leadsTo(plain.Foot(lower, opening), book.offers, book.changes)
			w.unsolved = w.unsolved || mentions(lower, book.unfinished) || mentions(start, book.fallingShort)
			w.waits = w.waits || !w.asks && opensASentence(plain.Foot(lower, opening), book.waiting)
			w.finishes = w.finishes || mentions(start, book.finished)
		} else {
			w.intends = w.intends || mentions(lower, book.announcements) ||
				leadsTo(lower, book.intentions, book.changes)
		}
	}
	w.dismisses = w.dismisses && !w.intends
	return w
}

func readPrompt(text string) wording {
	lower, w := ends(text), wording{asks: asks(text)}
	for _, book := range booksFor(lower) {
		w.complains = w.complains || complains(lower, book)
		w.objects = w.objects || plain.StartsWith(lower, book.objections...)
		w.assents = w.assents || plain.StartsWith(lower, book.assents...)
	}
	return w
}

func complains(lower string, book *phrasebook) bool {
	for sentence := range strings.FieldsFuncSeq(lower, func(r rune) bool { return strings.ContainsRune(".!?;\n", r) }) {
		for _, phrase := range book.complaining {
			rest, found := after(sentence, phrase)
			if found && !mentions(sentence[:len(sentence)-len(rest)], book.supposing) {
				return true
			}
		}
	}
	return false
}

func opensASentence(lower string, phrases []string) bool {
	endsASentence := func(r rune) bool { return strings.ContainsRune(".!;\n—*", r) }
	for sentence := range strings.FieldsFuncSeq(lower, endsASentence) {
		if plain.StartsWith(strings.TrimSpace(sentence), phrases...) {
			return true
		}
	}
	// A script without spaces can have the verb anywhere.
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		return phrase[0] > unicode.MaxASCII && strings.Contains(lower, phrase)
	})
}

func booksFor(text string) []*phrasebook {
	books := []*phrasebook{&english}
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }) {
		for i := range otherLanguages {
			books = append(books, &otherLanguages[i])
		}
	}
	return books
}

func ends(text string) string {
	if len(text) > 2*searchedBytes {
		text = plain.Head(text, searchedBytes) + "\n" + plain.Foot(text, searchedBytes)
	}
	return strings.ReplaceAll(strings.ToLower(text), "’", "'")
}

// asks reports whether the last line holds a question mark that ends a sentence.
func asks(text string) bool {
	text = strings.TrimSpace(text)
	line := plain.Foot(text[strings.LastIndexByte(text, '\n')+1:], searchedBytes)
	return strings.HasSuffix(strings.TrimRight(line, `*_)"' `), "?") || strings.Contains(line, "? ") ||
		strings.ContainsAny(line, "？؟")
}

// leadsTo looks for one of the verbs close behind one of the phrases.
func leadsTo(lower string, phrases, verbs []string) bool {
	for _, phrase := range phrases {
		for rest, found := after(lower, phrase); found; rest, found = after(rest, phrase) {
			if mentions(plain.Head(rest, 24), verbs) {
				return true
			}
		}
	}
	return false
}

func mentions(lower string, phrases []string) bool {
	for _, phrase := range phrases {
		if _, found := after(lower, phrase); found {
			return true
		}
	}
	return false
}

// after returns the text behind the first word that starts with phrase.
func after(lower, phrase string) (string, bool) {
	for {
		before, rest, found := strings.Cut(lower, phrase)
		inWord := before != "" && isWordByte(before[len(before)-1])
		if !found || !inWord || phrase[0] > unicode.MaxASCII {
			return rest, found
		}
		lower = rest
	}
}

func isWordByte(b byte) bool { return b >= 'a' && b <= 'z' || b == '_' }
