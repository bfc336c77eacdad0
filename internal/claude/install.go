package claude

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"should-compact/internal/disk"
	"should-compact/internal/jsonc"
	"should-compact/internal/tokens"
	"should-compact/seam"
)

// An Installation describes how we should be registered.
type Installation struct {
	// Binary is the absolute path that the client will run.
	Binary  string
	Observe bool
	// Window is the auto-compact window to set; zero leaves the client's timing alone.
	Window int
}

// Install works out the change that registers us in a settings file.
func Install(path string, want Installation) (disk.Change, error) {
	return edit(path, func(d *jsonc.Document, r receipt, change *disk.Change) error {
		if !r.Has("v") && change.Before == nil {
			r.Set("file", "absent")
		} else if len(bytes.TrimSpace(change.Before)) == 0 {
			r.Set("file", string(change.Before))
		}
		r.Set("v", receiptVersion)
		if r.Del("observe"); want.Observe {
			r.Set("observe", "1")
		}
		name := binaryName(want.Binary)
		err := errors.Join(r.enter(d, "{}"), addHooks(d, r, want.Binary), arm(d, r, want.Window), r.enter(d, "{}", "env"))
		if err != nil {
			return err
		}
		if r.Del("name"); name != productName {
			r.Set("name", name)
		}
		err = d.Set(jsonc.Quote(r.Encode()), "env", receiptVariable)
		change.After = d.Bytes()
		return err
	})
}

// Uninstall works out the change that takes us out of a settings file.
func Uninstall(path string) (disk.Change, error) {
	return edit(path, func(d *jsonc.Document, r receipt, change *disk.Change) error {
		untouched := d.Bytes()
		removeHooks(d, r)
		if err := arm(d, r, 0); err != nil {
			return err
		}
		if d.Kind("env", receiptVariable) != 0 {
			d.Delete("env", receiptVariable)
			r.leave(d, "env")
		}
		r.leave(d)
		switch _, blank := d.Blank(); {
		case bytes.Equal(d.Bytes(), untouched):
			change.After = change.Before
		case blank && r.Get("file") == "absent":
			change.After = nil
		case blank && r.Has("file"):
			change.After = append([]byte{}, r.Get("file")...)
		default:
			change.After = d.Bytes()
		}
		return nil
	})
}

func edit(path string, apply func(*jsonc.Document, receipt, *disk.Change) error) (disk.Change, error) {
	change, err := disk.Begin(path, jsonc.MaxSize)
	if err != nil {
		return change, err
	}
	d, err := jsonc.Parse(change.Before)
	if err == nil {
		if r := readReceipt(d); r.Has("v") && r.Get("v") != receiptVersion {
			err = errors.New("a newer should-compact is installed here; use that one")
		} else {
			err = apply(d, r, &change)
		}
	}
	if err != nil {
		return change, fmt.Errorf("%s was left as it is: %w", path, err)
	}
	return change, nil
}

// arm sets the client to ask early, or with no window gives it back its timing.
// A summary prepared ahead of time could slip past the gate, so that goes off.
func arm(d *jsonc.Document, r receipt, window int) error {
	if window == 0 {
		return errors.Join(r.release(d, precomputeKey), r.release(d, windowKey))
	}
	return errors.Join(r.take(d, windowKey, strconv.Itoa(window)), r.take(d, precomputeKey, "false"))
}

// ArmingWindow returns the auto-compact window that makes the client ask from
// the budget on, or else the reason for not arming.
func (s Settings) ArmingWindow(scope Scope, setup seam.Setup) (window int, whyNot string) {
	const (
		usualWall  = 200_000
		lowestWall = 150_000
	)
	_, users := s.Windows("")
	wall := cmp.Or(setup.Wall, users, usualWall)
	switch {
	case scope == Project:
		return 0, "a project's shared file would change the timing for people who do not have should-compact"
	case s.AutoCompactOff():
		return 0, "automatic compaction is turned off"
	case wall < lowestWall:
		return 0, "the wall of " + tokens.Short(wall) + " leaves no room to wait for a seam"
	case setup.Budget == 0:
		return 0, "the budget is turned off"
	}
	budget := seam.Setup{Wall: min(wall, usualWall), Budget: setup.Budget}.Limits(seam.Model{}).Budget
	return min(max(budget+askLead, lowestWindow), cmp.Or(users, highestWindow)), ""
}

// FirstAsk returns the size at which the client first asks under a window.
func FirstAsk(window int) int { return window - askLead }
