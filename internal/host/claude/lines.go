package claude

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// maxLine is the longest transcript line that is read. No provider takes a larger request.
const maxLine = 32 << 20

// forward yields lines of any length. One that exceeds maxLine is cut short, and so does not parse.
type forward struct {
	reader *bufio.Reader
	long   []byte
	offset int64
}

func (f *forward) next() ([]byte, error) {
	line, err := f.reader.ReadSlice('\n')
	f.offset += int64(len(line))
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	f.long = append(f.long[:0], line...)
	for errors.Is(err, bufio.ErrBufferFull) {
		line, err = f.reader.ReadSlice('\n')
		f.offset += int64(len(line))
		line = line[:min(len(line), maxLine-len(f.long))]
		if len(f.long)+len(line) > cap(f.long) {
			f.long = slices.Grow(f.long, min(3*len(f.long), maxLine-len(f.long))) // few, large steps leave less garbage
		}
		f.long = append(f.long, line...)
	}
	return f.long, err
}

// A census sorts the lines of a file as they are read.
type census struct {
	// parsed counts the lines that are JSON, and skipped those that are not. latest is the highest of the latter.
	parsed, skipped, latest int
	native                  bool
}

// read parses a line, and reports whether it holds a record of the conversation.
func (c *census) read(line []byte, r *record, parse func([]byte, *record) bool) bool {
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return false
	}
	if isRestartMark(line) {
		r.kind = restartMark
		return true
	}
	queued := queueOperation(line, r)
	// A record of no interest need not be parsed, unless it is torn and another follows on its line.
	if queued || irrelevant(line) && !bytes.Contains(line[1:], []byte(`{"parentUuid":`)) {
		c.parsed++
		c.native = c.native || isBookkeeping(line)
		return queued
	}
	place := *r
	if parse(line, r) {
		c.parsed++
		c.native = c.native || r.isNative()
		return relevant(r.kind)
	}
	c.skip(r.line)
	*r = place
	found := parse(lastObject(line), r) && r.uuid != "" && relevant(r.kind)
	c.native = c.native || found
	return found
}

func (c *census) skip(line int) {
	if c.skipped == 0 || line > c.latest {
		c.latest = line
	}
	c.skipped++
}

// foreign returns an error if the lines, which must be all of the file, are not this client's.
func (c *census) foreign() error {
	switch {
	case c.native, c.parsed+c.skipped == 0:
		return nil
	case c.parsed == 0:
		return errors.New("none of its lines is a JSON record")
	}
	return errors.New("it is not a session of Claude Code, OpenCode or pi: none of its records is a " +
		"message of theirs")
}

// gaps describes the skipped lines, whose numbers are off by shift.
func (c *census) gaps(shift int) []string {
	where := fmt.Sprint("line ", c.latest+shift)
	if c.latest+shift < 0 {
		where = fmt.Sprint("line ", -c.latest-shift, " from the end")
	}
	switch c.skipped {
	case 0:
		return nil
	case 1:
		return []string{where + " could not be read and was skipped"}
	}
	return []string{fmt.Sprintf("%d lines could not be read and were skipped, the last being %s", c.skipped, where)}
}

// lastObject returns the whole JSON object that a line ends with, or nil. A record
// that was cut short has no newline, so the next one follows on the same line.
func lastObject(line []byte) []byte {
	depth, inString := 0, false
	for i := len(line) - 1; i >= 0 && line[len(line)-1] == '}'; i-- {
		switch b := line[i]; {
		case b == '"' && (i-len(bytes.TrimRight(line[:i], `\`)))%2 == 0:
			inString = !inString
		case b == '}' && !inString:
			depth++
		case b == '{' && !inString:
			depth--
			if depth == 0 {
				return line[i:]
			}
		}
	}
	return nil
}
