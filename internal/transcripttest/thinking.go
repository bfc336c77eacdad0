package transcripttest

import (
	"crypto/sha256"
	"encoding/base64"

	"google.golang.org/protobuf/encoding/protowire"
)

// The kinds of thinking block.
const (
	Private   = "thinking"
	Narration = "narration"
)

// Signature seals a thinking block's text, and names its kind where Anthropic's signatures do.
func Signature(kind, text string) string {
	wrap := func(number protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
	}
	seal := sha256.Sum256([]byte(text))
	version := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), 2)
	header := append(wrap(5, seal[:]), wrap(8, []byte(kind))...)
	return base64.StdEncoding.EncodeToString(append(version, wrap(2, wrap(1, header))...))
}

// Thinking returns a signed block, as Anthropic's API sends it.
func Thinking(kind, text string) Object {
	return Object{"type": "thinking", "thinking": text, "signature": Signature(kind, text)}
}
