package route

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
)

const authVersion = 1

// logins is the content of auth.json.
type logins struct {
	Version int `json:"version"`
	// Latest is the provider of the last login. It answers when none is chosen.
	Latest    string           `json:"latest,omitempty"`
	Providers map[string]login `json:"providers"`
}

// A login is a saved key, and the address that it is for when that is not the
// provider's own.
type login struct {
	Key     string `json:"key,omitempty"`
	BaseURL string `json:"baseUrl,omitempty"`
}

func (r *Router) authPath() string { return filepath.Join(r.opts.Home, "auth.json") }

func (r *Router) logins() (logins, error) {
	return r.saved.get("", func() (logins, error) {
		if r.opts.Home == "" {
			return logins{}, nil
		}
		data, err := os.ReadFile(r.authPath())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return logins{}, setupErrorf("read the saved keys: %v", err)
		}
		return r.parseLogins(data)
	})
}

func (r *Router) parseLogins(data []byte) (logins, error) {
	saved := logins{Version: authVersion}
	if text := disk.Text(data); strings.TrimSpace(text) != "" {
		// The decoder's message is left out because it can quote the file.
		if json.Unmarshal([]byte(text), &saved) != nil {
			return logins{}, setupErrorf("%s is damaged: mend it, or delete it and run 'belay login' again", r.authPath())
		}
	}
	if saved.Version > authVersion {
		return logins{}, setupErrorf("%s was written by a later belay: update this one", r.authPath())
	}
	if saved.Providers == nil {
		saved.Providers = map[string]login{}
	}
	return saved, nil
}

// updateLogins rewrites auth.json, and forgets all that was derived from it.
func (r *Router) updateLogins(change func(*logins)) error {
	defer func() {
		r.saved.clear()
		r.providers.clear()
		r.found.clear()
		r.members.clear()
	}()
	// A rewrite keeps the file's mode, and keys are for their owner alone.
	if err := os.Chmod(r.authPath(), disk.FileMode); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.Update(r.authPath(), func(old []byte) ([]byte, error) {
		saved, err := r.parseLogins(old)
		if err != nil {
			return nil, err
		}
		change(&saved)
		data, err := json.MarshalIndent(saved, "", "  ")
		return append(data, '\n'), err
	})
}

// A Login is the outcome of saving a key.
type Login struct {
	// Path is the file that now holds the key.
	Path string
	// Unchecked says why the provider could not confirm the key, if it could not.
	Unchecked string
	// ShadowedBy is a variable that is set and wins over the saved key.
	ShadowedBy string
}

// LoginTarget describes the provider that [Router.Login] would send a key to.
func (r *Router) LoginTarget(name string) (Status, error) {
	p, err := r.loginTarget(name)
	if err != nil {
		return Status{}, err
	}
	return p.status(), nil
}

// loginTarget builds a provider without its earlier login, so that a new key
// does not go to the address of the old one. Only a provider that has no
// address of its own keeps that.
func (r *Router) loginTarget(name string) (*provider, error) {
	if name == Echo {
		return nil, setupErrorf("echo is offline and needs no login")
	}
	saved, err := r.logins()
	if err != nil {
		return nil, err
	}
	var earlier login
	if ready, _ := findPreset(name); ready.baseURL == "" {
		earlier.BaseURL = saved.Providers[name].BaseURL
	}
	return r.newProvider(name, earlier)
}

// Login checks a key with a provider and saves it. A key that the provider
// refuses is not saved; one that it cannot be asked about is. The key may be
// empty for a server that needs none, which saves the address alone.
func (r *Router) Login(ctx context.Context, name, key string) (Login, error) {
	p, err := r.loginTarget(name)
	if err != nil {
		return Login{}, err
	}
	p = p.running(ctx)
	done := Login{Path: r.authPath(), ShadowedBy: p.key.source}
	if p.key, err = checked(credential{strings.TrimSpace(key), "the input"}); err != nil {
		return Login{}, err
	}
	if p.key.value == "" && p.hosted() {
		return Login{}, setupErrorf("no key was given (keys for %s are at %s)", name, p.keyPage)
	}
	switch err := p.checkKey(ctx); {
	case ctx.Err() != nil:
		return Login{}, context.Cause(ctx)
	case errors.Is(err, ErrKeyRefused):
		return Login{}, fmt.Errorf("%w, so nothing was saved: check the key and the provider", err)
	case err != nil:
		done.Unchecked = err.Error()
	}
	entry := login{Key: p.key.value}
	if p.url.String() != p.baseURL {
		entry.BaseURL = p.url.String()
	}
	return done, r.updateLogins(func(saved *logins) { saved.Providers[name], saved.Latest = entry, name })
}

// Logout forgets the saved key of a provider, or of all for "". It returns the
// providers that had one.
func (r *Router) Logout(name string) (removed []string, err error) {
	if saved, err := r.logins(); err != nil || len(saved.Providers) == 0 {
		return nil, err
	}
	err = r.updateLogins(func(saved *logins) {
		for _, provider := range slices.Sorted(maps.Keys(saved.Providers)) {
			if name == "" || name == provider {
				delete(saved.Providers, provider)
				removed = append(removed, provider)
			}
		}
		if slices.Contains(removed, saved.Latest) {
			saved.Latest = ""
		}
	})
	return removed, err
}
