package claude

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"should-compact/internal/disk"

	"github.com/go-json-experiment/json"
)

// This file works out when the client compacts, reading each value as it does.

// Windows implements [host.Veto].
func (s Settings) Windows(model string) (inForce, users int) {
	if window := leadingNumber(s.variable(windowVariable)); window > 0 {
		window = min(max(window, lowestWindow), highestWindow)
		return window, window
	}
	decided := false
	for _, l := range s.layers {
		value, ours := l.windowFor(model)
		window, valid := parseWindow(value)
		if valid && !decided {
			inForce, decided = window, true
		}
		if !ours && valid && l.armedByHand(value) {
			continue
		}
		if ours {
			window, valid = parseWindow(l.receipt.Get("was." + windowKey))
		}
		if valid {
			return inForce, window
		}
	}
	return inForce, 0
}

// armedByHand reports whether a file's window goes with hooks that the user registered without install.
func (l layer) armedByHand(window string) bool {
	return window == l.Raw(windowKey) && window != `"auto"` && !l.receipt.Has("v") &&
		len(ourEntries(l.Document, l.receipt, string(PreCompact))) > 0
}

// adopts reports whether install takes a window over with the hooks that it armed. Left
// behind as the user's wall, it would force every compaction 40,000 short of it.
func (l layer) adopts(window string) bool {
	size, _ := parseWindow(window)
	return size > 0 && size < usualWall && l.armedByHand(window)
}

// windowFor returns a file's window for a model, as JSON, and whether install set it.
func (l layer) windowFor(model string) (value string, ours bool) {
	for _, key := range l.Keys("modelSettings") {
		value := l.Raw("modelSettings", key, windowKey)
		if _, valid := parseWindow(value); valid && model != "" && modelFamily(key) == modelFamily(model) {
			return value, false
		}
	}
	return l.Raw(windowKey), l.receipt.owns(l.Document, windowKey)
}

// parseWindow reads a setting. "auto" is valid, and cancels the window of a file that it outranks.
func parseWindow(value string) (window int, valid bool) {
	if value == `"auto"` {
		return 0, true
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil || number < lowestWindow || number > highestWindow {
		return 0, false
	}
	return int(number), true
}

// modelFamily strips a model's name of its provider, its date and its window, as in
// us.anthropic.claude-x-20250101-v1:0, claude-x@20250101 and claude-x[1m].
func modelFamily(name string) string {
	name = strings.ToLower(name)
	name = name[max(strings.Index(name, "claude-"), 0):]
	if end := strings.IndexAny(name, "[@:"); end >= 0 {
		name = name[:end]
	}
	parts := slices.DeleteFunc(strings.Split(name, "-"), func(part string) bool {
		return len(part) == len("20250101") && leadingNumber(part) > 0 ||
			strings.HasPrefix(part, "v") && leadingNumber(part[1:]) > 0
	})
	return strings.Join(parts, "-")
}

// leadingNumber reads a variable as the client does, so that 150k is 150.
func leadingNumber(text string) int {
	text = strings.TrimSpace(text)
	number, _ := strconv.Atoi(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]) // no digits, no number
	return number
}

// AskPoint returns the size from which the client asks before each call to a
// model, or zero when it is not set to ask early. modelWindow may be zero.
func (s Settings) AskPoint(model string, modelWindow int) int {
	window, _ := s.Windows(model)
	if window == 0 {
		return 0
	}
	if modelWindow > compactionReserve {
		window = min(window, modelWindow)
	}
	point := window - compactionReserve
	if percent, err := strconv.ParseFloat(s.variable(percentVariable), 64); err == nil && percent > 0 && percent < 100 {
		point = max(min(point, int(float64(point)*percent/100)), 1)
	}
	return point
}

// BlockingLimit implements [host.Veto].
func (s Settings) BlockingLimit() int {
	return leadingNumber(s.variable("CLAUDE_CODE_BLOCKING_LIMIT_OVERRIDE"))
}

// autoCompactOff reports whether the user has turned automatic compaction off.
// It reads the client's global state file, which can be large.
func (s Settings) autoCompactOff() bool {
	for _, name := range [...]string{"DISABLE_AUTO_COMPACT", "DISABLE_COMPACT"} {
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(s.variable(name)))) {
			return true
		}
	}
	if setting := s.text("autoCompactEnabled"); setting != "" {
		return setting == "false"
	}
	dir := s.process.Path(cmp.Or(s.process.Getenv("CLAUDE_CONFIG_DIR"), s.process.Home()))
	data, _ := disk.Read(filepath.Join(dir, ".claude.json"), 64<<20) // without it the default holds
	var state struct {
		Enabled *bool `json:"autoCompactEnabled"`
	}
	return json.Unmarshal(data, &state) == nil && state.Enabled != nil && !*state.Enabled
}
