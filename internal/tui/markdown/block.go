package markdown

import (
	"strings"

	"belay/internal/tui/styled"
)

// block draws one line that is neither code nor part of a table.
func block(text string, width int) []styled.Line {
	body := strings.TrimLeft(text, " \t")
	indent := styled.New(styled.Plain, text[:len(text)-len(body)])
	if indent.Width() > width/2 {
		indent = styled.Line(nil).Pad(width / 2)
	}
	first, rest, _ := strings.Cut(body, " ")
	switch {
	case isRule(body):
		return []styled.Line{styled.New(styled.Faint, strings.Repeat("─", min(width, 40)))}
	case len(first) <= 2 && strings.Trim(first, "#") == "" && rest != "":
		return inline(rest, styled.Strong|styled.Accent).Wrap(width)
	case len(first) <= 6 && strings.Trim(first, "#") == "" && rest != "":
		return inline(rest, styled.Strong).Wrap(width)
	case strings.HasPrefix(body, ">") && width > 12:
		lines := block(strings.TrimPrefix(body[1:], " "), width-indent.Width()-2)
		for i, line := range lines {
			lines[i] = styled.Join(indent.Add(styled.Faint, "│ "), line)
		}
		return lines
	case first == "-" || first == "*" || first == "+":
		mark, item := bullet(rest)
		return prose(item, indent.Add(styled.Faint, mark), width)
	case isNumber(first):
		return prose(rest, indent.Add(styled.Faint, first+" "), width)
	}
	return prose(body, indent, width)
}

// prose leaves the wrapping to the terminal when it would have to split a piece of code.
func prose(text string, mark styled.Line, width int) []styled.Line {
	line := inline(text, styled.Plain)
	if line.Widest(styled.Code|styled.Link) > width-mark.Width() {
		return []styled.Line{styled.Join(mark, line)}
	}
	return line.Hang(mark, width)
}

func bullet(item string) (mark, text string) {
	for box, mark := range map[string]string{"[ ] ": "○ ", "[x] ": "✓ ", "[X] ": "✓ "} {
		if text, ok := strings.CutPrefix(item, box); ok {
			return mark, text
		}
	}
	return "• ", item
}

func isNumber(word string) bool {
	end := strings.TrimLeft(word, "0123456789")
	return end != word && len(word) <= 10 && (end == "." || end == ")")
}

func isRule(text string) bool {
	marks := strings.ReplaceAll(text, " ", "")
	return len(marks) >= 3 && strings.ContainsAny(marks[:1], "-*_") && strings.Trim(marks, marks[:1]) == ""
}
