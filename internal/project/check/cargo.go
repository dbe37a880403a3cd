package check

import (
	"cmp"
	"strings"
)

var (
	cargoTotals  = pattern(`(?m)^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored`)
	cargoHeading = pattern(`(?m)^---- (.+) stdout ----$`)
	cargoPanic   = pattern(`(?m)^thread '.*panicked at (.+):(\d+):\d+:$`)
	cargoDoctest = pattern(`^(.+\.rs) - .*\(line (\d+)\)`)
)

// cargoTest reads the compiler's JSON and the harness's text, whose own JSON is unstable.
func (c Command) cargoTest(out Output) (r Results) {
	text := strings.ReplaceAll(out.Report, "\r\n", "\n")
	r.failBuild(c.rustc(text))
	headings := cargoHeading().FindAllStringSubmatch(text, -1)
	for i, body := range cargoHeading().Split(text, -1)[1:] {
		body, _, _ = strings.Cut(body, "\nfailures:\n")
		r.fail(c.cargoFailure(headings[i][1], body))
	}
	failed := 0
	for _, m := range cargoTotals().FindAllStringSubmatch(text, -1) {
		r.Read, r.Passed, failed, r.Skipped = true, r.Passed+number(m[1]), failed+number(m[2]), r.Skipped+number(m[3])
	}
	r.Failed = max(r.Failed, failed)
	return r
}

func (c Command) cargoFailure(test, body string) Failure {
	f := Failure{Test: test}
	f.Message, _, _ = strings.Cut(body, "\nnote: run with `RUST_BACKTRACE")
	if m := cargoPanic().FindStringSubmatch(f.Message); m != nil {
		_, after, _ := strings.Cut(f.Message, m[0])
		f.Position, f.Message = c.at(m[1], m[2], ""), cmp.Or(after, f.Message)
	}
	if m := cargoDoctest().FindStringSubmatch(test); m != nil {
		f.Position = c.at(m[1], m[2], "")
	}
	return f
}
