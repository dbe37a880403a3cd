package styled

import "strings"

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
	tones = iota
)

// A Theme has the SGR parameters of each tone, in order. The zero Theme writes
// no escape sequence at all.
type Theme [tones]string

// Dark uses the terminal's own palette, so it follows the user's colours.
func Dark() Theme { return Theme{"1", "2", "3", "4", "9", "36", "36", "32", "31", "33", "35"} }

// Light avoids cyan and yellow, which most palettes make too pale for white.
func Light() Theme { return Theme{"1", "2", "3", "4", "9", "34", "34", "32", "31", "38;5;130", "35"} }

// Colourless honours NO_COLOR.
func Colourless() Theme { return Theme{"1", "2", "3", "4", "9", "1", "1"} }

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
