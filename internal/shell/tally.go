package shell

import (
	"slices"
	"strings"
)

var (
	badCounts = []string{
		"failed", "failing", "fail", "fails", "failure", "failures", "error", "errors", "error(s)", "issue",
		"issues", "offense", "offenses", "violations",
	}
	goodCounts = []string{"passed", "passing", "pass", "succeeded", "successes"}
	// summaryWords are what else a closing count may talk about. A line with
	// other words is a log message that happens to hold a number.
	summaryWords = []string{
		"test", "tests", "spec", "specs", "example", "examples", "suite", "suites", "file", "files", "run", "runs",
		"ran", "assertion", "assertions", "skipped", "skip", "skips", "pending", "ignored", "todo", "total",
		"warning", "warnings", "warning(s)", "problem", "problems", "doctest", "doctests", "property", "properties",
		"excluded", "invalid", "deselected", "xfailed", "xpassed", "measured", "filtered", "out", "inspected",
		"detected", "checked", "source", "found", "executed", "with", "unexpected", "in", "of", "and", "duration",
		"time", "elapsed", "seconds", "sec", "s", "ms", "info", "inconclusive", "notrun", "completed",
		"autocorrectable", "correctable", "summary", "result", "build", "steps", "after", "informations", "locally",
	}
)

// tally reads a closing count such as "2 failed, 8 passed", "Failures: 0" or
// "# fail 3", in whichever order the tool writes numbers and words.
func tally(line string) (meaning, bool) {
	if len(line) > 160 {
		return 0, false
	}
	words := make([]string, 0, 16)
	for word := range strings.FieldsFuncSeq(line, separatesCounts) {
		word = strings.Trim(strings.ToLower(word), "(.-")
		if !strings.HasSuffix(word, "(s)") {
			word = strings.TrimRight(word, ").")
		}
		if word != "" && !isDigit(word[0]) && !slices.Contains(badCounts, word) && !slices.Contains(goodCounts, word) &&
			!slices.Contains(summaryWords, word) {
			return 0, false
		}
		words = append(words, word)
	}
	good := false
	for i, word := range words {
		isBad := slices.Contains(badCounts, word)
		if !isBad && !slices.Contains(goodCounts, word) {
			continue
		}
		switch count := countOf(words, i, labelled(line, word)); {
		case count == "":
		case isBad && count != "0":
			return verdict, true
		case isBad || count != "0":
			good = true
		}
	}
	return passed, good
}

func separatesCounts(r rune) bool {
	switch r {
	case ' ', '\t', ',', ';', ':', '=', '|', '#', '[', ']':
		return true
	}
	return r > '~'
}

// labelled reports whether the word is written as a label, before its number.
func labelled(line, word string) bool {
	line = strings.ToLower(line)
	return strings.Contains(line, word+": ") || strings.Contains(line, word+"=")
}

func countOf(words []string, at int, labelled bool) string {
	isCount := func(i int) bool {
		return i >= 0 && i < len(words) && words[i] != "" && strings.Trim(words[i], "0123456789") == ""
	}
	switch {
	case isCount(at+1) && (labelled || at == 0):
		return words[at+1]
	case isCount(at - 1):
		return words[at-1]
	case isCount(at-2) && strings.HasPrefix(words[at-1], "test"):
		return words[at-2]
	}
	return ""
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }
