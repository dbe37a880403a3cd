package checkpoint

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"belay/internal/git"
)

// borrow vouches for the files that git's index shows to be unchanged, once
// git's objects are linked into the store. Where any of that fails, the files
// are left to be copied.
func (s *scan) borrow(ctx context.Context) {
	repo, err := git.Discover(s.roots[0])
	if err != nil || repo.Root != s.roots[0] {
		return
	}
	settings, err := git.New(s.store.mirror.runner, repo.Root).
		Run(ctx, "config", "--get-regexp", `^(core\.(autocrlf|attributesfile)|extensions\.objectformat)$`)
	if err != nil && !git.Exited(err, 1) || strings.Contains(settings, "objectformat sha256") {
		return
	}
	// The index is read first: whatever it names is then among the objects linked.
	index, err := repo.ReadIndex()
	if err != nil || s.store.mirror.link(filepath.Join(repo.CommonDir, "objects")) != nil {
		return
	}
	pending, converts := s.pendingByPath(), s.conversions(repo, settings)
	for tracked := range index.Entries {
		v := pending[string(tracked.Path)]
		if v == nil || !tracked.Ordinary {
			continue
		}
		v.inGit = id(tracked.ID)
		if isClean(index, tracked, v.entry) && !converts(path.Dir(v.path)) {
			s.vouch(v, v.inGit)
			delete(pending, v.path)
		}
	}
	s.keepPending(pending)
}

// isClean reports whether a file is untouched since git hashed it. Git marks an
// entry that it doubts with a size of zero.
func isClean(index git.Index, tracked git.IndexEntry, e entry) bool {
	return e.kind == file && tracked.Size != 0 && int64(tracked.Size) == e.size && tracked.Inode == uint32(e.stamp.Inode) &&
		tracked.Modified == e.stamp.Modified && tracked.Changed == e.stamp.Changed && tracked.Changed < index.Written
}

// conversions returns a test of whether git may store the files of a folder
// otherwise than they lie on disk, so that clean does not mean equal.
func (s *scan) conversions(repo git.Repo, settings string) func(dir string) bool {
	everywhere := strings.ReplaceAll(settings, "core.autocrlf false\n", "") != "" ||
		hasConversion(filepath.Join(repo.CommonDir, "info", "attributes")) ||
		hasConversion("/etc/gitattributes") ||
		s.excludes != "" && hasConversion(filepath.Join(filepath.Dir(s.excludes), "attributes"))
	known := map[string]bool{}
	var converts func(dir string) bool
	converts = func(dir string) bool {
		result, found := known[dir]
		if !found {
			attributes := join(dir, ".gitattributes")
			parent, name := s.slot(attributes)
			result = everywhere || parent.children[name] != nil && hasConversion(s.roots.abs(attributes)) ||
				dir != "." && converts(path.Dir(dir))
			known[dir] = result
		}
		return result
	}
	return converts
}

// hasConversion reports whether an attributes file may turn on a conversion.
func hasConversion(attributes string) bool {
	if info, err := os.Stat(attributes); err != nil || !info.Mode().IsRegular() || info.Size() > megabyte {
		return err == nil
	}
	data, err := os.ReadFile(attributes)
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		for word := range strings.FieldsSeq(line) {
			switch name, _, _ := strings.Cut(word, "="); name {
			case "text", "eol", "crlf", "filter", "ident", "working-tree-encoding":
				return true
			}
		}
	}
	return err != nil
}
