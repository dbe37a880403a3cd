package memory

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"belay/internal/disk"
	"belay/internal/workspace"
)

// watchFrom is how many files make it cheaper to be told of changes than to look for them.
const watchFrom = 500

// A folder holds the files of one scope.
type folder struct {
	scope Scope
	dir   string
	// within is set for a repository's folder, where no link is followed.
	within *workspace.Workspace
	watch  *watch
}

// stamps holds, for each file's name, a number that changes when the file does.
type stamps map[string]int64

// unsettled is the stamp of a file so new that it could change again within the same tick of the clock.
const unsettled = 0

// digest changes when any file does, and is unsettled while one is.
func (s stamps) digest() (sum int64) {
	for _, stamp := range s {
		if stamp == unsettled {
			return unsettled
		}
		sum += stamp
	}
	return sum
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// reachable fails for a repository's folder that is, or lies behind, a link.
func (f *folder) reachable() error {
	for dir := f.dir; f.within != nil && len(dir) > len(f.within.Root()); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is not a plain folder, and links in a repository are not followed", dir)
		}
	}
	return nil
}

// changed returns the names of the files that changed since the last call or
// scan, and false when only a scan can tell.
func (f *folder) changed() ([]string, bool) {
	if f.watch == nil || f.reachable() != nil {
		return nil, false
	}
	return f.watch.changed()
}

// scan looks at every file. A large folder is watched from then on.
func (f *folder) scan() (stamps, error) {
	f.unwatch()
	if err := f.reachable(); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer root.Close()
	names, err := namesIn(root, watchFrom)
	if len(names) == watchFrom {
		// The watch starts before the listing, so that no change falls between them.
		f.watch = newWatch(f.dir)
		names, err = namesIn(root, 0)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !isMemoryFile(name) })
	found := make(stamps, len(names))
	for i, info := range lstatAll(root, names) {
		if info != nil && info.Mode().IsRegular() {
			found[names[i]] = f.stampOf(names[i], info)
		} else if stamp, ok := f.stamp(names[i]); ok {
			found[names[i]] = stamp
		}
	}
	return found, err
}

// namesIn returns at most limit names, or all for 0.
func namesIn(root *os.Root, limit int) ([]string, error) {
	dir, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(limit)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return names, err
}

// lstatAll is most of what a new process spends on a large folder, so it uses every core.
func lstatAll(root *os.Root, names []string) []fs.FileInfo {
	const share = 1000
	infos := make([]fs.FileInfo, len(names))
	var looking sync.WaitGroup
	for start := 0; start < len(names); start += share {
		looking.Go(func() {
			for i := start; i < min(start+share, len(names)); i++ {
				infos[i], _ = root.Lstat(names[i])
			}
		})
	}
	looking.Wait()
	return infos
}

// stamp returns false when name is not a memory's file.
func (f *folder) stamp(name string) (int64, bool) {
	if !isMemoryFile(name) {
		return 0, false
	}
	info, err := f.stat(name)
	if err != nil || info.IsDir() {
		return 0, false
	}
	return f.stampOf(name, info), true
}

func (f *folder) stampOf(name string, info fs.FileInfo) int64 {
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if time.Since(info.ModTime()).Abs() < tick {
		return unsettled
	}
	facts := append(append(make([]byte, 0, 256), f.dir...), name...)
	for _, n := range []int64{info.Size(), info.ModTime().UnixNano(), int64(info.Mode())} {
		facts = binary.LittleEndian.AppendUint64(facts, uint64(n))
	}
	hash := fnv.New64a()
	hash.Write(facts)
	return int64(hash.Sum64())
}

// stat follows the user's own links. A watch cannot see their targets change, so it ends.
func (f *folder) stat(name string) (fs.FileInfo, error) {
	info, err := os.Lstat(f.path(name))
	if err != nil || f.within != nil || info.Mode()&fs.ModeSymlink == 0 {
		return info, err
	}
	f.unwatch()
	return os.Stat(f.path(name))
}

func (f *folder) unwatch() {
	if f.watch != nil {
		f.watch.close()
		f.watch = nil
	}
}

// read returns a file as it is stored, and when it last changed.
func (f *folder) read(name string) (data []byte, modified time.Time, err error) {
	info, err := f.stat(name)
	switch {
	case err != nil:
		return nil, modified, err
	case !info.Mode().IsRegular():
		err = errors.New("it is not a plain file, and links in a repository are not followed")
	case info.Size() > maxFileBytes:
		err = fmt.Errorf("it is larger than %d KB; keep one fact in each file", maxFileBytes>>10)
	case f.within != nil:
		data, err = f.within.ReadFile(f.path(name))
	default:
		data, err = os.ReadFile(f.path(name))
	}
	return data, info.ModTime(), err
}

func (f *folder) load(name string) (Memory, error) {
	data, modified, err := f.read(name)
	if err != nil {
		return Memory{}, err
	}
	m, err := parse(f.path(name), disk.Text(data))
	if m.Scope = f.scope; m.Updated.IsZero() {
		m.Updated = modified
	}
	return m, err
}

func (f *folder) write(name, text string) error {
	if f.within != nil {
		return f.within.Write(f.path(name), []byte(text), 0)
	}
	return disk.WriteFile(f.path(name), []byte(text))
}

// relist keeps the folder's contents file in step with one memory; see [relisted].
func (f *folder) relist(name, description string) error {
	if f.scope == Private || name == ContentsFile {
		return nil
	}
	if _, _, err := f.read(ContentsFile); errors.Is(err, fs.ErrNotExist) {
		// Made here, it gets the folder's usual permissions.
		if err := f.write(ContentsFile, ""); err != nil {
			return err
		}
	} else if err != nil {
		return fmt.Errorf("%s: %w", f.path(ContentsFile), err)
	}
	return disk.Update(f.path(ContentsFile), func(old []byte) ([]byte, error) {
		return []byte(relisted(disk.Text(old), name, description)), nil
	})
}
