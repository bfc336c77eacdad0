package config

import (
	"encoding/json"
	"fmt"
	"strings"

	"should-compact/internal/disk"
	"should-compact/internal/jsonc"
)

// Set works out the change to a file that gives a setting what was typed for it.
// Unless it is the user's own file, it refuses what a project may not set.
func Set(path, key, typed string, usersOwn bool) (disk.Change, error) {
	f, err := fieldNamed(new(defaults()).fields(), key)
	if err != nil {
		return disk.Change{}, err
	}
	if typed = strings.TrimSpace(typed); typed == "" {
		return disk.Change{}, fmt.Errorf("%s: the value is empty; `config unset` removes a setting", key)
	}
	if err := f.value.set(typed); err != nil {
		return disk.Change{}, fmt.Errorf("%s: %w", key, err)
	}
	switch {
	case !usersOwn && f.personal:
		return disk.Change{}, fmt.Errorf("%s is only allowed in your own config.jsonc, not in a project's file", key)
	case !usersOwn && f.optIn && f.value.get() == true:
		return disk.Change{}, fmt.Errorf("a project's file can turn %s off, but not on", key)
	}
	value, err := json.Marshal(f.value.get())
	if err != nil {
		return disk.Change{}, err
	}
	return jsonc.Edit(path, func(d *jsonc.Document, change *disk.Change) error {
		err := d.Set(string(value), key)
		change.After = d.Bytes()
		return err
	})
}

// Unset works out the change that takes a setting out of a file. A key that is there can always be removed.
func Unset(path, key string) (disk.Change, error) {
	change, err := jsonc.Edit(path, func(d *jsonc.Document, change *disk.Change) error {
		if d.Kind(key) != 0 {
			d.Delete(key)
			change.After = d.Bytes()
		}
		return nil
	})
	if err == nil && change.Empty() {
		_, err = fieldNamed(new(defaults()).fields(), key)
	}
	return change, err
}
