package app

func (a *Agent) wireSecrets() error {
	a.Masker.AddEnv(a.Host.Env)
	a.Masker.Add(a.Router.Keys()...)
	a.Session.SetMask(a.Masker.Mask)
	return nil
}
