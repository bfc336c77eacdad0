package pi

import (
	"bytes"
	"strings"

	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/session"
)

// Read implements [host.Reader]. It always starts at the beginning, and goes
// through the file twice: for the shape of its tree, and then for the steps.
func (Host) Read(path string, options host.ReadOptions, visit func(session.Step) bool) ([]string, error) {
	const startLines = 50
	links := newTree()
	err := eachLine(path, func(line []byte) bool {
		links.add(line)
		return !options.OnlyStart || len(links.parents) < startLines
	})
	if err != nil {
		return nil, host.ReadError("session", path, err)
	}
	first, _ := headerOf(path)
	branch, index, previous := links.branch(options.Leaf), 0, none
	standing := &assembler{ReadOptions: options, dir: first.Cwd, edits: links.editsOn(branch), visit: visit}
	left := &assembler{dir: first.Cwd, visit: func(step session.Step) bool {
		options.Withdrawn(step)
		return true
	}}
	err = eachLine(path, func(line []byte) bool {
		switch {
		case index == len(branch): // it was written after the first reading
			return false
		case len(bytes.TrimSpace(line)) == 0:
		case options.AsRecorded:
			if parent := links.parents[index]; parent != previous && previous > 0 {
				standing.rewindTo(parent + 2)
			}
			standing.add(line, index+1)
			previous = index
		case branch[index]:
			standing.add(line, index+1)
		case options.Withdrawn != nil:
			left.add(line, index+1)
		}
		index++
		return !standing.stopped
	})
	if err != nil {
		return nil, host.ReadError("session", path, err)
	}
	left.end()
	standing.end()
	return standing.gaps(), nil
}

// ReadTail implements [host.Locator]. It reads more and more of the file's end, until that holds the tail.
func (h Host) ReadTail(path string, options host.ReadOptions, numbered bool) (tail host.Tail, err error) {
	const firstTry = 128 << 10
	size := disk.Size(path)
	seekable := !strings.HasSuffix(path, ".gz") && !plain.IsUTF16(disk.Head(path, 2))
	for within := int64(firstTry); within < size && seekable && !numbered; within *= 4 {
		lines, err := lastLines(path, size, within)
		if err != nil {
			return tail, host.ReadError("session", path, err)
		}
		first, _ := headerOf(path)
		if found, complete := tailIn(lines, first.Cwd, options); complete {
			return host.Tail{Tail: found}, nil
		}
	}
	return host.TailOfWhole(h, path, options)
}

// tailIn reads the last lines of a session, and reports whether they reach as far back as a tail does.
func tailIn(lines [][]byte, dir string, options host.ReadOptions) (tail session.Tail, complete bool) {
	links := newTree()
	links.partial = true
	for _, line := range lines {
		links.add(line)
	}
	if _, known := links.indexOf[options.Leaf]; options.Leaf != "" && !known {
		return tail, false
	}
	branch := links.branch(options.Leaf)
	replies := 0
	edits := links.editsOn(branch)
	steps := &assembler{ReadOptions: options, dir: dir, edits: edits, visit: func(step session.Step) bool {
		tail.Push(step)
		if step.Kind == session.Reply {
			replies++
		}
		complete = complete || step.Kind == session.Compaction || replies > session.Lookback
		return true
	}}
	for index, line := range lines {
		if branch[index] {
			steps.add(line, index-len(lines))
		}
	}
	steps.end()
	tail.Gaps = steps.gaps()
	// A size that is only estimated has to be summed from the start.
	return tail, complete && !steps.estimated
}
