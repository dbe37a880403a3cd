package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
)

// A setting is one line of git's configuration.
type setting struct {
	key, value string
	// file is where it was read, and repository whether that is the repository's to choose.
	file       string
	repository bool
}

// pattern returns the key with a star for its subsection: filter.*.clean.
func (s setting) pattern() string {
	first, last := strings.Index(s.key, "."), strings.LastIndex(s.key, ".")
	if first == last {
		return s.key
	}
	return s.key[:first] + ".*" + s.key[last:]
}

func (s setting) isHelper() bool {
	return s.key == "credential.helper" || s.pattern() == "credential.*.helper"
}

// settings are in git's order: a later one wins.
type settings []setting

func (all settings) get(key, fallback string) string {
	for _, s := range slices.Backward(all) {
		if s.key == key {
			return s.value
		}
	}
	return fallback
}

func (all settings) users() settings {
	return slices.DeleteFunc(slices.Clone(all), func(s setting) bool { return s.repository })
}

// encode gives the value of GIT_CONFIG_PARAMETERS, which is what -c sets. Unlike
// -c it takes any key and reaches a git that gh starts; unlike GIT_CONFIG_COUNT
// it makes a git that is too old fail.
func (all settings) encode() string {
	pairs := make([]string, len(all))
	for i, s := range all {
		pairs[i] = quote(s.key) + "=" + quote(s.value)
	}
	return strings.Join(pairs, " ")
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// settings reads the configuration. It follows the repository's conditional
// includes whether or not they hold, since a command can make them hold.
func (g Git) settings(ctx context.Context) (settings, error) {
	if g.reading != nil {
		return g.reading()
	}
	var includes settings
	for {
		listing, err := g.inquire(ctx, includes, "config", "--list", "--show-scope", "--show-origin", "-z")
		if err != nil {
			return nil, err
		}
		all, known := parseSettings(listing, g.top()), len(includes)
		for _, s := range all {
			if include := s.include(); s.repository && s.pattern() == "includeif.*.path" && !slices.Contains(includes, include) {
				includes = append(includes, include)
			}
		}
		if len(includes) == known {
			return all, g.checkWorkTree(all)
		}
	}
}

// include returns the unconditional form of an includeIf.
func (s setting) include() setting {
	if strings.HasPrefix(s.value, "~") || strings.HasPrefix(s.value, "%(prefix)") {
		return setting{key: "include.path", value: s.value}
	}
	return setting{key: "include.path", value: disk.Abs(filepath.Dir(s.file), s.value)}
}

// checkWorkTree refuses a repository that would have git read and write another folder.
func (g Git) checkWorkTree(all settings) error {
	repo, err := Discover(g.dir)
	if err != nil || repo.Linked() {
		return nil
	}
	if tree := all.get("core.worktree", repo.Root); !disk.Same(disk.Abs(repo.GitDir, tree), repo.Root) {
		return fmt.Errorf("core.worktree leads out of %s; unset it with 'git config --unset core.worktree'", repo.Root)
	}
	return nil
}

func parseSettings(listing, top string) settings {
	var all settings
	for fields := strings.Split(listing, "\x00"); len(fields) >= 3; fields = fields[3:] {
		scope := fields[0]
		file, inFile := strings.CutPrefix(fields[1], "file:")
		key, value, _ := strings.Cut(fields[2], "\n")
		// Apple's git reports its own defaults with an unknown scope.
		users := scope == "system" || scope == "global" || scope == "unknown" || !inFile
		all = append(all, setting{key: key, value: value, file: disk.Abs(top, file), repository: !users})
	}
	return all
}
