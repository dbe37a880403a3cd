package markdown

import (
	"slices"
	"strings"

	"belay/internal/tui/styled"
)

const (
	gutter = 2
	// narrowest is the least width to which a column is squeezed.
	narrowest = 8
)

func isTableRow(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "|") }

// table draws rows in columns, or as records where the columns cannot fit.
func table(source []string, width int) (lines []styled.Line) {
	if len(source) < 2 || strings.Trim(source[1], "|-: \t") != "" {
		for _, text := range source {
			lines = append(lines, block(text, width)...)
		}
		return lines
	}
	rows := [][]styled.Line{cells(source[0], styled.Strong)}
	for _, text := range source[2:] {
		rows = append(rows, cells(text, styled.Plain))
	}
	widths, fits := columnWidths(rows, width)
	if !fits {
		return records(rows, width)
	}
	rule := make([]styled.Line, len(widths))
	for i, w := range widths {
		rule[i] = styled.New(styled.Faint, strings.Repeat("─", w))
	}
	alignments := cells(source[1], styled.Plain)
	for _, row := range slices.Insert(rows, 1, rule) {
		lines = append(lines, tableRow(row, widths, alignments)...)
	}
	return lines
}

func cells(text string, tone styled.Tone) (row []styled.Line) {
	const escaped = "\x00"
	text = strings.ReplaceAll(strings.TrimSpace(text), `\|`, escaped)
	for cell := range strings.SplitSeq(strings.TrimSuffix(text[1:], "|"), "|") {
		row = append(row, inline(strings.ReplaceAll(strings.TrimSpace(cell), escaped, "|"), tone))
	}
	return row
}

// columnWidths narrows the widest columns until all fit.
func columnWidths(rows [][]styled.Line, width int) (widths []int, fits bool) {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 1)
			}
			widths[i] = max(widths[i], min(cell.Width(), width))
		}
	}
	total := gutter * (len(widths) - 1)
	for _, w := range widths {
		total += w
	}
	for ; total > width; total-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= narrowest {
			return nil, false
		}
		widths[widest]--
	}
	return widths, true
}

func tableRow(row []styled.Line, widths []int, alignments []styled.Line) (lines []styled.Line) {
	start := 0
	for i, cell := range row {
		right := i < len(alignments) && strings.HasSuffix(alignments[i].String(), ":") && !strings.HasPrefix(alignments[i].String(), ":")
		for y, part := range cell.Wrap(widths[i]) {
			if y == len(lines) {
				lines = append(lines, nil)
			}
			if right {
				part = styled.Join(styled.Line(nil).Pad(widths[i]-part.Width()), part)
			}
			lines[y] = styled.Join(lines[y].Pad(start), part)
		}
		start += widths[i] + gutter
	}
	return lines
}

func records(rows [][]styled.Line, width int) (lines []styled.Line) {
	for n, row := range rows[1:] {
		if n > 0 {
			lines = append(lines, nil)
		}
		for i, cell := range row {
			if i < len(rows[0]) {
				cell = styled.Join(rows[0][i].Add(styled.Faint, ": "), cell)
			}
			lines = append(lines, cell.Wrap(width)...)
		}
	}
	return lines
}
