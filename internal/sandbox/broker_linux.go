package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A broker connects Landlocked commands to granted ports on the loopback.
// Landlock's own rule would open that port of every host, so it forbids all
// TCP, and the broker swaps the command's socket for one that it has connected.
type broker struct {
	listener int
	ports    []int
}

// These three mirror linux/seccomp.h.
type (
	notification struct {
		id         uint64
		pid, flags uint32
		call       int32
		_          uint32
		_          uint64
		args       [6]uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
	addition struct {
		id                                 uint64
		flags, source, target, targetFlags uint32
	}
)

// serve returns when the last process of the view is gone.
func (b broker) serve() {
	defer unix.Close(b.listener)
	for {
		ready := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); err != nil && !errors.Is(err, unix.EINTR) || ready[0].Revents&unix.POLLHUP != 0 {
			return
		}
		var n notification
		if ready[0].Revents&unix.POLLIN == 0 || b.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) != nil {
			continue
		}
		go func() {
			answer := b.answer(n)
			_ = b.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)) // The command may be gone.
		}()
	}
}

func (b broker) answer(n notification) response {
	var err error
	switch peer := n.peer(); {
	case n.call == unix.SYS_LISTEN && !n.isUnixSocket():
		err = unix.EACCES // Landlock misses the port that listen picks by itself.
	case n.call == unix.SYS_CONNECT && peer.Addr().IsLoopback() && slices.Contains(b.ports, int(peer.Port())):
		err = b.connect(n, peer)
	default:
		return response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	}
	errno, _ := errors.AsType[unix.Errno](err)
	return response{id: n.id, errno: -int32(errno)}
}

func (b broker) connect(n notification, peer netip.AddrPort) error {
	family, address := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Port: int(peer.Port()), Addr: peer.Addr().As16()})
	if peer.Addr().Is4() {
		family, address = unix.AF_INET, &unix.SockaddrInet4{Port: int(peer.Port()), Addr: peer.Addr().As4()}
	}
	socket, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if err := unix.Connect(socket, address); err != nil {
		return err
	}
	var position, flags uint32
	info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", n.pid, n.args[0]))
	_, _ = fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags)
	if err := unix.SetNonblock(socket, flags&unix.O_NONBLOCK != 0); err != nil {
		return err
	}
	swap := addition{n.id, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(socket), uint32(n.args[0]), flags & unix.O_CLOEXEC}
	return b.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&swap))
}

func (b broker) control(operation uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(b.listener), operation, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// peer returns the address given to connect, if it is an IP address.
func (n notification) peer() netip.AddrPort {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", n.pid))
	if err != nil {
		return netip.AddrPort{}
	}
	defer memory.Close()
	var raw [unix.SizeofSockaddrInet6]byte
	_, _ = memory.ReadAt(raw[:], int64(n.args[1])) // A shorter address may end its page.
	port := binary.BigEndian.Uint16(raw[2:])
	switch binary.NativeEndian.Uint16(raw[:]) {
	case unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port)
	case unix.AF_INET6:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])), port)
	}
	return netip.AddrPort{}
}

func (n notification) isUnixSocket() bool {
	var protocol [32]byte
	_, err := unix.Getxattr(fmt.Sprintf("/proc/%d/fd/%d", n.pid, n.args[0]), "system.sockprotoname", protocol[:])
	return err == nil && strings.HasPrefix(string(protocol[:]), "UNIX")
}
