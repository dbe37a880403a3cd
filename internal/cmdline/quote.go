package cmdline

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quote returns the Bash text that means these words.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		// Only NUL cannot be quoted, and no path or argument holds one.
		quoted[i], _ = syntax.Quote(word, syntax.LangBash)
	}
	return strings.Join(quoted, " ")
}
