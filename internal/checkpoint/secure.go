package checkpoint

import (
	"cmp"
	"context"
	"slices"

	"belay/internal/disk"
	"belay/internal/parallel"
)

// secure makes sure that the content of each new or changed file can be had
// again. It reads only those that neither git nor an earlier turn vouches for.
func (s *scan) secure(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if costly(s.files) {
		s.borrow(ctx)
	}
	if costly(s.files) {
		s.ration()
		s.recall()
	}
	parallel.Each(s.files, func(v *visit) {
		found, err := s.read(ctx, v)
		v.found, v.err = &found, err
	})
	var failure error
	for _, v := range s.files {
		s.settle(v, *v.found)
		failure = cmp.Or(failure, v.err)
	}
	return failure
}

func costly(files []*visit) bool {
	const perFile = 4 << 10 // opening one costs about as much as reading this
	var bytes int64
	for _, v := range files {
		bytes += v.entry.size + perFile
	}
	return bytes > maxCopiedUnasked
}

// vouch completes the visit of a file whose content is known to be held.
func (s *scan) vouch(v *visit, content id) {
	s.settle(v, state{Kind: v.entry.kind, Mode: v.entry.mode, ID: content, Size: v.entry.size})
}

// ration leaves out the largest files that git lacks, if they would fill more than half the store.
func (s *scan) ration() {
	slices.SortFunc(s.files, func(a, b *visit) int {
		return cmp.Or(cmp.Compare(a.entry.size, b.entry.size), cmp.Compare(a.path, b.path))
	})
	room := s.store.limits.storeBytes / 2
	s.files = slices.DeleteFunc(s.files, func(v *visit) bool {
		if v.inGit != (id{}) {
			return false
		}
		if room -= v.entry.size; room < 0 {
			s.settle(v, v.entry.without(noRoom))
		}
		return room < 0
	})
}

// recall vouches for the files that are as an earlier turn saw them.
func (s *scan) recall() {
	pending := s.pendingByPath()
	// Without a readable manifest the files are simply read.
	_ = readManifest(s.store.lastManifest(), func(p string, was state, seen disk.Stamp) {
		v := pending[p]
		if v != nil && was.hasContent() && seen == v.entry.stamp && was.Size == v.entry.size &&
			(was.ID == v.inGit || s.store.pack.has(was.ID)) {
			s.vouch(v, was.ID)
			delete(pending, p)
		}
	})
	s.keepPending(pending)
}

func (s *scan) pendingByPath() map[string]*visit {
	pending := make(map[string]*visit, len(s.files))
	for _, v := range s.files {
		pending[v.path] = v
	}
	return pending
}

func (s *scan) keepPending(pending map[string]*visit) {
	s.files = slices.DeleteFunc(s.files, func(v *visit) bool { return pending[v.path] == nil })
}

// read captures one file. While a turn runs the store may grow to twice its size.
func (s *scan) read(ctx context.Context, v *visit) (state, error) {
	switch {
	case ctx.Err() != nil:
		return v.node.state, context.Cause(ctx)
	case s.store.pack.size()+v.entry.size > 2*s.store.limits.storeBytes:
		return v.entry.without(noRoom), nil
	}
	return s.store.capture(s.roots.abs(v.path), v.entry, v.inGit)
}
