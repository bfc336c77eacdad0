package pi

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// A tree is how the lines of a session follow from each other. When the user goes
// back to an earlier entry, that gets a second child, and nothing is deleted.
type tree struct {
	// parents has, for each line, the index of the one that it follows, or none.
	parents []int
	indexOf map[string]int
	// last is the index of the last entry.
	last int
	// partial is set when the start of the file was not read, so that a missing parent may be there.
	partial bool
	edits   []contextEdit
}

const none = -1

func newTree() *tree { return &tree{indexOf: map[string]int{}, last: none} }

// add links the next line. An entry whose parent is missing or damaged follows the entry before it.
func (t *tree) add(line []byte) {
	id, parentID, isRoot := linkIn(line)
	parent, known := t.indexOf[parentID]
	if isRoot || t.partial && !known && parentID != "" {
		parent = none
	} else if !known {
		parent = t.last
	}
	t.parents = append(t.parents, parent)
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	t.last = len(t.parents) - 1
	t.edits = append(t.edits, contextEditsIn(line, t.last)...)
	if id != "" {
		t.indexOf[id] = t.last
	}
}

// linkIn reads no further into a line than its ID and its parent's, which usually come first.
func linkIn(line []byte) (id, parentID string, isRoot bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(line), jsontext.AllowInvalidUTF8(true))
	_, err := decoder.ReadToken()
	for err == nil && (id == "" || parentID == "" && !isRoot) && decoder.PeekKind() == '"' {
		token, _ := decoder.ReadToken() // a fault comes up again with the value
		switch name, kind := token.String(), decoder.PeekKind(); {
		case name == "id" && kind == '"':
			token, err = decoder.ReadToken()
			id = token.String()
		case name == "parentId" && kind == '"':
			token, err = decoder.ReadToken()
			parentID = token.String()
		default:
			isRoot = isRoot || name == "parentId" && kind == 'n'
			err = decoder.SkipValue()
		}
	}
	return id, parentID, isRoot
}

// branch marks the lines that lead to a leaf. With no leaf, or an unknown one, they lead to the last entry.
func (t *tree) branch(leaf string) []bool {
	at, known := t.indexOf[leaf]
	if leaf == beforeFirstEntry {
		at = none
	} else if !known {
		at = t.last
	}
	marked := make([]bool, len(t.parents))
	for ; at != none; at = t.parents[at] {
		marked[at] = true
	}
	return marked
}

// beforeFirstEntry is the leaf that our extension names when the user has gone back to the very start.
const beforeFirstEntry = "root"
