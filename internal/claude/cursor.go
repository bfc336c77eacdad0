package claude

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/tokens"
)

// A cursor reads one JSON text in a single pass. Fields change type between
// releases of the client, so a value of an unexpected type reads as zero;
// only broken syntax sets err.
type cursor struct {
	decoder jsontext.Decoder
	source  bytes.Buffer
	scratch []byte
	err     error
}

func (c *cursor) reset(text []byte) {
	c.source, c.err = *bytes.NewBuffer(text), nil
	c.decoder.Reset(&c.source, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func (c *cursor) peek() jsontext.Kind { return c.decoder.PeekKind() }

// raw returns the next value as it is written.
func (c *cursor) raw() []byte {
	value, err := c.decoder.ReadValue()
	if err != nil {
		c.err = err
	}
	return value
}

// members calls read with each name of an object. read consumes the value or
// leaves it to be skipped.
func (c *cursor) members(read func(name []byte)) {
	c.within('{', '}', func() {
		name := c.raw()
		if len(name) < 2 {
			return
		}
		before := c.decoder.InputOffset()
		if read(name[1 : len(name)-1]); c.decoder.InputOffset() == before {
			c.raw()
		}
	})
}

// elements calls read to consume each value of an array.
func (c *cursor) elements(read func()) { c.within('[', ']', read) }

func (c *cursor) within(opening, closing jsontext.Kind, read func()) {
	if c.peek() != opening {
		c.raw()
		return
	}
	c.token()
	for c.err == nil && c.peek() != closing {
		read()
	}
	c.token()
}

func (c *cursor) token() {
	if _, err := c.decoder.ReadToken(); err != nil {
		c.err = err
	}
}

func (c *cursor) text() string {
	value := c.raw()
	switch {
	case len(value) < 2 || value[0] != '"':
		return ""
	case bytes.IndexByte(value, '\\') < 0:
		return string(value[1 : len(value)-1])
	}
	// The only error left is invalid UTF-8, which has been replaced.
	c.scratch, _ = jsontext.AppendUnquote(c.scratch[:0], value)
	return string(c.scratch)
}

// scalar returns a string's text or a number's digits.
func (c *cursor) scalar() string {
	if c.peek() == '0' {
		return string(c.raw())
	}
	return c.text()
}

func (c *cursor) count() int {
	n, err := strconv.ParseFloat(string(c.raw()), 64)
	if err != nil || n < 0 {
		return 0
	}
	return int(min(n, tokens.Max))
}

func (c *cursor) flag() bool { return string(c.raw()) == "true" }

// field returns one string member of an object.
func (c *cursor) field(want string) (value string) {
	c.members(func(name []byte) {
		if string(name) == want {
			value = c.text()
		}
	})
	return value
}
