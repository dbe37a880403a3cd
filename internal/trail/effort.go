package trail

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"belay/internal/printable"
)

// The sections of an effort file.
const (
	goal      = "Goal"
	doneWhen  = "Done when"
	plan      = "Plan"
	progress  = "Progress"
	decisions = "Decisions and dead ends"
	questions = "Open questions"
)

// An effort is the text of an effort file, cut at its headings. Joined again it is the same text.
type effort struct {
	// file is its name in the folder, and name that of its branch.
	file, name string
	// named is set for an effort that belongs to no branch.
	named   bool
	created string
	// The first section is all that precedes the first heading.
	sections []section
}

type section struct {
	// title is as [titleOf] gives it, and lines begin with the heading.
	title string
	lines []string
}

func newEffort(name, key string, named bool) *effort {
	kind := "branch"
	if named {
		kind = "named"
	}
	return parseEffort(fileOf(name), fmt.Sprintf("# %s\n\nBranch: %[1]s · Repo: %s · Kind: %s · Created: %s\n", name, key, kind, today()))
}

func fileOf(name string) string { return flat(name) + ".md" }

// checkName refuses a name that could not be a file's, or be read back from a header.
func checkName(name string) error {
	if name == "" || name[0] == '.' || len(flat(name)) > 220 || strings.ContainsAny(name, `\·`) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%.80q cannot name an effort; use up to 220 bytes without a backslash or a leading dot", name)
	}
	return nil
}

// parseEffort takes any text. Without a header that gives its branch, an effort
// goes by its file's name and is never taken for that of a deleted branch.
func parseEffort(file, text string) *effort {
	e := &effort{file: file, name: strings.ReplaceAll(strings.TrimSuffix(file, ".md"), "__", "/"), named: true, sections: []section{{}}}
	for line := range strings.SplitSeq(text, "\n") {
		if title, ok := titleOf(line); ok {
			e.sections = append(e.sections, section{title: title})
		}
		last := &e.sections[len(e.sections)-1]
		last.lines = append(last.lines, line)
	}
	if at := e.headerLine(); at >= 0 {
		header := e.sections[0].lines[at]
		if name := headerField(header, "Branch"); checkName(name) == nil {
			e.name, e.named, e.created = name, strings.EqualFold(headerField(header, "Kind"), "named"), headerField(header, "Created")
		}
	}
	return e
}

// titleOf reads a second-level heading, however it is spaced, cased or closed.
func titleOf(line string) (title string, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(line), "##")
	if !ok || strings.HasPrefix(rest, "#") {
		return "", false
	}
	title = strings.ToLower(printable.OneLine(strings.NewReplacer("&", " and ", "-", " ").Replace(strings.Trim(rest, " \t#:*"))))
	// The sections that are logged go by their first words, so that "Progress (week 2)" loses nothing.
	switch opening := strings.Join(strings.FieldsFunc(title, func(r rune) bool { return !unicode.IsLetter(r) }), " ") + " "; {
	case hasAnyPrefix(opening, "decisions ", "dead ends "):
		return decisions, true
	case hasAnyPrefix(opening, "progress "):
		return progress, true
	}
	return title, true
}

func (e *effort) headerLine() int {
	return slices.IndexFunc(e.sections[0].lines, func(line string) bool { return headerField(line, "Branch") != "" })
}

func headerField(line, name string) string {
	for field := range strings.SplitSeq(line, "·") {
		if key, value, _ := strings.Cut(field, ":"); strings.EqualFold(strings.TrimSpace(key), name) {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func (e *effort) text() string {
	var lines []string
	for _, s := range e.sections {
		lines = append(lines, s.lines...)
	}
	return strings.Join(lines, "\n")
}

// rename has the header and the title name another branch.
func (e *effort) rename(name string) {
	lines, at := e.sections[0].lines, e.headerLine()
	key, rest, _ := strings.Cut(lines[at], ":")
	lines[at] = key + ":" + strings.Replace(rest, e.name, name, 1)
	if i := slices.Index(lines, "# "+e.name); i >= 0 {
		lines[i] = "# " + name
	}
	e.name = name
}

// A line is one that belongs in the log.
type line struct {
	kind Type
	text string
}

// loggable returns the lines of these sections, in the file's order. Their text
// is exactly as trailkeep would log it, so that neither repeats the other.
func (e *effort) loggable(titles ...string) (lines []line) {
	for _, s := range e.sections {
		if !slices.ContainsFunc(titles, s.is) {
			continue
		}
		for _, raw := range s.lines[1:] {
			text := strings.TrimRight(strings.NewReplacer("\t", " ", "\r", " ").Replace(raw), " ")
			bare := strings.TrimLeft(text, " ")
			if strings.HasPrefix(bare, "-") || strings.HasPrefix(bare, "*") {
				text = strings.TrimLeft(bare[1:], " ")
			}
			isMarkup := strings.Trim(text, "-*_= ") == "" || strings.HasPrefix(bare, "###") || strings.HasPrefix(bare, "<!--") && strings.HasSuffix(bare, "-->")
			switch {
			case isMarkup || hasAnyPrefix(text, "[ ]", "[x]"):
			case hasAnyPrefix(undated(text), "dead end", "dead-end", "tried ", "rejected", "reverted"):
				lines = append(lines, line{DeadEnd, text})
			case s.is(progress):
				lines = append(lines, line{Progress, text})
			default:
				lines = append(lines, line{Decision, text})
			}
		}
	}
	return lines
}

func (s section) is(title string) bool { return strings.EqualFold(s.title, title) }

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return len(text) >= len(p) && strings.EqualFold(text[:len(p)], p) })
}

func undated(text string) string {
	if _, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))]); err == nil {
		text = text[len(time.DateOnly):]
	}
	return strings.TrimLeft(text, ":* ")
}
