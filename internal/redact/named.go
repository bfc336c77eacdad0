package redact

import (
	"slices"
	"strings"
)

// This file finds the secrets that are given a name: in an env file, YAML, XML, a
// connection string, source code, an option or a sentence. The same names label
// types, variables and fields, so the value has to look like a secret too.

// stems are parts of the names that can stand for a secret.
var stems = [...]string{"pass", "pwd", "secret", "token", "key", "credential", "auth", "sig="}

// A class is what a name stands for.
type class uint8

const (
	harmless class = iota
	// anyKey is a name such as CACHE_KEY, whose value is a secret only if it looks random.
	anyKey
	key
	// password is chosen by a person, and may look like anything.
	password
)

var (
	// suffixes may follow the telling word of a name.
	suffixes = []string{
		"prod", "production", "dev", "development", "staging", "test", "local", "live", "old", "new", "backup",
		"primary", "secondary", "admin", "value", "base", "b", "hex", "raw", "str", "string", "data",
	}
	// keyKinds come before "key" in the name of one that is secret.
	keyKinds = []string{
		"api", "access", "secret", "private", "encryption", "signing", "master", "account", "license", "app", "auth",
		"client", "jwt", "hmac", "subscription", "service", "role", "shared", "admin", "deploy",
	}
	// ordinary words are types, settings and examples that follow such names in code.
	ordinary = []string{
		"string", "required", "optional", "undefined", "null", "none", "true", "false", "text", "boolean", "number",
		"unknown", "disabled", "enabled", "default", "example", "changeme", "redacted", "hidden", "test", "secret",
		"base64", "sha256", "sha512", "argon2", "argon2id", "pbkdf2", "bcrypt", "aes256",
	}
)

// wordsOf cuts a name at punctuation, digits and inner capitals, in lower case.
func wordsOf(name string) (words []string) {
	start := 0
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && isLetter(name[i])
		if letter && (i == 0 || name[i] >= 'a' || name[i-1] < 'a') {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		start = i
		if !letter {
			start++
		}
	}
	return words
}

func classOf(name string) class {
	words := wordsOf(name)
	for len(words) > 1 && slices.Contains(suffixes, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	last := words[len(words)-1]
	ends := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(last, ending) })
	}
	switch {
	case ends("password", "passwd", "passphrase"), last == "pwd" && name != "PWD",
		last == "pass" && len(words) > 1 && name == strings.ToUpper(name):
		return password
	case ends("secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "credentials"),
		last == "key" && len(words) > 1 && slices.Contains(keyKinds, words[len(words)-2]):
		return key
	case last == "key", last == "auth", last == "pass", last == "sig", last == "credential":
		return anyKey
	}
	return harmless
}

// A binding is how a value is tied to its name.
type binding uint8

const (
	unbound  binding = iota
	assigned         // name = value or name: value, which is code as often as not
	tight            // name=value
	tagged           // <name>value
	flagged          // --name value
	spoken           // name is value, or name value
	listed           // ("name", "value"), which may as well be two names
)

// named returns the secret that follows the name around a stem.
func named(text string, at, after int) span {
	inName := func(b byte) bool { return isWord(b) || b == '-' }
	start := runStart(text, at, inName)
	end := runEnd(text[:min(at+64, len(text))], after-1, inName)
	name := text[start:end]
	how, from := bindingAfter(text, start, end)
	if how == unbound {
		return span{}
	}
	c := classOf(name)
	if c == harmless {
		return span{}
	}
	if s := quotedAt(text, from); s.end > 0 {
		value := text[s.start:s.end]
		if !c.fitsQuoted(value, how) || how == listed && !fitsAfterName(text[max(start-1, 0):end], value) {
			return span{}
		}
		return s
	}
	// In an env file a value runs to the end of its word; elsewhere punctuation ends it.
	variable := name == strings.ToUpper(name) && how != spoken && !strings.HasSuffix(text[:start], ";")
	stops := "\"'`\\<"
	if !variable || how != tight {
		stops += ",;&"
	}
	// Its start is enough to judge by, and a text without spaces must not be read to its end for each name.
	const judged = 256
	inValue := func(b byte) bool { return b > ' ' && strings.IndexByte(stops, b) < 0 }
	to := runEnd(text[:min(from+judged, len(text))], from, inValue)
	value := strings.TrimRight(text[from:to], ".,;)]}")
	endsLine := from+len(value) == len(text) || strings.IndexByte("\r\n\\", text[from+len(value)]) >= 0
	literal := how == tagged || how == flagged && endsLine || variable && (how == tight || endsLine) ||
		how == tight && strings.HasSuffix(text[:start], ";") ||
		how != spoken && endsLine && len(value) >= 8 && value == strings.ToLower(value)
	if !c.fitsBare(value, literal, how) {
		return span{}
	}
	return span{from, from + len(strings.TrimRight(text[from:runEnd(text, to, inValue)], ".,;)]}"))}
}

// bindingAfter reads what follows a name, and returns where its value would start.
func bindingAfter(text string, start, end int) (how binding, from int) {
	skip := func(from int, bytes string) int {
		return runEnd(text, from, func(b byte) bool { return strings.IndexByte(bytes, b) >= 0 })
	}
	from = skip(end, "\"'\\] \t")
	rest := text[from:min(from+48, len(text))]
	// The value can be a member of its own, as in Kubernetes or in XML attributes.
	if next := strings.TrimLeft(rest, ", \r\n\t\""); from > end || next != rest {
		if member, found := strings.CutPrefix(next, "value"); found && strings.IndexAny(member, `:="`) == 0 {
			return tagged, skip(skip(from+len(rest)-len(member), `"`), ":= ")
		}
	}
	// It can be the next argument of a call, or the next word of a command that is given as a list.
	if strings.HasPrefix(rest, ",") && strings.IndexAny(text[end:], `"'\`) == 0 {
		if next := skip(from+1, " \t\r\n"); quotedAt(text, next).end > 0 {
			return listed, next
		}
	}
	// A type can stand between a name and its value.
	if typed, _, found := strings.Cut(rest, " = "); found && typed != "" && strings.Count(typed, " ") <= 1 &&
		!strings.ContainsAny(typed, "\n(),;=\"'") && quotedAt(text, from+len(typed)+3).end > 0 {
		return assigned, from + len(typed) + 3
	}
	switch {
	case rest == "", strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"):
		return unbound, from
	case strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "=>"):
		return assigned, skip(from+2, " ")
	case rest[0] == '=' && from == end && !strings.HasPrefix(rest, "= "):
		return tight, from + 1
	case rest[0] == '=', rest[0] == ':':
		return assigned, skip(from+1, " \t")
	case rest[0] == '>' && from == end && strings.HasSuffix(text[:start], "<"):
		return tagged, from + 1
	case rest[0] == '(' && strings.HasPrefix(text[start:], "set"):
		return assigned, from + 1
	case from == end || text[end] != ' ':
		return unbound, from
	case strings.HasPrefix(text[start:], "--"):
		return flagged, end + 1
	case strings.HasPrefix(rest, "is "):
		return spoken, from + 3
	}
	return spoken, end + 1
}

func (c class) fitsQuoted(value string, how binding) bool {
	switch {
	case isPlaceholder(value), isPath(value),
		strings.Contains(value, " ") && (how != flagged && how != tight || c != password):
		return false
	case c == password:
		return len(value) >= 4 && (how != spoken || !isName(value))
	}
	return isRandom(value) || c == key && how != spoken && len(value) >= 8 && !isName(value)
}

// fitsAfterName tells a secret from the next name in a list. name includes the byte before it. A plain
// word counts only after the name of a setting, such as DB_PASSWORD, db.password or --password.
func fitsAfterName(name, value string) bool {
	isConstant := !strings.ContainsFunc(value, func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') })
	if isName(value) || isConstant || value[0] == '-' {
		return false
	}
	isSetting := name == strings.ToUpper(name) || strings.Contains(name, ".") || strings.Contains(name, "--")
	return isSetting || isRandom(value) || strings.ContainsAny(value, "0123456789!@#%^")
}

// fitsBare judges a value without quotes. literal says that its place leaves no doubt that it is no code.
func (c class) fitsBare(value string, literal bool, how binding) bool {
	switch {
	case isPlaceholder(value), len(value) < 4, isPath(value), value[0] == '-', strings.ContainsAny(value, "(["):
		return false
	case isRandom(value):
		return c != anyKey || how != spoken && strings.Count(value, "-") < 5
	case c == anyKey, c == key && (len(value) < 8 || isNumber(value)):
		return false
	case literal:
		return !isName(value) || c == password && !strings.ContainsAny(value, "_.") && value == strings.ToLower(value)
	}
	// A person's password usually has a digit or a sign, which a word of prose or code has not.
	return c == password && len(value) >= 6 && strings.ContainsAny(value, "0123456789!@#%^") && !isName(value) &&
		!isNumber(value)
}

// isRandom reports whether a value changes between capitals, small letters and digits as no name or word does.
func isRandom(value string) bool {
	changes, digits := 0, false
	for i := 1; i < len(value); i++ {
		a, b := value[i-1], value[i]
		digits = digits || isDigit(b)
		if isDigit(a) && isLetter(b) || isLetter(a) && isDigit(b) || isLetter(a) && isLetter(b) && a >= 'a' && b < 'a' {
			changes++
		}
	}
	return len(value) >= 12 && !isPath(value) && (digits && 5*changes >= len(value) || 3*changes >= len(value))
}

// isName reports whether a value is words joined as in code or prose: sameOrigin, base64-encoded, cfg.Token.
func isName(value string) bool {
	joined := strings.ContainsAny(value, "-_.") || len(wordsOf(value)) > 1 && !isDigit(value[len(value)-1])
	signs := strings.ContainsFunc(value, func(r rune) bool {
		return r <= '~' && !isWord(byte(r)) && !strings.ContainsRune("-.?:", r)
	})
	return joined && !signs && !isRandom(value) && !isDigit(value[len(value)-1])
}

func isPath(value string) bool {
	return strings.Contains(value, "://") || strings.IndexAny(value, "/~.") == 0
}

// isPlaceholder reports whether a value only stands for a secret.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	return value == "" || strings.IndexByte("$<{%*[&", value[0]) >= 0 || slices.Contains(ordinary, lower) ||
		strings.Contains(lower, "password") && !strings.ContainsAny(value, "0123456789") ||
		strings.HasPrefix(lower, "your") || strings.Contains(lower, "xxx") || strings.Contains(value, "...") ||
		strings.Contains(value, "REDACTED") || value[0] > '~'
}

func isNumber(value string) bool { return strings.Trim(value, "0123456789_.") == "" }
