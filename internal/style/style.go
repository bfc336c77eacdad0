// Package style colours text for a terminal. Seven colours do not justify the
// start-up time that a terminal library would add to every hook.
package style

import "should-compact/internal/process"

// A Colour is an ANSI graphic code.
type Colour string

// The colours in use.
const (
	Bold   Colour = "1"
	Muted  Colour = "2"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
	Blue   Colour = "34"
	Violet Colour = "35"
)

// A Painter colours text, if it is true.
type Painter bool

// Allowed returns a Painter that colours unless the user has asked for none.
func Allowed(p process.Process) Painter {
	return p.Getenv("NO_COLOR") == "" && p.Getenv("TERM") != "dumb"
}

// For returns the Painter for standard output.
func For(p process.Process) Painter { return Allowed(p) && Painter(process.IsTerminal(p.Stdout)) }

// Paint returns text in a colour.
func (p Painter) Paint(colour Colour, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}
