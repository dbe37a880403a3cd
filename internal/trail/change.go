package trail

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/printable"
)

// A Change is an edit of an effort file. An empty field changes nothing.
type Change struct {
	Goal      string   `json:"goal,omitempty" jsonschema:"replaces the goal"`
	DoneWhen  string   `json:"done_when,omitempty" jsonschema:"replaces the test of completion"`
	Plan      []string `json:"plan,omitempty" jsonschema:"replaces the steps that are not ticked"`
	Tick      []string `json:"tick,omitempty" jsonschema:"finished steps, each by words that only it has"`
	Progress  string   `json:"progress,omitempty" jsonschema:"adds a line: what was done, what is next"`
	Decision  string   `json:"decision,omitempty" jsonschema:"adds a line: what was chosen, and why"`
	DeadEnd   string   `json:"dead_end,omitempty" jsonschema:"adds a line: what failed, and why"`
	Questions string   `json:"open_questions,omitempty" jsonschema:"replaces the open questions"`
}

const (
	unticked = "- [ ] "
	ticked   = "- [x] "
)

func sectionOrder() []string { return []string{goal, doneWhen, plan, progress, decisions, questions} }

// outline adds the sections that are missing.
func (e *effort) outline() {
	for _, title := range sectionOrder() {
		e.section(title)
	}
}

func (e *effort) apply(c Change) error {
	for title, text := range map[string]string{goal: c.Goal, doneWhen: c.DoneWhen, questions: c.Questions} {
		if strings.TrimSpace(text) != "" {
			e.section(title).set(withoutHeadings(text))
		}
	}
	if len(c.Plan) > 0 {
		e.section(plan).replan(c.Plan)
	}
	for _, words := range c.Tick {
		if err := e.section(plan).tick(words); err != nil {
			return err
		}
	}
	if strings.TrimSpace(c.DeadEnd) != "" && !hasAnyPrefix(undated(c.DeadEnd), "dead end") {
		c.DeadEnd = "Dead end: " + c.DeadEnd
	}
	for _, added := range [][2]string{{progress, c.Progress}, {decisions, c.Decision}, {decisions, c.DeadEnd}} {
		if text := printable.OneLine(added[1]); text != "" {
			e.section(added[0]).add(dated(text))
		}
	}
	return nil
}

// dated returns text as an item of a list, under today's date.
func dated(text string) string {
	return "- " + today() + ": " + strings.TrimLeft(strings.TrimPrefix(text, today()), ": ")
}

// withoutHeadings returns the lines of text, none of which can start a section.
func withoutHeadings(text string) []string {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r", "")), "\n")
	for i, line := range lines {
		if _, ok := titleOf(line); ok {
			lines[i] = "#" + strings.TrimSpace(line)
		}
	}
	return lines
}

// section returns the section of that title, which is added in its place if it is missing.
func (e *effort) section(title string) *section {
	at := slices.IndexFunc(e.sections, func(s section) bool { return s.is(title) })
	if at < 0 {
		later := sectionOrder()[slices.Index(sectionOrder(), title):]
		if at = slices.IndexFunc(e.sections, func(s section) bool { return slices.ContainsFunc(later, s.is) }); at < 0 {
			at = len(e.sections)
		}
		if before := &e.sections[at-1]; len(before.lines) > 0 && before.lines[len(before.lines)-1] != "" {
			before.lines = append(before.lines, "")
		}
		e.sections = slices.Insert(e.sections, at, section{title, []string{"## " + title, ""}})
	}
	return &e.sections[at]
}

// body returns the lines under the heading, without the blank ones at either end.
func (s *section) body() []string {
	lines := s.lines[1:]
	for len(lines) > 0 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return slices.Clone(lines)
}

func (s *section) set(body []string) {
	s.lines = slices.Concat([]string{s.lines[0], ""}, body, []string{""})
}

func (s *section) add(line string) {
	if body := s.body(); !slices.Contains(body, line) {
		s.set(append(body, line))
	}
}

func isOpenStep(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t-*+"), "[ ]") }

func (s *section) replan(steps []string) {
	body := slices.DeleteFunc(s.body(), isOpenStep)
	for _, step := range steps {
		step = strings.TrimPrefix(strings.TrimPrefix(printable.OneLine(step), "- "), "[ ] ")
		if done, ok := strings.CutPrefix(step, "[x] "); ok && !slices.Contains(body, ticked+done) {
			body = append(body, ticked+done)
		} else if !ok && step != "" && !slices.Contains(body, ticked+step) {
			body = append(body, unticked+step)
		}
	}
	s.set(body)
}

// tick marks the step that is just these words, or else the only one that has them.
func (s *section) tick(words string) error {
	var found []int
	for i, line := range s.lines {
		_, step, _ := strings.Cut(strings.ToLower(printable.OneLine(line)), "[ ] ")
		if wanted := strings.ToLower(printable.OneLine(words)); isOpenStep(line) && step == wanted {
			found = []int{i}
			break
		} else if isOpenStep(line) && strings.Contains(step, wanted) {
			found = append(found, i)
		}
	}
	if len(found) != 1 {
		return fmt.Errorf("%d open steps have the words %q, so nothing was changed; the plan is:\n%s", len(found), words, strings.Join(s.body(), "\n"))
	}
	s.lines[found[0]] = strings.Replace(s.lines[found[0]], "[ ]", "[x]", 1)
	return nil
}
