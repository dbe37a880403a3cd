package session

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/plainjson"
)

func TestSearchingAStoreMissesNothingThatJSONEscapes(t *testing.T) {
	t.Parallel()
	texts := []string{`say "Hello" <b>&amp;</b>`, `C:\Users\Zoë`, "first\nSECOND\tthird", "ÉCOLE 東京 \u212Aelvin", "bell\a\u2028rings", "-> {}"}
	st, id, _ := spoken(t, len(texts), func(i int) string { return texts[i] })
	s, err := st.View(id)
	check(t, err)
	defer s.Close()
	for _, words := range []string{`"hello" <B>&`, `c:\users\ZOË`, "third second", "école 京 kelvin", "bell\a rings", "{}"} {
		want := slices.Collect(s.Search(NewQuery(words)))
		got, err := Stores{st}.Search(NewQuery(words), 10)
		if check(t, err); len(want) != 1 || !slices.Equal(got, want) {
			t.Errorf("%q finds %v in the store and %v in the session", words, got, want)
		}
	}
	if q := NewQuery("hello third"); q.candidates(st.LogPath(id)) != nil {
		t.Error("a log is decoded though no entry has both words")
	}
}

func TestLowerCaseIsTheLibrarys(t *testing.T) {
	pieces := []string{"@", "A", "Z", "[", "`", "a", "z", "{", "\x7f", "\x00", "İ", "\u212a", "Σ", "→", "\xff", "Plain ASCII Text"}
	random := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		var text []byte
		for range random.IntN(30) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		if got := appendLower(nil, text); !bytes.Equal(got, bytes.ToLower(text)) {
			t.Fatalf("%q became %q", text, got)
		}
	}
}

func TestAStreamedExportIsWhatTheEncoderWrites(t *testing.T) {
	st, id, _ := spoken(t, 3, func(int) string { return "<b>\n" })
	s, err := st.View(id)
	check(t, err)
	defer s.Close()
	var got bytes.Buffer
	check(t, s.Export().WriteJSON(&got))
	want := plainjson.Text(struct {
		Export
		Events []event.Event `json:"events"`
	}{s.Export(), slices.Collect(s.Events())}, "  ")
	if !json.Valid(got.Bytes()) || got.String() != string(want) {
		t.Errorf("got\n%s\nand not\n%s", &got, want)
	}
}

func toolOutput(int) string { return strings.Repeat("A line of some tool's output →\n", 130) }

func BenchmarkSearchWithNoHit(b *testing.B) {
	st, _, _ := spoken(b, 10_000, toolOutput)
	for b.Loop() {
		_, err := Stores{st}.Search(NewQuery("needle"), 50)
		check(b, err)
	}
}

func BenchmarkExport(b *testing.B) {
	st, id, _ := spoken(b, 10_000, toolOutput)
	s, err := st.View(id)
	check(b, err)
	defer s.Close()
	for b.Loop() {
		check(b, s.Export().WriteJSON(io.Discard))
	}
}
