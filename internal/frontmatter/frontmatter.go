// Package frontmatter reads and writes Markdown files that open with a block
// of YAML between two lines of "---".
package frontmatter

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ErrMissing is returned, beside the whole text, for a file with no front matter.
var ErrMissing = errors.New(`no front matter: the file must open with a line of "---"`)

// Parse decodes the front matter of text, as disk.Text gives it, into the
// struct at header, and returns the rest. Keys match its yaml tags in any
// letter case, and unknown keys are skipped. Errors count lines as the file does.
func Parse[T any](text string, header *T) (body string, err error) {
	lines, body, err := split(strings.ReplaceAll(text, "\r", "\n")) // Markdown and YAML both end a line there
	if err != nil {
		return body, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(strings.Join(lines, "")), &document); err != nil {
		if yaml.Unmarshal([]byte(quoteProse(lines)), &document) != nil {
			return body, explain(err)
		}
	}
	if len(document.Content) == 0 {
		return body, nil
	}
	keys := document.Content[0]
	if keys.Kind != yaml.MappingNode {
		return body, fmt.Errorf(`front matter: line %d: expected "key: value"`, keys.Line)
	}
	respell[T](keys)
	return body, explain(keys.Decode(header))
}

// Format returns the text of a file with header as its front matter.
func Format[T any](header T, body string) (string, error) {
	data, err := yaml.Marshal(header)
	return "---\n" + string(data) + "---\n\n" + strings.TrimSpace(body) + "\n", err
}

// split returns the lines up to the closing fence, with the opening one blank.
func split(text string) (header []string, body string, err error) {
	opened, end := false, 0
	for line := range strings.Lines(text) {
		end += len(line)
		isFence := strings.TrimRight(line, " \t\n") == "---"
		switch {
		case isFence && opened:
			return header, strings.TrimRight(strings.TrimLeft(text[end:], "\n"), " \t\n"), nil
		case opened:
			// Text copied from a web page has no-break spaces, which YAML takes for letters.
			header = append(header, strings.ReplaceAll(line, "\u00a0", " "))
		case !isFence && strings.TrimSpace(line) != "":
			return nil, text, ErrMissing
		default:
			opened, header = isFence, append(header, "\n")
		}
	}
	if !opened {
		return nil, text, ErrMissing
	}
	return nil, text, errors.New(`the front matter has no closing line of "---"`)
}

// quoteProse quotes the one-line values that are prose and not YAML, such as
// "description: Use when: ...". Other agents accept them, so files have them.
func quoteProse(lines []string) string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		key, value, ok := strings.Cut(line, ": ")
		continues := i+1 < len(lines) && strings.HasPrefix(lines[i+1], " ")
		unclosed := strings.Count(value, "[") != strings.Count(value, "]")
		if ok && !continues && !unclosed && !strings.ContainsAny(key, " \t#") && yaml.Unmarshal([]byte(line), &yaml.Node{}) != nil {
			lines[i] = key + ": " + strconv.Quote(strings.TrimSpace(value)) + "\n"
		}
	}
	return strings.Join(lines, "")
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New("front matter: " + wrong.Errors[0])
	}
	return errors.New("front matter: " + strings.TrimPrefix(err.Error(), "yaml: "))
}
