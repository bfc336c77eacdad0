package claude

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/transform"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/session"
)

// Read implements [host.Reader], in memory that grows by a few bytes for each record.
func (Host) Read(path string, options host.ReadOptions, visit func(session.Step) bool) ([]string, error) {
	file, err := openTranscript(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.steps(window{firstLine: 1}, options, visit)
}

// lookThrough visits a transcript's records from its start. One that cannot be read has none.
func lookThrough(path string, w window, parse func([]byte, *record) bool, visit func(*record) bool) {
	file, err := openTranscript(path)
	if err != nil {
		return
	}
	defer file.Close()
	_, _ = file.records(w, parse, visit)
}

type transcriptFile struct {
	*os.File
	size int64
	// encoded is set for gzip and UTF-16, which can only be read from the start.
	encoded bool
	magic   [2]byte
}

func openTranscript(path string) (*transcriptFile, error) {
	// Opening a named pipe would wait for a writer, so look first.
	info, err := os.Stat(path)
	if err != nil {
		return nil, host.ReadError("transcript", path, err)
	}
	if !info.Mode().IsRegular() {
		return nil, host.ReadError("transcript", path, errors.New("it is not a regular file"))
	}
	file := &transcriptFile{size: info.Size()}
	file.File, err = os.Open(path)
	if err != nil {
		return nil, host.ReadError("transcript", path, err)
	}
	if _, err := file.ReadAt(file.magic[:], 0); err == nil {
		file.encoded = file.gzipped() || plain.IsUTF16(file.magic[:])
	}
	return file, nil
}

func (f *transcriptFile) gzipped() bool { return f.magic == [2]byte{0x1f, 0x8b} }

func (f *transcriptFile) describe(err error) error {
	return host.ReadError("transcript", f.Name(), err)
}

// isSubagentFile reports whether the file's side-chain records are its own conversation.
func isSubagentFile(path string) bool { return strings.HasPrefix(filepath.Base(path), "agent-") }

func (f *transcriptFile) stream(offset int64) (io.Reader, error) {
	whole := io.NewSectionReader(f.File, 0, f.size)
	switch {
	case f.gzipped():
		return gzip.NewReader(whole)
	case f.encoded:
		return transform.NewReader(whole, plain.Decoder()), nil
	}
	return io.NewSectionReader(f.File, offset, max(f.size-offset, 0)), nil
}

// A window is the part of a file from the start of a line on.
type window struct {
	offset    int64
	firstLine int
}

// steps reads a window forwards: once to see what was taken back, and then for the steps.
// A caller who can start over usually needs only the second reading.
func (f *transcriptFile) steps(w window, options host.ReadOptions, visit func(session.Step) bool) ([]string, error) {
	var withdrawn host.Spans
	switch {
	case options.AsRecorded:
		w.offset = options.Offset
	case options.Restart != nil:
		gaps, links, err := f.stepsWithout(nil, w, options, visit)
		if err != nil || links.withdrawn == nil {
			return gaps, err
		}
		options.Restart()
		withdrawn = links.withdrawn
	default:
		var links lineage
		var c cursor
		// A fault comes up again below.
		_, _ = f.records(w, c.outline, func(r *record) bool {
			links.add(r)
			return true
		})
		withdrawn = links.withdrawn
	}
	gaps, _, err := f.stepsWithout(withdrawn, w, options, visit)
	return gaps, err
}

// stepsWithout visits the steps of a window that are not in some spans, and returns the links that it has followed.
func (f *transcriptFile) stepsWithout(withdrawn host.Spans, w window, options host.ReadOptions,
	visit func(session.Step) bool) ([]string, lineage, error) {
	wanted := true
	a := assembler{input: cursor{contents: options.Contents}}
	a.emit = func(step session.Step) {
		if !withdrawn.Has(step.Line) {
			wanted = wanted && visit(step)
		} else if options.Withdrawn != nil {
			options.Withdrawn(step)
		}
	}
	c := cursor{contents: options.Contents}
	parse := func(line []byte, r *record) bool {
		if r.offset < options.Offset {
			return c.outline(line, r)
		}
		return c.record(line, r)
	}
	gaps, err := f.records(w, parse, func(r *record) bool {
		if r.offset < options.Offset {
			a.pass(r)
		} else {
			a.add(r)
		}
		return wanted
	})
	a.flush(0)
	return gaps, a.links, err
}

// records calls visit with each record of the conversation, and describes the lines that it could not read.
func (f *transcriptFile) records(w window, parse func([]byte, *record) bool, visit func(*record) bool) ([]string,
	error) {
	source, err := f.stream(w.offset)
	if err != nil {
		return nil, f.describe(err)
	}
	lines := forward{reader: bufio.NewReaderSize(source, 4*chunkSize), offset: w.offset}
	var seen census
	subagent, wanted := isSubagentFile(f.Name()), true
	for number := w.firstLine; wanted && err == nil; number++ {
		r := record{line: number}
		if !f.encoded {
			r.offset = lines.offset
		}
		var line []byte
		line, err = lines.next()
		if seen.read(line, &r, parse) && (!r.sidechain || subagent) {
			wanted = visit(&r)
		}
	}
	if errors.Is(err, io.EOF) && w.offset == 0 {
		err = seen.foreign()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, f.describe(err)
	}
	return seen.gaps(0), nil
}
