package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"belay/internal/disk"
)

const (
	readFiles = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE
	// allFiles is every right up to version 3.
	allFiles = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	// fileRights are those that can be given on something other than a folder.
	fileRights = readFiles | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | connectSockets
	// connectSockets concerns only servers that were started outside the view.
	connectSockets = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

func landlockUsable() error {
	if version := landlockVersion(); version < landlockTruncate {
		return fmt.Errorf("it needs Landlock %d (Linux 6.2), and this kernel offers %d", landlockTruncate, version)
	}
	return nil
}

// restrictByLandlock enforces the policy's paths on the calling thread, and
// forbids it all TCP.
func restrictByLandlock(p policy) error {
	version, handled := landlockVersion(), unix.LandlockRulesetAttr{Handled_access_fs: allFiles}
	if version >= landlockTCP {
		handled.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if version >= landlockScopes {
		handled.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if version >= landlockSockets {
		handled.Handled_access_fs |= connectSockets
	}
	rights := map[string]uint64{"/": unix.LANDLOCK_ACCESS_FS_READ_DIR}
	for _, device := range append(plainDevices(), "/dev/shm") {
		rights[device] = allFiles
	}
	secrets := append(p.paths(hidden), "/dev")
	for _, r := range append(p.Rules, rule{Path: "/", Access: readOnly}) {
		switch r.Access {
		case writable:
			if i := slices.IndexFunc(secrets, func(path string) bool { return disk.Under(path, r.Path) }); i >= 0 {
				return fmt.Errorf("%s cannot be hidden, because %s is writable", secrets[i], r.Path)
			}
			rights[r.Path] |= allFiles
		case readOnly:
			for _, path := range allBut(r.Path, secrets) {
				rights[path] |= readFiles
			}
		case socket:
			rights[r.Path] |= connectSockets
		}
	}
	return landlock(handled, rights)
}

// allBut returns the paths that make up dir without the secrets. Landlock can
// only allow, so hiding a path means allowing its neighbours.
func allBut(dir string, secrets []string) (paths []string) {
	if slices.Contains(secrets, dir) {
		return nil
	}
	if !slices.ContainsFunc(secrets, func(secret string) bool { return disk.Under(secret, dir) }) {
		return []string{dir}
	}
	entries, _ := os.ReadDir(dir) // What cannot be listed stays unreadable.
	for _, entry := range entries {
		paths = append(paths, allBut(filepath.Join(dir, entry.Name()), secrets)...)
	}
	return paths
}

// restrictSockets keeps a namespaced thread from the host's named sockets,
// which a read-only mount does not.
func restrictSockets(p policy) error {
	if landlockVersion() < landlockSockets {
		return nil
	}
	rights := map[string]uint64{"/": unix.LANDLOCK_ACCESS_FS_REFER}
	for _, path := range p.paths(socket) {
		rights[path] = connectSockets
	}
	if p.hasTempToItself() { // So that a job of an earlier view stays within reach.
		rights["/tmp"] = connectSockets
	}
	return landlock(unix.LandlockRulesetAttr{Handled_access_fs: connectSockets | unix.LANDLOCK_ACCESS_FS_REFER}, rights)
}

// hasTempToItself reports whether nothing of the host's shows in the private temp folder.
func (p policy) hasTempToItself() bool {
	return !slices.ContainsFunc(p.Rules, func(r rule) bool {
		private := r.Access == writable && r.From != "" && (r.Path == "/tmp" || r.Path == "/var/tmp")
		return !private && (disk.Under(r.Path, "/tmp") || disk.Under(r.Path, "/var/tmp"))
	})
}

// landlock restricts the calling thread alone, unlike the Landlock library.
func landlock(handled unix.LandlockRulesetAttr, rights map[string]uint64) error {
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_create_ruleset", errno)
	}
	defer unix.Close(int(ruleset))
	for path, allowed := range rights {
		if err := allow(ruleset, path, allowed&handled.Handled_access_fs); err != nil {
			return fmt.Errorf("landlock_add_rule %s: %w", path, err)
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

// allow gives nothing on a link, or on a path that is gone or out of reach.
func allow(ruleset uintptr, path string, rights uint64) error {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	if !stampOf(path).mode.IsDir() {
		rights &= fileRights
	}
	beneath := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&beneath)), 0, 0, 0)
	if errno == 0 || rights == 0 || errors.Is(errno, unix.EBADFD) {
		return nil
	}
	return errno
}
