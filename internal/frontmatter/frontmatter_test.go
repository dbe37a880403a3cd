package frontmatter

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
)

type header struct {
	Name string `yaml:"name"`
	Hint Line   `yaml:"argument-hint,omitempty"`
	Tags List   `yaml:"tags,omitempty"`
}

func TestHeadersAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]header{
		"---\nname: a\n---\nbody":                             {Name: "a"},
		"\n\n--- \nName: a\nother: {b: c}\n---\t\n\nbody\n\n": {Name: "a"},
		"---\n---\nbody":                                      {},
		"---\nname: Use when: it \"breaks\"\n---\nbody":       {Name: `Use when: it "breaks"`},
		"---\nargument_hint: [file]\n---\nbody":               {Hint: "[file]"},
		"---\nargument-hint: [from] [to]\n---\nbody":          {Hint: "[from] [to]"},
		"---\nargument-hint: |\n  one\n  ---\n---\nbody":      {Hint: "one ---"},
		"---\ntags: a, b c,\n---\nbody":                       {Tags: List{"a", "b c"}},
		"---\ntags:\n- a\n- b\n---\nbody":                     {Tags: List{"a", "b"}},
	} {
		var got header
		if body, err := Parse(text, &got); err != nil || body != "body" || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %q, %v", text, got, body, err)
		}
	}
}

func TestMistakesNameTheFilesLine(t *testing.T) {
	for text, want := range map[string]string{
		"\n---\nname: a\nNAME: b\n---\n": "line 4",
		"---\n\nname: {a: b}\n---\n":     "line 3",
		"---\ntags: [a, b\n---\n":        "line",
		"---\nwords\n---\n":              "line 2",
		"---\nname: a\n":                 "no closing line",
	} {
		if _, err := Parse(text, &header{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	if body, err := Parse("# Title\n---\n", &header{}); !errors.Is(err, ErrMissing) || body != "# Title\n---\n" {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestWhatIsFormattedParsesBack(t *testing.T) {
	roundTrips := func(a, b string) bool {
		want := header{Name: "x" + a + "\n---\n: " + b}
		text, _ := Format(want, "body\n---\nmore")
		var got header
		body, err := Parse(text, &got)
		return err == nil && got.Name == want.Name && body == "body\n---\nmore"
	}
	if err := quick.Check(roundTrips, nil); err != nil {
		t.Error(err)
	}
}
