package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

const watchedEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE |
	unix.IN_MOVE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK

// A Watcher says which paths are worth a look. It uses inotify.
type Watcher struct {
	fd     int
	buffer []byte

	mu      sync.Mutex
	folders map[int32]string
	// blind is set once some folder cannot be watched.
	blind bool
}

// New returns nil if the system has no watcher to spare.
func New() *Watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &Watcher{fd: fd, buffer: make([]byte, 16<<10), folders: map[int32]string{}}
}

// Add watches the folder at abs, under the name dir, and reports whether it could. No link is followed.
func (w *Watcher) Add(abs, dir string) bool {
	watch, err := unix.InotifyAddWatch(w.fd, abs, watchedEvents)
	blind := errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM) || isShared(abs)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.blind = w.blind || blind
	if err == nil {
		w.folders[int32(watch)] = dir
	}
	return err == nil
}

// isShared reports whether another machine can change a folder, which inotify would miss.
func isShared(dir string) bool {
	var st unix.Statfs_t
	if unix.Statfs(dir, &st) != nil {
		return false
	}
	switch uint32(st.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.V9FS_MAGIC, unix.FUSE_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC:
		return true
	}
	return false
}

// StampsShowAll reports whether dir is on a file system where a folder gets a new
// stamp with every change to its names, whoever makes it and whenever.
func StampsShowAll(dir string) bool {
	const zfs = 0x2fc12fc1
	var st unix.Statfs_t
	sure := []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, zfs}
	return unix.Statfs(dir, &st) == nil && slices.Contains(sure, uint32(st.Type))
}

// Drain returns the paths touched since the last call. Unless they can be
// trusted to be all, the caller must look at every file.
func (w *Watcher) Drain() (paths []string, trusted bool) {
	trusted = !w.blind
	for {
		n, err := unix.Read(w.fd, w.buffer)
		if err != nil {
			return paths, trusted && errors.Is(err, unix.EAGAIN)
		}
		for events := w.buffer[:n]; len(events) > 0; {
			watch, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			if dir, known := w.folders[watch]; known {
				paths = append(paths, path.Join(dir, string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))))
			}
			if mask&unix.IN_IGNORED != 0 {
				delete(w.folders, watch)
			}
			trusted = trusted && mask&unix.IN_Q_OVERFLOW == 0
			events = events[end:]
		}
	}
}

// Close returns at once: the kernel takes some 10 ms to drop the watches.
func (w *Watcher) Close() { go unix.Close(w.fd) }
