package tui

import (
	"belay/internal/tui/styled"
)

// Table prints rows in columns. The last wraps under itself where there is room.
func (c *Console) Table(rows [][]string) {
	t := c.screen.transcript
	c.screen.inbox.post(func() {
		widths := map[int]int{}
		for _, row := range rows {
			for i, cell := range row {
				widths[i] = max(widths[i], styled.New(styled.Plain, cell).Width()+2)
			}
		}
		for _, row := range rows {
			var start styled.Line
			for i, cell := range row[:len(row)-1] {
				start = styled.Join(start, styled.New(styled.Plain, cell).Pad(widths[i]))
			}
			if last := styled.New(styled.Plain, row[len(row)-1]); 2*start.Width() > t.Width() {
				t.Print(styled.Join(start, last))
			} else {
				t.Print(last.Hang(start, t.Width())...)
			}
		}
	})
}

// Facts prints names and their values in two columns.
func (c *Console) Facts(rows ...[2]string) {
	s := c.screen
	s.inbox.post(func() {
		column := 0
		for _, row := range rows {
			column = max(column, min(len(row[0])+2, 28, s.transcript.Width()/3))
		}
		for _, row := range rows {
			name := styled.New(styled.Accent, row[0])
			if name.Width() >= column {
				s.transcript.Print(name)
				name = nil
			}
			s.transcript.Print(styled.New(styled.Plain, row[1]).Hang(name.Pad(column), s.transcript.Width())...)
		}
	})
}
