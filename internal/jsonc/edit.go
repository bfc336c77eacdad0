package jsonc

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"should-compact/internal/disk"
)

const space = " \t\r\n"

// Quote returns s as a JSON string.
func Quote(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s) // invalid UTF-8 is replaced
	return string(quoted)
}

// Edit works out a change to a file. It is empty unless apply sets its After.
func Edit(path string, apply func(*Document, *disk.Change) error) (disk.Change, error) {
	change, err := disk.Begin(path, MaxSize)
	if err != nil {
		return change, err
	}
	d, err := Parse(change.Before)
	if err == nil {
		err = apply(d, &change)
	}
	if err != nil {
		return change, fmt.Errorf("%s was left as it is: %w", path, err)
	}
	return change, nil
}

// Set puts JSON text at a path, laid out like its neighbours. The path's parent
// must exist. In an array, any key but an existing index appends.
func (d *Document) Set(text string, path ...string) error {
	parentPath, key := path[:len(path)-1], path[len(path)-1]
	parent := d.find(parentPath)
	if kind := d.Kind(parentPath...); kind != '{' && kind != '[' {
		return fmt.Errorf("%q is not an object or an array", strings.Join(parentPath, "."))
	}
	c := open(parent)
	indent := strings.Repeat(d.unit, len(path))
	if c.len() > 0 {
		lead, _ := c.item(c.len() - 1)
		if own, found := indentOf(lead.BeforeExtra); found {
			indent = own
		}
	}
	value, err := d.layOut(text, indent)
	if err != nil {
		return err
	}
	if at := indexOf(parent, key); at >= 0 {
		_, old := c.item(at)
		old.Value = value.Value
		return nil
	}
	d.add(c, key, value, indent)
	return nil
}

func (d *Document) layOut(text, indent string) (hujson.Value, error) {
	formatted := jsontext.Value(text)
	if d.newline != "" && formatted.Kind() != '"' && formatted.IsValid() {
		if err := formatted.Indent(jsontext.WithIndentPrefix(indent), jsontext.WithIndent(d.unit)); err != nil {
			return hujson.Value{}, err
		}
	}
	return hujson.Parse(bytes.ReplaceAll(formatted, []byte("\n"), []byte(d.newline)))
}

// add appends an item. A comment after the last item stays where it is, and the
// white space before the closing bracket stays before the bracket.
func (d *Document) add(c container, key string, value hujson.Value, indent string) {
	comments := bytes.TrimRight(*c.closing(), space)
	before := slices.Concat(comments, hujson.Extra(d.newline+indent))
	*c.closing() = (*c.closing())[len(comments):]
	if c.len() == 0 {
		if len(comments) == 0 {
			*c.closing() = hujson.Extra(d.newline + strings.TrimSuffix(indent, d.unit))
		}
	} else if _, last := c.item(c.len() - 1); last.AfterExtra != nil {
		value.AfterExtra = hujson.Extra{} // the file uses trailing commas
	}
	if c.array != nil {
		value.BeforeExtra = before
		c.array.Elements = append(c.array.Elements, value)
		return
	}
	if d.newline != "" {
		value.BeforeExtra = hujson.Extra(" ")
	}
	name := hujson.Value{BeforeExtra: before, Value: hujson.Literal(Quote(key))}
	c.object.Members = append(c.object.Members, hujson.ObjectMember{Name: name, Value: value})
}

// Delete removes the value at a path, if there is one, and keeps the comments before it.
func (d *Document) Delete(path ...string) {
	if d.find(path) == nil {
		return
	}
	parent := d.find(path[:len(path)-1])
	c, at := open(parent), indexOf(parent, path[len(path)-1])
	lead, value := c.item(at)
	following := c.closing()
	if at+1 < c.len() {
		next, _ := c.item(at + 1)
		following = &next.BeforeExtra
	}
	comments := bytes.TrimRight(lead.BeforeExtra, space)
	if len(comments) > 0 && !bytes.HasSuffix(comments, []byte("*/")) &&
		!bytes.HasPrefix(bytes.TrimLeft(*following, " \t\r"), []byte("\n")) {
		comments = lead.BeforeExtra // a line comment needs its newline
	}
	*following = slices.Concat(comments, *following)
	if at > 0 && at+1 == c.len() {
		// The new last item takes over the choice of a trailing comma.
		_, previous := c.item(at - 1)
		if value.AfterExtra == nil {
			*following, previous.AfterExtra = slices.Concat(previous.AfterExtra, *following), nil
		} else if previous.AfterExtra == nil {
			previous.AfterExtra = hujson.Extra{}
		}
	}
	if c.array != nil {
		c.array.Elements = slices.Delete(c.array.Elements, at, at+1)
	} else {
		c.object.Members = slices.Delete(c.object.Members, at, at+1)
	}
}

// Blank returns the white space inside a container that holds nothing else,
// not even a comment.
func (d *Document) Blank(path ...string) (inside string, blank bool) {
	if kind := d.Kind(path...); kind != '{' && kind != '[' {
		return "", false
	}
	c := open(d.find(path))
	return string(*c.closing()), c.len() == 0 && len(bytes.Trim(*c.closing(), space)) == 0
}

// SetBlank puts back the white space of a container that is blank.
func (d *Document) SetBlank(inside string, path ...string) {
	if _, blank := d.Blank(path...); blank && strings.Trim(inside, space) == "" {
		*open(d.find(path)).closing() = hujson.Extra(inside)
	}
}

// A container is an object or an array.
type container struct {
	object *hujson.Object
	array  *hujson.Array
}

func open(value *hujson.Value) (c container) {
	c.object, _ = value.Value.(*hujson.Object)
	c.array, _ = value.Value.(*hujson.Array)
	return c
}

func (c container) len() int {
	if c.array != nil {
		return len(c.array.Elements)
	}
	return len(c.object.Members)
}

// item returns the node that an item starts with, and its value.
func (c container) item(i int) (lead, value *hujson.Value) {
	if c.array != nil {
		return &c.array.Elements[i], &c.array.Elements[i]
	}
	return &c.object.Members[i].Name, &c.object.Members[i].Value
}

// closing is what stands between the last item and the closing bracket.
func (c container) closing() *hujson.Extra {
	if c.array != nil {
		return &c.array.AfterExtra
	}
	return &c.object.AfterExtra
}
