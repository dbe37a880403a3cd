package markdown

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"belay/internal/tui/styled"
)

func render(text string, width int) []styled.Line {
	s := Stream{Width: width}
	return append(s.Write(text), s.Close()...)
}

// marked shows each tone by its initial.
func marked(lines []styled.Line) string {
	var texts []string
	for _, line := range lines {
		texts = append(texts, styled.Theme{"b", "", "i", "u", "s", "a", "c", "g", "r", "w", "k"}.Render(line))
	}
	return strings.NewReplacer("\x1b[m", ">", "\x1b[", "<", "bm", "b ", "im", "i ", "um", "u ", "sm", "s ", "am", "a ", "cm", "c ", "gm", "g ", "km", "k ").Replace(strings.Join(texts, "\n"))
}

func TestRendering(t *testing.T) {
	for source, want := range map[string]string{
		"**a *b* c** ~~d~~ `*e*`":                                   "<b a ><b;i b><b  c> <s d> <c *e*>",
		`a_b_c 2*3*4 \*x\* **open`:                                  "a_b_c 2*3*4 *x* **open",
		"[docs](http://x.y) a[i](j)":                                "docs (<u http://x.y>) a[i](j)",
		"\n\n# Title\r\n\r\n\r\ntext\n\n":                           "<b;a Title>\n\ntext",
		"- one two three four five six seven":                       "• one two three four five six\n  seven",
		"> 1. quoted\n  - [x] done":                                 "│ 1. quoted\n  ✓ done",
		"````\n```\n# not a title\n````":                            "╭─\n```\n# not a title\n╰─",
		"  ```go\n  return \"s\"\n  ```":                            "╭─ go\n<k return> <g \"s\">\n╰─",
		"```python\n'''a\nif\n'''\nif\n```":                         "╭─ python\n<g '''a>\n<g if>\n<g '''>\n<k if>\n╰─",
		"|a|b|\n|-|-|\n|x\\|y|日本|":                                  "<b a>    <b b>\n───  ────\nx|y  日本",
		"|a|b|c|d|\n|-|\n|123456789|123456789|123456789|123456789|": "<b a>: 123456789\n<b b>: 123456789\n<b c>: 123456789\n<b d>: 123456789",
		"| no table": "| no table",
	} {
		if got := marked(render(source, 30)); got != want {
			t.Errorf("%q gave\n%s\nand not\n%s", source, got, want)
		}
	}
}

func TestLinesDoNotDependOnHowTheTextArrives(t *testing.T) {
	pieces := []string{"\n", "\n", "\r\n", " ", "word", "*", "**", "_", "`", "```", "|", "-", "---", "> ", "# ", "1. ", "[", "](", ")", "\\", "日本", "\t", "\x1b[2J", "~~"}
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		s, text := Stream{Width: 10 + random.IntN(30)}, ""
		var lines []styled.Line
		for range random.IntN(60) {
			piece := pieces[random.IntN(len(pieces))]
			lines, text = append(lines, s.Write(piece)...), text+piece
			s.Pending()
		}
		if lines = append(lines, s.Close()...); !reflect.DeepEqual(lines, render(text, s.Width)) {
			t.Fatalf("%q depends on its pieces", text)
		}
		for _, line := range lines {
			if strings.ContainsAny(line.String(), "\x1b\r\n\t") {
				t.Fatalf("%q let a control character through: %q", text, line)
			}
		}
	}
}
