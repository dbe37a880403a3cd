package sandbox

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A filter is part of a seccomp program. Each part either returns a verdict or
// goes on to what follows it.
type filter []unix.SockFilter

// Offsets in struct seccomp_data. An argument is read by its lower half.
const (
	callNumber   = 0
	architecture = 4
	argument0    = 16
	argument1    = 24
	argument2    = 32
	argument3    = 40
)

const (
	allowed = unix.SECCOMP_RET_ALLOW
	denied  = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
	absent  = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	// socketKind masks the flags off a socket's type.
	socketKind = 0xf
)

func verdict(v uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: v}} }

// whenBits runs body if the masked field has the value.
func whenBits(field, mask, value uint32, body ...filter) filter {
	then := slices.Concat(body...)
	return append(filter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: field},
		{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: mask},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(then))},
	}, then...)
}

func when(field, value uint32, body ...filter) filter {
	return whenBits(field, ^uint32(0), value, body...)
}

// filterNamespaced closes the ways out that no namespace covers.
func filterNamespaced(policy) error {
	_, err := install(0, when(callNumber, unix.SYS_SOCKET, when(argument0, unix.AF_VSOCK, verdict(denied))))
	return err
}

// filterLandlocked denies the networking that Landlock has no word for. Where
// the system lets it, the helper makes the granted connections on a command's behalf.
func filterLandlocked(p policy) error {
	listener, err := install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, socketFilter(landlockVersion()),
		when(callNumber, unix.SYS_CONNECT, verdict(unix.SECCOMP_RET_USER_NOTIF)),
		when(callNumber, unix.SYS_LISTEN, verdict(unix.SECCOMP_RET_USER_NOTIF)))
	if err != nil { // An outer sandbox has the only listener that there can be.
		_, err = install(0, socketFilter(landlockVersion()), when(callNumber, unix.SYS_LISTEN, verdict(denied)))
		return err
	}
	go broker{listener, append(p.Ports, p.ProxyPort)}.serve()
	return nil
}

// socketFilter allows only the sockets that this version of Landlock controls.
func socketFilter(version int) filter {
	kinds := when(argument0, unix.AF_NETLINK, when(argument2, unix.NETLINK_ROUTE, verdict(allowed)))
	var pairs filter
	if version >= landlockTCP {
		tcp := whenBits(argument1, socketKind, unix.SOCK_STREAM,
			when(argument2, 0, verdict(allowed)), when(argument2, unix.IPPROTO_TCP, verdict(allowed)))
		kinds = slices.Concat(kinds, when(argument0, unix.AF_INET, tcp), when(argument0, unix.AF_INET6, tcp))
	}
	if version >= landlockSockets {
		kinds = append(kinds, when(argument0, unix.AF_UNIX, verdict(allowed))...)
	} else { // One of a pair of datagram sockets can still send to any path.
		pairs = when(callNumber, unix.SYS_SOCKETPAIR, whenBits(argument1, socketKind&^1, unix.SOCK_DGRAM, verdict(denied)))
	}
	// TCP Fast Open connects without connect.
	fastOpen := func(call, flags uint32) filter {
		return when(callNumber, call, whenBits(flags, unix.MSG_FASTOPEN, unix.MSG_FASTOPEN, verdict(denied)))
	}
	return slices.Concat(when(callNumber, unix.SYS_SOCKET, kinds, verdict(denied)), pairs,
		fastOpen(unix.SYS_SENDTO, argument3), fastOpen(unix.SYS_SENDMSG, argument2), fastOpen(unix.SYS_SENDMMSG, argument3))
}

// install filters the calling thread. Beside the given parts, it removes the
// kernel's keyring, and io_uring and foreign system calls, which would go unseen.
func install(flags uintptr, parts ...filter) (listener int, err error) {
	native, known := map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
	}[runtime.GOARCH]
	if !known {
		return 0, errors.New("belay has no system call filter for " + runtime.GOARCH)
	}
	const x32 = 1 << 30
	body := whenBits(callNumber, x32, x32, verdict(absent))
	for _, call := range []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY} {
		body = append(body, when(callNumber, call, verdict(absent))...)
	}
	code := slices.Concat(when(architecture, native, body, slices.Concat(parts...), verdict(allowed)), verdict(absent))
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	// SPEC_ALLOW keeps older kernels from slowing every command down.
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags|unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, os.NewSyscallError("seccomp", errno)
	}
	return int(fd), nil
}
