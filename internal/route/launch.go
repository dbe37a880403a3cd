package route

import (
	"context"
	"maps"
	"slices"
	"strings"

	"belay/internal/proc"
	"belay/internal/secret"
)

// PortWord stands for the server's port in a launch command.
const PortWord = "{port}"

// A Launch asks for the server of one model.
type Launch struct {
	Model string
	Argv  []string
	// Env holds no credential. KeyVariables are where the server looks for the key that it is to require.
	Env          proc.Env
	KeyVariables []string
}

// Launched is a server that is ready: its host and port, and the key that was made for it.
type Launched struct{ Address, Key string }

func (r *Router) launches(t target) bool { return len(r.settingsFor(t).Launch) > 0 }

// Launches reports whether using a name has belay start a server.
func (r *Router) Launches(ctx context.Context, name string) bool {
	t, err := r.resolve(ctx, name)
	return err == nil && r.launches(t)
}

type noLaunchKey struct{}

// WithoutLaunch returns a context in which a model whose server is not running yet gives a [*SetupError].
func WithoutLaunch(ctx context.Context) context.Context {
	return context.WithValue(ctx, noLaunchKey{}, true)
}

// launch starts t's server, once, and returns t's provider at that address.
func (r *Router) launch(ctx context.Context, t target) (*provider, error) {
	return r.launched.get(t.String(), func() (*provider, error) {
		if ctx.Value(noLaunchKey{}) != nil {
			return nil, setupErrorf("the server of %s is not running", t)
		}
		server, err := r.startServer(ctx, t)
		if err != nil {
			return nil, err
		}
		p := *t.provider
		p.guessed, p.key, p.headers = false, credential{server.Key, "its launch"}, nil
		p.revive = func(ctx context.Context) error { _, err := r.startServer(ctx, t); return err }
		p.url, err = p.parseURL(server.Address)
		return &p, err
	})
}

func (r *Router) startServer(ctx context.Context, t target) (Launched, error) {
	env := secret.CleanEnv(r.opts.Env.Without(r.KeyVariables()...))
	server, err := r.opts.Launch(ctx, Launch{t.String(), r.settingsFor(t).Launch, env, t.provider.keyVars})
	switch {
	case ctx.Err() != nil:
		return server, context.Cause(ctx)
	case err != nil:
		return server, setupErrorf("the server of %s did not start: %v", t, err)
	}
	return server, nil
}

// launchable lists the models of a provider that have a launch command.
func (r *Router) launchable(p *provider) (ids []string) {
	for _, name := range slices.Sorted(maps.Keys(r.opts.Settings.PerModel)) {
		if id, ok := strings.CutPrefix(name, p.name+"/"); ok && r.launches(target{p, id}) {
			ids = append(ids, id)
		}
	}
	return ids
}

func validateLaunch(name string, argv []string) error {
	provider, id, _ := strings.Cut(name, "/")
	switch ready, _ := findPreset(provider); {
	case len(argv) == 0:
	case !ready.local() || id == "":
		return setupErrorf("models.%s.launch: name the entry PROVIDER/MODEL, where the provider is llamacpp, vllm, ollama or lmstudio", name)
	case len(argv) == 1 && strings.Contains(argv[0], " "):
		return setupErrorf(`models.%s.launch: no shell reads it, so write a list of words, as in ["llama-server", "--port", %q]`, name, PortWord)
	case !strings.Contains(strings.Join(argv, " "), PortWord):
		return setupErrorf("models.%s.launch: write %s where the server takes its port; belay picks a free one", name, PortWord)
	}
	return nil
}
