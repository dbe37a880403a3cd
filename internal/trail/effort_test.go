package trail

import (
	"slices"
	"strings"
	"testing"
)

const sample = `# a/b

Branch: a/b · Repo: r · Kind: branch · Created: 2020-01-01

## Plan

- [ ] Test
- [ ] Test again

## Progress

- 2020-01-01: began
- [x] a box
* Reverted the cache

## Decisions and dead ends

### A heading
- 2020-01-02: Dead end:	tabs  
  and a second line
- Triedit is a word
---
`

func TestLinesAreLoggedAsTrailkeepLogsThem(t *testing.T) {
	want := []line{
		{Progress, "2020-01-01: began"}, {DeadEnd, "Reverted the cache"},
		{DeadEnd, "2020-01-02: Dead end: tabs"}, {Decision, "  and a second line"}, {Decision, "Triedit is a word"},
	}
	loose := strings.NewReplacer("## Progress", "##  PROGRESS: ", "and dead ends", "& Dead-ends ##", "Branch:", "branch:").Replace(sample)
	for _, text := range []string{sample, loose} {
		e := parseEffort("other.md", text)
		if got := e.loggable(progress, decisions); !slices.Equal(got, want) || e.name != "a/b" || e.named {
			t.Errorf("%q, named %v: %q", e.name, e.named, got)
		}
	}
}

func TestAHeaderCannotLeadOutOfTheLog(t *testing.T) {
	if e := parseEffort("a__b.md", "Branch: .. · Kind: branch"); e.name != "a/b" || !e.named {
		t.Errorf("%q, named %v", e.name, e.named)
	}
}

func TestReplanningKeepsFinishedSteps(t *testing.T) {
	e := parseEffort("f.md", sample)
	if e.apply(Change{Tick: []string{"tes"}}) == nil {
		t.Error("words that two steps have ticked one")
	}
	must(t, e.apply(Change{Tick: []string{"test"}}))
	must(t, e.apply(Change{Plan: []string{"Test", "- [ ] Ship"}}))
	if got := e.section(plan).body(); !slices.Equal(got, []string{"- [x] Test", "- [ ] Ship"}) {
		t.Errorf("%q", got)
	}
}

func FuzzEffort(f *testing.F) {
	for _, text := range []string{sample, "", "## Progress", "branch: x\n##\n- \x00\r"} {
		f.Add(text, "a\n## Progress\n- b")
	}
	f.Fuzz(func(t *testing.T, text, added string) {
		e := parseEffort("f.md", text)
		if e.text() != text || checkName(e.name) != nil {
			t.Fatalf("read as %q, named %q", e.text(), e.name)
		}
		before := e.loggable(progress, decisions)
		for _, l := range before {
			if r := (row{}); !r.parse([]byte(Entry{Text: l.text}.encode())) || r.entry().Text != l.text {
				t.Fatalf("%q comes back from the log as %q", l.text, r.text)
			}
		}
		if !e.named {
			if e.rename("new"); parseEffort("f.md", e.text()).name != "new" {
				t.Fatalf("not renamed: %q", e.text())
			}
		}
		e.outline()
		must(t, e.apply(Change{Goal: added, Plan: []string{added}, Questions: added, Decision: added}))
		after := parseEffort("f.md", e.text()).loggable(progress, decisions)
		if len(after) > len(before)+1 || slices.ContainsFunc(before, func(l line) bool { return !slices.Contains(after, l) }) {
			t.Fatalf("one decision turned %q into %q", before, after)
		}
	})
}

func TestADecoratedHeadingLosesNoLine(t *testing.T) {
	t.Parallel()
	e := parseEffort("feat.md", "## Progress (week 2)\n- parsed\n## ✅ Decisions made\n- JWT\n## Progressive images\n- later\n")
	if got, want := e.loggable(progress, decisions), []line{{Progress, "parsed"}, {Decision, "JWT"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
