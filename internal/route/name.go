package route

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
)

// A target is a model at a provider. An empty model is whichever the server offers.
type target struct {
	provider *provider
	model    string
}

func (t target) String() string { return strings.TrimSuffix(t.provider.name+"/"+t.model, "/") }

// locate finds the provider of "", MODEL or PROVIDER/MODEL.
func (r *Router) locate(ctx context.Context, name string) (target, error) {
	prefix, rest, qualified := strings.Cut(name, "/")
	if (qualified || name == Echo) && slices.Contains(r.names(), prefix) && !r.isMaker(prefix, name) {
		return r.at(prefix, rest)
	}
	if r.Chosen() == "" {
		for _, p := range presets {
			makes := slices.ContainsFunc(p.families, func(family string) bool { return strings.HasPrefix(name, family) })
			if makes && r.hasKey(p.name) {
				return r.at(p.name, name)
			}
		}
	}
	p, err := r.defaultProvider(ctx, name)
	if err != nil {
		return target{}, err
	}
	return r.aim(p, name)
}

// isMaker reports whether the prefix of a name such as openai/gpt-oss-20b is
// part of the model's own name at the default provider.
func (r *Router) isMaker(prefix, name string) bool {
	usual := r.configured()
	maker, _ := findPreset(prefix)
	seller, _ := findPreset(usual)
	if usual == "" || usual == prefix || !maker.hosted() || !seller.resells {
		return false
	}
	// What the user set beside a provider or a base URL must never go elsewhere.
	pinned := r.Chosen() != "" && name == r.opts.Settings.Model
	return pinned || !r.hasKey(prefix)
}

func (r *Router) at(providerName, model string) (target, error) {
	p, err := r.provider(providerName)
	if err != nil {
		return target{}, err
	}
	return r.aim(p, model)
}

func (r *Router) aim(p *provider, model string) (target, error) {
	if p.name == Echo {
		model = ""
	}
	return target{p, cmp.Or(model, p.medium)}, r.requireKey(p)
}

func (r *Router) hasKey(name string) bool {
	p, err := r.provider(name)
	return err == nil && p.key.value != ""
}

// Chosen returns the provider that the user named, itself or by its base URL,
// or "" when that is left open.
func (r *Router) Chosen() string {
	s := r.opts.Settings
	if s.Provider != "" || s.BaseURL == "" {
		return s.Provider
	}
	if u, err := url.Parse(s.BaseURL); err == nil {
		for _, p := range presets {
			if p.baseURL != "" && p.serves(u, p.baseURL) {
				return p.name
			}
		}
	}
	return Custom
}

// configured returns the default provider as far as it is known without the
// network: the chosen one, the last login, one from the settings, or one whose
// key is at hand.
func (r *Router) configured() string {
	if name := r.Chosen(); name != "" {
		return name
	}
	saved, _ := r.logins() // building the provider reports a broken file
	if slices.Contains(r.names(), saved.Latest) {
		return saved.Latest
	}
	for _, name := range r.names() {
		if r.opts.Settings.Providers[name].BaseURL != "" {
			return name
		}
	}
	for _, p := range presets {
		_, loggedIn := saved.Providers[p.name]
		vars := append([]string{r.opts.Settings.Providers[p.name].APIKeyEnv}, p.keyVars...)
		if loggedIn || p.hosted() && slices.ContainsFunc(vars, func(v string) bool { return r.secret(v) != "" }) {
			return p.name
		}
	}
	return ""
}

const unconfigured = `no model is set up. Use one of:
  a hosted model  run 'belay login', which says where to get a key, or set
                  ANTHROPIC_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY, ...
  a local model   install Ollama (https://ollama.com), then 'ollama pull qwen3-coder';
                  a running LM Studio, llama.cpp or vLLM is found too
  another server  set BELAY_BASE_URL, BELAY_MODEL and, if needed, BELAY_API_KEY`

// defaultProvider returns the configured provider, or else a local server:
// the one that offers the model, if any does.
func (r *Router) defaultProvider(ctx context.Context, model string) (*provider, error) {
	if name := r.configured(); name != "" {
		return r.provider(name)
	}
	if r.secret(keyVar) != "" {
		return nil, setupErrorf("%s is set, but not whose key it is: set BELAY_BASE_URL, or give --provider", keyVar)
	}
	return r.found.get(model, func() (*provider, error) {
		servers, err := r.discover(ctx)
		if err != nil {
			return nil, err
		}
		if len(servers) == 0 {
			return nil, &SetupError{Text: unconfigured, Unconfigured: true}
		}
		offering := slices.IndexFunc(servers, func(s sighting) bool {
			return slices.ContainsFunc(s.models, func(m listing) bool { return m.ID == model })
		})
		found := *servers[max(offering, 0)].provider
		found.discovered = true
		return &found, nil
	})
}
