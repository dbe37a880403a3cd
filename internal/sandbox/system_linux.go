package sandbox

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func backends() []Backend { return []Backend{Namespaces, Landlock} }

func helperLaunch(backend Backend) (string, *syscall.SysProcAttr, error) {
	const self = "/proc/self/exe" // It outlasts an update of the binary.
	if backend == Namespaces {
		return self, namespaceAttributes(), nil
	}
	return self, &syscall.SysProcAttr{Setsid: true}, landlockUsable()
}

func privateSocketPair() ([2]int, error) {
	return unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
}

// prepare does what all views share, and returns the overlays that it made.
func (s *server) prepare() (overlaid map[string]string, err error) {
	// Other threads keep powers that a view's lacks, so none may be traced or read.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, err
	}
	if s.Backend == Landlock {
		return nil, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
	if err := furnishNamespaces(s.Store); err != nil {
		return nil, err
	}
	overlaid, s.release = mountOverlays(s.Store, s.Overlays)
	return overlaid, nil
}

// confine restricts the calling thread, and with it all that the thread forks.
func (s *server) confine(p policy) (prefix []string, err error) {
	steps := []func(policy) error{dropPrivileges, restrictByLandlock, filterLandlocked}
	if s.Backend == Namespaces {
		steps = []func(policy) error{mountView, dropPrivileges, restrictSockets, filterNamespaced}
	}
	for _, step := range steps {
		if err := step(p); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// dropPrivileges leaves an ordinary user no capability. Root keeps those that
// it needs in another user's checkout, none of which lifts a mount or a rule.
func dropPrivileges(policy) error {
	var keep uint32
	if os.Geteuid() == 0 {
		keep = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	keep &= held[0].Permitted
	kept := [2]unix.CapUserData{{Effective: keep, Permitted: keep}}
	if err := unix.Capset(&header, &kept[0]); err != nil {
		return os.NewSyscallError("capset", err)
	}
	// No program brings them back, not even for root.
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

// reapOrphans collects the calling thread's dead children, and reports whether
// any is alive. Commands are children of other threads.
func reapOrphans() bool {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WNOTHREAD, nil)
		if pid <= 0 {
			return err == nil
		}
	}
}

// killOrphans ends the daemons that left their command's session. The children
// of each become orphans in turn.
func killOrphans() {
	for deadline := time.Now().Add(time.Second); reapOrphans() && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/self/task/%d/children", os.Getpid()))
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err == nil {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
	}
}

func identityOf(path string) identity {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_INO|unix.STATX_BTIME|unix.STATX_CTIME, &info) != nil {
		return identity{}
	}
	if info.Mask&unix.STATX_BTIME == 0 {
		info.Btime = info.Ctime
	}
	return identity{info.Ino, info.Btime.Sec*1e9 + int64(info.Btime.Nsec)}
}

// socketTable returns the rows of a table in /proc/net.
func socketTable(name string) (rows [][]string) {
	table, _ := os.ReadFile("/proc/net/" + name)
	for line := range strings.Lines(string(table)) {
		rows = append(rows, strings.Fields(line))
	}
	return rows
}

// servers returns the addresses that listen in this process's network namespace.
func servers() (addresses []netip.AddrPort) {
	const listening = "0A"
	for _, row := range slices.Concat(socketTable("tcp"), socketTable("tcp6")) {
		if len(row) < 4 || row[3] != listening {
			continue
		}
		words, portText, _ := strings.Cut(row[1], ":")
		raw, _ := hex.DecodeString(words)
		for word := range slices.Chunk(raw, 4) {
			binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
		}
		ip, _ := netip.AddrFromSlice(raw)
		port, _ := strconv.ParseUint(portText, 16, 16)
		addresses = append(addresses, netip.AddrPortFrom(ip, uint16(port)))
	}
	return addresses
}

// hostSockets returns the named sockets that must be covered one by one,
// because this kernel cannot refuse them all.
func hostSockets() (paths []string) {
	if landlockVersion() >= landlockSockets {
		return nil
	}
	for _, row := range socketTable("unix") {
		if len(row) > 7 && row[7][0] == '/' {
			paths = append(paths, strings.Join(row[7:], " "))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
