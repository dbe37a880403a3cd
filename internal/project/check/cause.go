package check

import (
	"regexp"
	"slices"
	"strings"
)

// The ways in which assertions print two values. The groups are named for their roles.
var comparisons = []func() *regexp.Regexp{
	pattern(`(?mi)^\s*(?:expected|want)(?: \w+)?\s*: +(?P<expected>.+)\n\s*(?:received|actual|got)(?: \w+)?\s*: +(?P<actual>.+)`),
	pattern(`(?mi)^\s*(?:obtained|got|left): +(?P<actual>.+)\n\s*(?:expected|want|right): +(?P<expected>.+)`),
	pattern(`(?m)^(?:AssertionError: )?assert (?P<actual>.+?) (?:==|is) (?P<expected>.+)$`),
	pattern(`(?m)^AssertionError: (?:\w+ differ: )?(?P<actual>.+?) != (?P<expected>.+)$`),
	pattern(`(?m)^AssertionError: expected (?P<actual>.+?) to (?:be|(?:deeply |strictly )?equal) (?P<expected>.+?)(?: // .*)?$`),
	pattern(`(?mi)(?:\bgot:?| =) (?P<actual>.+?)[,;]? (?:but )?(?:want(?:ed)?|expected):? (?P<expected>.+)$`),
	pattern(`(?mi)\b(?:want(?:ed)?|expected):? (?P<expected>.+?)[,;]? (?:but )?got:? (?P<actual>.+)$`),
	pattern(`(?m)^got:\n(?P<actual>(?s:.*?))\nwant:\n(?P<expected>(?s:.*))`),
}

// opening is as much of a message as is searched for values and causes.
func opening(message string) string { return message[:min(len(message), 4<<10)] }

func comparison(message string) (expected, actual string) {
	for _, compiled := range comparisons {
		if m := compiled().FindStringSubmatch(opening(message)); m != nil {
			return m[compiled().SubexpIndex("expected")], m[compiled().SubexpIndex("actual")]
		}
	}
	return "", ""
}

// A Cause is a guess, from a failure's words, at what kind of fault it is.
type Cause struct{ Category, Likely string }

var causes = []struct {
	signs func() *regexp.Regexp
	Cause
}{
	{
		pattern(`Cannot find (module|package)|No module named|ImportError|no required module|is not in std|unresolved import|Failed to (resolve|load) (import|url)`),
		Cause{"import", "a dependency is not installed, or an import names the wrong path or symbol"},
	},
	{pattern(`SyntaxError|IndentationError|syntax error|Transform failed|Parse failure|invalid JS syntax`), Cause{"syntax", "the file does not parse"}},
	{pattern(`(?i)timed out|exceeded timeout|deadlock|TimeoutError`), Cause{"timeout", "something waits for ever, or is too slow"}},
	{pattern(unfinished), Cause{"timeout", "it was still running when the run was stopped, or it ended the process"}},
	{pattern(`DATA RACE|race detected`), Cause{"race", "two goroutines share memory with no lock"}},
	{
		pattern("nil pointer|nil map|of (undefined|null)|'NoneType' object|on a `None` value"),
		Cause{"null", "a value is missing where it is used"},
	},
	{pattern(`out of (range|bounds)|IndexError|KeyError`), Cause{"bounds", "an index or key is not in the collection"}},
	{
		pattern(`(?i)ECONNREFUSED|ENOTFOUND|connection refused|read-only file system|permission denied|no such file`),
		Cause{"environment", "a file, service or permission that the test needs is missing"},
	},
	{pattern(`fixture '.*' not found`), Cause{"setup", "a fixture is misspelled or out of reach"}},
	{pattern(`invalid regexp for element`), Cause{"setup", "the filter is not a regular expression"}},
	{pattern(`(?i)snapshot`), Cause{"snapshot", "the output changed; update the snapshot only if that is meant"}},
}

var thrown = pattern(`(?m)^(panic: |fatal error: |called .(Result|Option)::|attempt to |[\w.]*(Error|Exception)\b)`)

// Cause classes a failure.
func (f Failure) Cause() Cause {
	if f.Expected != "" || f.Actual != "" {
		return Cause{"assertion", mismatch(f.Expected, f.Actual)}
	}
	message := opening(f.Message)
	for _, known := range causes {
		if known.signs().MatchString(message) {
			return known.Cause
		}
	}
	switch {
	case f.Test == "":
		return Cause{"build", "the code does not compile or load, so its tests did not run"}
	case thrown().MatchString(message) && !strings.Contains(message, "AssertionError") && !strings.Contains(message, "expect("):
		return Cause{"exception", "the code threw or panicked before the test could finish"}
	}
	return Cause{"assertion", "a condition that the test checks does not hold"}
}

func mismatch(expected, actual string) string {
	bare := func(value string) string { return strings.Trim(value, `"'`) }
	squeezed := func(value string) string { return strings.ToLower(strings.Join(strings.Fields(bare(value)), "")) }
	want, got := number(expected), number(actual)
	switch {
	case slices.Contains([]string{"nil", "<nil>", "None", "null", "undefined"}, actual):
		return "the code gave no value"
	case bare(expected) == bare(actual):
		return "the values print alike, so they differ in type, identity or a part not shown"
	case squeezed(expected) == squeezed(actual):
		return "the values differ only in case or white space"
	case (want-got)*(want-got) == 1 && strings.Trim(expected+actual, "-0123456789") == "":
		return "off by one"
	}
	return "the code gives another value than the test expects"
}
