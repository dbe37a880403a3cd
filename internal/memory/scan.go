package memory

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"
)

// watchFrom is how many files make it cheaper to be told of changes than to look for them.
const watchFrom = 500

// A sighting is a file's name, and a number that changes when the file does.
type sighting struct {
	name  string
	stamp int64
}

// digest changes when any file does.
func digest(files []sighting) (sum int64) {
	for _, file := range files {
		sum += file.stamp
	}
	return sum
}

// changed returns the names of the files that changed since the last call or
// scan, and false when only a scan can tell.
func (f *folder) changed() ([]string, bool) {
	if f.watch == nil || f.reachable() != nil {
		return nil, false
	}
	return f.watch.changed()
}

func (f *folder) unwatch() {
	if f.watch != nil {
		f.watch.Close()
		f.watch = nil
	}
}

// scan looks at every file. A large folder is watched from then on.
func (f *folder) scan() ([]sighting, error) {
	f.unwatch()
	if err := f.reachable(); err != nil {
		return nil, err
	}
	dir, err := os.Open(f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer dir.Close()
	if first, _ := dir.Readdirnames(watchFrom); len(first) == watchFrom {
		f.watch = newWatch(f.dir) // before the listing, so that no change falls between them
	}
	if _, err := dir.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	found, others, err := f.sweep(dir)
	for _, name := range others {
		if stamp, ok := f.stamp(name); ok {
			found = append(found, sighting{name, stamp})
		}
	}
	return found, err
}

// sweep stamps the plain files, and names the others. It is most of what a new
// process spends on a large folder, so every core works while it is still being listed.
func (f *folder) sweep(dir *os.File) (found []sighting, others []string, err error) {
	const share = 500
	var mu sync.Mutex
	var shares [][]sighting
	var looking sync.WaitGroup
	lstat := lstatIn(dir)
	for err == nil {
		var names []string
		names, err = dir.Readdirnames(share)
		looking.Go(func() {
			plain, odd := make([]sighting, 0, len(names)), []string(nil)
			for _, name := range slices.DeleteFunc(names, func(name string) bool { return !isMemoryFile(name) }) {
				if state, ok := lstat(name); ok {
					plain = append(plain, sighting{name, f.stampOf(name, state)})
				} else {
					odd = append(odd, name)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			shares, others = append(shares, plain), append(others, odd...)
		})
	}
	looking.Wait()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return slices.Concat(shares...), others, err
}

// A fileState is what tells that a file has changed, without reading it.
type fileState struct {
	size     int64
	modified time.Time
	perm     fs.FileMode
}

func stateOf(info fs.FileInfo) fileState {
	return fileState{info.Size(), info.ModTime(), info.Mode().Perm()}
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
	return f.stampOf(name, stateOf(info)), true
}

// stampOf never repeats for a file so new that it could change again within the same tick of the clock.
func (f *folder) stampOf(name string, state fileState) int64 {
	tick := 20 * time.Millisecond
	if state.modified.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if time.Since(state.modified).Abs() < tick {
		return rand.Int64()
	}
	facts := append(append(make([]byte, 0, 256), f.dir...), name...)
	for _, n := range []int64{state.size, state.modified.UnixNano(), int64(state.perm)} {
		facts = binary.LittleEndian.AppendUint64(facts, uint64(n))
	}
	hash := fnv.New64a()
	hash.Write(facts)
	return int64(hash.Sum64())
}
