package styled

import (
	"fmt"
	"image/color"
	"math/bits"
	"strings"
)

// A Tone says what a piece of text is. Tones combine with |.
type Tone uint16

// Plain is the terminal's own text.
const Plain Tone = 0

// The tones.
const (
	Strong Tone = 1 << iota
	Faint
	Italic
	Link
	Struck
	Accent
	Code
	Good
	Bad
	Warn
	Keyword
	// Added and Removed mark the words that a diff changes, and Band what the user said.
	Added
	Removed
	Band
	tones = iota
)

// A Theme has the SGR parameters of each tone, in order. The zero Theme writes
// no escape sequence at all.
type Theme [tones]string

// Dark uses the terminal's own palette, so it follows the user's colours.
func Dark() Theme {
	return Theme{"1", "2", "3", "4", "9", "36", "36", "32", "31", "33", "35", "1", "1"}
}

// Light avoids cyan and yellow, which most palettes make too pale for white.
func Light() Theme {
	return Theme{"1", "2", "3", "4", "9", "34", "34", "32", "31", "38;5;130", "35", "1", "1"}
}

// Colourless honours NO_COLOR.
func Colourless() Theme { return Theme{"1", "2", "3", "4", "9", "1", "1"} }

// Tinted returns the theme with backgrounds that are shades of the terminal's own.
// They need true colour.
func (t Theme) Tinted(background color.Color) Theme {
	r, g, b, _ := background.RGBA()
	tint := func(tone Tone, percent, towardR, towardG, towardB uint32) {
		mix := func(own, toward uint32) uint32 { return (own>>8*(100-percent) + toward*percent) / 100 }
		t[bits.TrailingZeros(uint(tone))] = fmt.Sprintf("48;2;%d;%d;%d", mix(r, towardR), mix(g, towardG), mix(b, towardB))
	}
	tint(Added, 20, 60, 190, 90)
	tint(Removed, 18, 240, 80, 80)
	tint(Band, 18, 128, 136, 150)
	return t
}

// Render returns the line as a terminal takes it.
func (t Theme) Render(line Line) string {
	var out strings.Builder
	for _, s := range line {
		var on []string
		for i, parameter := range t {
			if s.tone&(1<<i) != 0 && parameter != "" {
				on = append(on, parameter)
			}
		}
		if on == nil {
			out.WriteString(s.text)
		} else {
			out.WriteString("\x1b[" + strings.Join(on, ";") + "m" + s.text + "\x1b[m")
		}
	}
	return out.String()
}
