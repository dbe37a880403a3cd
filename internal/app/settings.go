package app

import "belay/internal/config"

func (p *Project) loadSettings() (err error) {
	p.Settings, err = config.Load(config.Sources{
		Home: p.Home, Workspace: p.Root(), Env: p.Host.Env, Profile: p.Options.Profile, Flags: p.Options.Flags,
		Admit: func(config.Claim) bool { return p.Trusted() },
	})
	return err
}

// Trusted reports whether the user trusts the repository.
func (p *Project) Trusted() bool { return p.Options.Trust }
