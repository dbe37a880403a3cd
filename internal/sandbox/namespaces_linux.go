package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"belay/internal/disk"
)

// namespaceAttributes puts the helper in namespaces of its own, as the same user.
func namespaceAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Setsid:      true,
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_DAC_OVERRIDE},
	}
	if os.Geteuid() == 0 { // Root may be working on any user's files.
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		attributes.UidMappings, attributes.GidMappings = everyID("uid_map"), everyID("gid_map")
		attributes.GidMappingsEnableSetgroups = string(setgroups) == "allow\n"
	}
	return attributes
}

// everyID maps each id that this process knows to itself.
func everyID(table string) (ranges []syscall.SysProcIDMap) {
	text, _ := os.ReadFile("/proc/self/" + table)
	for line := range strings.Lines(string(text)) {
		var first, outer, size int
		if _, err := fmt.Sscan(line, &first, &outer, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

// furnishNamespaces gives the helper a loopback, a /proc of its own, and a /dev
// in the store for the views to take.
func furnishNamespaces(store string) error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return err
	}
	return errors.Join(raiseLoopback(), stageDevices(filepath.Join(store, "dev")))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(socket)
	flags, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	flags.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("raise the loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, flags))
}

// stageDevices builds a /dev without disks or the user's terminals: a read-only
// mount does not keep anyone from writing to a device.
func stageDevices(dev string) error {
	if err := os.MkdirAll(dev, disk.DirMode); err != nil {
		return err
	}
	if err := mount("dev", dev, "tmpfs", unix.MS_NOSUID, "mode=755"); err != nil {
		return err
	}
	var errs []error
	for _, device := range plainDevices() {
		target := filepath.Join(dev, filepath.Base(device))
		errs = append(errs, os.WriteFile(target, nil, 0), mount(device, target, "", unix.MS_BIND, ""))
	}
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		errs = append(errs, os.Symlink(target, filepath.Join(dev, name)))
	}
	pts, shm := filepath.Join(dev, "pts"), filepath.Join(dev, "shm")
	return errors.Join(errors.Join(errs...), os.Mkdir(pts, 0), os.Mkdir(shm, 0),
		setAttributes(unix.AT_FDCWD, dev, unix.AT_RECURSIVE, unix.MOUNT_ATTR_RDONLY),
		mount("devpts", pts, "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666,mode=620"),
		mount("shm", shm, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777"))
}

func plainDevices() []string {
	return existing([]string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"})
}

// mountOverlays lays a folder of the store over each of the user's caches, where
// the file systems allow it. Only one mount may use an upper layer, so each
// running session takes the first free set.
func mountOverlays(store string, caches map[string]string) (merged map[string]string, release func()) {
	for slot := 0; len(caches) > 0; slot++ {
		dir := filepath.Join(store, "overlay", strconv.Itoa(slot))
		if os.MkdirAll(dir, disk.DirMode) != nil {
			break
		}
		lock := flock.New(filepath.Join(dir, "lock"))
		if taken, err := lock.TryLock(); err != nil {
			break
		} else if !taken {
			continue
		}
		merged = map[string]string{}
		for name, lower := range caches {
			if target, err := mountOverlay(lower, filepath.Join(dir, name)); err == nil {
				merged[name] = target
			}
		}
		return merged, func() { lock.Close() }
	}
	return nil, nil
}

func mountOverlay(lower, dir string) (merged string, err error) {
	upper, work, merged := filepath.Join(dir, "upper"), filepath.Join(dir, "work"), filepath.Join(dir, "merged")
	// A volatile overlay spares the exit a sync of the whole disk, and leaves a mark that bars the next.
	_ = os.RemoveAll(work)
	for _, folder := range []string{upper, work, merged} {
		if err := os.MkdirAll(folder, disk.DirMode); err != nil {
			return "", err
		}
	}
	escape := strings.NewReplacer(`\`, `\\`, ",", `\,`, ":", `\:`).Replace
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile", escape(lower), escape(upper), escape(work))
	return merged, mount("overlay", merged, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
}
