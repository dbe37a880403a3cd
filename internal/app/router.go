package app

import (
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
	return newRouter(sources, settings, home), settings, nil
}
