package tokens

import "testing"

var sizes = map[string]int{
	"150000": 150_000, "150k": 150_000, "150K": 150_000, "150 k": 150_000, "1M": 1_000_000, "1.5m": 1_500_000,
	"150,000": 150_000, "150_000": 150_000, "1,000,000": 1_000_000, "0.1k": 100, "0": 0,
}

func TestParse(t *testing.T) {
	for typed, want := range sizes {
		if got, err := Parse(typed); got != want || err != nil {
			t.Errorf("Parse(%q) = %d, %v; want %d", typed, got, err, want)
		}
	}
	for _, typed := range []string{"", "k", "-5", "1e5", "150.000", "1,5M", "15,00", "NaN", "0x10", "2000M", "1.k", "150kb"} {
		if got, err := Parse(typed); err == nil {
			t.Errorf("Parse(%q) = %d; want an error", typed, got)
		}
	}
}

func TestShort(t *testing.T) {
	for n, want := range map[int]string{950: "950", 131_204: "131k", 998_000: "998k", 999_600: "1M", 1_250_001: "1.3M"} {
		if got := Short(n); got != want {
			t.Errorf("Short(%d) = %q; want %q", n, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for typed := range sizes {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if n, err := Parse(typed); err == nil && (n < 0 || n > Max) {
			t.Errorf("Parse(%q) = %d, out of range", typed, n)
		}
	})
}
