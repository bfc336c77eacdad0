// Package shape works out what a call is for when its tool is an extension's or a server's, and so has a name
// that no host defines. It goes by the form of the input and the result. Start at [Reader.Recognise].
package shape

import (
	"slices"
	"strings"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/session"
)

// A Reader follows the calls of one session, in order.
type Reader struct {
	// listed is what the model has said to the tools that keep lists, and has been told by them.
	listed strings.Builder
	// running are the IDs of the subagents that have not been seen to end.
	running []string
}

// A use is a call with its parts decoded.
type use struct {
	*session.Call
	// words are those of the tool's name, without its server's.
	words []string
	// details is what the tool stored beside its result. The model has not seen that, so none of it may be quoted.
	input, details object
}

// Recognise fills in a call that has its result. One of no known shape is left as it is, and is kept as text.
func (r *Reader) Recognise(call *session.Call, details []byte) {
	u := use{Call: call, words: wordsOf(call.Tool), input: decode([]byte(call.Input)), details: decode(details)}
	if u.asQuestion() || u.asChange() || r.asChecklist(u) || r.asDelegation(u) {
		call.Outward = false
	}
}

func wordsOf(tool string) []string { return plain.Words(tool[max(strings.LastIndex(tool, "__"), 0):]) }

func (u use) isNamed(words ...string) bool {
	return slices.ContainsFunc(u.words, func(word string) bool { return slices.Contains(words, word) })
}

// outwardVerbs are the words by which a tool's name says that it changes something.
var outwardVerbs = []string{
	"add", "append", "approve", "archive", "assign", "cancel", "close", "create", "delete", "deploy", "insert",
	"invite", "merge", "notification", "notify", "pay", "post", "publish", "push", "refund", "remove", "reply", "save",
	"schedule", "send", "set", "submit", "transition", "trigger", "update", "upload", "write",
}

// ActsOutward reports whether a tool that we know only by its name, such as a server's, may have
// done something outside the project that must not be done twice.
func ActsOutward(tool string) bool {
	u := use{words: wordsOf(tool)}
	return !u.isNamed("get", "list") && u.isNamed(outwardVerbs...)
}

// An object has its members' names in lower case and without separators, so that oldText is old_text.
type object map[string]any

var separators = strings.NewReplacer("_", "", "-", "")

func objectOf(value any) object {
	members, _ := value.(map[string]any)
	o := object{}
	for name, member := range members {
		o[strings.ToLower(separators.Replace(name))] = member
	}
	return o
}

func decode(data []byte) object { return objectOf(host.DecodeAs[any](data)) }

func (o object) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return o[name] != nil })
}

// text returns the first of some members that is a text.
func (o object) text(names ...string) string {
	for _, name := range names {
		if text, _ := o[name].(string); text != "" {
			return text
		}
	}
	return ""
}

func (o object) isSet(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return o[name] == true })
}

// list returns the first of some members that is a list. A model may give a list as JSON text, or only its one item.
func (o object) list(names ...string) (items []object, found bool) {
	for _, name := range names {
		value := o[name]
		if text, isText := value.(string); isText {
			value = host.DecodeAs[any]([]byte(text))
		}
		switch value := value.(type) {
		case map[string]any:
			return []object{objectOf(value)}, true
		case []any:
			for _, item := range value {
				items = append(items, objectOf(item))
			}
			return items, true
		}
	}
	return nil, false
}

// textsIn returns all the texts in a decoded value.
func textsIn(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		for _, member := range value {
			texts = append(texts, textsIn(member)...)
		}
	}
	return texts
}

func inputTexts(call *session.Call) string {
	return strings.Join(textsIn(host.DecodeAs[any]([]byte(call.Input))), "\n")
}
