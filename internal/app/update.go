package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/config"
	"belay/internal/route"
	"belay/internal/update"
)

// ReleaseFeed returns the feed that the user's settings or the build name. No
// repository has a say, trusted or not: a feed can replace belay itself.
func (h Host) ReleaseFeed() (update.Feed, error) {
	feed, _, err := h.releaseFeed()
	return feed, err
}

func (h Host) releaseFeed() (feed update.Feed, quiet bool, err error) {
	home, err := h.Home()
	if err != nil {
		return feed, false, err
	}
	settings, err := config.Load(config.Sources{Home: home})
	if err != nil {
		return feed, false, err
	}
	if feed.URL = cmp.Or(settings.Update.Feed, h.Feed); feed.URL == "" {
		return feed, false, Usagef("this build has no release feed; update it the way you installed it, or run 'belay config set update.feed URL'")
	}
	feed.Transport, err = route.New(route.Options{Settings: settings.Models, Env: h.Env, Home: home}).Transport()
	return feed, settings.Update.Quiet, err
}

// InstallRelease replaces the running program, and the copy that other agents' hooks run if there is one.
func (h Host) InstallRelease(ctx context.Context, feed update.Feed, release update.Release) error {
	self, selfErr := os.Executable()
	home, err := h.Home()
	if err := errors.Join(selfErr, err); err != nil {
		return err
	}
	targets := []string{self}
	if _, err := os.Stat(hookProgram(home)); err == nil {
		targets = append(targets, hookProgram(home))
	}
	return feed.Install(ctx, release, slices.Compact(targets)...)
}

// NewerRelease returns a later version than the one running, or else "". It asks
// at most once a day, and keeps any failure to itself.
func (p *Project) NewerRelease(ctx context.Context) string {
	feed, quiet, err := p.Host.releaseFeed()
	if err != nil || quiet {
		return ""
	}
	if latest := feed.Daily(ctx, filepath.Join(p.Home, "update.json")); update.Newer(latest, p.Host.Version) {
		return latest
	}
	return ""
}
