package app

import (
	"belay/internal/proc"
)

func (a *Agent) wireSecrets() error {
	a.MaskSecrets()
	a.Session.SetMask(a.Masker.Mask)
	return nil
}

// MaskSecrets has the masker learn the credentials and the workspace's secret files.
func (p *Project) MaskSecrets() {
	p.maskCredentials()
	p.Masker.Watch(p.Workspace.Roots()...)
}

func (p *Project) maskCredentials() {
	p.Masker.AddEnv(p.Host.Env)
	p.Masker.Add(p.Router.Keys()...)
}

// envWithoutModelKeys leaves out the variables that hold the providers' keys.
// The settings can name any variable, so its name need not look like a credential's.
func (p *Project) envWithoutModelKeys() proc.Env {
	return p.Host.Env.Without(append(p.Router.KeyVariables(), p.Settings.Memory.Embeddings.APIKeyEnv)...)
}

// credentialMask is for text that is shown or stored outside a session.
func (p *Project) credentialMask() func(string) string {
	p.Masker.AddEnv(p.Host.Env)
	return p.Masker.Mask
}
