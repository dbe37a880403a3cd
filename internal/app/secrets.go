package app

func (a *Agent) wireSecrets() error {
	a.MaskSecrets()
	a.Session.SetMask(a.Masker.Mask)
	return nil
}

// MaskSecrets has the masker learn the credentials and the workspace's secret files.
func (p *Project) MaskSecrets() {
	p.maskCredentials()
	p.Masker.Watch(append([]string{p.Root()}, p.Workspace.Added()...)...)
}

func (p *Project) maskCredentials() {
	p.Masker.AddEnv(p.Host.Env)
	p.Masker.Add(p.Router.Keys()...)
}
