package printable

import (
	"strings"
	"testing"
)

func TestShortening(t *testing.T) {
	letters := []string{"a", "b", "c"}
	for i, c := range [][2]string{
		{Head("日本語", 7), "日本"}, {Head("ab", 5), "ab"}, {Head("ab", -1), ""},
		{Tail("日本語", 7), "本語"}, {Tail("ab", 5), "ab"}, {Tail("ab", -1), ""},
		{Cut("日本語", 2), "日本…"}, {Cut("日本語", 3), "日本語"},
		{OneLine(" a\r\n\tb "), "a b"},
		{Excerpt("a\n b c", 5), "a b c"}, {Excerpt("a\n b c", 4), "a b…"},
		{Some(letters, 2), "a, b and 1 more"}, {Some(letters, 3), "a, b, c"},
		{strings.Join(First(letters, 1), "|"), "a|and 2 more"}, {strings.Join(First(letters, 3), "|"), "a|b|c"},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %q, want %q", i, c[0], c[1])
		}
	}
}
