package editor

import (
	"strings"

	"belay/internal/tui/styled"
)

// A row is the part of the text that one row of the screen shows.
type row struct {
	start int
	text  string
}

// A View is the rows around the caret, and the caret's place among them.
type View struct {
	Lines []styled.Line
	X, Y  int
}

// View returns at most height rows.
func (e *Editor) View(height int) View {
	rows, y := e.layout(height)
	top := max(min(y-height/2, len(rows)-height), 0)
	view := View{X: e.column(rows[y]), Y: y - top}
	for _, r := range rows[top:min(top+height, len(rows))] {
		view.Lines = append(view.Lines, styled.New(styled.Plain, r.text))
	}
	return view
}

// layout wraps the caret's line and as many on each side, so that a long paste
// costs no more to show than a short one. y is the caret's row.
func (e *Editor) layout(around int) (rows []row, y int) {
	start, end := e.lineStart(e.caret), e.lineEnd(e.caret)
	for range around {
		start, end = e.lineStart(max(start-1, 0)), e.lineEnd(min(end+1, len(e.text)))
	}
	for line := range strings.SplitSeq(e.text[start:end], "\n") {
		for text := range styled.Rows(line, e.Width) {
			if start <= e.caret {
				y = len(rows)
			}
			rows = append(rows, row{start, text})
			start += len(text)
		}
		start++
	}
	return rows, y
}

func (e *Editor) column(r row) int { return styled.New(styled.Plain, e.text[r.start:e.caret]).Width() }

// climb moves the caret a row up or down, unless there is none.
func (e *Editor) climb(by int) bool {
	rows, y := e.layout(1)
	if y+by < 0 || y+by >= len(rows) {
		return false
	}
	column, target := e.column(rows[y]), rows[y+by]
	end := target.start + len(target.text)
	wrapped := end < e.lineEnd(target.start) // then its end is the next row's start
	for e.caret = target.start; e.caret < end; {
		character, width := styled.First(e.text[e.caret:])
		if column -= width; column < 0 || wrapped && e.caret+len(character) == end {
			break
		}
		e.caret += len(character)
	}
	return true
}
