package grep

import (
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// search returns the matching lines, which must be the same in one pass and in sections.
func search(t testing.TB, expression, text string) (lines []string) {
	t.Helper()
	pattern, err := Compile(expression)
	if err != nil {
		t.Fatal(err)
	}
	note := func(line Line) bool {
		lines = append(lines, fmt.Sprintf("%d:%s", line.Number, line.Text))
		return true
	}
	searcher := pattern.Searcher()
	searcher.room = 1 << 18 // so that a short text can fill it
	if err := searcher.Search(t.Context(), strings.NewReader(text), note); err != nil {
		t.Fatal(err)
	}
	if whole := lines; len(text) > 1000 {
		lines = nil
		err := pattern.searchSections(t.Context(), fileOf(text), int64(len(text)/7), note)
		if err != nil || !slices.Equal(lines, whole) {
			t.Fatalf("%q in sections: %v: got %.50q, want %.50q", expression, err, lines, whole)
		}
	}
	return lines
}

func fileOf(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

func compare(t testing.TB, expression, text string) {
	t.Helper()
	re := regexp.MustCompile(expression)
	var want []string
	for i, line := range slices.Collect(strings.Lines(text)) {
		if line = strings.TrimSuffix(line, "\n"); re.MatchString(line) {
			want = append(want, fmt.Sprintf("%d:%s", i+1, line))
		}
	}
	if got := search(t, expression, text); !slices.Equal(got, want) {
		t.Fatalf("%q in %.200q: got %.50q, want %.50q", expression, text, got, want)
	}
}

func sample(random *rand.Rand, n int, parts ...string) string {
	var text strings.Builder
	for range n {
		text.WriteString(parts[random.IntN(len(parts))])
	}
	return text.String()
}

func TestAgreesWithPackageRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for i := range 3000 {
		expression := sample(random, 1, "", "(?i)") + sample(random, 1+random.IntN(6), "a", "qz", "Q", "é", "k", "s", ".", `\w+`, `\s*`,
			"^", "$", `\b`, `\B`, "[^a]", "[aZé]", "(qz|Za)", "(a|qz)?", "(qz)+", "(?-i:Z)", "|", "z{2}", `\pL`, "[à-ſ]", "😀", `\n`)
		length := 40
		if i%25 == 0 {
			length = 6000 // enough for vectors and lanes, and to give up on needles
		}
		compare(t, expression, sample(random, length, "a", "q", "z", "qz", "Q", "Z", "é", "É", "K", "\u212A", "ſ", "😀", "😁", " ", "\n", "\n", "\xff"))
	}
}

func TestSkippingPassesNoNeedle(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 3000 {
		n := newNeedle(literal{[]byte(sample(random, 1+random.IntN(4), "a", "B", "\x01", "\xe1")), random.IntN(2) == 0})
		text := []byte(sample(random, 4+random.IntN(200), "a", "A", "b", "B", "\x00", "\x01", "\xe1", "-", "----"))
		places, first := len(text)-len(n.text)+1, 0
		probed := func(i int) bool { return text[first+n.offsets[i]]|n.blur == n.wanted[i] }
		for first < places && (!probed(0) || !probed(1) || !probed(2)) {
			first++
		}
		for _, skipped := range []int{n.skip(text, places), n.skipWords(text, places)} {
			if skipped > first || skipped < min(first, places-63) {
				t.Fatalf("%q in %q: skipped %d places, and the first is %d", n.text, text, skipped, first)
			}
		}
	}
}

func TestSectionsStopWhenAsked(t *testing.T) {
	pattern, _ := Compile("a")
	last := 0
	err := pattern.searchSections(t.Context(), fileOf(strings.Repeat("a\n", 500)), 10, func(line Line) bool {
		last = line.Number
		return last < 123
	})
	if err != nil || last != 123 {
		t.Errorf("the last line was %d: %v", last, err)
	}
}

func TestLinesAcrossChunks(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	text := sample(random, 100_000, "some ", "words ", "qz", "\n") + strings.Repeat("x", 3*chunkSize) + "qzqz\nqzqz"
	compare(t, "qzqz", text)
	compare(t, `^\w{4}$`, text)
}

func TestMoreStatesThanAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	compare(t, "a[ab]{13}$", sample(random, 3000, "aab", "ba", "bbab", "a", "b", "abaa", "bb", "aaa", "bab", "\n"))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for text, want := range map[string]int{"\uFEFFa\r\nb\r\na\r\n": 2, "\xff\xfea\x00\n\x00a\x00": 2, "a\n\x00": 0, "": 0} {
		if got := search(t, "^a$", text); len(got) != want {
			t.Errorf("%q: found %q", text, got)
		}
	}
}

// BenchmarkLog searches a log of 64 MB, whose every line has the letters of the pattern and no match.
func BenchmarkLog(b *testing.B) {
	words := strings.Fields("no node noon idle old lend tortoise handler 200 2027-01-04 Größe INFO id=7f3a")
	for i := range words {
		words[i] += " "
	}
	text := strings.Repeat(sample(rand.New(rand.NewPCG(1, 2)), 200_000, append(words, "\n")...), 64)
	for _, expression := range []string{"noodle", "(?i)noodle", "noodle|handle |tortilla", "(?i)grüße", `\pL{30}`, `[a-m].{12}\d{9}`, `\w{40}`, `\d{3}-\d{3}`} {
		pattern, _ := Compile(expression)
		b.Run(expression, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				_ = pattern.SearchFile(b.Context(), fileOf(text), func(Line) bool { return true })
			}
		})
	}
}
