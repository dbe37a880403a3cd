package grep

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func search(t testing.TB, expression, text string) (lines []string) {
	t.Helper()
	pattern, err := Compile(expression)
	if err != nil {
		t.Fatal(err)
	}
	err = pattern.Searcher().Search(t.Context(), strings.NewReader(text), func(line Line) bool {
		lines = append(lines, fmt.Sprintf("%d:%s", line.Number, line.Text))
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return lines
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
	for range 3000 {
		expression := sample(random, 1, "", "(?i)") + sample(random, 1+random.IntN(4),
			"a", "qz", "Q", "é", ".", `\w+`, `\s*`, "^", "$", `\b`, `\B`, "[^a]", "(qz|Za)", "(a|qz)?", "|", "z{2}", `\pL`, `\n`)
		compare(t, expression, sample(random, 40, "a", "q", "z", "qz", "Q", "Z", "é", "É", " ", "\n", "\n", "\xff"))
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
