package policy

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/printable"
)

// A document is a policy's file, taken apart.
type document struct {
	lines []string
	title pair
	// labels has the first of each, by its key.
	labels map[string]pair
	// fences has the lines of those that belay reads, by their tag.
	fences map[string][]pair
	prose  []string
}

// A pair is a key with its value, and the number of the line on which it starts.
type pair struct {
	line       int
	key, value string
}

// A lineError places a mistake in a file.
type lineError struct {
	line int
	error
}

func (p pair) errorf(format string, args ...any) error {
	return lineError{p.line, fmt.Errorf(format, args...)}
}

func readDocument(text string) (*document, error) {
	d := &document{lines: strings.Split(strings.ReplaceAll(text, "\r", "\n"), "\n"), labels: map[string]pair{}, fences: map[string][]pair{}}
	var fence pair // its key is the run that opened it, and its value the tag
	inHead := true
	for i, raw := range d.lines {
		line := strings.TrimSpace(raw)
		mark := line[:len(line)-len(strings.TrimLeft(line, "`~"))]
		opens := fence.key == "" && len(mark) >= 3 && !strings.Contains(line[len(mark):], "`")
		if opens {
			fence = pair{i + 1, mark, strings.ToLower(strings.TrimSpace(line[len(mark):]))}
		}
		closes := !opens && fence.key != "" && line == mark && strings.HasPrefix(mark, fence.key)
		label, isLabel := readLabel(line, inHead)
		switch ours := slices.Contains([]string{"check", "settings", "examples", "rules"}, fence.value); {
		case ours && (opens || closes):
		case ours:
			d.fences[fence.value] = append(d.fences[fence.value], pair{line: i + 1, value: raw})
		case fence.key == "" && d.title.line == 0 && strings.HasPrefix(line, "# "):
			d.title = pair{line: i + 1, value: strings.TrimSpace(line[2:])}
		case fence.key == "" && isLabel && d.labels[label.key].line == 0:
			label.line = i + 1
			d.labels[label.key] = label
		default:
			inHead = inHead && !strings.HasPrefix(line, "## ")
			d.prose = append(d.prose, strings.TrimRight(raw, " \t"))
		}
		if closes {
			fence = pair{}
		}
	}
	if fence.key != "" {
		return nil, fence.errorf("this %s fence is not closed", fence.key)
	}
	return d, nil
}

// The labels, as they are written.
const (
	CategoryLabel = "Category"
	LevelLabel    = "Level"
	StageLabel    = "Enforcement Stage"
	TagsLabel     = "Tags"
	EnabledLabel  = "Enabled"
	enforcerLabel = "Enforcer"
	protectsLabel = "Protects"
	timeoutLabel  = "Timeout"
	versionLabel  = "Version"
)

// readLabel reads "**Key**: value". Above the first section, the key need not be bold.
func readLabel(line string, inHead bool) (pair, bool) {
	line = strings.TrimPrefix(strings.TrimPrefix(line, "- "), "* ")
	key, value, found := strings.Cut(line, ":")
	if !found || !inHead && !strings.HasPrefix(key, "**") {
		return pair{}, false
	}
	if strings.Count(key, "**") == 1 {
		value = strings.TrimPrefix(value, "**")
	}
	key = printable.OneLine(strings.Trim(key, "*_ "))
	if strings.EqualFold(key, "stage") {
		key = StageLabel
	}
	for _, known := range []string{CategoryLabel, LevelLabel, StageLabel, TagsLabel, EnabledLabel, enforcerLabel, protectsLabel, timeoutLabel, versionLabel} {
		if strings.EqualFold(key, known) {
			return pair{key: known, value: strings.TrimSpace(value)}, true
		}
	}
	return pair{}, false
}

// withLabel returns text with a label set, where it was or else after the others.
func withLabel(text, key, value string) (string, error) {
	d, err := readDocument(text)
	if err != nil {
		return "", err
	}
	line := "**" + key + "**: " + printable.OneLine(value)
	if old, found := d.labels[key]; found {
		d.lines[old.line-1] = line
		return strings.Join(d.lines, "\n"), nil
	}
	after, added := d.title.line, []string{"", line}
	for _, label := range d.labels {
		after, added = max(after, label.line), []string{line}
	}
	return strings.Join(slices.Insert(d.lines, after, added...), "\n"), nil
}

// pairs reads a fence of "key: value" lines. A line that is indented further
// goes on with the one above, and # starts a comment.
func (d *document) pairs(tag string) (pairs []pair, err error) {
	margin := 0
	for _, raw := range d.fences[tag] {
		line := strings.TrimSpace(raw.value)
		indent := len(raw.value) - len(strings.TrimLeft(raw.value, " \t"))
		switch key, value, found := strings.Cut(line, ":"); {
		case line == "" || line[0] == '#':
		case pairs != nil && indent > margin:
			pairs[len(pairs)-1].value = strings.TrimSpace(pairs[len(pairs)-1].value + " " + line)
		case !found:
			return nil, raw.errorf("write \"key: value\", or indent a line that goes on with the one above")
		default:
			margin, pairs = indent, append(pairs, pair{raw.line, strings.ToLower(printable.OneLine(key)), strings.TrimSpace(value)})
		}
	}
	return pairs, nil
}

// splitList splits at the commas that are outside braces, and drops quotes around the items.
func splitList(text string) (items []string) {
	depth := 0
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool {
		switch r {
		case '{':
			depth++
		case '}':
			depth--
		}
		return r == ',' && depth == 0
	}) {
		if item = strings.Trim(strings.TrimSpace(item), "`\"'"); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// summary returns the first paragraph that is no heading.
func (d *document) summary() string {
	var words []string
	for _, line := range d.prose {
		if line != "" && line[0] != '#' {
			words = append(words, strings.Fields(line)...)
		} else if words != nil {
			break
		}
	}
	return strings.Join(words, " ")
}
