package claude

import (
	"bytes"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"should-compact/internal/disk"
	"should-compact/internal/install"
	"should-compact/internal/jsonc"
	"should-compact/internal/plain"
)

// An installation describes how we should be registered.
type installation struct {
	// Binary is the absolute path that the client will run, or the bare name.
	Binary  string
	Observe bool
	// Window is the auto-compact window to set; zero leaves the client's timing alone.
	Window int
	// StatusLine asks for our status line, unless the file has another.
	StatusLine bool
	Now        time.Time
}

// register works out the change that registers us in a settings file.
func register(path string, want installation) (disk.Change, error) {
	return edit(path, func(d *jsonc.Document, r receipt, change *disk.Change) error {
		if !r.Has("v") && change.Before == nil {
			r.Set("file", "absent")
		} else if len(bytes.TrimSpace(plain.Decode(change.Before))) == 0 {
			r.Set("file", string(change.Before))
		}
		if window := d.Raw(windowKey); (layer{Document: d, receipt: r}).adopts(window) {
			r.Set("set."+windowKey, window)
		}
		r.Set("v", receiptVersion)
		if !r.Has("at") {
			r.Set("at", strconv.FormatInt(want.Now.Unix(), 10))
		}
		r.Del("observe")
		if want.Observe {
			r.Set("observe", "1")
		}
		name := binaryName(want.Binary)
		err := errors.Join(r.enter(d, "{}"), addHooks(d, r, want.Binary), arm(d, r, want.Window),
			showStatus(d, r, want), allowTools(d, r), r.enter(d, "{}", "env"))
		if err != nil {
			return err
		}
		r.Del("name")
		if name != install.Product {
			r.Set("name", name)
		}
		err = d.Set(jsonc.Quote(r.Encode()), "env", receiptVariable)
		change.After = d.Bytes()
		return err
	})
}

// unregister works out the change that takes us out of a settings file.
func unregister(path string) (disk.Change, error) {
	return edit(path, func(d *jsonc.Document, r receipt, change *disk.Change) error {
		untouched := d.Bytes()
		if err := errors.Join(r.release(d, statusKey), arm(d, r, 0)); err != nil {
			return err
		}
		removeHooks(d, r)
		disallowTools(d, r)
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
	return jsonc.Edit(path, func(d *jsonc.Document, change *disk.Change) error {
		r := readReceipt(d)
		if r.Has("v") && r.Get("v") != receiptVersion {
			return errors.New("a newer should-compact is installed here; use that one")
		}
		return apply(d, r, change)
	})
}

// arm sets the client to ask early, or with no window gives it back its timing.
// A summary prepared ahead of time could slip past the gate, so that goes off.
func arm(d *jsonc.Document, r receipt, window int) error {
	if window == 0 {
		return errors.Join(r.release(d, precomputeKey), r.release(d, windowKey))
	}
	return errors.Join(r.take(d, windowKey, strconv.Itoa(window)), r.take(d, precomputeKey, "false"))
}

func showStatus(d *jsonc.Document, r receipt, want installation) error {
	if !want.StatusLine || d.Kind(statusKey) != 0 && !r.owns(d, statusKey) {
		return r.release(d, statusKey)
	}
	return r.take(d, statusKey, `{"type":"command","command":`+jsonc.Quote(shellWord(want.Binary)+" statusline")+`}`)
}

// shellWord writes a path so that both a POSIX shell and PowerShell run it. PowerShell
// takes a word that starts with a quote for a string, so the root stays outside the quotes.
func shellWord(path string) string {
	path = filepath.ToSlash(path)
	root := path[:strings.IndexByte(path, '/')+1]
	rest, _ := syntax.Quote(path[len(root):], syntax.LangBash) // only a NUL, which no path has, is refused
	return root + rest
}
