package host

import (
	"encoding/base64"

	"google.golang.org/protobuf/encoding/protowire"
)

// IsNarration reports whether a thinking block with this signature is what the model told the user between
// two calls. Anthropic's signature is a protocol buffer, which names the block's kind in field 2.1.8. That
// layout is not documented, so a signature that does not plainly say "narration" is taken for private thinking.
func IsNarration(signature string) bool {
	message, err := base64.StdEncoding.DecodeString(signature)
	return err == nil && string(field(field(field(message, 2), 1), 8)) == "narration"
}

// field returns the bytes of a protocol buffer's first field with a number, or nil.
func field(message []byte, wanted protowire.Number) []byte {
	for {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil
		}
		if number == wanted && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):]) // nil if it is damaged
			return value
		}
		message = message[length:]
	}
}
