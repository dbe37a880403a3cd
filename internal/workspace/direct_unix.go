//go:build linux || darwin

package workspace

import (
	"cmp"
	"io"

	"golang.org/x/sys/unix"
)

// openDirect opens a regular file that has no other name and no link in its
// path. It takes a fraction of the system calls of an os.Root and an os.File.
func openDirect(path string) (File, bool) {
	fd, err := openWithoutLinks(path, readFlags|unix.O_CLOEXEC)
	if err != nil {
		return nil, false
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Nlink > 1 {
		_ = unix.Close(fd) // nothing was written
		return nil, false
	}
	return &directFile{fd, stat.Size}, true
}

type directFile struct {
	fd   int
	left int64
}

func (f *directFile) Read(p []byte) (int, error) {
	if f.left <= 0 {
		return 0, io.EOF
	}
	n, err := unix.Read(f.fd, p)
	f.left -= int64(n)
	if n <= 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	return n, nil
}

func (f *directFile) ReadAt(p []byte, offset int64) (done int, err error) {
	for done < len(p) {
		n, err := unix.Pread(f.fd, p[done:], offset+int64(done))
		if n <= 0 {
			return done, cmp.Or(err, io.EOF)
		}
		done += n
	}
	return done, nil
}

func (f *directFile) Close() error { return unix.Close(f.fd) }
