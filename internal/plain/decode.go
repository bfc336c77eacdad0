package plain

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
)

// BOM is the byte order mark that some editors put before UTF-8 text.
const BOM = "\xef\xbb\xbf"

// Decode returns a file's text as UTF-8 without a byte order mark. It accepts
// UTF-16, which is what Windows PowerShell writes.
func Decode(data []byte) []byte {
	order := UTF16(data)
	if order != nil {
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	return bytes.TrimPrefix(data, []byte(BOM))
}

// UTF16 returns the byte order of UTF-16 text that starts with a byte order
// mark or an ASCII character, and nil for anything else.
func UTF16(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}
