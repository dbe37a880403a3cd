package route

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"belay/internal/model"
)

const (
	twoKeys = "ANTHROPIC_API_KEY=a OPENAI_API_KEY=o"
	// shop has three models of its own, whose prices rise with their strength.
	shop = `{"baseUrl":"http://box/v1","model":"mid","tiers":{"small":{"model":"cheap"},"medium":{"model":"mid"},"large":{"model":"best"}},
		"models":{"cheap":{"price":{"input":1,"output":1}},"mid":{"price":{"input":4,"output":4}},"best":{"price":{"input":10,"output":10}},
			"bargain":{"price":{"input":2,"output":2},"handles":"medium"}},
		"routing":{"models":["bargain"],"costOptimization":{"fallbackThreshold":2,"maxPerformanceDegradation":20,"targetReduction":%d}}}`
)

func routerOf(t *testing.T, settings string) *Router {
	r := newWorld(t).router(settings, strings.Fields(twoKeys)...)
	r.opts.Outcomes = filepath.Join(t.TempDir(), "outcomes.json")
	return r
}

func seatOf(t *testing.T, table Table, name string) string {
	t.Helper()
	entry, err := table.Describe(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(entry.Model + " " + entry.ThinkingLevel)
}

func TestTiersRolesAndFailuresLeadToModels(t *testing.T) {
	const (
		single = `{"model":"ollama/one"}`
		mixed  = `{"routing":{"roles":{"planner":"openai/gpt-5.6-sol","executor":"ollama/q"}}}`
		folded = `{"tiers":{"large":{"model":"ollama/big"}},"providerTiers":{"anthropic":{"large":{"thinkingLevel":"low"}},"openai":{"large":{"model":"openai/x"}}}}`
	)
	for _, test := range []struct{ settings, name, want string }{
		{`{}`, "planner", "anthropic/claude-opus-5 high"},
		{`{}`, "tiny", "anthropic/claude-haiku-4-5-20251001 off"},
		{`{}`, "small+1", "anthropic/claude-sonnet-5"},
		{`{}`, "small+1+1", "anthropic/claude-opus-5 high"},
		{`{}`, "+1", "anthropic/claude-opus-5 high"},
		{`{}`, "executor+99", "anthropic/claude-opus-5 max"},
		{`{}`, "claude-opus-5+0", "anthropic/claude-opus-5"},
		{`{"model":"small","tiers":{"large":{"model":"session"}}}`, "large", "anthropic/claude-haiku-4-5-20251001 high"},
		{`{"model":"small","tiers":{"small":{"model":"session"}}}`, "small", "anthropic/claude-sonnet-5"},
		{single, "reviewer", "ollama/one high"},
		{single, "auto+2", "ollama/one max"},
		{mixed, "reviewer", "openai/gpt-5.6-sol"},
		{mixed, "executor+1", "anthropic/claude-sonnet-5"},
		{mixed, "executor+2", "openai/gpt-5.6-sol"},
		{`{"routing":{"roles":{"fallback":"ollama/spare"}}}`, "executor+1", "ollama/spare"},
		{`{"model":"ollama/q","routing":{"roles":{"planner":"claude-opus-5","executor":"ollama/q","fallback":"ollama/q"}}}`, "planner+5", "anthropic/claude-opus-5"},
		{folded, "large", "ollama/big low"},
		{fmt.Sprintf(shop, 0), "executor+1", "custom/mid"},
		{fmt.Sprintf(shop, 0), "executor+2", "custom/best high"},
	} {
		want(t, test.name+" with "+test.settings, seatOf(t, routerOf(t, test.settings).Table(nil), test.name), test.want)
	}

	r := routerOf(t, folded)
	switched, err := r.Model(t.Context(), "openai/gpt-5")
	want(t, "the error", err, nil)
	want(t, "large after a switch of provider", seatOf(t, r.Table(switched), "large"), "openai/x high")
	want(t, "small after a switch of model", seatOf(t, r.Table(switched), "small"), "openai/gpt-5")
}

func TestAWrongTableNamesTheRemedy(t *testing.T) {
	for settings, remedy := range map[string]string{
		`{"tiers":{"fast":{"model":"a/b"}}}`:                        "needs model, thinkingLevel and instructions",
		`{"tiers":{"2x":{}}}`:                                       "cannot name a tier",
		`{"tiers":{"planner":{}}}`:                                  "routing.roles",
		`{"tiers":{"large":{"model":"huge"}}}`:                      "write PROVIDER/MODEL",
		`{"providerTiers":{"openai":{"fast":{}}}}`:                  "no such tier",
		`{"providerTiers":{"opnai":{}}}`:                            "no such provider",
		`{"routing":{"roles":{"planner":"reviewer"}}}`:              "name a tier or a model",
		`{"routing":{"roles":{"fallback":"small+1"}}}`:              "name a tier or a model",
		`{"routing":{"keywords":{"hard":["x"]}}}`:                   "use one of low",
		`{"routing":{"rules":[{"type":"review"}]}}`:                 `has no "role"`,
		`{"models":{"m":{"request":{"messages":[],"top_k":"20"}}}}`: `belay sets "messages"`,
	} {
		_, err := routerOf(t, settings).Model(t.Context(), "")
		wantError(t, err, remedy)
	}
}

func TestTasksAreClassifiedByWholeWords(t *testing.T) {
	const edited = `{"routing":{"keywords":{"critical":["billing"]},"rules":[{"keywords":["CSS"],"type":"bug-fix","role":"reviewer","priority":50}]}}`
	for _, test := range []struct{ settings, task, want string }{
		{`{}`, "add OAuth2 login with JWT sessions", "critical coding planner"},
		{`{}`, "Refactoring the parser", "high refactoring planner"},
		{`{}`, "a MULTI-STEP import", "high coding planner"},
		{`{}`, "review the new endpoints", "medium review reviewer"},
		{`{}`, "fixes typos in the README", "low documentation executor"},
		{`{}`, "the rapid prefix of an address", "medium coding executor"},
		{`{}`, "", "medium coding executor"},
		{edited, "fix the database", "low bug-fix executor"},
		{edited, "fix billing", "critical bug-fix planner"},
		{edited, "fix the css", "low bug-fix reviewer"},
	} {
		c := routerOf(t, test.settings).Classify(test.task)
		want(t, test.task, fmt.Sprint(c.Complexity, " ", c.Type, " ", c.Role), test.want)
	}
}

func routed(t *testing.T, r *Router, task, strategy string) string {
	t.Helper()
	d, err := r.Table(nil).Route(t.Context(), task, strategy)
	want(t, "the error", err, nil)
	return strings.TrimPrefix(d.Chosen.Model, "custom/")
}

func TestEachStrategyPicksItsModel(t *testing.T) {
	for target, picks := range map[int]string{
		0:  "mid mid best best; cheap bargain mid best; best best best best; cheap bargain mid best",
		50: "mid mid best best; mid mid mid best; best best best best; mid mid mid best",
	} {
		comparisons, err := routerOf(t, fmt.Sprintf(shop, target)).Table(nil).Compare(t.Context(), nil)
		var got []string
		for _, c := range comparisons {
			got = append(got, strings.ReplaceAll(strings.Join(c.Models, " "), "custom/", ""))
		}
		want(t, "the error", err, nil)
		want(t, fmt.Sprint("a target of ", target), strings.Join(got, "; "), picks)
	}
	for _, strategy := range Strategies() {
		want(t, strategy+" with one model", routed(t, routerOf(t, `{"model":"ollama/one"}`), "redesign security", strategy), "ollama/one")
	}
}

func TestRoutingLearnsFromOutcomesAndForgets(t *testing.T) {
	const task = "add an endpoint"
	r := routerOf(t, fmt.Sprintf(shop, 0))
	learn := func(model string, passed bool, times int, age time.Duration) {
		var writers sync.WaitGroup
		for range times {
			writers.Go(func() {
				if err := r.Learn(Outcome{"custom/" + model, Medium, passed, time.Now().Add(-age)}); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
	}
	learn("bargain", false, 3, outcomeLife+time.Hour)
	learn("bargain", false, 1, 0)
	want(t, "after one recent failure", routed(t, r, task, adaptive), "bargain")
	learn("bargain", false, 1, 0)
	want(t, "after two", routed(t, r, task, adaptive), "mid")
	want(t, "cost-optimized after two", routed(t, r, task, costOptimized), "mid")
	want(t, "another complexity", routed(t, r, "fix a typo", adaptive), "cheap")
	learn("cheap", true, 3, 0)
	want(t, "a model that has proved itself", routed(t, r, task, adaptive), "cheap")
	want(t, "cost-optimized keeps to what it handles", routed(t, r, task, costOptimized), "mid")

	want(t, "the error", os.WriteFile(r.opts.Outcomes, []byte(`{"outc`), 0o600), nil)
	want(t, "after damage", routed(t, r, task, adaptive), "bargain")
	want(t, "the error", os.WriteFile(r.opts.Outcomes, []byte(`{"version":2}`), 0o600), nil)
	wantError(t, r.Learn(), "later release")
}

func TestAProfileShapesAndPacesRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.serve("box:80", say("hi"))
		m := w.model(`{"baseUrl":"http://box/v1","model":"m","models":{"m":{"contextTokens":9000,"reasoning":true,"thinkingLevel":"low",
			"temperature":0,"requestsPerMinute":2,"request":{"top_k":20}}}}`)
		began := time.Now()
		for _, after := range []time.Duration{0, 0, time.Minute, time.Minute, 2 * time.Minute} {
			w.mustAsk(m, &model.Message{Role: model.User, Text: "hello"})
			want(t, "the time", time.Since(began), after)
		}
		requests := w.requests()
		body := requests[len(requests)-1].body
		for _, field := range []string{`"temperature":0`, `"top_k":20`, `"reasoning_effort":"low"`, `"content":"hello`} {
			if !strings.Contains(body, field) || !json.Valid([]byte(body)) {
				t.Errorf("no %s in %s", field, body)
			}
		}
	})
}

func TestHealthAsksEachProviderForItsModels(t *testing.T) {
	w := newWorld(t)
	w.serve("box:80", pages(map[string]string{"/v1/models": `{"data":[{"id":"mid:latest"}]}`}))
	r := w.router(`{"baseUrl":"http://box/v1","model":"mid","providers":{"nokey":{"baseUrl":"http://box","apiKeyEnv":"UNSET_KEY"},"far":{"baseUrl":"http://far/v1"}},
		"routing":{"roles":{"planner":"typo","reviewer":"far/m","fallback":"nokey/m"}}}`)
	checkups, err := r.Table(nil).Health(t.Context())
	want(t, "the error", err, nil)
	for i, problem := range []string{"does not list typo", "", "cannot be reached", "apiKeyEnv"} {
		if got := checkups[i]; !strings.Contains(got.Problem, problem) || (got.Problem == "") != (problem == "") {
			t.Errorf("got %+v, want %q", got, problem)
		}
	}
}

func BenchmarkRoute(b *testing.B) {
	table := New(Options{Env: []string{"ANTHROPIC_API_KEY=a"}, Home: b.TempDir()}).Table(nil)
	for b.Loop() {
		if _, err := table.Route(b.Context(), "add OAuth2 login with JWT sessions", adaptive); err != nil {
			b.Fatal(err)
		}
	}
}
