// Package words turns text into the terms by which it is searched.
package words

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"

	"belay/internal/printable"
)

// maxWord is the length in bytes past which a word is data, such as base64.
const maxWord = 64

var (
	//go:embed stop.txt
	stopList string
	//go:embed forms.txt
	formList string
	//go:embed plain.txt
	plainList string
)

// base maps a form that stemming cannot reach to its plain word, and a stop word to "".
var base = sync.OnceValue(func() map[string]string {
	plain := map[string]string{}
	for word := range strings.FieldsSeq(stopList) {
		plain[word] = ""
	}
	for group := range strings.SplitSeq(formList, ",") {
		forms := strings.Fields(group)
		for _, form := range forms[1:] {
			plain[form] = forms[0]
		}
	}
	return plain
})

var plainTerms = sync.OnceValue(func() []string { return Terms(plainList) })

// IsPlain reports whether a term is so common in any request that it names no
// subject, however few of a small set of texts happen to hold it.
func IsPlain(term string) bool { return slices.Contains(plainTerms(), term) }

// Terms returns the stems of text in order, without stop words. An identifier
// gives its parts and then itself, so parseURL meets parse_url and "parsing a
// URL". Scripts without spaces give their pairs of letters.
func Terms(text string) (terms []string) {
	text = norm.NFKC.String(text)
	for text != "" {
		first, _ := utf8.DecodeRuneInString(text)
		class := classOf(first)
		end := strings.IndexFunc(text, func(r rune) bool { return classOf(r) != class })
		if end < 0 {
			end = len(text)
		}
		switch {
		case class == unspaced:
			terms = appendPairs(terms, []rune(text[:end]))
		case class == spaced && end <= maxWord:
			terms = appendWord(terms, text[:end])
		}
		text = text[end:]
	}
	return terms
}

type class int

const (
	separator class = iota
	spaced
	unspaced
)

func classOf(r rune) class {
	switch {
	case r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)):
		return unspaced
	case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r):
		return spaced
	}
	return separator
}

func appendPairs(terms []string, run []rune) []string {
	for i, r := range run {
		if len(run) == 1 || unicode.Is(unicode.Han, r) {
			terms = append(terms, string(r))
		}
		if i+1 < len(run) {
			terms = append(terms, string(run[i:i+2]))
		}
	}
	return terms
}

func appendWord(terms []string, word string) []string {
	parts := split(word)
	if len(parts) > 1 {
		parts = append(parts, strings.Join(parts, ""))
	}
	for _, part := range parts {
		if term := stem(part); term != "" {
			terms = append(terms, term)
		}
	}
	return terms
}

// split cuts at underscores and where the case turns: HTTPServer has two parts, URLs one.
func split(word string) (parts []string) {
	for piece := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == '_' }) {
		letters, start := []rune(piece), 0
		for i := 1; i < len(letters); i++ {
			opensWord := i+2 < len(letters) && unicode.IsLower(letters[i+1])
			if unicode.IsUpper(letters[i]) && (unicode.IsLower(letters[i-1]) || opensWord) {
				parts, start = append(parts, string(letters[start:i])), i
			}
		}
		parts = append(parts, string(letters[start:]))
	}
	return parts
}

func stem(word string) string {
	if acronym := strings.TrimSuffix(word, "s"); len(acronym) > 1 && !strings.ContainsFunc(acronym, func(r rune) bool { return !unicode.IsUpper(r) }) {
		word = acronym // the stemmer leaves the plural on a word with no vowel, such as PRs
	}
	word = strings.Map(func(r rune) rune {
		if accent := r >= 0x300 && r <= 0x36f; accent {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(word))
	if plain, listed := base()[word]; listed {
		word = plain
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// Clipped returns every word of text in small letters, without the commonest
// endings and any more, so that "tests" meets "testing" and "committed" meets
// "commit". It suits keywords, where [Terms] would take "production" for "product".
func Clipped(text string, more ...string) []string {
	const shortest = 3
	all, endings := printable.Words(text, unicode.IsLetter, unicode.IsDigit), slices.Concat([]string{"s", "ing", "ed"}, more, []string{"e"})
	for i, word := range all {
		for _, ending := range endings {
			if rest := strings.TrimSuffix(word, ending); len(rest) >= shortest {
				word = rest
			}
		}
		if last := len(word) - 1; last >= shortest && word[last] == word[last-1] && 'a' <= word[last] && word[last] <= 'z' {
			word = word[:last]
		}
		all[i] = word
	}
	return all
}

// Akin reports whether two stems probably share a root: one begins the other,
// or they begin with the same six letters.
func Akin(a, b string) bool {
	shared := commonPrefix(a, b)
	return shared >= 6 || shared >= 4 && shared == min(len(a), len(b))
}

// Mistyped reports whether one letter added, lost, changed or swapped turns a into b.
func Mistyped(a, b string) bool {
	shared := commonPrefix(a, b)
	a, b = a[shared:], b[shared:]
	if a == "" || b == "" {
		return len(a)+len(b) == 1
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return a[1:] == b[1:] || a[1:] == b || a == b[1:] || swapped
}

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
