package memory

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// A watch hears of changes to a folder's files. The kernel queues each before
// the call that made it returns, so none is late, and no goroutine is needed.
type watch struct {
	fd      int
	dir     string
	watched os.FileInfo
}

// newWatch returns nil when the system has no watch to spare.
func newWatch(dir string) *watch {
	const events = unix.IN_CREATE | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_DELETE | unix.IN_MOVE
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	w := &watch{fd: fd, dir: dir}
	if w.watched, err = os.Stat(dir); err == nil {
		_, err = unix.InotifyAddWatch(fd, dir, events)
	}
	if err != nil {
		w.close()
		return nil
	}
	return w
}

// changed returns false when events were lost, or the folder itself was replaced.
func (w *watch) changed() (names []string, complete bool) {
	if now, err := os.Stat(w.dir); err != nil || !os.SameFile(now, w.watched) {
		return nil, false
	}
	var buffer [4096]byte
	for {
		n, err := unix.Read(w.fd, buffer[:])
		if err != nil {
			return names, errors.Is(err, unix.EAGAIN)
		}
		for events := buffer[:n]; len(events) > 0; {
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			name := string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
			if name == "" {
				return nil, false
			}
			names, events = append(names, name), events[end:]
		}
	}
}

func (w *watch) close() { _ = unix.Close(w.fd) }
