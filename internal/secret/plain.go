package secret

import (
	"slices"
	"strings"
	"unicode"
)

// shortestSecret is the length below which a value turns up in ordinary text by chance.
const shortestSecret = 6

// isPlain reports whether masking a value would hide ordinary text, whatever
// the name of the setting that holds it: a word, a number, a path, a placeholder.
func isPlain(value string) bool {
	switch {
	case len(value) < shortestSecret, isPath(value), isReference(value):
		return true
	case isRandom(value):
		return false
	}
	const longestNumber = 20
	stem := strings.TrimRight(value, digits+"!")
	return consistsOf(value, digits+".:-") && len(value) <= longestNumber ||
		isWord(value) || isCommonPassword(stem) || isPlaceholder(value) || isName(value)
}

func consistsOf(text, letters string) bool { return strings.Trim(text, letters) == "" }

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// isWord reports whether text could be one word of a language.
func isWord(text string) bool {
	const longestWord = 13
	return text != "" && len(text) <= longestWord &&
		(consistsOf(text, upper) || consistsOf(text[:1], upper+lower) && consistsOf(text[1:], lower))
}

// isName reports whether text is written like the name of a variable.
func isName(text string) bool { return consistsOf(text, nameLetters) && strings.Contains(text, "_") }

func isCommonPassword(stem string) bool {
	return slices.Contains([]string{
		"password", "passw0rd", "p@ssw0rd", "pass", "secret", "admin", "root", "test", "user", "guest", "postgres",
		"mysql", "redis", "neo4j", "minio", "qwerty", "dev", "x-oauth-basic",
	}, strings.ToLower(stem))
}

func isPlaceholder(value string) bool {
	value = strings.ToLower(strings.NewReplacer("-", "", "_", "", " ", "").Replace(value))
	return slices.ContainsFunc([]string{"your", "example", "changeme", "replaceme", "placeholder", "notneeded", "xxxx", "****", "..."},
		func(hint string) bool { return strings.Contains(value, hint) })
}

// isReference reports whether a value stands for another: $NAME, ${NAME}, <name>, {{name}}, %s.
func isReference(value string) bool {
	name, ok := strings.CutPrefix(value, "$")
	return ok && (consistsOf(name, nameLetters) || consistsOf(name, lower+"_") || strings.ContainsAny(name[:1], "{(")) ||
		slices.Contains([]string{"<>", "{}", "%%", "%s"}, value[:1]+value[len(value)-1:])
}

func isPath(value string) bool {
	first, rest, ok := strings.Cut(strings.ReplaceAll(value, `\`, "/"), "/")
	if ok && first == "" {
		// Base64 may begin with a slash too, but hardly with a word.
		first, _, _ = strings.Cut(rest, "/")
		return len(first) > 2 && isWord(first)
	}
	return ok && (first == "." || first == ".." || first == "~" || len(first) == 2 && first[1] == ':')
}

// isRandom reports whether part of a value looks generated: it changes between
// letters and digits, or from lower to upper case, more often than names do.
func isRandom(value string) bool {
	for part := range strings.FieldsFuncSeq(value, isSeparator) {
		kinds, cases := 0, 0
		for i := 1; i < len(part); i++ {
			previous, current := rune(part[i-1]), rune(part[i])
			if unicode.IsDigit(previous) != unicode.IsDigit(current) {
				kinds++
			} else if unicode.IsLower(previous) && unicode.IsUpper(current) {
				cases++
			}
		}
		if len(part) >= 8 && kinds >= 3 || len(part) >= 16 && (kinds+cases)*5 >= len(part) {
			return true
		}
	}
	return false
}
