package claude

import (
	"fmt"
	"net/url"
	"strings"

	"should-compact/internal/jsonc"
)

// receiptVariable is where a settings file keeps its receipt, under "env". It
// travels with the file, so settings synced to another machine stay coherent.
const receiptVariable = "SHOULD_COMPACT_INSTALL"

const receiptVersion = "1"

// A receipt records what install did to a settings file, as a query string:
//
//	v            the format's version
//	at           when it was first installed, in Unix seconds
//	name         the binary's file name, when it is not should-compact
//	observe      present for an installation that only observes
//	set.KEY      the value that install gave a top-level key
//	was.KEY      the value that it replaced, if there was one
//	allowed.TOOL present for each of our tools that install added to permissions.allow
//	blank.PATH   the white space inside a container that was there but empty
//	file         "absent", or the white space that was all the file held
type receipt struct{ url.Values }

func readReceipt(d *jsonc.Document) receipt {
	values, _ := url.ParseQuery(d.Text("env", receiptVariable)) // what does parse is still of use
	return receipt{values}
}

// owns reports whether a key still has the value that install gave it. The status line
// is known by its command, so that it stays ours when it is reformatted or the receipt is lost.
func (r receipt) owns(d *jsonc.Document, key string) bool {
	if key != statusKey {
		return r.Has("set."+key) && string(d.JSON(key)) == r.Get("set."+key)
	}
	words := wordsOf(d.Text(key, "command"), "statusline")
	// One that the user wrote themselves, while we were installed or before, stays theirs.
	return isOurs(words, r.Get("name")) &&
		(r.Has("set."+key) || !r.Has("v") && len(ourEntries(d, r, string(PreCompact))) > 0)
}

// take gives a top-level key a value, remembering the user's.
func (r receipt) take(d *jsonc.Document, key, value string) error {
	if !r.owns(d, key) {
		r.Del("was." + key)
		if old := d.Raw(key); old != "" {
			r.Set("was."+key, old)
		}
	}
	r.Set("set."+key, value)
	if string(d.JSON(key)) == value {
		return nil
	}
	return d.Set(value, key)
}

// release gives a key back, unless the user has since changed it themselves.
func (r receipt) release(d *jsonc.Document, key string) error {
	owned, old := r.owns(d, key), r.Get("was."+key)
	r.Del("set." + key)
	r.Del("was." + key)
	switch {
	case !owned: // the value is theirs now
	case old == "":
		d.Delete(key)
	default:
		return d.Set(old, key)
	}
	return nil
}

// enter makes sure that a container exists, noting one that is the user's but empty.
func (r receipt) enter(d *jsonc.Document, empty string, path ...string) error {
	if inside, blank := d.Blank(path...); blank {
		r.Set(blankKey(path), inside)
	}
	switch d.Kind(path...) {
	case empty[0]:
		return nil
	case 0:
		return d.Set(empty, path...)
	}
	if empty == "[]" {
		return fmt.Errorf("%q is not an array", strings.Join(path, "."))
	}
	return fmt.Errorf("%q is not an object", strings.Join(path, "."))
}

// leave removes a container that has become empty, unless it was so before.
func (r receipt) leave(d *jsonc.Document, path ...string) {
	if _, blank := d.Blank(path...); !blank {
		return
	}
	if r.Has(blankKey(path)) {
		d.SetBlank(r.Get(blankKey(path)), path...)
	} else if len(path) > 0 {
		d.Delete(path...)
	}
}

func blankKey(path []string) string { return "blank." + strings.Join(path, ".") }
