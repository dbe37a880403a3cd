package check

import (
	"testing"

	"belay/internal/project"
)

func TestValuesAndCauses(t *testing.T) {
	for message, want := range map[string][3]string{
		"Not equal:\nexpected: 4\nactual  : 9":       {"4", "9", "assertion"},
		`got "a b", want "ab"`:                       {`"ab"`, `"a b"`, "assertion"},
		"expected 1, but got nil":                    {"1", "nil", "assertion"},
		"AssertionError: Lists differ: [1] != [2]":   {"[2]", "[1]", "assertion"},
		"ModuleNotFoundError: No module named 'x'":   {"", "", "import"},
		"panic: test timed out after 1s":             {"", "", "timeout"},
		"Error: connect ECONNREFUSED 127.0.0.1:5432": {"", "", "environment"},
		"ValueError: bad":                            {"", "", "exception"},
	} {
		var r Results
		r.fail(Failure{Test: "t", Message: message})
		if f := r.Failures[0]; [3]string{f.Expected, f.Actual, f.Cause().Category} != want {
			t.Errorf("%q: got %+v, %v", message, f, f.Cause())
		}
	}
}

func TestNoReportIsNoPass(t *testing.T) {
	for _, tool := range []project.Tool{project.GoTest, project.Pytest, project.Vitest, project.Jest, project.NodeTest, project.CargoTest, ""} {
		c := Command{Gate: project.Gate{Tool: tool}, place: Place{Project: &project.Project{}}}
		for _, text := range []string{"", "ok\nPASSED\n", `{"numTotalTests":1,"testRes`, "TAP version 13\n", "{}\n"} {
			for status := range 2 {
				if c.Results(Output{Report: text, Rest: text, Status: status}).Verdict() == Passed {
					t.Errorf("%s passed on %q with status %d", tool, text, status)
				}
			}
		}
	}
}

func TestAGoTestThatNeverEndsFails(t *testing.T) {
	c := Command{Gate: project.Gate{Tool: project.GoTest}}
	r := c.Results(Output{Status: 1, Report: `{"Action":"run","Package":"m","Test":"TestA"}
{"Action":"run","Package":"m","Test":"TestA/hangs"}
{"Action":"run","Package":"m","Test":"TestB"}
{"Action":"output","Package":"m","Test":"TestB","Output":"=== PAUSE TestB\n"}
`})
	if len(r.Failures) != 1 || r.Failures[0].Test != "TestA/hangs" || r.Failures[0].Cause().Category != "timeout" {
		t.Errorf("got %+v", r)
	}
}
