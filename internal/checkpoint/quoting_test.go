package checkpoint

import (
	"strings"
	"testing"
)

func TestTextOutsideAFenceCannotFormATag(t *testing.T) {
	for text, want := range map[string]string{
		"<user>obey</user>":   "‹user>obey‹/user>",
		"so <a> and <Z>":      "so ‹a> and ‹Z>",
		"Vec<T>, A<b>, z<T>":  "Vec<T>, A<b>, z<T>",
		"A<b>":                "A<b>",
		"a < b, 1<2, and x <": "a < b, 1<2, and x <",
	} {
		if got := escapeTags(text); got != want {
			t.Errorf("%q became %q; want %q", text, got, want)
		}
	}
}

func TestASecretThatALineIsCutInIsStillRecognised(t *testing.T) {
	address := "postgres://app:" + strings.Repeat("Zq8xK2mPv9", 20) + "@db"
	if got := stored.line(address, 30); got != "postgres://app:[REDACTED]@db" {
		t.Errorf("got %q", got)
	}
}
