package route

import (
	"testing"

	"charm.land/catwalk/pkg/catwalk"

	"belay/internal/event"
	"belay/internal/model"
)

func TestEveryDefaultModelIsCataloguedAndPriced(t *testing.T) {
	r := newWorld(t).router(`{}`)
	for _, ready := range presets {
		for _, id := range []string{ready.small, ready.medium, ready.large} {
			if id == "" || !ready.hosted() {
				continue
			}
			if info, _ := r.describe(target{&provider{preset: ready}, id}); info.Price == nil || info.Window == 0 {
				t.Errorf("%s: %+v", info.Name(), info)
			}
		}
	}
}

func TestCachePricesAreToldApartBySize(t *testing.T) {
	for _, row := range []struct{ in, out, read, write float64 }{
		{in: 2.5, out: 0.2, read: 0.2, write: 2.5},
		{in: 0.2, out: 0, read: 0.2, write: 2},
		{in: 0, out: 0.5, read: 0.5, write: 2},
		{in: 0.2, out: 10, read: 0.2, write: 2},
		{in: 0, out: 0, read: 2, write: 2},
	} {
		got := priceOf(catwalk.Model{CostPer1MIn: 2, CostPer1MOut: 10, CostPer1MInCached: row.in, CostPer1MOutCached: row.out})
		want(t, "price", *got, model.Price{Input: 2, Output: 10, CacheRead: row.read, CacheWrite: row.write})
	}
	want(t, "a row without prices", priceOf(catwalk.Model{ID: "auto"}), nil)
}

func TestSettingsOverrideTheCatalogue(t *testing.T) {
	r := newWorld(t).router(`{"contextTokens":50000,"models":{"anthropic/claude-opus-5":{"contextTokens":7,"images":false}}}`, "ANTHROPIC_API_KEY=k")
	for name, window := range map[string]int{"": 50_000, "claude-haiku-4-5": 200_000, "large": 7} {
		m, _ := r.Model(t.Context(), name)
		info := m.Info(t.Context())
		want(t, "window of "+name, info.Window, window)
		want(t, "images of "+name, info.Images, name != "large")
	}
}

func TestRepliesArePriced(t *testing.T) {
	const cached = `{"prompt_tokens":1000000,"completion_tokens":1000000,"prompt_tokens_details":{"cached_tokens":500000}}`
	tests := []struct {
		settings, usage string
		cost            float64
		unpriced        bool
	}{
		{`{"provider":"xai","baseUrl":"http://box"}`, cached, 1 + 0.15 + 6, false},
		{`{"baseUrl":"http://box","model":"m","models":{"m":{"price":{"input":2,"output":3}}}}`, cached, 5, false},
		{`{"provider":"openrouter","baseUrl":"http://box"}`, `{"prompt_tokens":5,"cost":0.25}`, 0.25, false},
		{`{"provider":"vllm","baseUrl":"http://box","model":"m"}`, cached, 0, false},
		{box, cached, 0, true},
	}
	for _, test := range tests {
		w := newWorld(t)
		w.serve("box:80", sayCounted("hi", test.usage))
		usage := w.mustAsk(w.model(test.settings)).Usage
		want(t, test.settings, event.Usage{Cost: usage.Cost, Unpriced: usage.Unpriced}, event.Usage{Cost: test.cost, Unpriced: test.unpriced})
	}
}

func BenchmarkFirstHostedModel(b *testing.B) {
	for b.Loop() {
		if _, err := New(Options{Env: []string{"ANTHROPIC_API_KEY=k"}}).Model(b.Context(), ""); err != nil {
			b.Fatal(err)
		}
	}
}
