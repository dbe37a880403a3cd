package check

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"belay/internal/project"
)

// A Selection narrows a test run.
type Selection struct {
	// Paths are resolved files or folders.
	Paths []string
	// Filter picks tests by name, in the runner's own syntax.
	Filter string
}

// Tests returns the command that runs a test gate.
func (p Place) Tests(gate project.Gate, only Selection) (Command, error) {
	c, targets := p.command(gate), arguments(gate, only.Paths)
	var options []string
	filter := func(option string) {
		if only.Filter != "" {
			options = append(options, option+"="+only.Filter)
		}
	}
	c.Split = true
	switch gate.Tool {
	case project.GoTest:
		options, targets = []string{"-json"}, p.goPackages(gate, only.Paths)
		filter("-run")
	case project.Pytest:
		c.Split, options = false, []string{"--verbosity=0", "--tb=short", "--color=no", "--show-capture=no", "-rfE"}
		filter("-k")
	case project.Vitest:
		// Since version 5 the JSON always goes to a file. The second reporter alone tells of errors outside any test.
		c.Split, c.ReportFile = false, "vitest-"+p.Caller+".json"
		options = []string{"--run", "--reporter=json", "--reporter=dot", "--outputFile.json=" + filepath.Join(p.Scratch, c.ReportFile)}
		filter("--testNamePattern")
	case project.Jest:
		options = []string{"--json", "--watchAll=false"}
		filter("--testNamePattern")
	case project.NodeTest:
		options, targets = []string{"--test-reporter=tap"}, arguments(gate, p.nodeFiles(gate, only.Paths))
		filter("--test-name-pattern")
	case project.CargoTest:
		var err error
		if targets, err = cargoTargets(gate, only); err != nil {
			return Command{}, err
		}
		options = []string{"--no-fail-fast", "--message-format=json"}
		c.Env = c.Env.With("RUST_BACKTRACE=0")
	default:
		if only.Filter != "" || len(only.Paths) > 0 {
			return Command{}, fmt.Errorf("the runner behind `%s` is unknown, so it takes no filter or paths; use run_shell", c.Name())
		}
		c.Split = false
	}
	c.Argv = gate.With(append(options, targets...)...)
	return c, nil
}

// nodeFiles turns folders into their test files, since node takes no folder from version 22 on.
func (p Place) nodeFiles(gate project.Gate, paths []string) (files []string) {
	for _, name := range paths {
		if tests := p.Project.TestFiles(gate.Package, name); name != gate.Dir && tests != nil {
			files = append(files, tests...)
		} else {
			files = append(files, name)
		}
	}
	return files
}

func cargoTargets(gate project.Gate, only Selection) (targets []string, err error) {
	for _, name := range only.Paths {
		if name == gate.Dir {
			continue
		}
		if path.Dir(name) != path.Join(gate.Dir, "tests") {
			return nil, errors.New("cargo picks only files of tests/ by path; pick other tests with filter, such as a module's name")
		}
		targets = append(targets, "--test="+strings.TrimSuffix(path.Base(name), ".rs"))
	}
	if strings.HasPrefix(only.Filter, "-") {
		return nil, errors.New("a filter for cargo is part of a test's name, and cannot start with a dash")
	}
	if only.Filter != "" {
		targets = append(targets, only.Filter)
	}
	return targets, nil
}

// A Failure is a test that failed, or code that could not be built or loaded.
type Failure struct {
	// Test is "" when the code failed before any test of it could run.
	Test string
	Position
	Message, Expected, Actual string
}

// Results is what a test run reported.
type Results struct {
	Passed, Failed, Skipped int
	Failures                []Failure
	// Read is set when the output held the runner's report.
	Read   bool
	Status int
}

// A Verdict sums up a test run.
type Verdict string

// Only Passed is a success.
const (
	Passed      Verdict = "PASSED"
	Failed      Verdict = "FAILED"
	BuildFailed Verdict = "BUILD FAILED"
	NothingRan  Verdict = "NO TESTS RAN"
	// Uncounted is a command that succeeded and did not say what it ran.
	Uncounted Verdict = "UNCOUNTED"
)

// Verdict is [Passed] only if a test ran, none failed and the runner agrees.
func (r Results) Verdict() Verdict {
	const pytestFoundNothing = 5
	for _, f := range r.Failures {
		if f.Test == "" {
			return BuildFailed
		}
	}
	switch {
	case r.Failed > 0 || len(r.Failures) > 0:
		return Failed
	case r.Read && r.Passed == 0 && (r.Status == 0 || r.Status == pytestFoundNothing):
		return NothingRan
	case r.Status != 0:
		return Failed
	case !r.Read:
		return Uncounted
	}
	return Passed
}

// Results reads a test run's output.
func (c Command) Results(out Output) Results {
	var r Results
	switch c.Gate.Tool {
	case project.GoTest:
		r = c.goTest(out)
	case project.Pytest:
		r = c.pytest(out.Rest)
	case project.Vitest, project.Jest:
		return c.jest(out)
	case project.NodeTest:
		r = c.tap(out.Report)
	case project.CargoTest:
		r = c.cargoTest(out)
	}
	r.Status = out.Status
	return r
}

func (r *Results) fail(f Failure) {
	f.Message = strings.TrimSpace(f.Message)
	if f.Test != "" {
		r.Failed++
	}
	if f.Expected == "" && f.Actual == "" {
		f.Expected, f.Actual = comparison(f.Message)
	}
	r.Failures = append(r.Failures, f)
}

func (r *Results) failBuild(found []Diagnostic) {
	for _, d := range Distinct(found) {
		if !d.Warning {
			r.Failures = append(r.Failures, Failure{Position: d.Position, Message: strings.TrimSpace(d.Code + " " + d.Message)})
		}
	}
}
