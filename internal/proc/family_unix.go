//go:build unix

package proc

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A family is a process and its descendants. It is known by session, not by
// process group, because shells and timeout(1) start groups of their own.
type family struct {
	sessions []int
	// mark is a variable that descendants inherit. It gives away the strays:
	// those that left the session and whose parent has ended.
	mark   string
	strays []int
	// untie is set for a family that is tied to belay.
	untie func()
}

func startFamily(cmd *exec.Cmd, tied bool) (*family, error) {
	mark := "BELAY_FAMILY_" + rand.Text()[:12] + "=1"
	cmd.Env = append(cmd.Env, mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	f := &family{sessions: []int{cmd.Process.Pid}, mark: mark}
	if tied {
		if err := f.tie(); err != nil {
			f.stop()
			return nil, errors.Join(err, cmd.Wait())
		}
	}
	return f, nil
}

// tie starts a shell that waits on a pipe, and ends the leader's group when the system closes belay's end.
func (f *family) tie() error {
	const script = `read _; kill -s TERM -- "-$0" && sleep 2 && kill -s KILL -- "-$0"`
	watcher := exec.Command("/bin/sh", "-c", script, strconv.Itoa(f.sessions[0]))
	watcher.Dir, watcher.Env, watcher.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	if _, err := watcher.StdinPipe(); err != nil { // watcher holds it open until Wait
		return err
	}
	f.untie = func() { _ = watcher.Process.Kill(); _ = watcher.Wait() }
	return watcher.Start()
}

func (f *family) has(pid int) bool {
	session, err := unix.Getsid(pid)
	return err == nil && slices.Contains(f.sessions, session)
}

func (f *family) members() []int {
	return slices.DeleteFunc(processIDs(), func(pid int) bool { return !f.has(pid) || !inspect(pid).running })
}

func (f *family) alive() bool {
	f.strays = slices.DeleteFunc(f.strays, func(pid int) bool { return !inspect(pid).running })
	return len(f.strays) > 0 || len(f.members()) > 0
}

// adopt adds the sessions that members' children have started.
func (f *family) adopt() {
	for known := 0; known < len(f.sessions); {
		known = len(f.sessions)
		for _, pid := range processIDs() {
			if parent := inspect(pid).parent; parent == 0 || !f.has(parent) || f.has(pid) {
				continue
			}
			if session, err := unix.Getsid(pid); err == nil && session > 0 {
				f.sessions = append(f.sessions, session)
			}
		}
	}
}

// signal reaches each member once. Whole groups are signalled, so that a child
// forked meanwhile is not missed. A stray is signalled alone: an editor that was
// handed the environment may have started it, in a group that is the user's.
func (f *family) signal(signal syscall.Signal) {
	f.strays = slices.DeleteFunc(processIDs(), func(pid int) bool { return f.has(pid) || !bytes.Contains(environment(pid), []byte(f.mark)) })
	for _, pid := range f.strays {
		_ = unix.Kill(pid, signal)
	}
	groups := []int{f.sessions[0]}
	for _, pid := range f.members() {
		if group, err := unix.Getpgid(pid); err == nil && group > 1 && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	for _, group := range groups {
		_ = unix.Kill(-group, signal) // It may have just ended.
	}
}

func (f *family) stop() {
	f.adopt()
	f.signal(unix.SIGTERM)
	for deadline := time.Now().Add(stopGrace); f.alive() && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	f.signal(unix.SIGKILL)
	f.strays = nil
}

func (f *family) release() {
	if f.untie != nil {
		f.untie()
	}
}

// processInfo is the zero value for a process that is gone.
type processInfo struct {
	parent  int
	running bool // not a zombie
}

func exitStatus(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
