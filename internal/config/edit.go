package config

import (
	"encoding/json"
	"fmt"
	"slices"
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
	return edit(path, func(d *jsonc.Document) error { return d.Set(string(value), key) })
}

// Unset works out the change that takes a setting out of a file. A key that is there can always be removed.
func Unset(path, key string) (disk.Change, error) {
	return edit(path, func(d *jsonc.Document) error {
		if slices.Contains(d.Keys(), key) {
			d.Delete(key)
			return nil
		}
		_, err := fieldNamed(new(defaults()).fields(), key)
		return err
	})
}

func edit(path string, apply func(*jsonc.Document) error) (disk.Change, error) {
	change, err := disk.Begin(path, jsonc.MaxSize)
	if err != nil {
		return change, err
	}
	d, err := jsonc.Parse(change.Before)
	if err != nil {
		return change, fmt.Errorf("%s was left as it is: %w", path, err)
	}
	untouched := d.Bytes()
	err = apply(d)
	change.After = d.Bytes()
	if slices.Equal(change.After, untouched) {
		change.After = change.Before
	}
	return change, err
}
