package check

import (
	"cmp"
	"strings"
)

var (
	pytestTotals  = pattern(`(?m)^=+ (no tests ran|\d+ \w+.*) in [\d.]+s.* =+$`)
	pytestCount   = pattern(`(\d+) (\w+)`)
	pytestHeading = pattern(`^_+ (.*[^_ ].*) _+$`)
	pytestFrame   = pattern(`^(?:(\S.*\.py):(\d+): in |E +File "(.+)", line (\d+)|file (.+), line (\d+)$)`)
)

// pytest reads the terminal report: its XML needs a file, and holds a failure's
// place and values only as this same text.
func (c Command) pytest(text string) (r Results) {
	for _, section := range pytestSections(text) {
		r.fail(c.pytestFailure(section))
	}
	totals := pytestTotals().FindAllStringSubmatch(text, -1)
	if r.Read = totals != nil; !r.Read {
		if strings.Contains(text, "while loading conftest") {
			r.fail(c.pytestFailure(append([]string{"ERROR collecting conftest.py"}, strings.Split(text, "\n")...)))
		}
		return r
	}
	for _, m := range pytestCount().FindAllStringSubmatch(totals[len(totals)-1][1], -1) {
		switch m[2] {
		case "passed", "xpassed":
			r.Passed += number(m[1])
		case "skipped", "xfailed":
			r.Skipped += number(m[1])
		case "failed":
			r.Failed = max(r.Failed, number(m[1]))
		}
	}
	return r
}

// pytestSections returns the title and the lines of each failure and error.
func pytestSections(text string) (sections [][]string) {
	inside, open := false, false
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, "===") {
			inside, open = strings.Contains(line, " FAILURES ") || strings.Contains(line, " ERRORS "), false
		} else if m := pytestHeading().FindStringSubmatch(line); m != nil && inside {
			sections, open = append(sections, []string{m[1]}), true
		} else if open {
			sections[len(sections)-1] = append(sections[len(sections)-1], line)
		}
	}
	return sections
}

func (c Command) pytestFailure(section []string) Failure {
	f := Failure{Test: section[0]}
	if file, collecting := strings.CutPrefix(f.Test, "ERROR collecting "); collecting {
		f.Test, f.File = "", c.locate(file)
	}
	var errors []string
	for _, line := range section[1:] {
		if m := pytestFrame().FindStringSubmatch(line); m != nil {
			// The deepest frame in the project's own code is the one to look at.
			if at := c.at(m[1]+m[3]+m[5], m[2]+m[4]+m[6], ""); c.place.Project.Has(at.File) {
				f.Position = at
			}
		} else if rest, isError := strings.CutPrefix(line, "E "); isError {
			errors = append(errors, strings.TrimSpace(rest))
		}
	}
	f.Message = cmp.Or(strings.Join(errors, "\n"), strings.Join(section[1:], "\n"))
	return f
}
