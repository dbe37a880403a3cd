// Package styled has the lines that the terminal interface draws. Text can only
// enter a [Line] through [printable.String], so nothing in one drives a terminal.
package styled

import (
	"iter"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/printable"
)

// A Line is one line of text in tones. The zero Line is blank.
type Line []span

type span struct {
	tone Tone
	text string
}

// New returns text as one line.
func New(tone Tone, text string) Line { return Line(nil).Add(tone, text) }

// Split returns a line for each line of text.
func Split(tone Tone, text string) (lines []Line) {
	for line := range strings.Lines(text) {
		lines = append(lines, New(tone, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
	}
	return lines
}

// Add returns l with text after it.
func (l Line) Add(tone Tone, text string) Line {
	if text == "" {
		return l
	}
	return append(slices.Clip(l), span{tone, clean(text)})
}

func clean(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(printable.String(text), "\t", "    "), "\n", " ")
}

// Join returns the lines as one.
func Join(lines ...Line) Line { return slices.Concat(lines...) }

// String returns the text without its tones.
func (l Line) String() string { return Theme{}.Render(l) }

// Width returns how many columns the line takes.
func (l Line) Width() (width int) {
	for _, s := range l {
		width += ansi.StringWidth(s.text)
	}
	return width
}

// Widest returns the width of the longest stretch in a tone.
func (l Line) Widest(tone Tone) (width int) {
	for _, s := range l {
		if s.tone&tone != 0 {
			width = max(width, ansi.StringWidth(s.text))
		}
	}
	return width
}

// Pad returns l with spaces after it, up to width.
func (l Line) Pad(width int) Line { return l.Add(Plain, strings.Repeat(" ", max(width-l.Width(), 0))) }

// Clip returns l cut to width, with an ellipsis if anything is left out.
func (l Line) Clip(width int) Line {
	if l.Width() <= width {
		return l
	}
	head, _ := l.cut(fit(l.String(), width-1))
	return head.Add(Faint, "…")
}

// Wrap breaks l between words into lines of at most width.
func (l Line) Wrap(width int) (lines []Line) {
	for row := range Rows(l.String(), width) {
		var head Line
		head, l = l.cut(len(row))
		head, _ = head.cut(len(strings.TrimRight(row, " ")))
		lines = append(lines, head)
	}
	return lines
}

// Break breaks l where a terminal of that width would.
func (l Line) Break(width int) (lines []Line) {
	for text := l.String(); text != "" || lines == nil; {
		var head Line
		n := fit(text, width)
		head, l = l.cut(n)
		lines, text = append(lines, head), text[n:]
	}
	return lines
}

// Hang wraps l after a mark, and indents the further lines as far.
func (l Line) Hang(mark Line, width int) []Line {
	lines := l.Wrap(width - mark.Width())
	for i := range lines {
		lines[i], mark = Join(mark, lines[i]), Line(nil).Pad(mark.Width())
	}
	return lines
}

// cut splits l after n bytes of its text.
func (l Line) cut(n int) (head, tail Line) {
	for i, s := range l {
		if n < len(s.text) {
			return append(slices.Clone(l[:i]), span{s.tone, s.text[:n]}), append(Line{{s.tone, s.text[n:]}}, l[i+1:]...)
		}
		n -= len(s.text)
	}
	return l, nil
}

// Rows yields the pieces of one line of text that each fill a row, broken
// after a space where there is one. Together they are the whole text.
func Rows(text string, width int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			n := fit(text, width)
			if n < len(text) && text[n] == ' ' {
				n++
			} else if space := strings.LastIndexByte(text[:n], ' '); n < len(text) && space > 0 {
				n = space + 1
			}
			if !yield(text[:n]) || n == len(text) {
				return
			}
			text = text[n:]
		}
	}
}

// fit returns how many bytes of text fill width columns: at least one character.
func fit(text string, width int) (n int) {
	for n < len(text) {
		character, columns := First(text[n:])
		if width -= columns; width < 0 && n > 0 {
			break
		}
		n += len(character)
	}
	return n
}

// First returns the first character of text as a reader counts them, and its
// width once it is in a [Line].
func First(text string) (character string, width int) {
	if text[0] >= ' ' && text[0] < 0x7f && (len(text) == 1 || text[1] < 0x80) {
		return text[:1], 1
	}
	character, _ = ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	return character, ansi.StringWidth(clean(character))
}
