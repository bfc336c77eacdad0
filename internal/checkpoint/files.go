package checkpoint

import (
	"slices"
	"strings"
	"time"

	"should-compact/internal/host"
	"should-compact/internal/shell"
	"should-compact/session"
)

// Limits on the files that are followed. Those that were touched longest ago go first.
const (
	maxFiles        = 60
	maxFileBytes    = 512 << 10
	maxSpots        = 24
	maxPrintedLines = 10_000
)

// files follows the files that the agent has read or written, the latest last: where
// in each it has worked, and the text as last seen, for when there is no disk to ask.
type files []*file

type file struct {
	path string
	// reply is the number of the one that last touched it, at line. source is the call that last showed it.
	reply, line int
	source      string
	seenAt      time.Time
	edited      bool
	// These are set when that last touch showed all of it.
	readWhole, writtenWhole bool
	text                    string
	// unplacedEdits counts those that may have moved the lines of text from their places.
	unplacedEdits int
	// opened is set once a tool has read or changed it, or a command has done nothing but print all of it.
	// Until then, printed has the lines that commands about it have held or shown.
	opened  bool
	printed host.IDs
	// spots are where the work has been, the latest last.
	spots  []spot
	quoted memo[quotedFile]
}

// A spot is what a reply saw or wrote: some lines, counting from 1, or else a text that holds the written lines.
type spot struct {
	reply, first, last int
	written            string
	isWrite            bool
}

func writing(text string) spot { return spot{written: text, isWrite: true} }

// isAt reports whether a path, which may be relative, names the file.
func (f *file) isAt(path string) bool { return f.path == path || endsInPath(f.path, path) }

// touch returns a file, which becomes the latest.
func (fs *files) touch(path string, reply, line int, when time.Time) *file {
	f := &file{path: path}
	if at := slices.IndexFunc(*fs, func(f *file) bool { return f.isAt(path) }); at >= 0 {
		f = (*fs)[at]
		*fs = slices.Delete(*fs, at, at+1)
	}
	f.reply, f.line, f.seenAt = reply, line, when
	f.readWhole, f.writtenWhole = false, false
	*fs = appendCapped(*fs, f, maxFiles)
	return f
}

// forget drops the text of the files that have changed in a way that the session does not show.
func (fs *files) forget(changed func(*file) bool) {
	for _, f := range *fs {
		if changed(f) {
			f.text = ""
		}
	}
}

func (fs *files) addCall(call *session.Call, effect shell.Effect, reply int, when time.Time) {
	touch := func(path string) *file { return fs.touch(path, reply, call.Line, when) }
	switch {
	case call.Action == session.Shell:
		fs.addCommand(call, effect, touch)
	case call.Outcome != session.Done || call.Target == "" || call.Media: // it showed and changed no text
	case call.Action == session.Read:
		f := touch(call.Target)
		f.show(call.Content, call.FirstLine, !call.Partial)
		f.source, f.readWhole, f.opened = call.ID, !call.Partial && !call.Repeat, true
	case call.Changes() || call.Action == session.DraftPlan:
		for _, path := range append([]string{call.Target}, call.Files...) {
			touch(path).change(call)
		}
	}
}

// addCommand follows the files that a command line writes or prints.
func (fs *files) addCommand(call *session.Call, effect shell.Effect, touch func(path string) *file) {
	if effect.Did&shell.Discard != 0 {
		fs.forget(func(f *file) bool { return f.edited })
	}
	if effect.Tried&shell.Write != 0 && effect.Files == nil {
		fs.addScript(call.Target, touch)
	}
	for _, path := range effect.Files {
		if effect.Did&shell.Write == 0 { // it failed, before or after writing
			fs.forget(func(f *file) bool { return f.isAt(path) })
			continue
		}
		f := touch(path)
		f.addSpot(writing(call.Target))
		f.notePrinted(call.Target)
		f.text, f.edited = "", true
	}
	for _, view := range effect.Views {
		f := touch(view.Path)
		f.source = call.ID
		isWhole := view.First == 1 && view.Last == shell.ToEnd
		f.opened = f.opened || effect.OnlyView && isWhole && view.Text != ""
		f.notePrinted(call.Output)
		if view.Text == "" || call.Saved || slices.Contains(effect.Files, view.Path) {
			f.addSpot(spot{first: view.First, last: view.Last})
			continue
		}
		f.readWhole = isWhole
		f.show(view.Text, view.First, isWhole)
	}
}

// addScript follows one that saves files. It does not say which, but it has to name them.
func (fs *files) addScript(script string, touch func(path string) *file) {
	for _, f := range slices.Clone(*fs) {
		if strings.Contains(script, withFolder(f.path)) {
			touch(f.path).addSpot(writing(script))
			f.notePrinted(script)
			f.forgetLines(script)
			f.unplacedEdits++
		}
	}
}

func (f *file) addSpot(s spot) {
	s.reply = f.reply
	f.spots = appendCapped(f.spots, s, maxSpots)
}

func (fs *files) addAttachment(a session.Attachment, reply int, when time.Time) {
	if a.Kind == session.AttachedFile {
		f := fs.touch(a.Name, reply, 0, when)
		f.opened = true
		f.show(a.Text, 1, true)
	} else if at := slices.IndexFunc(*fs, func(f *file) bool { return f.path == a.Name }); at >= 0 {
		text, first := host.NumberedLines(a.Text)
		(*fs)[at].writtenWhole = false
		(*fs)[at].show(text, first, true)
	}
}

// filesInHand returns the files that a checkpoint may quote, the latest first.
func (r *Record) filesInHand() (inHand []*file) {
	for _, f := range slices.Backward(r.files) {
		if f.edited || !r.Pruned[strings.ToLower(f.source)] {
			inHand = append(inHand, f)
		}
	}
	if r.isFinished() {
		return inHand[:min(len(inHand), latestFiles)]
	}
	return inHand
}

// isFinished reports whether the turn is over, with no edit since the last commit.
func (r *Record) isFinished() bool {
	uncommitted := slices.ContainsFunc(r.files, func(f *file) bool { return f.edited && f.line > r.state.lastCommit })
	return r.turnEnded() && r.state.lastCommit > 0 && !uncommitted
}

// FilesInHand returns the paths whose text a full checkpoint wants from the disk. The agent has read or written each.
func (r *Record) FilesInHand() (paths []string) {
	for _, f := range r.filesInHand() {
		paths = append(paths, f.path)
	}
	return paths
}
