package app

import (
	"path/filepath"

	"belay/internal/config"
	"belay/internal/route"
)

// OpenRouter returns the router of a process that serves many projects, and the
// user's settings that it follows. No repository has a say in either.
func OpenRouter(host Host, options Options) (*route.Router, *config.Loaded, error) {
	home, err := host.Home()
	if err != nil {
		return nil, nil, err
	}
	sources := config.Sources{Home: home, Env: host.Env, Profile: options.Profile, Flags: options.Flags}
	settings, err := config.Load(sources)
	if err != nil {
		return nil, nil, err
	}
	return newRouter(host, sources, settings, home), settings, nil
}

func (p *Project) openRouter() { p.Router = newRouter(p.Host, p.settingSources(), p.Settings, p.Dir) }

// newRouter stores what it learns in dir. It keeps the model of the settings for the
// tiers to fall back on, where a flag names one of those.
func newRouter(host Host, sources config.Sources, settings *config.Loaded, dir string) *route.Router {
	options := route.Options{
		Settings: host.models(settings), Env: sources.Env, Home: sources.Home, Outcomes: filepath.Join(dir, "outcomes.json"), Launch: host.launcher(sources),
	}
	if sources.Flags.Model != "" {
		sources.Flags.Model = ""
		if beneath, err := config.Load(sources); err == nil {
			options.Beneath = host.models(beneath).Model
		}
	}
	return route.New(options)
}
