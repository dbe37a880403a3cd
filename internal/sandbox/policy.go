package sandbox

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/proc"
)

// The versions of Landlock that brought each control.
const (
	landlockTruncate = 3
	landlockTCP      = 4
	landlockScopes   = 6
	landlockSockets  = 9
)

type access int

const (
	readOnly access = iota
	writable
	hidden
	// socket lets commands connect to a socket, or to those in a folder.
	socket
)

// A rule holds for a path and all below it, up to the next rule.
type rule struct {
	Path   string
	Access access
	// From is the folder that namespaces show at Path, if not the host's own.
	From string
	// Sealed has a hidden path refuse every access, with nothing showing through.
	// Were it empty, git would take its files for deleted.
	Sealed bool
}

func (r rule) source() string { return cmp.Or(r.From, r.Path) }

// A policy is all that the helper needs to build a view.
type policy struct {
	// Rules are in order, a folder before its content. The rest is read-only.
	Rules []rule
	// Pins are writable folders that cannot be moved, because that would take
	// what is protected below them out of its place.
	Pins      []string
	Ports     []int
	ProxyPort int
	Env       proc.Env
}

func (p policy) paths(a access) (paths []string) {
	for _, r := range p.Rules {
		if r.Access == a {
			paths = append(paths, r.Path)
		}
	}
	return paths
}

// A scope says how much of the workspace commands may write.
type scope struct {
	readOnly bool
	// but has the paths that are writable all the same, in order, with a NUL between them.
	but string
}

func (s scope) exceptions() []string {
	return strings.FieldsFunc(s.but, func(r rune) bool { return r == 0 })
}

// A view is a policy in force.
type view struct {
	policy
	scope
	backend Backend
	layout  layout
	// denied are the paths that the user's rules named, in order.
	denied []string
	// identities are those of the hidden, protected, connected and excepted paths when it was built.
	identities map[string]identity
	link       *link
}

func (v *view) isCurrent() bool {
	for path, was := range v.identities {
		if identityOf(path) != was {
			return false
		}
	}
	return true
}

// A layout is a set of rules by path.
type layout map[string]rule

func (l layout) set(a access, paths ...string) {
	for _, path := range paths {
		l[path] = rule{Path: path, Access: a}
	}
}

// at returns the rule that holds for a path.
func (l layout) at(path string) rule {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if r, ok := l[path]; ok {
			return r
		}
	}
	return rule{Path: "/"}
}

// plan works out the policy as things stand.
func (s *Sandbox) plan(h *helper, scope scope) *view {
	l := layout{}
	v := &view{backend: h.backend, scope: scope, layout: l, denied: s.denied, identities: map[string]identity{}}
	v.Env, v.Ports, v.ProxyPort = h.env, s.grants.Ports, h.proxyPort
	for _, cache := range h.caches {
		l[cache.Path] = cache
	}
	secrets := s.resolve(slices.Concat(credentials(s.options.Environ), s.grants.Hide, []string{s.options.Home, s.options.Store}))
	granted := existing(s.resolve(s.grants.Write))
	protected := slices.Concat(s.guard.mountable(granted), s.locked)
	sockets := s.resolve(s.grants.Sockets)
	for _, path := range slices.Concat(secrets, protected, sockets, scope.exceptions()) {
		v.identities[path] = identityOf(path)
	}
	l.set(hidden, existing(secrets)...)
	skills := []string{filepath.Join(s.options.Home, "skills"), "~/.claude/skills"} // They bring scripts.
	l.set(readOnly, existing(s.resolve(append(skills, s.grants.Read...)))...)
	if scope.readOnly {
		l.set(readOnly, s.guard.roots...)
		for _, path := range existing(scope.exceptions()) {
			// An exception opens nothing that a writable workspace would keep closed.
			if r := l.at(path); r.Access == readOnly && slices.Contains(s.guard.roots, r.Path) && disk.Canonical(path) == path &&
				!slices.ContainsFunc(protected, func(dir string) bool { return disk.Under(path, dir) }) {
				l.set(writable, path)
			}
		}
	} else {
		l.set(writable, s.guard.roots...)
	}
	l.set(writable, granted...)
	l.set(socket, existing(sockets)...)
	if h.backend != Landlock {
		l.protect(protected)
	}
	s.deny(v)
	if h.backend == Namespaces {
		s.replaceSharedFolders(l, h.tempDir())
	} else {
		l.set(writable, h.tempDir())
	}
	v.Rules = slices.SortedFunc(maps.Values(l), func(a, b rule) int { return strings.Compare(a.Path, b.Path) })
	v.Pins = l.pins()
	if h.backend == Seatbelt { // It does not tell a command's own sockets from the host's.
		v.Rules = append(v.Rules, rule{Path: h.tempDir(), Access: socket})
	}
	return v
}

func (s *Sandbox) resolve(paths []string) []string {
	return expand(paths, s.options.Roots[0], s.options.Environ.Get("HOME"))
}

// protect makes paths read-only, but for those that the user granted by name.
func (l layout) protect(paths []string) {
	for _, path := range paths {
		if r, found := l.at(path), stampOf(path); r.Access == writable && r.Path != path && found.exists() && !found.isLink() {
			l.set(readOnly, path)
			l.set(writable, existing(dataIn(path))...)
		}
	}
}

func (l layout) pins() (pins []string) {
	for path, r := range l {
		above := l.at(filepath.Dir(path))
		if r.Access == writable || above.Access != writable || above.From != "" {
			continue
		}
		for dir := filepath.Dir(path); dir != above.Path; dir = filepath.Dir(dir) {
			pins = append(pins, dir)
		}
	}
	slices.Sort(pins)
	return slices.Compact(pins)
}

// replaceSharedFolders gives commands their own temp folders and devices, and
// an empty /run. What they need of the host's shows through, read-only.
func (s *Sandbox) replaceSharedFolders(l layout, temp string) {
	env := s.options.Environ
	needed := slices.DeleteFunc(append(filepath.SplitList(env.Get("PATH")), env.Get("HOME")), func(path string) bool {
		return !filepath.IsAbs(path)
	})
	for _, own := range []rule{
		{Path: "/tmp", Access: writable, From: temp}, {Path: "/var/tmp", Access: writable, From: temp},
		{Path: "/run", Access: hidden}, {Path: "/dev", Access: writable, From: filepath.Join(s.options.Store, "dev")},
	} {
		if _, granted := l[own.Path]; !granted && stampOf(own.Path).mode.IsDir() {
			l[own.Path] = own
		}
	}
	for _, path := range existing(slices.Concat(s.guard.roots, needed)) {
		above := l.at(filepath.Dir(path))
		if above.From == temp {
			// With its neighbours, so that a write to ../x fails and is not quietly lost.
			top, _, _ := strings.Cut(path[len(above.Path)+1:], "/")
			path = filepath.Join(above.Path, top)
		} else if above.Path != "/run" {
			continue
		}
		if _, has := l[path]; !has {
			l[path] = rule{Path: path, Access: readOnly, From: disk.Canonical(path)}
		}
	}
	for _, path := range existing(s.resolve(hostSockets())) {
		if r := l.at(path); r.Access != socket && r.Access != hidden {
			l.set(hidden, path)
		}
	}
}
