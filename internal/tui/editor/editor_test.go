package editor

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestKeys(t *testing.T) {
	for _, c := range []struct{ text, keys, want string }{
		{"ae\u0301👩‍👧", "backspace left", "a|e\u0301"},
		{"one two.three", "ctrl+w ctrl+a ctrl+y", "three|one two."},
		{"one two", "ctrl+u ctrl+_", "one two|"},
		{"one\r\ntwo\rx", "home backspace up", "one|\ntwox"},
		{"日本語\nabcd", "up", "日本|語\nabcd"},
		{"wrapped at ten", "up end", "wrapped at ten|"},
		{"aaaaaaaaaabbb", "up", "aaa|aaaaaaabbb"},
		{"a\nb", "up ctrl+k", "a|b"},
	} {
		e := Editor{Width: 10}
		e.Insert(c.text)
		for key := range strings.FieldsSeq(c.keys) {
			e.Key(key)
		}
		if got := e.Before() + "|" + e.Text()[len(e.Before()):]; got != c.want {
			t.Errorf("%q after %s is %q, not %q", c.text, c.keys, got, c.want)
		}
	}
}

func TestTheCaretStaysInView(t *testing.T) {
	keys := strings.Fields("left right up down home end backspace delete ctrl+w ctrl+k ctrl+u ctrl+y ctrl+_ alt+b alt+f")
	texts := []string{"a", "word ", "\n", "語", "\t", "👩‍👧", "\x1b", "unbroken-and-long"}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		e := Editor{Width: 6 + random.IntN(10)}
		for range 200 {
			e.Insert(texts[random.IntN(len(texts))])
			e.Key(keys[random.IntN(len(keys))])
			view := e.View(3)
			if !utf8.ValidString(e.Before()) || len(view.Lines) > 3 || view.Y < 0 || view.Y >= len(view.Lines) || view.X > e.Width+1 {
				t.Fatalf("%q before the caret of %q gives %+v", e.Before(), e.Text(), view)
			}
		}
	}
}

func TestHistoryKeepsTheNewestAndSurvivesDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.jsonl")
	var old strings.Builder
	for i := range maxEntries {
		fmt.Fprintf(&old, "{\"format\":1,\"text\":\"%d\"}\n", i)
	}
	if err := os.WriteFile(path, []byte(old.String()+`{"format":1,"te`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Save(path, "two\nlines"); err != nil {
		t.Fatal(err)
	}
	entries := (&History{Path: path}).Entries()
	if !slices.Equal(entries[:2], []string{"two\nlines", "999"}) || len(entries) != maxEntries-1 {
		t.Errorf("%d entries, beginning %q", len(entries), entries[:2])
	}
}
