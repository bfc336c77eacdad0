package store

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"should-compact/internal/disk"
)

const (
	// version is that of every JSON format in the store.
	version     = 1
	maxDocument = 64 << 20
)

var errCorrupt = errors.New("corrupt")

// A document is a pointer to a stored format that embeds [Versioned].
type document[T any] interface {
	*T
	stamp() *int
}

// Versioned is embedded in each stored format.
type Versioned struct {
	Version int `json:"version"`
}

func (v *Versioned) stamp() *int { return &v.Version }

// load reads a document. It leaves a missing or corrupt one at its zero value.
func load[T any, D document[T]](path string, into D) ([]byte, error) {
	data, err := disk.Read(path, maxDocument)
	if disk.Missing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if json.Unmarshal(data, into) == nil && *into.stamp() == version {
		return data, nil
	}
	*into = *new(T)
	var header Versioned
	if json.Unmarshal(data, &header) == nil && header.Version > version {
		return nil, fmt.Errorf("%s was %w", path, disk.ErrNewer)
	}
	return nil, errCorrupt
}

// read returns a document without locking or repairing anything.
func read[T any, D document[T]](path string) (value T, err error) {
	_, err = load(path, D(&value))
	if errors.Is(err, errCorrupt) {
		err = nil
	}
	return value, err
}

// update changes a document, while holding the lock of its folder.
func update[T any, D document[T]](s Store, path string, change func(D)) error {
	return s.locked(filepath.Join(filepath.Dir(path), "lock"), func() error {
		value := D(new(T))
		before, err := load(path, value)
		if errors.Is(err, errCorrupt) {
			err = s.backUpDamaged(path)
		}
		if err != nil {
			return err
		}
		change(value)
		after, err := encode(value)
		if err != nil || bytes.Equal(before, after) {
			return err
		}
		return disk.Replace(path, after, 0o600, false)
	})
}

// encode returns a document as one line.
func encode(value interface{ stamp() *int }) ([]byte, error) {
	*value.stamp() = version
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	return append(data, '\n'), err
}
