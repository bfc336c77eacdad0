package claude

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"should-compact/session"
)

const (
	// MaxLine is the longest transcript line that is read.
	MaxLine = 64 << 20
	// maxTail and maxTailLines bound the search for the last replies.
	maxTail      = 2 * MaxLine
	maxTailLines = 100_000
	// maxCounted is the most that is read just to number lines from the start.
	maxCounted = 32 << 20
)

// A Tail is the end of a transcript.
type Tail struct {
	session.Tail
	// Bytes is the size of the file when it was read.
	Bytes int64
	// Version is the client that wrote the newest record.
	Version string
	prompts []string
}

// HasPrompt reports whether the turn with this prompt ID has reached the file.
func (t Tail) HasPrompt(id string) bool { return slices.Contains(t.prompts, id) }

// ReadTail reads a transcript from its end, as far back as a judgement looks.
// Lines count from the end, unless numbered is set and the file is of a
// size that allows counting them from the start at little cost.
func ReadTail(path string, numbered bool) (Tail, error) {
	file, err := openTranscript(path)
	if err != nil {
		return Tail{}, err
	}
	defer file.Close()
	if file.encoded {
		return tailOfStream(file)
	}
	search := tailSearch{lines: newBackward(file, file.size), sidechains: isSubagentFile(path), tail: Tail{Bytes: file.size}}
	if err := search.run(); err != nil {
		return Tail{}, file.describe(err)
	}
	if search.skipped > 0 && search.skipped+search.blank == search.count {
		return Tail{}, file.describe(errors.New("none of its lines is a JSON record"))
	}
	shift := 0
	if unread := search.lines.end + 1; unread == 0 || numbered && unread <= maxCounted {
		before, err := countLines(io.NewSectionReader(file, 0, unread))
		if err != nil {
			return Tail{}, file.describe(err)
		}
		shift = before + search.count + 1
	}
	tail := search.tail
	a := assembler{emit: tail.Push}
	for _, r := range slices.Backward(search.records) {
		r.line += shift
		a.add(r)
	}
	a.flush(0)
	tail.Gaps = append(tail.Gaps, describeSkipped(search.skipped, search.lastSkipped+shift)...)
	return tail, nil
}

// A tailSearch collects records, newest first.
type tailSearch struct {
	lines      *backward
	sidechains bool
	cursor     cursor
	records    []*record
	tail       Tail

	blank                int
	count, replies       int
	reply                string
	skipped, lastSkipped int
}

func (s *tailSearch) run() error {
	for s.count < maxTailLines {
		line, err := s.lines.next(s.tail.Bytes - maxTail)
		switch {
		case errors.Is(err, io.EOF) && s.lines.end < 0:
			return nil
		case errors.Is(err, io.EOF):
			s.count = maxTailLines
			continue
		case err != nil:
			return err
		case line.start == s.tail.Bytes:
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
	if irrelevant(s.lines.head(line)) {
		return true, nil
	}
	r := &record{line: -s.count, offset: line.start}
	if line.end-line.start > MaxLine {
		s.tail.Unsized = s.tail.Unsized || s.replies == 0
		s.skip()
		return true, nil
	}
	text, err := s.lines.whole(line)
	switch {
	case err != nil:
		return false, err
	case len(bytes.TrimSpace(text)) == 0:
		s.blank++
		return true, nil
	case !s.cursor.record(text, r):
		s.skip()
		return true, nil
	case !relevant(r.kind), r.sidechain && !s.sidechains:
		return true, nil
	}
	if r.kind == "assistant" && r.model != "<synthetic>" && (r.messageID != s.reply || r.messageID == "") {
		if s.reply, s.replies = r.messageID, s.replies+1; s.replies > session.Lookback {
			return false, nil
		}
	}
	s.records = append(s.records, r)
	s.tail.note(r)
	return r.subtype != "compact_boundary", nil
}

func (s *tailSearch) skip() {
	if s.skipped++; s.skipped == 1 {
		s.lastSkipped = -s.count
	}
}

func (t *Tail) note(r *record) {
	if t.Version == "" {
		t.Version = r.version
	}
	if last := len(t.prompts) - 1; r.promptID != "" && (last < 0 || t.prompts[last] != r.promptID) {
		t.prompts = append(t.prompts, r.promptID)
	}
}

func describeSkipped(count, last int) []string {
	where := fmt.Sprint("line ", last)
	if last < 0 {
		where = fmt.Sprint("line ", -last, " from the end")
	}
	switch count {
	case 0:
		return nil
	case 1:
		return []string{where + " could not be read and was skipped"}
	}
	return []string{fmt.Sprintf("%d lines could not be read and were skipped, the last being %s", count, where)}
}

func tailOfStream(file *transcriptFile) (Tail, error) {
	tail := Tail{Bytes: file.size}
	gaps, err := file.each(0, func(step session.Step) bool {
		tail.Push(step)
		return true
	})
	tail.Gaps = gaps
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
