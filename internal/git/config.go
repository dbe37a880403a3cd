package git

import (
	"iter"
	"slices"
	"strings"

	"belay/internal/disk"
)

// A ConfigLine is one line of a config file.
type ConfigLine struct {
	Text string
	// Key is section.name in lower case. It is empty for a line that sets nothing.
	Key, Subsection, Value string
}

// ConfigLines reads a config file without starting git. It knows no escapes or
// continued lines, and follows no include.
func ConfigLines(text string) iter.Seq[ConfigLine] {
	return func(yield func(ConfigLine) bool) {
		var section, subsection string
		for line := range strings.Lines(disk.Text([]byte(text))) {
			parsed, rest := ConfigLine{Text: line}, strings.TrimSpace(line)
			if strings.HasPrefix(rest, "[") {
				var header string
				header, rest, _ = strings.Cut(rest[1:], "]")
				section, subsection, _ = strings.Cut(header, " ")
				rest = strings.TrimSpace(rest)
			}
			if rest != "" && rest[0] != '#' && rest[0] != ';' {
				name, value, _ := strings.Cut(rest, "=")
				parsed.Key, parsed.Subsection, parsed.Value = strings.ToLower(section+"."+strings.TrimSpace(name)), unquote(subsection), unquote(value)
			}
			if !yield(parsed) {
				return
			}
		}
	}
}

func unquote(text string) string {
	text = strings.TrimSpace(text)
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		text, _, _ = strings.Cut(quoted, `"`)
	} else if comment := strings.IndexAny(text, "#;"); comment >= 0 {
		text = strings.TrimSpace(text[:comment])
	}
	return text
}

// ConfigValues returns what a config file sets any of the keys to, in whichever subsection.
func ConfigValues(text string, keys ...string) (values []string) {
	for line := range ConfigLines(text) {
		if slices.Contains(keys, line.Key) && line.Value != "" {
			values = append(values, line.Value)
		}
	}
	return values
}
