package check

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/project"
)

// A jestReport is Jest's JSON, which Vitest writes too.
type jestReport struct {
	NumTotalTests int
	TestResults   []struct {
		Name, Status, Message string
		AssertionResults      []struct {
			FullName, Status string
			FailureMessages  []string
		}
	}
}

func (c Command) jest(out Output) Results {
	r := Results{Status: out.Status}
	// A test may have left its last line open.
	for report := range jsonLines[jestReport](strings.ReplaceAll(out.Report, `{"num`, "\n"+`{"num`), `{"num`) {
		r.Read = true
		for _, file := range report.TestResults {
			before := r.Failed
			for _, test := range file.AssertionResults {
				switch test.Status {
				case "passed":
					r.Passed++
				case "failed":
					r.fail(c.thrownIn(file.Name, strings.TrimSpace(test.FullName), strings.Join(test.FailureMessages, "\n")))
				default:
					r.Skipped++
				}
			}
			if file.Status == "failed" && r.Failed == before {
				r.fail(c.fileFailure(file.Name, file.Message, out.Rest, len(file.AssertionResults) > 0))
			}
		}
		if len(report.TestResults) == 0 && strings.Contains(out.Report+out.Rest, "No test") {
			r.Status = 0 // both runners fail when they find nothing
		}
	}
	return r
}

// fileFailure describes a file that did not load, or whose hooks failed.
func (c Command) fileFailure(file, message, printed string, loaded bool) Failure {
	name := ""
	if loaded {
		name = "outside any test"
	}
	f := c.thrownIn(file, name, cmp.Or(message, printed))
	if _, section, found := strings.Cut(printed, "FAIL  "+strings.TrimPrefix(f.File, c.Gate.Dir+"/")); found && f.Line == 0 {
		// Vitest gives the place only in what it prints.
		section, _, _ = strings.Cut(section, "⎯")
		f.Position = c.thrownIn(file, name, section).Position
	}
	return f
}

var (
	jsFrame = pattern(`((?:file://)?(?:[A-Za-z]:)?[^\s():]+\.[cm]?[jt]sx?):(?:(\d+)(?::(\d+))?| .*\((\d+):(\d+)\))`)
	// jsNoise is stack frames, and Jest's advice around a file that it could not parse.
	jsNoise = pattern(`(?m)^\s*at .*\n?|● Test suite failed to run|(?s:Jest encountered an unexpected token.*?Details:)`)
)

// thrownIn makes a failure of an error's text, placed at its first frame in the project.
func (c Command) thrownIn(file, test, text string) Failure {
	text = ansi.Strip(text)
	f := Failure{Test: test, Position: Position{File: c.locate(file)}, Message: jsNoise().ReplaceAllString(text, "")}
	for _, m := range jsFrame().FindAllStringSubmatch(text, -1) {
		// Vite names a file from the package's folder, with a leading slash.
		for _, name := range []string{m[1], strings.TrimPrefix(m[1], "/")} {
			if at := c.at(name, m[2]+m[4], ""); c.place.Project.Has(at.File) {
				f.Position = at
				return f
			}
		}
	}
	return f
}

var (
	tapResult = pattern(`^( *)(not ok|ok) \d+ - (.*?)( # (?:SKIP|TODO).*)?$`)
	tapField  = pattern(`^(\w+):(?: (.*))?$`)
)

// A tapTest is a result line of node --test, with its YAML block and the comments before it.
type tapTest struct {
	name, printed string
	ok, skipped   bool
	depth         int
	fields        map[string]string
}

func (c Command) tap(text string) (r Results) {
	r.Read = strings.Contains(text, "TAP version")
	previous := 0
	for _, t := range tapTests(text) {
		// Children come before their parent.
		isParent := previous > t.depth || t.fields["type"] == "suite"
		previous = t.depth
		// Node counts a file as a test when it has none, or cannot be loaded.
		isFile := t.depth == 0 && project.LanguageOf(t.name).Name != "" && c.place.Project.Has(c.locate(t.name))
		switch {
		case t.ok && (isParent || isFile), t.fields["failureType"] == "subtestsFailed":
		case t.skipped:
			r.Skipped++
		case t.ok:
			r.Passed++
		case isFile:
			r.fail(c.thrownIn(t.name, "", cmp.Or(t.printed, t.fields["error"])))
		default:
			f := c.thrownIn("", t.name, t.fields["stack"]+"\n"+t.fields["location"])
			f.Message = strings.TrimPrefix(t.fields["name"]+": "+t.fields["error"], ": ")
			f.Expected, f.Actual = t.fields["expected"], t.fields["actual"]
			r.fail(f)
		}
	}
	return r
}

func tapTests(text string) (tests []tapTest) {
	var printed strings.Builder
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		if m := tapResult().FindStringSubmatch(lines[i]); m != nil {
			t := tapTest{name: strings.NewReplacer(`\#`, "#", `\\`, `\`).Replace(m[3]), printed: printed.String(), ok: m[2] == "ok", skipped: m[4] != "", depth: len(m[1])}
			var used int
			t.fields, used = tapBlock(lines[i+1:], m[1]+"  ")
			tests, i = append(tests, t), i+used
			printed.Reset()
		} else if comment, ok := strings.CutPrefix(lines[i], "# "); ok && !strings.HasPrefix(comment, "Subtest: ") {
			printed.WriteString(comment + "\n")
		}
	}
	return tests
}

// tapBlock reads the fields under a result. Node's YAML is not always valid, so it goes by indentation.
func tapBlock(lines []string, indent string) (fields map[string]string, used int) {
	if len(lines) == 0 || lines[0] != indent+"---" {
		return nil, 0
	}
	parts, key := map[string][]string{}, ""
	for used = 1; used < len(lines) && lines[used] != indent+"..."; used++ {
		line := strings.TrimPrefix(lines[used], indent)
		if m := tapField().FindStringSubmatch(line); m == nil {
			parts[key] = append(parts[key], strings.TrimPrefix(line, "  "))
		} else if key = m[1]; m[2] != "|-" && m[2] != "" {
			parts[key] = []string{m[2]}
		}
	}
	fields = map[string]string{}
	for key, part := range parts {
		fields[key] = strings.Join(part, "\n")
		if key != "expected" && key != "actual" && len(part) == 1 {
			fields[key] = strings.Trim(fields[key], `'"`)
		}
	}
	return fields, used
}
