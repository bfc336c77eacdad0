package engine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"should-compact/internal/disk"
	"should-compact/internal/plain"
	"should-compact/internal/protocol"
	"should-compact/internal/shell"
	"should-compact/session"
)

// Claude Code refuses to write over a file that the model has not read, and forgets
// what was read when it writes a summary. After a checkpoint it forgets nothing, so we refuse in its place.

const readItFirst = "File has not been read since the conversation was compacted, so it may hold text that you " +
	"no longer have. Read it first before writing to it."

// guardWrite refuses a write over a file whose text went with the last compaction.
func (x *exchange) guardWrite() (err error) {
	info, statErr := os.Stat(x.event.Text)
	if statErr != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil // there is no text to lose
	}
	var sight fileSight
	// The read can be in the step before, which the host may not have written yet.
	x.await(func() bool {
		sight = fileSight{path: x.event.Text, file: info, write: x.event.LastCall, isKnown: true}
		err = x.eachFrom(0, sight.add)
		return err != nil || sight.isKnown && sight.hasCompaction || sight.hasWrite
	})
	if err == nil && !sight.isKnown {
		x.reply.AddText(protocol.Refuse, readItFirst)
	}
	return err
}

// A fileSight follows whether the model has a file's text.
type fileSight struct {
	path string
	file os.FileInfo
	// write is the call that is about to replace it. hasWrite is set once the transcript has reached that.
	write                            string
	hasWrite, hasCompaction, isKnown bool
	// isInLastStep is set while the step that showed it is one that a compaction would hand back.
	isInLastStep bool
}

func (s *fileSight) add(step session.Step) bool {
	switch step.Kind {
	case session.Compaction: // after a summary the host's own guard holds
		s.hasCompaction = true
		s.isKnown = !step.Checkpoint || s.isInLastStep && !step.Manual || s.isWholeIn(step.Text)
	case session.Reply:
		shows := func(call session.Call) bool { return s.isShownBy(call, step.Dir) }
		s.isInLastStep = slices.ContainsFunc(step.Calls, shows)
		s.isKnown = s.isKnown || s.isInLastStep
	}
	for _, a := range step.Attachments {
		s.isKnown = s.isKnown || a.Kind == session.AttachedFile && s.isAt(a.Name, step.Dir)
	}
	isTheWrite := func(call session.Call) bool { return call.HostID() == s.write && isOpen(call) }
	s.hasWrite = s.hasWrite || slices.ContainsFunc(step.Calls, isTheWrite)
	return true
}

func (s *fileSight) isShownBy(call session.Call, dir string) bool {
	switch {
	case call.Outcome != session.Done:
		return false
	case call.Action == session.Shell && strings.Contains(call.Target, filepath.Base(s.path)):
		effect := shell.Read(call.Target, call.Output, false)
		return effect.FirstLine > 0 && s.isAt(effect.Shown[0], dir)
	}
	isWhole := call.Action == session.Write || call.Action == session.DraftPlan && call.Replacements == nil
	return (call.Action == session.Read || isWhole) && s.isAt(call.Target, dir)
}

// isAt reports whether a path leads to the file.
func (s *fileSight) isAt(path, dir string) bool {
	other, err := os.Stat(shell.Join(cmp.Or(dir, filepath.Dir(s.path)), path))
	return err == nil && os.SameFile(s.file, other)
}

// isWholeIn reports whether a checkpoint quotes all of the file as it is now.
func (s *fileSight) isWholeIn(checkpoint string) bool {
	data, err := disk.Read(s.path, int64(len(checkpoint)))
	text := plain.TrimBlankLines(string(plain.Decode(data)))
	return err == nil && strings.Contains(checkpoint, filepath.Base(s.path)+", lines 1-") &&
		strings.Contains(checkpoint, " →\n"+text+"\n")
}
