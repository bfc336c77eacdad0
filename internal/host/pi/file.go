package pi

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/text/transform"

	"should-compact/internal/host"
	"should-compact/internal/plain"
)

// maxLine is the longest line that is read. A result can hold several images.
const maxLine = 256 << 20

// eachLine visits the lines of a file, until visit returns false. A line is only valid during its visit.
func eachLine(path string, visit func(line []byte) bool) error {
	// Opening a named pipe would wait for a writer, so look first.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var stream io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if stream, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	lines := bufio.NewScanner(transform.NewReader(stream, plain.Decoder()))
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if !visit(lines.Bytes()) {
			return nil
		}
	}
	return lines.Err()
}

// headerOf returns the first line of a file, if it is a session of pi's.
func headerOf(path string) (first header, found bool) {
	_ = eachLine(path, func(line []byte) bool { // what cannot be read is not one
		found = host.Decode(line, &first) == nil && first.Type == "session" && first.ID != ""
		return false
	})
	return first, found
}

// lastLines returns the whole lines within so many bytes of the end of a plain file that is longer than that.
func lastLines(path string, size, within int64) ([][]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	end := make([]byte, within)
	if _, err := file.ReadAt(end, size-within); err != nil {
		return nil, err
	}
	return bytes.Split(bytes.TrimSuffix(end, []byte("\n")), []byte("\n"))[1:], nil
}
