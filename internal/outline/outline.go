// Package outline finds the names that source code declares. It goes by the keywords and
// the layout that most languages share, so it misses some, and it can read a part of a file.
package outline

import (
	"slices"
	"strings"
	"unicode"
)

var (
	modifiers = []string{
		"export", "default", "pub", "pub(crate)", "public", "private", "protected", "internal", "static", "async",
		"abstract", "final", "readonly", "override", "unsafe",
	}
	functions = []string{"func", "function", "fn", "fun", "def", "defp"}
	types     = []string{"class", "struct", "enum", "interface", "trait", "type", "module", "defmodule", "protocol"}
	variables = []string{"const", "let", "var", "val"}
	// statements can look like a member or a method, and are neither.
	statements = []string{"if", "for", "while", "switch", "catch", "return", "pass", "case", "end"}
)

// Of returns, for each line, the names that it declares: a function, a type or a
// member of one, something at the top level of the file, or what is imported by name.
func Of(lines []string) [][]string {
	declared := make([][]string, len(lines))
	// In a type or a group of declarations, the members are the lines that are indented as the first is.
	inGroup, memberIndent := false, 0
	inDocstring := false
	for i, line := range lines {
		code := strings.TrimSpace(line)
		if strings.Count(code, `"""`) == 1 {
			inDocstring = !inDocstring
		}
		if code == "" {
			continue
		}
		indent := strings.Index(line, code)
		if inGroup && memberIndent == 0 {
			memberIndent = indent
		}
		keyword, rest := firstWord(code)
		name := definedBy(keyword, rest, indent == 0)
		switch {
		case name != "":
			declared[i] = []string{name}
		case indent == 0 && (keyword == "import" || keyword == "from"):
			declared[i] = importedBy(code)
		case inGroup && !inDocstring && indent == memberIndent && indent > 0:
			declared[i] = memberIn(keyword, rest)
		}
		if indent == 0 {
			inGroup, memberIndent = opensGroup(keyword, code), 0
		}
	}
	return declared
}

// firstWord returns the first word of a line that is not a modifier, and what follows it.
func firstWord(code string) (word, rest string) {
	word, rest, _ = strings.Cut(code, " ")
	for slices.Contains(modifiers, word) {
		word, rest, _ = strings.Cut(rest, " ")
	}
	return word, rest
}

// definedBy returns the name of the function, type or variable that a line defines, or "".
func definedBy(keyword, rest string, topLevel bool) string {
	switch {
	case keyword == "func" && strings.HasPrefix(rest, "("): // a method, after its receiver
		_, rest, _ = strings.Cut(rest, ") ")
	case slices.Contains(functions, keyword), slices.Contains(types, keyword):
	case slices.Contains(variables, keyword) && (topLevel || strings.HasSuffix(rest, "=> {")):
	case topLevel && strings.HasPrefix(rest, "= "):
		rest = keyword + " ="
	default:
		return ""
	}
	name, after := leadingName(rest)
	// In a sentence that starts with such a word, no bracket or sign follows.
	if !strings.ContainsAny(after, "({=:<") {
		return ""
	}
	return name
}

// opensGroup reports whether a line at the top level is followed by members: those of a type, or of a list of
// constants, keys or imports.
func opensGroup(keyword, code string) bool {
	if slices.Contains(types, keyword) {
		return strings.HasSuffix(code, "{") || strings.HasSuffix(code, ":")
	}
	lists := slices.Contains(variables, keyword) || keyword == "import" || keyword == "from"
	return lists && (strings.HasSuffix(code, "(") || strings.HasSuffix(code, "{")) && !strings.Contains(code, "=>")
}

// memberIn returns the name with which a line of a group starts, unless the line is a sentence or a statement.
func memberIn(word, rest string) []string {
	name, after := leadingName(word)
	isSentence := len(strings.Fields(rest)) > 2 && !strings.ContainsAny(after+rest, "=(`;/")
	if name == "" || name[0] == '-' || isSentence && after != ":" || slices.Contains(statements, name) {
		return nil
	}
	return []string{name}
}

// importedBy returns the names in a line such as "from a import b, c" or "import { b, c } from 'a'".
func importedBy(code string) (names []string) {
	_, list, _ := strings.Cut(code, "import ")
	list, _, _ = strings.Cut(list, " from ")
	for item := range strings.SplitSeq(list, ",") {
		if name, _ := leadingName(strings.TrimPrefix(strings.TrimLeft(item, " {("), "type ")); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func leadingName(text string) (name, after string) {
	inName := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' }
	after = strings.TrimLeftFunc(text, inName)
	return text[:len(text)-len(after)], after
}
