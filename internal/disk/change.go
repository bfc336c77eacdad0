package disk

import (
	"bytes"
	"fmt"
	"os"
)

// A Change is an edit to a user's file that can be shown before it is made.
// Nil content means that the file does not exist.
type Change struct {
	Path          string
	Before, After []byte
}

// Begin reads a file as the start of a change that changes nothing yet.
func Begin(path string, limit int64) (Change, error) {
	data, err := Read(path, limit)
	switch {
	case Missing(err):
		return Change{Path: path}, nil
	case err != nil:
		return Change{Path: path}, err
	}
	data = append([]byte{}, data...)
	return Change{Path: path, Before: data, After: data}, nil
}

// Empty reports whether the change would leave the file as it is.
func (c Change) Empty() bool {
	return bytes.Equal(c.Before, c.After) && (c.Before == nil) == (c.After == nil)
}

// Apply makes the change, unless someone else has written the file meanwhile.
func (c Change) Apply() error {
	if c.Empty() {
		return nil
	}
	if now, _ := os.ReadFile(c.Path); !bytes.Equal(now, c.Before) {
		return fmt.Errorf("%s changed while it was being edited; try again", c.Path)
	}
	if c.After != nil {
		return Rewrite(c.Path, c.After)
	}
	target, err := resolve(c.Path)
	if err != nil {
		return err
	}
	return os.Remove(target)
}
