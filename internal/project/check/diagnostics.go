package check

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"belay/internal/project"
)

// A Diagnostic is one finding of a compiler, type checker or linter.
type Diagnostic struct {
	Position
	Code, Message string
	Warning       bool
}

func (d Diagnostic) severity() string {
	if d.Warning {
		return "warning"
	}
	return "error"
}

func (d Diagnostic) String() string {
	return strings.TrimPrefix(d.Position.String()+": "+strings.TrimSpace(d.severity()+" "+d.Code)+": "+d.Message, ": ")
}

// Checker returns the command for a type checker or linter. Resolved paths
// narrow it where the tool allows that; its findings may still lie elsewhere.
func (p Place) Checker(gate project.Gate, paths []string) Command {
	c := p.command(gate)
	with := func(split bool, targets []string, options ...string) {
		c.Split, c.Argv = split, gate.With(append(options, targets...)...)
	}
	// A linter that is handed a manifest or a README reports it as broken code.
	sources := slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return p.Project.Has(name) && project.LanguageOf(name).Name == ""
	})
	switch gate.Tool {
	case project.GoBuild, project.GoVet:
		with(false, p.goPackages(gate, sources))
	case project.TSC:
		// A composite project insists on writing its build information somewhere.
		with(false, nil, "--pretty", "false", "--incremental", "--tsBuildInfoFile", p.cache("tsc", gate.Dir, gate.Program[len(gate.Program)-1]+".tsbuildinfo"))
	case project.ESLint:
		with(true, arguments(gate, sources), "--format=json")
	case project.Mypy:
		with(false, gate.Targets, "--show-column-numbers", "--no-pretty")
	case project.Pyright:
		with(true, arguments(gate, sources), "--outputjson")
	case project.Ruff:
		with(true, arguments(gate, sources), "--output-format=json")
	case project.CargoCheck, project.Clippy:
		with(true, nil, "--message-format=json")
	}
	return c
}

// goPackages turns files into their packages, and folders into all the packages below them.
func (p Place) goPackages(gate project.Gate, paths []string) []string {
	var patterns []string
	for _, name := range paths {
		if p.Project.Has(name) {
			patterns = append(patterns, path.Dir(name)+"/")
		} else {
			patterns = append(patterns, name+"/...")
		}
	}
	slices.Sort(patterns)
	return arguments(gate, slices.Compact(patterns))
}

// Diagnostics reads the findings in a checker's output.
func (c Command) Diagnostics(out Output) []Diagnostic {
	switch c.Gate.Tool {
	case project.ESLint:
		return c.eslint(out.Report)
	case project.Pyright:
		return c.pyright(out.Report)
	case project.Ruff:
		return c.ruff(out.Report)
	case project.CargoCheck, project.Clippy:
		return c.rustc(out.Report)
	}
	return c.compilerLines(out.Rest)
}

// Distinct sorts findings, errors first, and drops those that repeat another's place and words.
func Distinct(found []Diagnostic) []Diagnostic {
	slices.SortStableFunc(found, func(a, b Diagnostic) int {
		return cmp.Or(strings.Compare(a.severity(), b.severity()), strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	seen := map[Diagnostic]bool{}
	return slices.DeleteFunc(found, func(d Diagnostic) bool {
		key := Diagnostic{Position: d.Position, Message: d.Message}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

var (
	// file:line:column: severity: message  [code], as Go, mypy and most others write it.
	colonLine = pattern(`^(?:vet: )?((?:[A-Za-z]:)?[^\s:][^:]*\.\w+):(\d+)(?::(\d+))?: (?:(error|warning|note): )?(.*?)(?:  \[([\w-]+)\])?$`)
	tscLine   = pattern(`^(?:(\S.*)\((\d+),(\d+)\): )?(error|warning) (TS\d+): (.*)$`)
)

// compilerLines reads findings of one line each. An indented line continues the one above.
func (c Command) compilerLines(text string) (found []Diagnostic) {
	open := false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if m := tscLine().FindStringSubmatch(line); m != nil {
			found, open = append(found, Diagnostic{c.at(m[1], m[2], m[3]), m[5], m[6], m[4] == "warning"}), true
		} else if m := colonLine().FindStringSubmatch(line); m != nil && m[4] != "note" {
			found, open = append(found, Diagnostic{c.at(m[1], m[2], m[3]), m[6], m[5], m[4] == "warning"}), true
		} else if open = open && c.Gate.Tool != "" && strings.IndexAny(line, " \t") == 0; open {
			found[len(found)-1].Message += "\n" + strings.TrimSpace(line)
		}
	}
	return found
}

func (c Command) eslint(report string) (found []Diagnostic) {
	type file struct {
		FilePath string
		Messages []struct {
			RuleID, Message        string
			Severity, Line, Column int
		}
	}
	for files := range jsonLines[[]file](report, "[") {
		for _, f := range files {
			for _, m := range f.Messages {
				found = append(found, Diagnostic{Position{c.locate(f.FilePath), m.Line, m.Column}, m.RuleID, m.Message, m.Severity < 2})
			}
		}
	}
	return found
}

func (c Command) pyright(report string) (found []Diagnostic) {
	type result struct {
		GeneralDiagnostics []struct {
			File, Severity, Message, Rule string
			Range                         struct{ Start struct{ Line, Character int } }
		}
	}
	for r := range jsonLines[result](report, "{") {
		for _, d := range r.GeneralDiagnostics {
			at := Position{c.locate(d.File), d.Range.Start.Line + 1, d.Range.Start.Character + 1}
			found = append(found, Diagnostic{at, d.Rule, d.Message, d.Severity != "error"})
		}
	}
	return found
}

func (c Command) ruff(report string) (found []Diagnostic) {
	type finding struct {
		Code, Message, Filename string
		Location                struct{ Row, Column int }
	}
	for findings := range jsonLines[[]finding](report, "[") {
		for _, f := range findings {
			found = append(found, Diagnostic{Position: Position{c.locate(f.Filename), f.Location.Row, f.Location.Column}, Code: f.Code, Message: f.Message})
		}
	}
	return found
}

type rustMessage struct {
	Message struct {
		Level, Message string
		Code           struct{ Code string }
		Spans          []struct {
			File    string `json:"file_name"`
			Line    int    `json:"line_start"`
			Column  int    `json:"column_start"`
			Primary bool   `json:"is_primary"`
			Label   string
		}
	}
}

func (c Command) rustc(report string) (found []Diagnostic) {
	for line := range jsonLines[rustMessage](report, `{"reason":"compiler-message"`) {
		m := line.Message
		d := Diagnostic{Code: m.Code.Code, Message: m.Message, Warning: m.Level == "warning"}
		for _, span := range m.Spans {
			if span.Primary && d.File == "" {
				d.Position, d.Message = Position{c.locate(span.File), span.Line, span.Column}, strings.TrimSuffix(m.Message+": "+span.Label, ": ")
			}
		}
		// What has no place is a closing count, unless it is the linker's complaint.
		if d.File != "" || m.Level == "error" && !strings.HasPrefix(m.Message, "aborting due to") {
			found = append(found, d)
		}
	}
	return found
}
