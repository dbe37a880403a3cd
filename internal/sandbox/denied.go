package sandbox

import (
	"maps"
	"path/filepath"
	"slices"

	"belay/internal/disk"
	"belay/internal/event"
)

// deny lays the user's deny rules over a view, but for what sandbox.read names.
func (s *Sandbox) deny(v *view) {
	granted, l := s.resolve(s.grants.Read), v.layout
	sealed := layout{}
	for _, path := range s.denied {
		holds := func(dir string) bool { return disk.Under(path, dir) }
		inWorkspace, above := slices.ContainsFunc(s.guard.roots, holds), l.at(path)
		if above.Access == hidden || slices.ContainsFunc(granted, holds) || slices.Contains(s.guard.roots, path) {
			continue
		}
		if v.backend == Landlock && (inWorkspace || above.Access == writable) {
			s.warnOfDenied.Do(func() {
				s.options.Notify(event.Warnf("a rule denies reading %s, but this sandbox (Landlock) cannot hide it from a script or a recursive search; allow user namespaces for the full sandbox", path))
			})
			continue
		}
		v.identities[path] = identityOf(path)
		if l.set(hidden, path); inWorkspace {
			sealed[path] = rule{Path: path, Access: hidden, Sealed: true}
		}
	}
	maps.DeleteFunc(l, func(path string, _ rule) bool { return sealed.at(filepath.Dir(path)).Sealed })
	maps.Copy(l, sealed)
}

// deniedBlock explains a failure on a path that a rule denies.
func deniedBlock(path string) Block {
	return Block{Decided: true, Reason: "A rule of the user's keeps " + path + " from commands. Do without it; give git the paths that you want."}
}
