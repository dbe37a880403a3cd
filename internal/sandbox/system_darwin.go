package sandbox

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"syscall"

	"belay/internal/proc"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func backends() []Backend { return []Backend{Seatbelt} }

func helperLaunch(Backend) (string, *syscall.SysProcAttr, error) {
	program, err := os.Executable()
	return program, &syscall.SysProcAttr{Setsid: true}, err
}

func privateSocketPair() ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	return fds, err
}

// prepare runs a command under the plainest profile, which fails inside another sandbox.
func (s *server) prepare() (map[string]string, error) {
	prefix, _ := s.confine(policy{})
	out, err := proc.Capture(context.Background(), s.local, proc.Spec{Argv: append(prefix, "/usr/bin/true"), Dir: "/"}, 1<<10)
	if err == nil && out.Status != 0 {
		err = errors.New("sandbox-exec failed: " + string(out.Stderr))
	}
	return nil, err
}

// confine leaves the thread as it is, and returns what each command is run through.
func (s *server) confine(p policy) (prefix []string, err error) {
	return []string{sandboxExec, "-p", seatbeltProfile(p), "--"}, nil
}

// Orphans go to launchd here. Those that stay in their session end with proc.Local.
func reapOrphans() bool { return false }
func killOrphans()      {}

// A profile goes by path, so it matters only whether a file exists.
func identityOf(path string) identity { return identity{inode: min(stampOf(path).inode, 1)} }

func servers() []netip.AddrPort { return nil }
func hostSockets() []string     { return nil }
func landlockVersion() int      { return 0 }
