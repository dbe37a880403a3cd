package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/proc"
)

// A cache is a folder that a build tool writes to. Commands get the user's
// under an overlay, or else one of belay's own through the tool's variable.
type cache struct {
	variable string
	// dir is the user's. In the table it is the default, and may use an earlier variable.
	dir string
	// An own cache starts with the seeds of the user's, if the project has the manifest.
	manifest, seeds string
}

func knownCaches() []cache {
	system := "$XDG_CACHE_HOME"
	if runtime.GOOS == "darwin" {
		system = "~/Library/Caches"
	}
	return []cache{
		{variable: "XDG_CACHE_HOME", dir: "~/.cache"},
		{variable: "GOCACHE", dir: system + "/go-build"},
		{variable: "PIP_CACHE_DIR", dir: system + "/pip"},
		{variable: "UV_CACHE_DIR", dir: "$XDG_CACHE_HOME/uv"},
		{variable: "YARN_CACHE_FOLDER", dir: system + "/yarn"},
		{"GOPATH", "~/go", "go.mod", "bin"},
		{"GOMODCACHE", "$GOPATH/pkg/mod", "go.mod", "cache/download"},
		{"npm_config_cache", "~/.npm", "package.json", "_cacache"},
		{"CARGO_HOME", "~/.cargo", "Cargo.toml", "config.toml registry/cache registry/index git/db"},
		{variable: "pnpm_config_store_dir", dir: "~/.local/share/pnpm/store"},
		{variable: "YARN_GLOBAL_FOLDER", dir: "~/.yarn/berry"},
		{variable: "BUN_INSTALL_CACHE_DIR", dir: "~/.bun/install/cache"},
		{variable: "GRADLE_USER_HOME", dir: "~/.gradle"},
		{variable: "MAVEN_USER_HOME", dir: "~/.m2"},
		{variable: "NUGET_PACKAGES", dir: "~/.nuget/packages"},
	}
}

// caches are the user's, as the environment places them.
type caches struct {
	all     []cache
	options Options
}

func findCaches(options Options) caches {
	home := options.Environ.Get("HOME")
	configDir := cmp.Or(options.Environ.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	goSettings, _ := disk.ReadText(filepath.Join(configDir, "go", "env"))
	env := proc.Env(strings.Split(goSettings, "\n")).With(options.Environ...)
	all := knownCaches()
	for i, c := range all {
		dir, _, _ := strings.Cut(cmp.Or(env.Get(c.variable), os.Expand(c.dir, env.Get)), ":")
		all[i].dir = disk.Canonical(absolute(dir, options.Roots[0], home))
		env = append(env, c.variable+"="+all[i].dir)
	}
	return caches{all, options}
}

// inWorkspace reports whether a cache is the project's own business.
func (cs caches) inWorkspace(c cache) bool {
	return slices.ContainsFunc(cs.options.Roots, func(root string) bool { return disk.Under(c.dir, root) })
}

// overlays returns the folders to lay over: the outermost that exist.
func (cs caches) overlays() map[string]string {
	home, dirs := disk.Canonical(cs.options.Environ.Get("HOME")), map[string]string{}
	for _, c := range cs.all {
		if stampOf(c.dir).mode.IsDir() && !disk.Under(home, c.dir) && !cs.inWorkspace(c) && !cs.isCovered(c, dirs) {
			dirs[c.variable] = c.dir
		}
	}
	return dirs
}

func (cs caches) isCovered(c cache, overlaid map[string]string) bool {
	return slices.ContainsFunc(cs.all, func(outer cache) bool { return overlaid[outer.variable] != "" && disk.Under(c.dir, outer.dir) })
}

func (o Options) cacheDir() string { return filepath.Join(o.Store, "cache") }

// CacheDir returns a lasting folder that commands can write to, even when the workspace is read-only.
func (s *Sandbox) CacheDir() string { return s.options.cacheDir() }

// place returns the rules and variables that give commands each cache.
func (cs caches) place(overlaid map[string]string) (rules []rule, env proc.Env, err error) {
	own := cs.options.cacheDir()
	for _, c := range cs.all {
		if merged := overlaid[c.variable]; merged != "" {
			rules = append(rules, rule{Path: c.dir, Access: writable, From: merged})
		}
		if cs.isCovered(c, overlaid) || cs.inWorkspace(c) {
			continue
		}
		dir := filepath.Join(own, c.variable)
		env = append(env, c.variable+"="+dir)
		if c.seeds != "" && disk.Exists(c.dir) && hasManifest(cs.options.Roots[0], c.manifest) {
			for name := range strings.FieldsSeq(c.seeds) {
				seed(own, filepath.Join(c.dir, name), filepath.Join(c.variable, name))
			}
		}
	}
	return append(rules, rule{Path: own, Access: writable}), env, os.MkdirAll(own, disk.DirMode)
}

func hasManifest(root, name string) bool {
	nested, _ := fs.Glob(os.DirFS(root), "*/"+name)
	return nested != nil || disk.Exists(filepath.Join(root, name))
}

// seed mirrors a tree of the user's into own, so that offline builds find their
// downloads. Small files are copied, since tools update their indexes in place,
// and the rest are links. What fails is merely not cached.
func seed(own, from, to string) {
	const largestCopy = 8 << 10
	_ = os.MkdirAll(own, disk.DirMode)
	root, err := os.OpenRoot(own) // Commands write here, and may have left links.
	if err != nil {
		return
	}
	defer root.Close()
	_ = filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		name := to + path[len(from):]
		if err != nil || entry.IsDir() || disk.Exists(filepath.Join(own, name)) {
			return nil
		}
		_ = root.MkdirAll(filepath.Dir(name), disk.DirMode)
		if found := stampOf(path); !found.mode.IsRegular() || found.size > largestCopy {
			_ = root.Symlink(path, name)
		} else if data, err := os.ReadFile(path); err == nil {
			_ = root.WriteFile(name, data, found.mode|disk.FileMode)
		}
		return nil
	})
}
