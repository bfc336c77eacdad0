// Package schema holds the JSON Schemas of should-compact's formats. They are
// reflected from the Go types and committed beside this file, where editors and
// other programs can use them; [Validate] checks a document against one.
package schema

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	reflector "github.com/invopop/jsonschema"
	"github.com/santhosh-tekuri/jsonschema/v5"
)

//go:embed *.json
var committed embed.FS

// Reflect returns the schema of a Go value's type. An open schema allows
// properties that the type does not have.
func Reflect(title string, value any, open bool) ([]byte, error) {
	r := reflector.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: open}
	r.Mapper = func(t reflect.Type) *reflector.Schema {
		if t == reflect.TypeFor[jsontext.Value]() {
			return &reflector.Schema{Description: "Any JSON value."}
		}
		return nil
	}
	reflected := r.Reflect(value)
	reflected.Title = title
	data, err := json.MarshalIndent(reflected, "", "  ")
	return append(data, '\n'), err
}

// Validate checks a JSON document against the committed schema of that name.
func Validate(name string, document []byte) error {
	source, err := committed.ReadFile(name + ".json")
	if err != nil {
		return fmt.Errorf("there is no schema %q", name)
	}
	compiled, err := jsonschema.CompileString("schema:"+name, string(source))
	if err != nil {
		return err
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	if decoder.More() {
		return errors.New("not valid JSON: there is more after the first value")
	}
	err = compiled.Validate(value)
	if fault, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		for len(fault.Causes) > 0 {
			fault = fault.Causes[0]
		}
		where := strings.ReplaceAll(strings.TrimPrefix(fault.InstanceLocation, "/"), "/", ".")
		return fmt.Errorf("does not fit the %s schema: %s", name, strings.TrimPrefix(where+": "+fault.Message, ": "))
	}
	return err
}
