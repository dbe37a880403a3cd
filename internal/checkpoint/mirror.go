package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/parallel"
	"belay/internal/proc"
)

// A mirror is a bare repository of hard links to the project's git objects. It
// takes no room of its own, and outlives git gc and the deletion of .git.
type mirror struct {
	dir    string
	runner proc.Runner
	// orphaned is the size of the objects that the project was last seen to have dropped.
	orphaned atomic.Int64
}

// link adds every object of a repository. It fails across file systems.
func (m *mirror) link(objects string) error {
	if _, err := os.Lstat(filepath.Join(objects, "info", "alternates")); err == nil {
		return errors.New("some objects are in another repository")
	}
	if err := m.create(); err != nil {
		return err
	}
	folders, err := names(objects)
	if err != nil {
		return err
	}
	m.orphaned.Store(0)
	var failure atomic.Pointer[error]
	parallel.Each(folders, func(name string) {
		if len(name) != 2 || failure.Load() != nil {
			return
		}
		if err := m.linkFolder(objects, name); err != nil {
			failure.Store(&err)
		}
	})
	if err := failure.Load(); err != nil {
		return *err
	}
	// Packs come last, because a running git gc moves loose objects there.
	return m.linkFolder(objects, "pack")
}

// create adds whatever git needs to take the folder for a repository. A prune
// that was killed may have removed any part.
func (m *mirror) create() error {
	for _, name := range []string{"refs", "objects"} {
		if err := os.MkdirAll(filepath.Join(m.dir, name), disk.DirMode); err != nil {
			return err
		}
	}
	head := filepath.Join(m.dir, "HEAD")
	if _, err := os.Lstat(head); err == nil {
		return nil
	}
	return disk.WriteFile(head, []byte("ref: refs/heads/none\n"))
}

func (m *mirror) linkFolder(objects, name string) error {
	from, theirs, err := openListed(filepath.Join(objects, name))
	if err != nil {
		return err
	}
	defer from.Close()
	dir := filepath.Join(m.dir, "objects", name)
	if err := os.MkdirAll(dir, disk.DirMode); err != nil {
		return err
	}
	to, ours, err := openListed(dir)
	if err != nil {
		return err
	}
	defer to.Close()
	oursAlone := make(map[string]bool, len(ours))
	for _, object := range ours {
		oursAlone[object] = true
	}
	for _, object := range theirs {
		if oursAlone[object] {
			delete(oursAlone, object)
		} else if isObjectFile(object) {
			if err := linkAcross(from, to, object); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	for object := range oursAlone {
		e, _ := lstat(filepath.Join(dir, object)) // what cannot be measured counts as nothing
		m.orphaned.Add(e.size)
	}
	return nil
}

func isObjectFile(name string) bool {
	ext := filepath.Ext(name)
	return !strings.Contains(name, "tmp") && (ext == "" && len(name) == 38 || ext == ".pack" || ext == ".idx")
}

func names(dir string) ([]string, error) {
	f, all, err := openListed(dir)
	if err != nil {
		return nil, err
	}
	return all, f.Close()
}

// openListed opens a folder, and returns the names in it.
func openListed(dir string) (*os.File, []string, error) {
	f, err := os.OpenFile(dir, folderFlags, 0)
	if err != nil {
		return nil, nil, err
	}
	all, err := f.Readdirnames(0)
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, all, nil
}

// fetch copies into the pack those contents that only the mirror has.
func (s *store) fetch(ctx context.Context, wanted []state) error {
	const batchBytes = 8 * megabyte
	var request strings.Builder
	var size int64
	for i, content := range wanted {
		if content.hasContent() && !s.pack.has(content.ID) {
			fmt.Fprintln(&request, content.ID)
			size += content.Size + 64
		}
		if size >= batchBytes || size > 0 && i == len(wanted)-1 {
			if err := s.fetchBatch(ctx, request.String(), size); err != nil {
				return fmt.Errorf("read old contents from %s: %w", s.mirror.dir, err)
			}
			request.Reset()
			size = 0
		}
	}
	return s.pack.sync()
}

func (s *store) fetchBatch(ctx context.Context, request string, size int64) error {
	if err := s.mirror.create(); err != nil {
		return err
	}
	out, err := git.New(s.mirror.runner, s.mirror.dir).WithEnv("GIT_DIR="+s.mirror.dir).WithInput(request).
		Capture(ctx, int(2*size)+megabyte, "cat-file", "--batch")
	if err != nil {
		return err
	}
	for blobs := bytes.NewBuffer(out.Stdout); blobs.Len() > 0; {
		head, _ := blobs.ReadString('\n')
		var content id
		var hex string
		var length int
		if _, err := fmt.Sscanf(head, "%s blob %d", &hex, &length); err != nil || content.UnmarshalText([]byte(hex)) != nil {
			continue // missing
		}
		if blob := blobs.Next(length + 1); !s.pack.has(content) {
			if err := s.pack.put(content, int64(length), bytes.NewReader(blob)); err != nil {
				return err
			}
		}
	}
	return nil
}
