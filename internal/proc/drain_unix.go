//go:build unix

package proc

import (
	"io"
	"os"
	"syscall"
)

// pipeCapacity is the most that a pipe can be made to hold by default.
const pipeCapacity = 1 << 20

// drain copies what a pipe holds without waiting for more.
func drain(to io.Writer, pipe *os.File, buffer []byte) {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Control(func(fd uintptr) {
		for total := 0; total < pipeCapacity; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			_, _ = to.Write(buffer[:n])
			total += n
		}
	})
}
