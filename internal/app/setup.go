package app

import (
	"context"
	"errors"

	"belay/internal/config"
	"belay/internal/route"
)

// NeedsSetup reports whether the user has yet to choose who answers. A local
// server that merely happens to run is not a choice.
func (p *Project) NeedsSetup(ctx context.Context) bool {
	provider, _, err := p.Router.Identify(ctx, "")
	if missing, ok := errors.AsType[*route.SetupError](err); ok {
		return missing.Unconfigured
	}
	s := p.Settings
	return err == nil && provider.Local && p.Router.Chosen() == "" && s.Model+s.GGUF == "" && len(s.Providers)+len(s.Fallback.Chain) == 0
}

// RouterAt returns a router for the server at an address, to log in to it.
func (p *Project) RouterAt(baseURL string) *route.Router {
	settings := p.Settings.Models
	settings.Provider, settings.BaseURL = "", baseURL
	return route.New(route.Options{Settings: settings, Env: p.Host.Env, Home: p.Home})
}

// RememberModel makes a model the user's default, and reports whether it did.
// One at an address that only this run knows would leave the next without a model.
func (p *Project) RememberModel(ctx context.Context, name string) (bool, error) {
	if layer := p.Settings.Origin("baseUrl").Layer; layer == config.FromEnv || layer == config.FromFlag || p.Options.Flags.GGUF != "" && p.Router.Launches(ctx, name) {
		return false, nil
	}
	return true, p.SettingsEditor(false).Set("model", name)
}

// RememberGGUF has later sessions start llama-server on a file, in place of the user's default model.
func (p *Project) RememberGGUF(path string) (err error) {
	editor := p.SettingsEditor(false)
	if p.Settings.Origin("model").Layer != config.FromDefault {
		_, err = editor.Unset("model")
	}
	return errors.Join(err, editor.Set("gguf", path))
}
