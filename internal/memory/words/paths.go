package words

import (
	"path"
	"strings"
	"unicode"
)

// Paths returns the words of text that look like the names of files.
func Paths(text string) (paths []string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./@", r)
	}) {
		word = strings.TrimPrefix(strings.TrimRight(word, "."), "./")
		extension := path.Ext(word)
		isFile := len(word) > len(extension)+1 && len(extension) > 1 && len(extension) <= 6 && unicode.IsLower(rune(extension[1]))
		if isFile && !strings.HasPrefix(word, "//") && !strings.Contains(word, "@") {
			paths = append(paths, word)
		}
	}
	return paths
}
