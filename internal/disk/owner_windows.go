package disk

import "io/fs"

// Owner returns -1 for both, as os.Geteuid does here.
func Owner(fs.FileInfo) (uid, gid int) { return -1, -1 }
