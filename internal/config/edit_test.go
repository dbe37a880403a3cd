package config

import (
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestEditsKeepTheFileAsItWasWritten(t *testing.T) {
	set := func(key, text string) func(Editor) error { return func(e Editor) error { return e.Set(key, text) } }
	unset := func(key string) func(Editor) error {
		return func(e Editor) error { _, err := e.Unset(key); return err }
	}
	for _, c := range []struct {
		before string
		edit   func(Editor) error
		after  string
	}{
		{"", set("permissions.deny", "read(a, b)"), "{\n  \"version\": 1,\n  \"permissions\": {\n    \"deny\": [\"read(a, b)\"]\n  }\n}\n"},
		{"{\n\t\"Model\": \"a\" // why\n}\n", set("model", "7"), "{\n\t\"Model\": \"7\" // why\n}\n"},
		{"{\n\t\"model\": \"a\" // why\n}\n", set("maxsteps", "7"), "{\n\t\"model\": \"a\", // why\n\t\"maxSteps\": 7\n}\n"},
		{"{\r\n \"model\": \"a\",\r\n}\r\n", set("tools", "a,b"), "{\r\n \"model\": \"a\",\r\n \"tools\": \"a,b\",\r\n}\r\n"},
		{"// mine\n", set("mode", "plan"), "// mine\n{\n  \"mode\": \"plan\"\n}\n"},
		{`{"models": {"GPT-4.1": {}}}`, set("models.gpt-4.1", "{}"), `{"models": {"GPT-4.1": {}, "gpt-4.1": {}}}` + "\n"},
		{`{"models": {"a.1": {"images": true}}}`, set("models.a.1.images", "false"), `{"models": {"a.1": {"images": false}}}` + "\n"},
		{`{"caFiles": ["a"]}`, func(e Editor) error { return e.Add("caFiles", `["a", "b"]`) }, `{"caFiles": ["a", "b"]}` + "\n"},
		{"{\n  \"model\": \"a\", // why\n  \"typo\": 1\n}\n", unset("typo"), "{\n  \"model\": \"a\" // why\n}\n"},
	} {
		e := Editor{File: UserFile(sources(t, c.before, "").Home)}
		err := c.edit(e)
		if got, _ := os.ReadFile(e.File); err != nil || string(got) != c.after {
			t.Errorf("%q became %q (%v), want %q", c.before, got, err, c.after)
		}
	}
}

func TestRandomEditsLoseNoCommentOrValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := []string{"model", "tiers.small.model", "tiers.large.model", "providers.a.model", "providers.b.1.headers.X"}
	for range 15 {
		from := sources(t, "/*1*/{ //2\n\"model\": \"m\" /*3*/, \"tiers\": { //4\n}, \"effort\": \"low\" //5\n} //6", "")
		e, want := Editor{File: UserFile(from.Home)}, map[string]string{"model": `"m"`}
		for step := range 8 {
			key := keys[random.IntN(len(keys))]
			var err error
			if random.IntN(3) == 0 {
				_, err = e.Unset(key)
				delete(want, key)
			} else {
				want[key] = `"$V` + strconv.Itoa(step) + `"`
				err = e.Set(key, strings.Trim(want[key], `"`))
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		text, _ := os.ReadFile(e.File)
		for _, key := range keys {
			if got, err := load(t, from).Get(key); err != nil || string(got) != want[key] {
				t.Fatalf("%s is %s (%v), want %s, in %s", key, got, err, want[key], text)
			}
		}
		for _, comment := range []string{"/*1*/", "//2", "/*3*/", "//4", "//5", "//6"} {
			if !strings.Contains(string(text), comment) {
				t.Fatalf("%s is gone from %s", comment, text)
			}
		}
	}
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	from := sources(t, "", "")
	var edits sync.WaitGroup
	for i := range 10 {
		edits.Go(func() {
			if err := (Editor{File: UserFile(from.Home)}).Add("caFiles", strconv.Itoa(i)); err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	if kept := load(t, from).CAFiles; len(kept) != 10 {
		t.Errorf("kept %v", kept)
	}
}

func TestCredentialsAreNotShown(t *testing.T) {
	const text = `{"baseUrl": "https://me:SECRET@a.test/v1?api-key=SECRET&v=1",
		"providers": {"p": {"apiKeyEnv": "MY_KEY", "headers": {"A": "SECRET", "B": "Bearer $TOKEN"}}}}`
	l := load(t, sources(t, text, `{"profiles": {"p": `+text+`}}`))
	values, err := l.Values()
	if err != nil {
		t.Fatal(err)
	}
	var listed string
	for _, value := range values {
		listed += string(value.Value)
	}
	for _, shown := range []string{listed, string(l.Withheld[0].Shown)} {
		if strings.Contains(shown, "SECRET") || !strings.Contains(shown, "MY_KEY") || !strings.Contains(shown, "$TOKEN") || !strings.Contains(shown, "&v=1") {
			t.Errorf("shown: %s", shown)
		}
	}
}
