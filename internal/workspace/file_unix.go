//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"

	"belay/internal/disk"
)

func hardLinked(_ *os.File, info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// keepOwner gives f the owner and group of old.
func keepOwner(f *os.File, old fs.FileInfo) error {
	return f.Chown(disk.Owner(old))
}
