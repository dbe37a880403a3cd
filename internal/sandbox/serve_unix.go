//go:build linux || darwin

package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"belay/internal/disk"
	"belay/internal/proc"
)

func isHelper() bool { return len(os.Args) == 2 && os.Args[1] == helperFlag }

// Orphans become children of the helper's first thread. Go keeps main on that
// thread only if it is locked during initialisation.
func init() {
	if isHelper() {
		runtime.LockOSThread()
	}
}

// Main turns the process into the helper if it was started as one, and
// otherwise returns at once. Call it first in main and in TestMain.
func Main() {
	if !isHelper() {
		return
	}
	withholdInheritedFiles()
	file := os.NewFile(3, "link")
	conn, err := unixConn(file)
	file.Close()
	if err == nil {
		(&server{local: proc.NewLocal(nil), orphans: make(chan chan bool)}).run(newLink(conn))
	}
	os.Exit(0) //nolint:forbidigo // This is the helper's main.
}

// withholdInheritedFiles keeps from commands whatever belay's parent left open.
func withholdInheritedFiles() {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			syscall.CloseOnExec(fd)
		}
	}
}

// A server is the helper process.
type server struct {
	setUp
	local *proc.Local
	// orphans takes a channel on which to say whether any orphan is alive.
	orphans chan chan bool
	// reporting counts the commands whose ending has not been sent.
	reporting sync.WaitGroup
	// release frees what the next session will want.
	release func()
}

// run serves until the link closes, as it does however belay ends.
func (s *server) run(l *link) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals) // No command may end the helper.
	done := make(chan struct{})
	go func() {
		l.serve(s.handle)
		_ = s.local.Close()
		s.reporting.Wait()
		close(done)
	}()
	for {
		select {
		case <-signals:
			reapOrphans()
		case answer := <-s.orphans:
			answer <- reapOrphans()
		case <-done:
			killOrphans()
			_ = disk.RemoveTree(s.Temp)
			if s.release != nil {
				s.release()
			}
			l.conn.Close()
			return
		}
	}
}

func (s *server) handle(r request, files []*os.File) (reply, []*os.File) {
	switch {
	case r.SetUp != nil:
		s.setUp = *r.SetUp
		overlaid, err := s.prepare()
		answer := failure(err)
		answer.Overlaid = overlaid
		return answer, nil
	case r.View != nil:
		return failure(s.startView(*r.View, files[0])), nil
	case r.Listen != "":
		return handOver(net.Listen("tcp", r.Listen))
	case r.Dial != "":
		return handOver(net.DialTimeout("tcp", r.Dial, time.Second))
	}
	return reply{Servers: servers()}, nil
}

// handOver replies with a listener's or a connection's socket.
func handOver(socket interface{ Close() error }, err error) (reply, []*os.File) {
	if err != nil {
		return failure(err), nil
	}
	defer socket.Close()
	file, err := socket.(interface{ File() (*os.File, error) }).File()
	if err != nil {
		return failure(err), nil
	}
	return reply{}, []*os.File{file}
}

// startView confines a thread for good and forks commands from it.
func (s *server) startView(p policy, socket *os.File) error {
	conn, err := unixConn(socket)
	if err != nil {
		return err
	}
	confined := make(chan error)
	go func() {
		defer conn.Close()
		runtime.LockOSThread() // Never unlocked, so the thread ends with the goroutine.
		prefix, err := s.confine(p)
		if confined <- err; err != nil {
			return
		}
		var running sync.WaitGroup
		defer running.Wait() // Commands of a thread that ended would count as orphans.
		newLink(conn).serve(func(r request, files []*os.File) (reply, []*os.File) {
			err := s.start(&running, files[0], proc.Spec{
				Argv: append(prefix[:len(prefix):len(prefix)], r.Run.Argv...), Dir: r.Run.Dir, Env: p.Env.With(r.Run.Env...),
				Sweep: r.Run.Sweep, Stdin: files[1], Stdout: files[2], Stderr: files[3],
			})
			answer := failure(err)
			answer.NotFound = errors.Is(err, exec.ErrNotFound)
			return answer, nil
		})
	}()
	return <-confined
}

// start must be called on a view's thread: the command inherits its confinement.
func (s *server) start(running *sync.WaitGroup, socket *os.File, spec proc.Spec) error {
	line, err := unixConn(socket)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = line.Read(make([]byte, 1))
		stop()
	}()
	process, err := s.local.Start(ctx, spec)
	if err != nil {
		line.Close()
		return err
	}
	s.reporting.Add(1)
	running.Go(func() {
		defer s.reporting.Done()
		defer line.Close()
		status, err := process.Wait()
		leftovers := make(chan bool, 1)
		s.orphans <- leftovers
		_ = binary.Write(line, binary.NativeEndian, ending{Status: int32(status), Stopped: err != nil, Leftovers: <-leftovers})
	})
	return nil
}
