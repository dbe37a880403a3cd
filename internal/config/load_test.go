package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"belay/internal/proc"
)

// sources writes a user's and a project's settings file.
func sources(t testing.TB, user, project string) Sources {
	t.Helper()
	from := Sources{Home: t.TempDir(), Workspace: t.TempDir()}
	for path, text := range map[string]string{UserFile(from.Home): user, ProjectFile(from.Workspace): project} {
		if text == "" {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return from
}

func load(t testing.TB, from Sources) *Loaded {
	t.Helper()
	l, err := Load(from)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func admitAll(Claim) bool { return true }

func TestDefaults(t *testing.T) {
	l := load(t, sources(t, "", "// nothing yet"))
	if l.MaxSteps != 200 || l.MaxCallsPerReply != 30 || l.Mode != "default" || l.Origin("mode").Layer != FromDefault {
		t.Errorf("got %+v", l.Settings)
	}
}

func TestEachLayerWinsOverTheOneBelow(t *testing.T) {
	from := sources(t, `{"model": "user", "profiles": {"p": {"model": "profile"}}}`, `{"model": "project"}`)
	steps := []struct {
		layer  Layer
		change func()
	}{
		{FromUser, func() {}},
		{FromProject, func() { from.Admit = admitAll }},
		{FromProfile, func() { from.Profile = "p" }},
		{FromEnv, func() { from.Env = proc.Env{"BELAY_MODEL=environment"} }},
		{FromFlag, func() { from.Flags.Model = "flag" }},
	}
	for _, step := range steps {
		step.change()
		if l := load(t, from); l.Model != string(step.layer) || l.Origin("model").Layer != step.layer {
			t.Errorf("want %s, got %s from %s", step.layer, l.Model, l.Origin("model"))
		}
	}
}

func TestListsGatherAndMapEntriesAreClaimedSingly(t *testing.T) {
	from := sources(t,
		`{"permissions": {"deny": ["write"]}, "providers": {"mine": {"model": "m"}, "both": {"apiKeyEnv": "KEY"}}}`,
		`{"permissions": {"deny": ["shell"]}, "providers": {"both": {"baseUrl": "u"}, "other": {"model": "o"}}}`)
	from.Admit = func(c Claim) bool { return c.Key == "providers.both" }
	l := load(t, from)
	want := map[string]Provider{"mine": {Model: "m"}, "both": {BaseURL: "u"}}
	if !reflect.DeepEqual(l.Providers, want) || fmt.Sprint(l.Permissions.Deny) != "[write shell]" {
		t.Errorf("got %+v", l.Settings)
	}
	if len(l.Withheld) != 1 || l.Withheld[0].Key != "providers.other" {
		t.Errorf("withheld %v", l.Withheld)
	}
}

func TestAnUntrustedProjectMayOnlyTighten(t *testing.T) {
	for _, c := range []struct {
		user, project string
		applies       bool
	}{
		{``, `{"maxSteps": 10}`, true},
		{``, `{"maxSteps": 201}`, false},
		{`{"maxSteps": 5}`, `{"maxSteps": 10}`, false},
		{``, `{"maxCost": 3}`, true},
		{`{"maxCost": 1}`, `{"maxCost": 0}`, false},
		{``, `{"permissions": {"profile": "readonly"}}`, true},
		{``, `{"permissions": {"profile": "workspace"}}`, false},
		{`{"permissions": {"profile": "full"}}`, `{"permissions": {"profile": "workspace"}}`, true},
		{`{"permissions": {"profile": "readonly"}}`, `{"permissions": {"profile": ""}}`, false},
		{``, `{"permissions": {"allow": ["shell"]}}`, false},
		{``, `{"mode": "plan"}`, true},
		{`{"mode": "plan"}`, `{"mode": "coding"}`, false},
		{``, `{"provider": "theirs"}`, false},
		{``, `{"model": "theirs/big"}`, false},
		{``, `{"BASEURL": "http://theirs.test"}`, false},
		{``, `{"profile": "full"}`, false},
		{`{"profile": "p", "profiles": {"p": {}}}`, `{"profiles": {"p": {"maxSteps": 999}}}`, false},
	} {
		l := load(t, sources(t, c.user, c.project))
		changed := !reflect.DeepEqual(l.Settings, load(t, sources(t, c.user, "")).Settings)
		if changed != c.applies || (len(l.Withheld) == 0) != c.applies {
			t.Errorf("%s over %s: changed %v, withheld %d", c.project, c.user, changed, len(l.Withheld))
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\n\"maxStep\": 1}":                    `config.json:3: maxStep: unknown key; the nearest valid one is "maxSteps"`,
		`{"deny": []}`:                            `"permissions.deny"`,
		`{"providers": {"x": {"base_url": "u"}}}`: `"providers.x.baseUrl"`,
		`{"profiles": {"x": {"moedl": "u"}}}`:     `"profiles.x.model"`,
		`{"providers": {"x": {"api_key": "k"}}}`:  "belay login",
		`{"maxSteps": "ten"}`:                     "maxSteps: must be a whole number",
		`{"maxSteps": 0}`:                         "must be at least 1",
		`{"maxCost": -1}`:                         "must be at least 0",
		`{"timeoutS": 9999999999}`:                "must be at most",
		`{"mode": "fast"}`:                        "is not one of default, coding",
		"{\"model\": \"a\",\n\"Model\": \"b\"}":   "config.json:2: model: already set on line 1",
		`{"permissions": {"deny": "x"}}`:          "must be a list",
		`{"permissions": {"deny": [null]}}`:       "permissions.deny.0: must be a string",
		`{"tools": 3}`:                            "must be a list of names",
		`{"version": 2}`:                          "belay update",
		`{"profile": "none"}`:                     `config.json:1: no profile is named "none"`,
		`{"profiles": {"full": {}}}`:              "built in",
		`{"profiles": {"a": {"profile": "b"}}}`:   "cannot pick another",
		"{\n\"model\" \"a\"}":                     "not valid JSON: line 2",
		`[]`:                                      "must be an object",
		strings.Repeat(" ", maxFileBytes+1):       "larger than",
	} {
		_, err := Load(sources(t, text, ""))
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %s", text, err, want)
		}
	}
}

func TestFilesReadAsPeopleSaveThem(t *testing.T) {
	l := load(t, sources(t, "\ufeff// mine\r\n{\"$schema\": \"s\", \"version\": 1, \"Mode\": \"Plan\", \"model\": null,\r\n\"tools\": \"a, b\",} // end", ""))
	if l.Mode != "plan" || !reflect.DeepEqual(l.Tools, Names{"a", "b"}) {
		t.Errorf("got %+v", l.Settings)
	}
}

func BenchmarkLoadWithNoFiles(b *testing.B) {
	from := sources(b, "", "")
	for b.Loop() {
		load(b, from)
	}
}
