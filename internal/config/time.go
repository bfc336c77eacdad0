package config

import (
	"fmt"
	"strings"
	"time"

	"github.com/invopop/jsonschema"
)

const durationPattern = `0|([0-9]+(\.[0-9]+)? ?(ms|s|m|h) ?)+`

// A Duration is typed with its unit, as in 45s or 10m.
type Duration time.Duration

func (d *Duration) kinds() string { return `"` }
func (d *Duration) get() any      { return d.String() }
func (d *Duration) set(typed string) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(typed, " ", ""))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration: write it with a unit, like 45s or 10m", typed)
	}
	*d = Duration(parsed)
	return nil
}

func (d Duration) String() string {
	return strings.Replace(strings.Replace(time.Duration(d).String(), "m0s", "m", 1), "h0m", "h", 1)
}

// JSONSchema describes how a duration is written.
func (Duration) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Pattern: `^\s*(` + durationPattern + `)\s*$`}
}

// A Delay is a [Duration] that can also be off.
type Delay Duration

// Never is the delay that is typed as off.
const Never Delay = -1

func (d *Delay) kinds() string { return `"` }
func (d *Delay) get() any      { return d.String() }
func (d *Delay) set(typed string) error {
	if typed == "off" {
		*d = Never
		return nil
	}
	return (*Duration)(d).set(typed)
}

func (d Delay) String() string {
	if d == Never {
		return "off"
	}
	return Duration(d).String()
}

// JSONSchema describes how a delay is written.
func (Delay) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Pattern: `^\s*(off|` + durationPattern + `)\s*$`}
}
