package redact

import (
	"iter"
	"slices"
	"strings"
)

// This file finds the secrets that show by their own shape, or by their place in a command or an address.

// prefixes are how providers start their credentials, with the least length of the rest.
var prefixes = [...]struct {
	text string
	rest int
}{
	{"sk-", 20}, {"sk_live_", 10}, {"sk_test_", 10}, {"rk_live_", 10}, {"whsec_", 16},
	{"ghp_", 20}, {"gho_", 20}, {"ghu_", 20}, {"ghs_", 20}, {"ghr_", 20}, {"github_pat_", 20}, {"glpat-", 16},
	{"xoxb-", 10}, {"xoxp-", 10}, {"xoxa-", 10}, {"xapp-", 10}, {"AKIA", 16}, {"ASIA", 16}, {"AIza", 30}, {"ya29.", 20},
	{"npm_", 30}, {"pypi-", 40}, {"hf_", 30}, {"dop_v1_", 30}, {"shpat_", 20}, {"SG.", 40}, {"eyJ", 40},
	{"GOCSPX-", 20}, {"gsk_", 30}, {"xai-", 40}, {"dckr_pat_", 20}, {"hvs.", 20}, {"lin_api_", 30},
	{"AGE-SECRET-KEY-", 20}, {"hooks.slack.com/services/", 8},
}

func prefixed(text string, at, after, least int) span {
	escaped := at > 1 && text[at-2] == '\\'
	if at > 0 && isWord(text[at-1]) && !escaped {
		return span{}
	}
	end := runEnd(text, after,
		func(b byte) bool { return isWord(b) || b == '-' || b == '.' || b == '/' && text[after-1] == '/' })
	rest := strings.TrimRight(text[after:end], ".")
	// Words joined by dashes or underscores are a name, not a key.
	if len(rest) < least || !strings.ContainsAny(rest, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
		strings.ContainsAny(rest[len(rest)-min(len(rest), 16):], "-_") {
		return span{end, end}
	}
	return span{at, after + len(rest)}
}

func opaque(text string, start int) span {
	end := runEnd(text, start, func(b byte) bool { return isWord(b) || strings.IndexByte("-.+/=~", b) >= 0 })
	if value := text[start:end]; len(value) < 12 ||
		value == strings.ToLower(value) && !strings.ContainsAny(value, "0123456789") {
		return span{}
	}
	return span{start, end}
}

// An option takes a secret, in the command lines of some programs.
type option struct {
	flag     string
	programs []string
	// pair is set when the value is user:secret.
	pair bool
}

var options = [...]option{
	{" -u ", []string{"curl"}, true}, {" --user ", []string{"curl"}, true}, {" -a ", []string{"http "}, true},
	{" -a ", []string{"redis-cli"}, false}, {" -p", []string{"mysql", "mariadb"}, false},
	{" -p ", []string{"sshpass", " login", "mongo"}, false},
	{" -P ", []string{"sqlcmd", "mosquitto"}, false}, //nolint:misspell // a program's name
}

func (o option) secret(text string, at, after int) span {
	command := text[max(at-400, 0):at]
	command = strings.ReplaceAll(command, "\\\n", "")
	command = command[strings.LastIndexAny(command, "\n|;&")+1:]
	runs := func(program string) bool { return strings.Contains(command, program) }
	// A container's name can be that of a database, and there -p is a port.
	if !slices.ContainsFunc(o.programs, runs) || strings.Contains(command, "docker run") {
		return span{}
	}
	s := quotedAt(text, after)
	if s.end == 0 {
		s = span{after, runEnd(text, after, func(b byte) bool { return b > ' ' && b != '"' && b != '`' && b != '\\' })}
	}
	if colon := strings.IndexByte(text[s.start:s.end], ':'); o.pair && colon < 0 {
		return span{}
	} else if o.pair {
		s.start += colon + 1
	}
	if value := text[s.start:s.end]; isPlaceholder(value) || value[0] == '-' || !o.pair && len(value) < 4 {
		return span{}
	}
	return s
}

// quotedAt returns the inside of a quoted string that starts at an offset, perhaps escaped as in JSON.
func quotedAt(text string, start int) span {
	start = runEnd(text, start, func(b byte) bool { return b == '\\' })
	if start == len(text) || strings.IndexByte("\"'`", text[start]) < 0 {
		return span{}
	}
	quote := text[start]
	return span{start + 1, runEnd(text, start+1, func(b byte) bool { return b != quote && b != '\n' && b != '\\' })}
}

// inURL finds the password in scheme://user:password@host. It looks no further than the next address.
func inURL(text string, start int) span {
	if next := strings.Index(text[start:], "://"); next >= 0 {
		text = text[:start+next]
	}
	end := runEnd(text, start, func(b byte) bool { return b > ' ' && strings.IndexByte("\"'`\\<>", b) < 0 })
	user, rest, _ := strings.Cut(text[start:end], ":")
	at := strings.LastIndexByte(rest, '@')
	if at < 0 || strings.ContainsAny(user, "/?[") || isPlaceholder(rest[:at]) {
		return span{}
	}
	// In host:8080/a@b the colon starts a port.
	if port, _, hasPath := strings.Cut(rest[:at], "/"); hasPath && (isNumber(port) || isPlaceholder(port)) {
		return span{}
	}
	return span{end - len(rest), end - len(rest) + at}
}

// privateKey finds a PEM block, or what is shown of one, with or without line numbers.
func privateKey(text string, at, after int) span {
	window := max(at-40, 0)
	if begin := strings.LastIndex(text[window:at], "-----BEGIN "); begin >= 0 {
		end := runEnd(text, after, func(b byte) bool { return b == '-' || b == ' ' || b >= 'A' && b <= 'Z' })
		if closing := strings.Index(text[after:min(after+maxKey, len(text))], "-----END "); closing >= 0 {
			end = runEnd(text, after+closing, func(b byte) bool { return b == '-' || b == ' ' || b >= 'A' && b <= 'Z' })
			return span{window + begin, end}
		}
		return span{window + begin, end + keyLines(text[end:min(end+maxKey, len(text))], slices.All)}
	}
	closing := strings.LastIndex(text[window:at], "-----END ")
	if closing < 0 {
		return span{}
	}
	closing += window
	return span{closing - keyLines(text[max(closing-maxKey, 0):closing], slices.Backward), closing}
}

// maxKey is the length of the largest private key in use, with room for line numbers.
const maxKey = 16 << 10

// keyLines returns the length of the run of base64 lines that a text starts or ends with.
func keyLines(text string, order func([]string) iter.Seq2[int, string]) (length int) {
	separator := "\n"
	if !strings.Contains(text, separator) {
		separator = `\n`
	}
	passed := 0
	for _, line := range order(strings.Split(text, separator)) {
		data := strings.TrimSpace(strings.TrimLeft(line, " \t0123456789→:|>-"))
		isBase64 := !strings.ContainsFunc(data,
			func(r rune) bool { return r > '~' || !isWord(byte(r)) && !strings.ContainsRune("+/=", r) })
		if !isBase64 && passed > 0 {
			break
		}
		passed += len(line)
		if isBase64 && data != "" {
			length = passed
		}
		passed += len(separator)
	}
	return length
}
