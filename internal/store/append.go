package store

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"should-compact/internal/disk"
)

// errUnstarted says that a file is missing or does not start as its format does.
var errUnstarted = errors.New("the file does not start with its header")

// appendLine adds a line to a file that starts with header and a version. A
// last line that a full disk cut short is closed first, so that it spoils no other.
func appendLine(path, header string, line []byte) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if disk.Missing(err) {
		return errUnstarted
	} else if err != nil {
		return err
	}
	defer file.Close()
	buffer := make([]byte, len(header)+9)
	n, _ := file.ReadAt(buffer, 0) // a short file shows as a wrong header
	switch start := string(buffer[:n]); {
	case header != "" && isNewer(start, header):
		return fmt.Errorf("%s was %w", path, ErrNewer)
	case !strings.HasPrefix(start, header):
		return errUnstarted
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if _, err := file.ReadAt(buffer[:1], info.Size()-1); err == nil && buffer[0] != '\n' {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(line)
	return err
}
