//go:build unix

package disk

import (
	"io/fs"
	"syscall"
)

// Owner returns a file's user and group.
func Owner(info fs.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}
