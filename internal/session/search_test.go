package session

import (
	"slices"
	"testing"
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
	if q := NewQuery("hello third"); q.mayMatch(st.LogPath(id)) {
		t.Error("a log is decoded though no entry has both words")
	}
}
