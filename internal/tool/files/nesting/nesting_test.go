package nesting

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"testing"
)

var samples = []struct {
	check      func(string) error
	text, want string
}{
	{Script, "const a = `(${b({c: `}`})}[` // )\n/* ] */ x = /[/(]\\)/.test('\\'(') ? (d) / 2 : e / (f)", "fine"},
	{Script, "const p = (<p>Don't (it's at https://example.com) {a && <b c={d} />}</p>)", "fine"},
	{Script, "function a() {\n  if (b) {\n}", "line 1: { is never closed"},
	{Script, "a(() => {\n  b(\n})", "line 3: } does not match the ( of line 2"},
	{Script, "a()\n}", "line 2: } closes nothing"},
	{Script, "a\n`${b}\\", "line 2: ` is never closed"},
	{Script, "/* a", "line 1: the comment is never closed"},
	{Python, "class A:  # (\n    '''\n)'''\n\n  # note\n    def b(c={\n1: 2}): return \\\n  \"(\"\nd = 1", "fine"},
	{Python, "if a:\nb\n", "line 2: expected an indented block"},
	{Python, "def a():\n", "line 1: expected an indented block"},
	{Python, "a\n  b\n", "line 2: unexpected indent"},
	{Python, "if a:\n    b\n  c\n", "line 3: the indent matches no outer block"},
	{Python, "a(\nif b:\n", "line 1: ( is never closed"},
	{Python, "a\n\"\"\"b\"\n", "line 2: the string is never closed"},
}

func TestFaultsAreNamedWithTheirLines(t *testing.T) {
	for _, sample := range samples {
		if got := cmp.Or(sample.check(sample.text), errors.New("fine")).Error(); got != sample.want {
			t.Errorf("%q: got %s, want %s", sample.text, got, sample.want)
		}
	}
}

func TestAStrayBracketIsAFaultInAnyText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	piece := func() string {
		text := samples[random.IntN(len(samples))].text
		start := random.IntN(len(text))
		return text[start : start+random.IntN(len(text)-start+1)]
	}
	for range 5000 {
		text := piece() + piece()
		for _, check := range []func(string) error{Script, Python} {
			if check(text) == nil && check(text+" \n)") == nil {
				t.Fatalf("%q passes with a bracket after it", text)
			}
		}
	}
}
