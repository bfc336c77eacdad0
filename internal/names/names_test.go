package names

import (
	"slices"
	"testing"
)

func TestIn(t *testing.T) {
	got := slices.Collect(In("Please rename parseLine, max_size and sha256 (not a_b or Another) 在HTTPClient中 _private"))
	if want := []string{"parseLine", "max_size", "sha256", "HTTPClient", "_private"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestInJSON(t *testing.T) {
	got := slices.Collect(InJSON(`{"file_path":"a\nNormal \u00e9cole\tcart_total"}`))
	if want := []string{"cart_total"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}
