package route

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestNamesLeadToModelsWithoutTheNetwork(t *testing.T) {
	const anthropic, openai, openrouter = "ANTHROPIC_API_KEY=a", "OPENAI_API_KEY=o", "OPENROUTER_API_KEY=r"
	const own = `{"baseUrl":"http://box/v1","model":"openai/gpt-oss-20b"}`
	tests := []struct{ about, settings, env, name, want string }{
		{"one key picks a default", `{}`, anthropic, "", "anthropic/claude-sonnet-5"},
		{"and a cheap tier", `{}`, openai, "small", "openai/gpt-5.6-luna"},
		{"and a large one", `{}`, anthropic, "large", "anthropic/claude-opus-5"},
		{"medium is the default model", `{"model":"claude-opus-5"}`, anthropic, "medium", "anthropic/claude-opus-5"},
		{"a missing tier is the default model", `{}`, "DEEPSEEK_API_KEY=d", "large", "deepseek/deepseek-v4-pro"},
		{"a tier follows the chosen provider", `{"provider":"openai"}`, anthropic + " " + openai, "small", "openai/gpt-5.6-luna"},
		{"a named model serves for every tier", `{"model":"openai/gpt-5"}`, anthropic + " " + openai, "huge", "openai/gpt-5"},
		{"a tier as the default model", `{"model":"small"}`, anthropic, "", "anthropic/claude-haiku-4-5-20251001"},
		{"a configured tier", `{"tiers":{"small":{"model":"ollama/tiny"}}}`, anthropic, "small", "ollama/tiny"},
		{"a tier on one's own server", own, anthropic, "small", "custom/openai/gpt-oss-20b"},
		{"a family finds its maker", `{}`, anthropic + " " + openai, "gpt-5", "openai/gpt-5"},
		{"but not past a chosen provider", `{"provider":"ollama"}`, openai, "gpt-oss:20b", "ollama/gpt-oss:20b"},
		{"a model beside a base URL stays there", own, openai, "", "custom/openai/gpt-oss-20b"},
		{"another name may leave", own, openai, "openai/gpt-5", "openai/gpt-5"},
		{"a reseller keeps the maker's prefix", `{}`, openrouter, "anthropic/claude-opus-5", "openrouter/anthropic/claude-opus-5"},
		{"a full name comes back to itself", own, "", "custom/openai/gpt-oss-20b", "custom/openai/gpt-oss-20b"},
		{"a ready provider is known by its URL", `{"baseUrl":"https://api.groq.com/openai/v1/","model":"m"}`, "GROQ_API_KEY=g", "", "groq/m"},
		{"a provider from the settings", `{"providers":{"work":{"baseUrl":"http://box/v1","model":"m"}}}`, openai, "", "work/m"},
		{"the head of the chain", `{"fallback":{"chain":[{"provider":"openai"},{"provider":"echo"}]}}`, anthropic + " " + openai, "", "openai/gpt-5.6-terra"},
		{"the stand-in", `{"provider":"echo","model":"any"}`, "", "small", "echo/echo"},
	}
	for _, test := range tests {
		w := newWorld(t)
		status, id, err := w.router(test.settings, strings.Fields(test.env)...).Identify(t.Context(), test.name)
		if got := status.Name + "/" + id; err != nil || got != test.want || len(w.dialed) > 0 {
			t.Errorf("%s: got %s, %v after dialing %v; want %s", test.about, got, err, w.dialed, test.want)
		}
	}
}

func TestWrongSettingsNameTheRemedy(t *testing.T) {
	tests := []struct{ settings, env, want string }{
		{`{}`, "", "belay login"},
		{`{}`, "BELAY_API_KEY=k", "BELAY_BASE_URL"},
		{`{"provider":"antropic"}`, "", "choose one of anthropic"},
		{`{"provider":"openai"}`, "ANTHROPIC_API_KEY=a", "set OPENAI_API_KEY"},
		{`{"model":"openai/gpt-5"}`, "BELAY_API_KEY=k", "set OPENAI_API_KEY"},
		{`{}`, "AZURE_OPENAI_API_KEY=k", "AZURE_OPENAI_ENDPOINT"},
		{`{"baseUrl":"localhost:8080"}`, "", "write it like"},
		{`{"baseUrl":"http://me:sk-secret@box/v1"}`, "", "BELAY_API_KEY"},
		{`{"baseUrl":"http://box/v1"}`, "", "check the server, or name a model"},
		{`{"baseUrl":"http://box/v1"}`, "BELAY_API_KEY=sk-secret\x01", "control character"},
		{`{"provider":"ollama","model":"m","caFiles":["none.pem"]}`, "", "none.pem"},
		{`{"provider":"echo","fallback":{"chain":[{"provider":"xai"}]}}`, "", "entry 1 of fallback.chain"},
		{`{"providers":{"w":{"baseUrl":"http://box","apiKeyEnv":"sk-secret"}}}`, "", "must name the variable"},
		{`{"providers":{"w":{"baseUrl":"http://box","apiKeyEnv":"W_KEY"}}}`, "", "providers.w.apiKeyEnv"},
		{`{"providers":{"w":{"baseUrl":"http://box","headers":{"Api-Key":"sk-secret"}}}}`, "", "refer to a variable"},
		{`{"providers":{"w":{"baseUrl":"http://box","headers":{"X-Team":"$TEAM"}}}}`, "", "not set"},
	}
	for _, test := range tests {
		_, err := newWorld(t).router(test.settings, test.env).Model(t.Context(), "")
		setup, ok := errors.AsType[*SetupError](err)
		if !ok || !strings.Contains(setup.Text, test.want) || strings.Contains(setup.Text, "sk-secret") {
			t.Errorf("%s: got %v, want a setup error with %q and no key", test.settings, err, test.want)
		}
	}
}

func TestEachKeyGoesToItsOwnAddressAlone(t *testing.T) {
	const key = "OPENAI_API_KEY=o"
	tests := []struct{ about, settings, env, name, source string }{
		{"at home", `{}`, key, "", "OPENAI_API_KEY"},
		{"the general key wins at the chosen provider", `{"provider":"openai"}`, key + " BELAY_API_KEY=b", "", "BELAY_API_KEY"},
		{"and goes to no other", `{"baseUrl":"http://box/v1"}`, key + " BELAY_API_KEY=b", "openai/m", "OPENAI_API_KEY"},
		{"a base URL gets no provider's key", `{"baseUrl":"http://box/v1"}`, key, "m", ""},
		{"even under the provider's name", `{"provider":"openai","baseUrl":"http://box/v1"}`, key, "m", ""},
		{"or without TLS", `{"provider":"openai","baseUrl":"http://api.openai.com/v1"}`, key, "m", ""},
		{"or moved in the settings", `{"providers":{"openai":{"baseUrl":"http://box/v1"}}}`, key, "m", ""},
		{"unless they name the variable", `{"providers":{"openai":{"baseUrl":"http://box/v1","apiKeyEnv":"OPENAI_API_KEY"}}}`, key, "m", "OPENAI_API_KEY"},
		{"a gateway's key goes to the gateway", `{}`, key + " OPENAI_BASE_URL=http://gate/v1", "m", "OPENAI_API_KEY"},
	}
	for _, test := range tests {
		status, _, err := newWorld(t).router(test.settings, strings.Fields(test.env)...).Identify(t.Context(), test.name)
		if err != nil || status.KeySource != test.source {
			t.Errorf("%s: got the key from %q, %v; want %q", test.about, status.KeySource, err, test.source)
		}
	}
}

func TestAddressesAreReadAsPeopleWriteThem(t *testing.T) {
	tests := []struct{ settings, env, want string }{
		{`{"baseUrl":" http://box/v1/chat/completions/ "}`, "", "http://box/v1"},
		{`{"provider":"ollama"}`, "OLLAMA_HOST=0.0.0.0", "http://0.0.0.0:11434/v1"},
		{`{"provider":"lmstudio","baseUrl":"http://box:1234/"}`, "", "http://box:1234/v1"},
		{`{"baseUrl":"https://api.anthropic.com/v1"}`, "ANTHROPIC_API_KEY=a", "https://api.anthropic.com"},
		{`{}`, "AZURE_OPENAI_API_KEY=k AZURE_OPENAI_ENDPOINT=https://mine.example/", "https://mine.example/openai/v1"},
	}
	for _, test := range tests {
		status, _, err := newWorld(t).router(test.settings, strings.Fields(test.env)...).Identify(t.Context(), "m")
		if err != nil || status.BaseURL != test.want {
			t.Errorf("%s %s: got %q, %v; want %q", test.settings, test.env, status.BaseURL, err, test.want)
		}
	}
}

func TestKeysListsEverySource(t *testing.T) {
	w := newWorld(t)
	r := w.router(`{"providers":{"w":{"apiKeyEnv":"W_KEY","headers":{"X-Auth-Token":"t ${W_TOKEN}","X-Team":"$TEAM"}}}}`,
		"BELAY_API_KEY=a", "XAI_API_KEY=b\r", "W_KEY=c", "W_TOKEN=d", "TEAM=blue")
	if _, err := r.Login(t.Context(), "groq", "e"); err != nil {
		t.Fatal(err)
	}
	if got := r.Keys(); !slices.Equal(got, []string{"a", "b", "c", "d", "e"}) {
		t.Errorf("got %q", got)
	}
}
