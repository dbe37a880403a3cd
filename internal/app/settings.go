package app

import (
	"encoding/json"

	"belay/internal/config"
	"belay/internal/event"
)

func (p *Project) loadSettings() (err error) {
	p.Settings, err = config.Load(p.settingSources())
	if text := p.Trust.Notice(); text != "" {
		p.Notices = append(p.Notices, event.Notice{Text: text, Warning: true})
	}
	return err
}

func (p *Project) settingSources() config.Sources {
	return config.Sources{
		Home: p.Home, Workspace: p.Root(), Env: p.Host.Env, Profile: p.Options.Profile, Flags: p.Options.Flags,
		Admit: func(claim config.Claim) bool { return p.Trust.Admit(p.claimItem(claim)) },
	}
}

// SettingsEditor returns the editor of the project's settings file, or of the user's.
func (p *Project) SettingsEditor(inProject bool) config.Editor {
	if inProject {
		return config.Editor{File: config.ProjectFile(p.Root())}
	}
	return config.Editor{File: config.UserFile(p.Home)}
}

// ReadSettings returns the settings as a project opened now would have them.
func (p *Project) ReadSettings() (*config.Loaded, error) { return config.Load(p.settingSources()) }

// UseProfile makes a named profile the default, in the project or everywhere.
func (p *Project) UseProfile(name string, inProject bool) error {
	sources := p.settingSources()
	sources.Profile, sources.Admit = name, func(config.Claim) bool { return true }
	if !inProject {
		sources.Workspace = "" // it must be a profile that every project has
	}
	if _, err := config.Load(sources); err != nil {
		return err
	}
	return p.SettingsEditor(inProject).Set("profile", name)
}

// SettingValues lists the settings in force, with no credential in them.
func (p *Project) SettingValues() ([]config.Value, error) {
	values, err := p.Settings.Values()
	mask := p.credentialMask()
	for i, value := range values {
		values[i].Value = json.RawMessage(mask(string(value.Value)))
	}
	return values, err
}

// Setting returns the JSON of one setting with no credential in it, or nothing if it is unset.
func (p *Project) Setting(key string) (json.RawMessage, error) {
	value, err := p.Settings.Get(key)
	return json.RawMessage(p.credentialMask()(string(value))), err
}

// RefuseCredential keeps a key out of the settings, which get committed and shared.
func (p *Project) RefuseCredential(key, value string) error {
	if p.credentialMask()(value) != value {
		return Usagef("%s: the value holds a credential, and settings never do; use 'belay login', or name its variable (apiKeyEnv, or '$NAME' in a header)", key)
	}
	return nil
}
