package app

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/hook"
	"belay/internal/proc"
	"belay/internal/trust"
)

// loadHooks adds the user's hooks, then the project's. A mistake in them is an
// error, since the hook that it loses may be a guard.
func (a *Agent) loadHooks() error {
	if len(a.Settings.Hooks) > 0 {
		for name := range a.Settings.Hooks {
			if _, known := hook.EventNamed(name); !known {
				return &config.Error{Source: a.Settings.Origin("hooks." + name), Key: "hooks." + name, Problem: fmt.Sprintf("not an event; use one of %v", hook.Events())}
			}
		}
		outside := proc.NewLocal(a.envWithoutModelKeys())
		a.onClose(outside.Close)
		users := a.Settings.HooksOf(func(source config.Source) bool { return !a.isProjects(source) })
		if err := errors.Join(a.addHooks(users, outside), a.addHooks(a.Settings.HooksOf(a.isProjects), a.Runner)); err != nil {
			return Usagef("hooks.%w", err)
		}
	}
	shared, err := a.sharedHooks()
	if err != nil && a.Trusted() {
		return err
	}
	for _, file := range shared {
		if !a.Trust.Admit(file.item()) {
			continue
		}
		var hooks config.Hooks
		if err = json.Unmarshal(file.Hooks, &hooks); err == nil {
			err = a.addHooks(hooks, a.Runner)
		}
		if err != nil {
			return Usagef("%s: hooks: %w", file.path, err)
		}
	}
	return nil
}

func (a *Agent) addHooks(hooks config.Hooks, usual proc.Runner) (err error) {
	pick := func(h config.Hook) proc.Runner {
		if *cmp.Or(h.Sandbox, &a.Options.Guest) {
			return a.Runner
		}
		return usual
	}
	for _, name := range slices.Sorted(maps.Keys(hooks)) {
		e, known := hook.EventNamed(name)
		if !known {
			a.Session.Emit(event.Warnf("the hooks for %.40q are left out: belay has no such event", name))
			continue
		}
		for _, group := range hooks[name] {
			err = errors.Join(err, a.hooks.Add(e, group, pick))
		}
	}
	return err
}

// A hookFile is one of Claude Code's settings files in the project.
type hookFile struct {
	path            string
	Hooks           json.RawMessage
	DisableAllHooks bool
}

func (f hookFile) item() trust.Item { return trust.JSONItem(f.path+" hooks", f.Hooks, f.Hooks) }

func (p *Project) sharedHooks() (files []hookFile, failure error) {
	for _, path := range []string{".claude/settings.json", ".claude/settings.local.json"} {
		file, err := config.ReadForeign[hookFile](filepath.Join(p.Root(), path))
		file.path, failure = path, errors.Join(failure, err)
		if file.DisableAllHooks {
			return nil, failure
		}
		if len(file.Hooks) > len("null") {
			files = append(files, file)
		}
	}
	return files, failure
}

func (p *Project) hookItems() (items []trust.Item, _ error) {
	files, err := p.sharedHooks()
	for _, file := range files {
		items = append(items, file.item())
	}
	return items, err
}
