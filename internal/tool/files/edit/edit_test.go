package edit

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func replace(data, quote, replacement string, all bool) (string, error) {
	edited, err := Apply([]byte(data), func(text string) (string, error) {
		text, _, err := Replace(text, quote, replacement, all)
		return text, err
	})
	return string(edited), err
}

func TestReplaceChangesOnlyWhatWasAsked(t *testing.T) {
	for name, c := range map[string]struct{ file, quote, replacement, want string }{
		"mixed ends":       {"a\r\nb\r\nc\n", "a\nb", "x\ny", "x\r\ny\r\nc\n"},
		"kept line's end":  {"a\r\nb\nc\r\n", "a\nb\nc", "x\nb\ny\nz", "x\r\nb\ny\r\nz\r\n"},
		"unended CRLF":     {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"leading line end": {"a\r\nb\r\n", "\nb", "", "a\r\n"},
		"mark":             {BOM + "a\n", "a", "b", BOM + "b\n"},
		"Latin-1":          {"caf\xe9 \x81\n", "café", "thé", "th\xe9 \x81\n"},
		"damaged UTF-8":    {"café \xff\r\n日本\r\n", "café", "thé 語", "thé 語 \xff\r\n日本\r\n"},
		"stray byte kept":  {"éé \xff\na\n", "éé \uFFFD\na", "éé \uFFFD\nb", "éé \xff\nb\n"},
		"UTF-16 LE":        {"\xff\xfea\x00\r\x00\n\x00", "a", "é\nb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00"},
		"UTF-16 BE":        {"\xfe\xff\x00a", "a", "b", "\xfe\xff\x00b"},
		"no expansion":     {"a\n", "a", "$1 $& $$ ’ '  ", "$1 $& $$ ’ '  \n"},
		"spaces for tabs":  {"if a {\n\tb\n}\n", "if a {\n    b\n}", "if a {\n    if c {\n        b\n    }\n}", "if a {\n\tif c {\n\t\tb\n\t}\n}\n"},
		"one line, tabs":   {"\t\tb\n", "    b", "    b\n      c", "\t\tb\n\t\t\tc\n"},
		"tabs for spaces":  {"a:\n  b\n", "\tb\n", "\tb:\n\t\tc\n", "a:\n  b:\n    c\n"},
		"dedented":         {"    if a:\n        b\n", "if a:\n    b", "if a:\n    c\nelse:\n    d", "    if a:\n        c\n    else:\n        d\n"},
		"first line bare":  {"\tif a {\n\t\tb\n\t}\n", "if a {\n        b\n    }", "if c {\n        d\n    }", "\tif c {\n\t\td\n\t}\n"},
		"curly quotes":     {"say(“a”)  \nb\n“z”  \n", "say(\"a\")\nb", "say(\"a\")\nc", "say(“a”)  \nc\n“z”  \n"},
		"within a line":    {"x = ‘a’ + y\n", "'a'", "'b'", "x = 'b' + y\n"},
		"exact wins":       {"\ta\n  a\n", "  a", "  b", "\ta\n  b\n"},
	} {
		if got, err := replace(c.file, c.quote, c.replacement, false); got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestReplaceRefusesWithAdvice(t *testing.T) {
	for name, c := range map[string]struct{ file, quote, replacement, want string }{
		"twice":           {"a\nb\na\n", "a", "c", "2 times (lines 1, 3)"},
		"stray byte":      {"éé \xff a\n", "\uFFFD a", "\uFFFD b", "not UTF-8"},
		"overlapping":     {"aaa", "aa", "b", "2 times"},
		"twice, loosely":  {"\ta\nb\n\t\ta \n", "  a", "c", "2 times"},
		"inside a word":   {"max\n", " x", "y", "not found"},
		"start of a word": {"foobar\n", "foo ", "y ", "not found"},
		"unclear depth":   {"if a:\n  b\nc\n", "if a:\nb\nc", "if a:\nb\nd\nc", "indentation"},
		"nearest":         {"1\n2\n3\nfunc add(a, b int)\n5\n6\n", "func add(a, c int)", "x", "lines 3-5:\n3\nfunc add(a, b int)\n5"},
		"beyond Latin-1":  {"\xe9 a", "a", "→", "ISO 8859-1"},
		"binary":          {"a\x00", "a", "b", "not a text file"},
		"broken UTF-16":   {"\xff\xfea\x00\x00\xd8", "a", "b", "not a text file"},
		"empty file":      {"", "a", "b", "not found"},
	} {
		if got, err := replace(c.file, c.quote, c.replacement, false); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %q, %v; want an error with %q", name, got, err, c.want)
		}
	}
}

func TestReplaceAllFollowsEachLinesEnd(t *testing.T) {
	if got, err := replace("aaa\r\naa\n", "aa", "b\nc", true); got != "b\r\nca\r\nb\nc\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

// A model that quotes a run of lines in its own style changes the one line that it means to.
func TestMisquotedEditsLandOnOneLine(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	for range 2000 {
		unit, quotedUnit, target := pick("\t", "  ", "    "), pick("\t", "  ", "    "), 2+random.IntN(4)
		var file, want, quote, replacement string
		for i := range 8 {
			depth, word, end := random.IntN(3), "line"+string(rune('A'+i)), pick("\n", "\r\n")
			indent, quotedIndent := strings.Repeat(unit, depth), strings.Repeat(quotedUnit, depth)
			line, quoted := indent+word+pick("'", "’")+pick("", " ")+end, quotedIndent+word+"'\n"
			newLine, newQuoted := line, quoted
			if i == target {
				newLine, newQuoted = indent+"changed"+end, quotedIndent+"changed\n"
			}
			if file, want = file+line, want+newLine; i >= target-1 && i <= target+1 {
				quote, replacement = quote+quoted, replacement+newQuoted
			}
		}
		if got, err := replace(file, quote, replacement, false); got != want {
			t.Fatalf("in %q, %q to %q: got %q, %v", file, quote, replacement, got, err)
		}
	}
}

func FuzzReplace(f *testing.F) {
	f.Add("a\r\n\tb ’\r\nc", "a\n  b '", "a\n    x\ny")
	f.Add("\xe9\r\r\n \n", "\r\n\t", "\n")
	f.Fuzz(func(t *testing.T, file, quote, replacement string) {
		if !utf8.ValidString(quote) || !utf8.ValidString(replacement) {
			t.Skip("JSON holds only UTF-8")
		}
		text := Decode([]byte(file))
		got, matches, err := Replace(text, quote, replacement, false)
		if err != nil {
			return
		}
		if m := matches[0]; !strings.HasPrefix(got, text[:m.Start]) || !strings.HasSuffix(got, text[m.End:]) {
			t.Errorf("text outside the match changed: %q", got)
		}
		if !matches[0].Loose && !strings.Contains(text+quote, "\r") && got != strings.Replace(text, quote, replacement, 1) {
			t.Errorf("an exact replacement gave %q", got)
		}
	})
}
