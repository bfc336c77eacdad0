package opencode

import (
	"testing"

	"should-compact/internal/shell"
)

func TestACommandIsReadInItsWorkdir(t *testing.T) {
	for input, want := range map[string]string{
		`{"command":"cat .env"}`:                        ".env",
		`{"command":"cat .env","workdir":"/shop/a b"}`:  "/shop/a b/.env",
		`{"command":"ls; cat .env","workdir":"server"}`: "server/.env",
	} {
		line := callOf(toolUse{Name: "bash", Input: []byte(input)}).Target
		if shown := shell.Read(line, "A=1", false).Shown; len(shown) != 1 || shown[0] != want {
			t.Errorf("%s: got %+v", input, shown)
		}
	}
}
