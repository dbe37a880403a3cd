package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"belay/internal/disk"
)

// mountView gives the calling thread a mount namespace in which all is
// read-only, with the policy's rules mounted over it.
func mountView(p policy) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	// Every source is taken before anything covers it.
	trees := make([]*os.File, len(p.Rules))
	defer closeFiles(trees)
	for i, r := range p.Rules {
		var err error
		if trees[i], err = r.detachedTree(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// A folder cannot be renamed while it is a mount point anywhere in the
	// namespace. These mounts end up covered, so files still move in and out.
	for _, pin := range p.Pins {
		if err := mount(pin, pin, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return err
		}
	}
	if err := setAttributes(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV); err != nil {
		return err
	}
	return attachAll(p.Rules, trees)
}

func attachAll(rules []rule, trees []*os.File) error {
	var covers []string
	for i, r := range rules {
		var err error
		switch found := stampOf(r.Path); {
		case r.Access == hidden && !r.Sealed && found.mode.IsDir():
			err = mount("hidden", r.Path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
			covers = append(covers, r.Path)
		case trees[i] != nil && (found.exists() || r.Access != hidden):
			err = attach(trees[i], r.Path)
		}
		if err != nil {
			return err
		}
	}
	// Covers were writable so far, to take the mount points of what shows through them.
	for _, cover := range covers {
		if err := setAttributes(unix.AT_FDCWD, cover, 0, unix.MOUNT_ATTR_RDONLY); err != nil {
			return err
		}
	}
	return nil
}

// detachedTree returns what the rule mounts. For a hidden file that is the null
// device, which a sealed one cannot even open. No mode keeps root out of a folder,
// so a sealed one is a folder that only the helper, which cannot be traced, may enter.
func (r rule) detachedTree() (*os.File, error) {
	source, attributes := r.source(), uint64(unix.MOUNT_ATTR_RDONLY)
	if r.Access == hidden {
		source = os.DevNull
	}
	if r.Sealed {
		attributes |= unix.MOUNT_ATTR_NODEV
		if stampOf(r.Path).mode.IsDir() {
			source = disk.Canonical("/proc/self/fdinfo")
		}
	}
	// The path was resolved when it was granted. A link in it now is a command's doing.
	path, err := unix.Openat2(unix.AT_FDCWD, source, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: source, Err: err}
	}
	defer unix.Close(path)
	fd, err := unix.OpenTree(path, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if err != nil {
		return nil, &fs.PathError{Op: "open_tree", Path: source, Err: err}
	}
	if r.Access != writable {
		err = setAttributes(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, attributes)
	}
	return os.NewFile(uintptr(fd), source), err
}

func attach(tree *os.File, target string) error {
	if !disk.Exists(target) {
		if err := makeMountPoint(tree, target); err != nil {
			return err
		}
	}
	if err := unix.MoveMount(int(tree.Fd()), "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return &fs.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

func makeMountPoint(tree *os.File, target string) error {
	info, err := tree.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return os.MkdirAll(target, 0o755)
	}
	return errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0))
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return &fs.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

func setAttributes(dir int, path string, flags uint, attributes uint64) error {
	return os.NewSyscallError("mount_setattr "+path, unix.MountSetattr(dir, path, flags, &unix.MountAttr{Attr_set: attributes}))
}
