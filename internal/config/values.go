package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"

	"should-compact/internal/tokens"
)

// A value is a setting that can be read from text.
type value interface {
	// set reads what a user typed.
	set(typed string) error
	// kinds lists the JSON types that a file may use, by jsonc's characters.
	kinds() string
	// get returns the value as JSON would hold it.
	get() any
}

const sizePattern = `[0-9]+([,_][0-9]{3})*((\.[0-9]+)? ?[kKmM])?`

type toggle bool

func (t *toggle) kinds() string { return "tf" }
func (t *toggle) get() any      { return bool(*t) }
func (t *toggle) set(typed string) error {
	switch strings.ToLower(typed) {
	case "1", "true", "yes", "on":
		*t = true
	case "0", "false", "no", "off":
		*t = false
	default:
		return fmt.Errorf("%q is neither true nor false", typed)
	}
	return nil
}

type text string

func (t *text) kinds() string { return `"` }
func (t *text) get() any      { return string(*t) }
func (t *text) set(typed string) error {
	*t = text(typed)
	return nil
}

// A Limit is a number of tokens above zero, or zero when it is not set.
type Limit int

func (l *Limit) kinds() string { return `0"n` }
func (l *Limit) get() any {
	if *l == 0 {
		return nil
	}
	return int(*l)
}

func (l *Limit) set(typed string) error {
	if typed == "null" {
		*l = 0
		return nil
	}
	n, err := tokens.Parse(typed)
	if err == nil && n == 0 {
		err = errors.New("it must be more than 0")
	}
	*l = Limit(n)
	return err
}

// JSONSchema describes the ways to write a limit.
func (Limit) JSONSchema() *jsonschema.Schema { return sizeSchema(1, sizePattern) }

func sizeSchema(least int, pattern string) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{
		{Type: "integer", Minimum: json.Number(strconv.Itoa(least)), Maximum: json.Number(strconv.Itoa(tokens.Max))},
		{Type: "string", Pattern: `^\s*(` + pattern + `)\s*$`},
		{Type: "null"},
	}}
}

// A Size is a number of tokens, which may be zero.
type Size int

func (s *Size) kinds() string { return `0"` }
func (s *Size) get() any      { return int(*s) }

func (s *Size) set(typed string) error {
	n, err := tokens.Parse(typed)
	*s = Size(n)
	return err
}

// JSONSchema describes the ways to write a size.
func (Size) JSONSchema() *jsonschema.Schema {
	s := sizeSchema(0, sizePattern)
	s.AnyOf = s.AnyOf[:2] // but not null
	return s
}

// A Threshold is a score.
type Threshold int

func (t *Threshold) kinds() string { return "0" }
func (t *Threshold) get() any      { return int(*t) }
func (t *Threshold) set(typed string) error {
	return setWhole((*int)(t), typed, 0, 10)
}

// Chars is a length of text that a host will take whole.
type Chars int

// maxChars is the length above which Claude Code passes on only a preview.
const maxChars = 10_000

func (c *Chars) kinds() string { return "0" }
func (c *Chars) get() any      { return int(*c) }
func (c *Chars) set(typed string) error {
	if n, err := tokens.Parse(typed); err == nil {
		typed = strconv.Itoa(n)
	}
	return setWhole((*int)(c), typed, 0, maxChars)
}

// Megabytes is an amount of disk space.
type Megabytes int

func (m *Megabytes) kinds() string          { return "0" }
func (m *Megabytes) get() any               { return int(*m) }
func (m *Megabytes) set(typed string) error { return setWhole((*int)(m), typed, 1, 1_000_000) }

// A Ratio is characters to a token.
type Ratio float64

func (r *Ratio) kinds() string          { return "0" }
func (r *Ratio) get() any               { return float64(*r) }
func (r *Ratio) set(typed string) error { return setNumber((*float64)(r), typed, 1, 10) }

func setNumber(to *float64, typed string, least, most float64) error {
	if n, err := strconv.ParseFloat(typed, 64); err == nil && n >= least && n <= most {
		*to = n
		return nil
	}
	return fmt.Errorf("%q is not a number from %g to %g, written like 3.5", typed, least, most)
}

func setWhole(to *int, typed string, least, most int) error {
	n, err := strconv.Atoi(typed)
	if err != nil || n < least || n > most {
		return fmt.Errorf("%q is not a whole number from %d to %d", typed, least, most)
	}
	*to = n
	return nil
}
