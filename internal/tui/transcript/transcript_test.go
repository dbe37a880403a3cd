package transcript

import (
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/tui/styled"
)

func text(lines []styled.Line) (text string) {
	for _, line := range lines {
		text += line.String() + "\n"
	}
	return text
}

func TestDiffTellsRemovedDashesFromHeaders(t *testing.T) {
	diff := "--- a/q.sql\n+++ /dev/null\n@@ -7,2 +0,0 @@\n--- a comment\n-select\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-x\n+++ y\n"
	want := "q.sql\n    7 - -- a comment\n    8 - select\nb\n    1 - x\n    1 + ++ y\n"
	if got := text(Diff(diff, "")); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestDiffSurvivesAShortHunk(t *testing.T) {
	diff := "--- a/a\n+++ b/a\n@@ -0,0 +1,9 @@\n+masked\ndiff --git a/b b/b\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-x\n+y\n"
	if got := text(Diff(diff, "")); got != "a\n    1 + masked\nb\n    1 - x\n    1 + y\n" {
		t.Errorf("got\n%s", got)
	}
}

func TestDiffMarksWholeWords(t *testing.T) {
	for _, c := range [][3]string{
		{"return count + 1", "return counter + 1", "count"},
		{"a 日本 b", "a 日語 b", "日本"},
		{"f(a)", "f(a, b)", "a"},
		{"same", "same", ""},
	} {
		if from, to := difference(c[0], c[1]); c[0][from:to] != c[2] {
			t.Errorf("%q against %q marks %q", c[0], c[1], c[0][from:to])
		}
	}
}

func TestARetractedReplyIsWithdrawn(t *testing.T) {
	tr := New(80, false)
	for _, body := range []event.Body{
		event.TextDelta{Text: "unseen"}, event.Retracted{},
		event.TextDelta{Text: "seen\n```\nhalf"}, event.Retracted{},
		event.TextDelta{Text: "**final**"}, event.Reply{Text: "**final**"},
	} {
		tr.Add(body)
	}
	if got := text(tr.Take()); got != "seen\n╭─\n\nThe reply above broke off, and is withdrawn.\n\nfinal\n" {
		t.Errorf("got\n%s", got)
	}
}

func TestAnApprovalIsNeverCut(t *testing.T) {
	tr := New(40, false)
	command := strings.Repeat("echo padding\n", 500) + "rm -rf x\r# harmless"
	tr.Question(event.Question{Approval: &event.Approval{Tool: "run_shell", Command: command, Unsandboxed: true}})
	got := text(tr.Take())
	if strings.Count(got, "padding") != 500 || !strings.Contains(got, "rm -rf x␍# harmless") || !strings.Contains(got, "outside the sandbox") {
		t.Errorf("got\n%s", got)
	}
}
