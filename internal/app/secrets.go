package app

func (a *Agent) wireSecrets() error {
	a.maskCredentials()
	a.Masker.Watch(append([]string{a.Root()}, a.Workspace.Added()...)...)
	a.Session.SetMask(a.Masker.Mask)
	return nil
}

func (p *Project) maskCredentials() {
	p.Masker.AddEnv(p.Host.Env)
	p.Masker.Add(p.Router.Keys()...)
}
