package claude

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"should-compact/internal/host"
	"should-compact/session"
)

const (
	// maxTail and maxTailLines bound the search for the last replies.
	maxTail      = 128 << 20
	maxTailLines = 100_000
	// maxReread is the most that is read forwards, to number the lines or to sort out a rewind.
	maxReread = 32 << 20
)

// ReadTail reads a transcript from its end, as far back as a judgement looks.
// Lines count from the end, unless numbered is set and the file is of a
// size that allows counting them from the start at little cost.
func (Host) ReadTail(path string, _ host.ReadOptions, numbered bool) (tail host.Tail, err error) {
	file, err := openTranscript(path)
	if err != nil {
		return tail, err
	}
	defer file.Close()
	if file.encoded {
		tail.Tail, err = file.tailFrom(window{firstLine: 1})
		return tail, err
	}
	search := tailSearch{lines: newBackward(file, file.size), sidechains: isSubagentFile(path), size: file.size}
	if err := search.run(); err != nil {
		return tail, file.describe(err)
	}
	tail = search.tail
	tail.NamesSubagents = !older(tail.Version, namingVersion)
	if search.chain.isBroken() || search.replies > session.Lookback && !search.counted {
		tail.Tail, err = file.rereadTail()
		return tail, err
	}
	shift := 0
	if unread := search.lines.end + 1; unread == 0 || numbered && unread <= maxReread {
		before, err := countLines(io.NewSectionReader(file, 0, unread))
		if err != nil {
			return tail, file.describe(err)
		}
		shift = before + search.count + 1
	}
	a := assembler{emit: tail.Push}
	for _, r := range slices.Backward(search.records) {
		r.line += shift
		a.add(r)
	}
	a.flush(0)
	tail.Gaps = append(tail.Gaps, search.census.gaps(shift)...)
	return tail, nil
}

// A tailSearch collects records, newest first.
type tailSearch struct {
	lines      *backward
	size       int64
	sidechains bool
	cursor     cursor
	census     census
	chain      chainCheck
	records    []*record
	tail       host.Tail

	count, replies int
	// reply is the record of the last reply that was counted, and answered is set when a result has come since.
	reply    *record
	answered bool
	// counted is set once a reply with a count of its input has been seen.
	counted bool
}

func (s *tailSearch) run() error {
	for s.count < maxTailLines {
		line, err := s.lines.next(s.size - maxTail)
		if errors.Is(err, io.EOF) && s.lines.end < 0 {
			return s.census.foreign()
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if line.start == s.size {
			continue // nothing follows the last newline
		}
		s.count++
		if more, err := s.read(line); !more || err != nil {
			return err
		}
	}
	s.tail.Gaps = append(s.tail.Gaps, "the search for earlier steps was given up")
	return nil
}

func (s *tailSearch) read(line span) (more bool, err error) {
	text := s.lines.head(line)
	// The start of a long line of no interest is enough, unless it may be a link of the chain.
	needed := !irrelevant(text) || s.chain.waiting
	if line.end-line.start > maxLine && !irrelevant(text) {
		s.tail.Unsized = s.tail.Unsized || s.replies == 0
		s.census.skip(-s.count)
		return true, nil
	} else if needed && line.end-line.start <= maxLine {
		text, err = s.lines.whole(line)
	}
	r := &record{line: -s.count, offset: line.start}
	if err != nil || !s.census.read(text, r, s.cursor.record) || r.sidechain && !s.sidechains {
		s.chain.skip(text)
		return true, err
	}
	if s.startsReply(r) {
		s.replies++
	}
	if s.replies > session.Lookback {
		return false, nil
	}
	s.chain.add(r)
	s.records = append(s.records, r)
	s.counted = s.counted || r.usage.input > 0
	s.tail.Version = cmp.Or(s.tail.Version, r.version)
	if r.promptID != "" && !slices.Contains(s.tail.Turns, r.promptID) {
		s.tail.Turns = append(s.tail.Turns, r.promptID)
	}
	return !r.isBoundary(), nil
}

// startsReply reports whether a record is of another reply than the one before it.
func (s *tailSearch) startsReply(r *record) bool {
	if r.kind != "assistant" || r.model == "<synthetic>" {
		s.answered = s.answered || r.kind == "user"
		return false
	}
	other := s.reply == nil || !sameReply(r.messageID, r.usage.input, s.reply, s.answered)
	s.reply, s.answered = r, false
	return other
}

// rereadTail reads the end of the file forwards, which sees rewinds and carries an estimated size along.
func (f *transcriptFile) rereadTail() (session.Tail, error) {
	if f.size <= maxReread {
		return f.tailFrom(window{firstLine: 1})
	}
	start := f.size - maxReread
	partial := forward{reader: bufio.NewReader(io.NewSectionReader(f, start, maxReread))}
	_, _ = partial.next() // a fault comes up again below
	start += partial.offset
	count, err := countLines(io.NewSectionReader(f, start, f.size-start-1))
	if err != nil {
		return session.Tail{}, f.describe(err)
	}
	return f.tailFrom(window{offset: start, firstLine: -count - 1})
}

func (f *transcriptFile) tailFrom(w window) (tail session.Tail, err error) {
	tail.Gaps, err = f.steps(w, host.ReadOptions{}, func(step session.Step) bool {
		tail.Push(step)
		return true
	})
	return tail, err
}

func countLines(r *io.SectionReader) (int, error) {
	buffer, count := make([]byte, min(r.Size()+1, chunkSize)), 0
	for {
		n, err := r.Read(buffer)
		count += bytes.Count(buffer[:n], []byte("\n"))
		if errors.Is(err, io.EOF) {
			return count, nil
		} else if err != nil {
			return 0, err
		}
	}
}
