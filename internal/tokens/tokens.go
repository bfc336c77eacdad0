// Package tokens reads, writes and estimates token counts.
package tokens

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Max is the largest count accepted from a user or a transcript.
const Max = 1_000_000_000

// What tokens cost, relative to plain input. A model may have its own price for reading the cache.
const (
	CacheWriteCost     = 1.25
	HourCacheWriteCost = 2
	UsualCacheReadCost = 0.1
	OutputCost         = 5
)

// Estimate guesses how many tokens a text of this many bytes takes. Bytes serve
// better than characters, since scripts with wide encodings also cost more.
func Estimate(bytes int) int { return (bytes + 3) / 4 }

// Parse reads a count typed as 150000, 150k, 1.5M, 150,000 or 150_000.
func Parse(typed string) (int, error) {
	digits, scale := strings.TrimSpace(typed), 1.0
	if n := len(digits) - 1; n > 0 {
		switch digits[n] {
		case 'k', 'K':
			digits, scale = strings.TrimSpace(digits[:n]), 1e3
		case 'm', 'M':
			digits, scale = strings.TrimSpace(digits[:n]), 1e6
		}
	}
	whole, fraction, dotted := strings.Cut(digits, ".")
	whole, grouped := ungroup(whole)
	// Without a suffix, 150.000 could be 150 or 150,000.
	if !grouped || dotted && (scale == 1 || !numeric(fraction)) {
		return 0, fmt.Errorf("%q is not a size: write it like 150000, 150k or 1M", typed)
	}
	value, err := strconv.ParseFloat(whole+"."+fraction, 64)
	if err != nil || value*scale > Max {
		return 0, fmt.Errorf("%q is too large: the limit is %s", typed, Short(Max))
	}
	return int(math.Round(value * scale)), nil
}

// ungroup removes separators, which must come between groups of three digits.
func ungroup(s string) (string, bool) {
	groups := strings.Split(strings.ReplaceAll(s, "_", ","), ",")
	for i, group := range groups {
		if !numeric(group) || i > 0 && len(group) != 3 {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

func numeric(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// Short writes a count for a person: 950, 131k, 1.2M.
func Short(n int) string {
	switch {
	case n < 1000:
		return strconv.Itoa(n)
	case n < 999_500:
		return strconv.Itoa((n+500)/1000) + "k"
	}
	return strings.TrimSuffix(strconv.FormatFloat(float64(n)/1e6, 'f', 1, 64), ".0") + "M"
}

// ShortOr returns a size, or none when it is zero.
func ShortOr(size int, none string) string {
	if size == 0 {
		return none
	}
	return Short(size)
}

// Percent writes a share for a person.
func Percent(part, whole int) string {
	if whole == 0 {
		return "–"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}
